"""Made-up documents, each with a key as a user might have it."""

from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from oneglyph.arrays import Pixels
from oneglyph.training.synthetic.alphabets import (
    Alphabet,
    Letter,
    Library,
    with_capitals,
    with_ligatures,
    with_marked_letters,
)
from oneglyph.training.synthetic.fonts import Glyph
from oneglyph.training.synthetic.pages import ComposedPage, compose_page
from oneglyph.training.synthetic.paper import captured, coarsened, on_paper, worn
from oneglyph.training.synthetic.typesetting import Hand, Scribe, stamped


@dataclass(frozen=True)
class ComposedDocument:
    pages: list[ComposedPage]
    classes: int
    """A symbol's class is its letter, modulo this."""
    key: list[tuple[int, Pixels]]
    in_key: set[int]
    """The first page's symbols that the key was cut from, by their owners' numbers."""


def compose_document(library: Library, rng: np.random.Generator) -> ComposedDocument:
    alphabet = library.alphabet(rng)
    if not alphabet.is_loose and rng.random() < 0.3:
        alphabet = with_ligatures(alphabet, rng)
    elif not alphabet.is_type and rng.random() < 0.25:
        alphabet = with_marked_letters(alphabet, rng)
    if rng.random() < (0.6 if alphabet.is_type else 0.1):
        alphabet = with_capitals(alphabet, rng)
    hand, size = Hand.random(alphabet, rng), float(np.exp(rng.uniform(np.log(14), np.log(42))))
    # One person writes a symbol in more than one way, and several may share a document.
    written = _in_forms(alphabet, 1 if alphabet.is_type else int(rng.choice([1, 1, 2, 4])))
    count, is_shared = int(rng.choice([1, 1, 1, 2, 5])), not alphabet.is_type and rng.random() < 0.4
    pages: list[ComposedPage] = []
    for _ in range(count):
        own = Hand.random(alphabet, rng) if is_shared and pages else hand
        lines, length = rng.uniform(2.5, 22 / count**0.7), rng.uniform(12, 34) / count**0.3
        shape = int((lines + 3) * size), int(length * size)
        pages.append(
            compose_page(Scribe(written, own, rng), library, shape, size, rng, is_whole=True)
        )

    classes = len(alphabet.letters)
    missing = 0 if rng.random() < 0.55 else rng.uniform(0.15, 0.95) ** 2
    wanted = [n for n in range(classes) if rng.random() >= missing] or [0]
    shots = int(rng.choice([1, 2, 5], p=[0.72, 0.1, 0.18]))
    # The share of the examples that come from the document's own hand.
    own_share = rng.choice(
        [1, 0, 0.5], p=[0.72, 0.22, 0.06] if alphabet.is_type else [0.4, 0.5, 0.1]
    )
    cutter = _Cutter(size, rng)
    same, other = Scribe(written, hand, rng), Scribe(alphabet, _another(hand, alphabet, rng), rng)
    is_mixed, other_size = (
        rng.random() < 0.55,
        size * np.exp(rng.normal(0.1, 0.3)) if not own_share else size,
    )
    key, in_key, from_page = [], set[int](), count == 1 and rng.random() < 0.6
    for letter in np.repeat(wanted, shots).tolist():
        places = [
            n
            for n, each in enumerate(pages[0].symbols, 1)
            if each.letter % classes == letter and n not in in_key
        ]
        if rng.random() >= own_share:
            scribe = (
                Scribe(alphabet, _another(hand, alphabet, rng), rng, sample=4)
                if is_mixed
                else other
            )
            key.append((letter, cutter.written(scribe, letter, other_size, is_odd=is_mixed)))
        elif from_page and len(places) > 1:
            in_key.add(place := int(rng.choice(places)))
            symbol = pages[0].symbols[place - 1]
            key.append((letter, cutter.cut(pages[0].grey, symbol.box, symbol.middle, size)))
        else:
            key.append(
                (
                    letter,
                    cutter.written(
                        same,
                        int(letter + classes * rng.integers(len(written.letters) // classes)),
                        size,
                    ),
                )
            )
    return ComposedDocument(pages, classes, [each for each in key if each[1].size], in_key)


def _another(hand: Hand, alphabet: Alphabet, rng: np.random.Generator) -> Hand:
    other = Hand.random(alphabet, rng)
    return other if rng.random() < 0.4 else replace(other, stretch=hand.stretch, slant=hand.slant)


def _in_forms(alphabet: Alphabet, forms: int) -> Alphabet:
    letters: list[Letter] = [
        partial(_form, each, form) for form in range(forms) for each in alphabet.letters
    ]
    return replace(alphabet, letters=letters, chances=np.tile(alphabet.chances, forms) / forms)


def _form(letter: Letter, form: int, writer: int) -> Glyph:
    return letter(writer + form)


class _Cutter:
    """Makes the examples of one key, all in one way."""

    def __init__(self, size: float, rng: np.random.Generator) -> None:
        self._rng, self._paper = rng, int(rng.integers(1 << 30))
        self._margin = rng.choice([0.03, 0.08, 0.2])
        self._is_line_high, self._is_alone = rng.random() < 0.3, rng.random() < 0.5
        self._rescaled_share = rng.choice([0, 0.15, 1], p=[0.78, 0.12, 0.1])
        self._coarseness = min(1, rng.uniform(12, 24) / size) if rng.random() < 0.15 else 1

    def cut(
        self, grey: Pixels, box: tuple[int, int, int, int], middle: float, size: float
    ) -> Pixels:
        left, top, right, bottom = np.add(
            box, np.array([-1, -1, 1, 1]) * max(1, self._margin * size)
        )
        if self._is_line_high:
            top, bottom = min(top, middle - size), max(bottom, middle + size)
        crop = grey[max(0, int(top)) : max(0, int(bottom)), max(0, int(left)) : max(0, int(right))]
        # Some keys scale each example alike, and some take a few from elsewhere.
        if self._rng.random() < self._rescaled_share and crop.size:
            return cv2.resize(
                crop, [max(1, each * 50 // max(crop.shape)) for each in crop.shape[::-1]]
            )
        return crop

    def written(self, scribe: Scribe, letter: int, size: float, *, is_odd: bool = False) -> Pixels:
        """An odd one has a size and a paper of its own."""
        rng = self._rng
        size *= np.exp(rng.normal(0, 0.25 * is_odd))
        before, after = rng.integers(len(scribe.alphabet.letters), size=2).tolist()
        word = scribe.word([letter] if self._is_alone else [before, letter, after], size, 2 * size)
        symbol = word[len(word) // 2]
        ink = stamped(word, int(4 * size), word[-1].box[2] + int(size))[0]
        choices = [np.random.default_rng([self._paper + letter * is_odd, n]) for n in range(3)]
        grey = captured(
            on_paper(worn(ink, size, choices[0]), None, size, choices[1]), size, choices[2]
        )
        return self.cut(coarsened(grey, self._coarseness), symbol.box, symbol.middle, size)
