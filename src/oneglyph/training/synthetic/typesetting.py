"""Write lines of an alphabet, and keep track of whose ink is whose."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from oneglyph.arrays import Floats, Indices, Pixels
from oneglyph.training.synthetic.alphabets import Alphabet
from oneglyph.training.synthetic.fonts import Glyph
from oneglyph.training.synthetic.hands import rewritten

_LONGEST = 700
_RAMP = np.arange(_LONGEST, dtype=np.float32)


@dataclass(frozen=True)
class Hand:
    """How one person or press writes an alphabet. Lengths are in symbol sizes."""

    writer: int
    pen: int
    """The seed that chooses the pen."""
    stretch: float
    slant: float
    unsteadiness: float
    gap: float
    space: float
    """Between words; 0 if there are none."""
    pitch: float
    is_gridded: bool

    @classmethod
    def random(cls, alphabet: Alphabet, rng: np.random.Generator) -> "Hand":
        if alphabet.is_loose:
            gap = rng.uniform(0.15, 0.8)
        elif alphabet.is_type:
            gap = rng.normal(-0.01, 0.04) if rng.random() < 0.75 else rng.uniform(0, 0.6)
        else:
            gap = rng.uniform(-0.14, 0.16) if rng.random() < 0.68 else rng.uniform(0.2, 1)
        has_words = rng.random() < (0.9 if alphabet.is_type and not alphabet.is_loose else 0.45)
        is_stretched = rng.random() < (0.15 if alphabet.is_type else 0.4)
        return cls(
            writer=int(rng.integers(1000)),
            pen=int(rng.integers(1 << 30)),
            stretch=float(np.exp(rng.uniform(-0.7, 0.75) if is_stretched else rng.normal(0, 0.1))),
            slant=rng.normal(0.12, 0.2) if rng.random() < (0.1 if alphabet.is_type else 0.5) else 0,
            unsteadiness=0.0 if alphabet.is_type else rng.uniform(0.3, 1.3),
            gap=gap,
            space=(rng.uniform(0.35, 1.2) + max(0, gap)) * has_words,
            pitch=rng.uniform(1.15, 1.8) if rng.random() < 0.75 else rng.uniform(1.8, 3.5),
            is_gridded=rng.random() < (0.4 if alphabet.is_loose else 0.06),
        )


@dataclass(frozen=True)
class Written:
    """One symbol on a page."""

    letter: int
    ink: Pixels
    left: int
    top: int
    line: int
    middle: float
    """The height of its line's middle."""
    size: float
    """The usual size of its line's symbols."""
    starts_word: bool

    @property
    def box(self) -> tuple[int, int, int, int]:
        return self.left, self.top, self.left + self.ink.shape[1], self.top + len(self.ink)


class Scribe:
    """Writes an alphabet in a hand."""

    def __init__(
        self, alphabet: Alphabet, hand: Hand, rng: np.random.Generator, sample: int = 24
    ) -> None:
        """The symbols' usual size is taken from a `sample` of so many."""
        self.alphabet, self.hand, self._rng = alphabet, hand, rng
        self._glyphs: dict[int, Glyph] = {}
        self._softened: dict[tuple[int, int], Pixels] = {}
        usual = [
            self._glyph(n) for n in rng.choice(len(alphabet.letters), sample, p=alphabet.chances)
        ]
        heights, widths = np.array([each.ink.shape for each in usual]).T
        tops = np.array([each.top for each in usual])
        self._unit = max(
            8.0, float(np.average(symbol_size(widths * hand.stretch, heights), weights=heights))
        )
        self._middle = float(np.median(tops + heights / 2))
        self._cell = float(np.quantile(widths, 0.95)) * hand.stretch / self._unit
        self.breadth = max(1.0, float(np.quantile(heights, 0.85)) / self._unit)
        """Of a line, in symbol sizes."""

    def lines(self, area: tuple[float, float, float, float], size: float) -> list[Written]:
        """Fill an area: left, top, right and bottom."""
        left, top, right, bottom = area
        rng, hand = self._rng, self.hand
        slope = rng.normal(0, 0.1 if rng.random() < 0.2 else 0.012)
        # A page that is seen from the side shrinks along its lines.
        taper = rng.uniform(-0.3, 0.3) if rng.random() < 0.08 else 0.0
        symbols: list[Written] = []
        y, number, is_ragged = top, 0, rng.random() < 0.4
        while y < bottom:
            is_odd = rng.random() < 0.07
            own = size * (math.exp(rng.uniform(-0.7, 0.95)) if is_odd else 1)
            room = hand.pitch * self.breadth * own
            y, number = y + room / 2, number + 1
            x = left + (rng.uniform(0, 0.6) * (right - left) if is_odd else 0)
            end = right - (rng.random() ** 3 * (right - x) if is_ragged else 0)
            if rng.random() < 0.04:
                symbols.append(initial := self._initial(x, y - own, own, number))
                left = x = initial.box[2] + own / 4
            tilt, phase = slope + rng.normal(0, 0.008 * hand.unsteadiness), rng.uniform(0, 7)
            is_first = True
            for letter in rng.choice(len(self.alphabet.letters), 400, p=self.alphabet.chances):
                if x >= end:
                    break
                starts_word = not is_first and hand.space > 0 and rng.random() < 0.2
                near = 1 + taper * ((x - left) / (right - left) - 0.5)
                x += starts_word * own * hand.space * rng.uniform(0.85, 1.3)
                middle = (y - (top + bottom) / 2) * near + (top + bottom) / 2
                middle += tilt * (x - (left + right) / 2)
                middle += 0.12 * own * hand.unsteadiness * math.sin(phase + x / own / 2.5)
                symbol, x = self._placed(int(letter), x, middle, own * near, tilt)
                symbols.append(replace(symbol, line=number, starts_word=starts_word))
                is_first = False
            y += room / 2 + (rng.uniform(1, 4) * size if rng.random() < 0.06 else 0)
        return [each for each in symbols if each.ink.max() > 60]

    def word(self, letters: list[int], size: float, middle: float) -> list[Written]:
        symbols, x = [], size
        for letter in letters:
            symbol, x = self._placed(letter, x, middle, size, 0)
            symbols.append(symbol)
        return symbols

    def _initial(self, x: float, top: float, size: float, line: int) -> Written:
        letter = int(self._rng.integers(len(self.alphabet.letters)))
        (large,) = self.word([letter], size * self._rng.uniform(2, 5), 0)
        return replace(large, left=int(x), top=int(top), line=line, middle=top + size, size=size)

    def _glyph(self, letter: int) -> Glyph:
        if letter not in self._glyphs:
            plain, pen = self.alphabet.letters[letter](self.hand.writer), self.hand.pen
            ink = rewritten(plain.ink, np.random.default_rng(pen), is_type=self.alphabet.is_type)
            left, top, width, height = cv2.boundingRect(ink)
            margin = (len(ink) - len(plain.ink)) // 2
            before, after = left - margin, ink.shape[1] - margin - left - width
            self._glyphs[letter] = Glyph(
                ink[top : top + height, left : left + width] if width else plain.ink,
                plain.top + top - margin,
                plain.before + before,
                plain.after + after,
            )
        return self._glyphs[letter]

    def _placed(
        self, letter: int, x: float, middle: float, size: float, tilt: float
    ) -> tuple[Written, float]:
        """The symbol, and where the next one starts."""
        glyph, hand, scale = self._glyph(letter), self.hand, size / self._unit
        shakes = (hand.unsteadiness * self._rng.standard_normal(12)).tolist()
        tall = scale * math.exp(0.07 * shakes[0])
        wide = tall * hand.stretch * math.exp(0.08 * shakes[1])
        height, width = glyph.ink.shape
        if hand.is_gridded:
            room = size * (self._cell + max(0.1, hand.gap))
            centre, following = x + room / 2, x + room
        else:
            before, after = self._bearings(glyph)
            centre = x + (before + width / 2) * wide
            following = centre + (width / 2 + after) * wide
            following = max(following + size * (hand.gap + 0.08 * shakes[2]), x + size / 6)
        drop = (glyph.top + height / 2 - self._middle) * scale + 0.05 * size * shakes[3]
        slant, turn = hand.slant + 0.06 * shakes[4], tilt + 0.04 * shakes[5]
        centre -= slant * drop
        half_width = (width * wide + abs(slant + turn) * height * tall) / 2 + size / 8 + 2
        half_height = (height * tall + abs(turn) * width * wide) / 2 + size / 8 + 2
        left, top = int(centre - half_width), int(middle + drop - half_height)
        across = _RAMP[None, : int(2 * half_width) + 1] + (left - centre)
        down = _RAMP[: int(2 * half_height) + 1, None] + (top - middle - drop)
        bend, waves = 0.035 * size, 4.5 / size
        columns = across + (
            (slant + turn) * down + bend * shakes[6] * np.sin(down * waves + 3 * shakes[7])
        )
        rows = down + (bend * shakes[8] * np.sin(across * waves + 3 * shakes[9]) - turn * across)
        rows += bend * shakes[10] * np.sin(down * waves + 3 * shakes[11])
        ink = cv2.remap(
            self._soft(letter, scale),
            (columns / wide + (width + 7) / 2).astype(np.float32),
            (rows / tall + (height + 7) / 2).astype(np.float32),
            cv2.INTER_LINEAR,
        )
        x0, y0, own_width, own_height = cv2.boundingRect((ink > 24).view(np.uint8))
        ink = ink[y0 : y0 + max(1, own_height), x0 : x0 + max(1, own_width)]
        return Written(letter, ink, left + x0, top + y0, 0, middle, size, False), following

    def _bearings(self, glyph: Glyph) -> tuple[float, float]:
        """A hand spaces symbols by their bodies, so that flourishes hang over their neighbours."""
        if self.alphabet.is_type:
            return glyph.before, glyph.after
        first, last = (int(self._middle - glyph.top + n * self._unit) for n in (-0.45, 0.45))
        body = glyph.ink[max(0, first) : max(0, last)]
        start, _, length, _ = cv2.boundingRect(body) if body.size else (0, 0, 0, 0)
        if self.alphabet.is_loose or not length:
            return 0, 0
        return -0.8 * start, 0.8 * (start + length - glyph.ink.shape[1])

    def _soft(self, letter: int, scale: float) -> Pixels:
        """Blurred so far that sampling it at that scale does not alias."""
        step = round(3 / scale)
        if (letter, step) not in self._softened:
            ink = np.pad(self._glyph(letter).ink, 4)
            soft = cv2.GaussianBlur(ink, (0, 0), 0.11 * step + 0.1)
            gain = min(2.0, 255 / max(1, int(soft.max())))
            self._softened[letter, step] = cv2.convertScaleAbs(soft, alpha=gain)
        return self._softened[letter, step]


def symbol_size(widths: Floats, heights: Floats) -> Floats:
    return (widths + 2 * heights) / 3


def stamped(symbols: list[Written], height: int, width: int) -> tuple[Pixels, Indices]:
    """The ink of all symbols, and each pixel's owner: its place in the list, from 1."""
    ink, owners = np.zeros((height, width), np.uint8), np.zeros((height, width), np.int16)
    for number, symbol in enumerate(symbols, 1):
        left, top, right, bottom = symbol.box
        if right <= 0 or bottom <= 0 or left >= width or top >= height:
            continue
        own = symbol.ink[max(0, -top) : height - top, max(0, -left) : width - left]
        window = np.s_[max(0, top) : bottom, max(0, left) : right]
        owners[window][own > ink[window]] = number
        np.maximum(ink[window], own, out=ink[window])
    return ink, owners
