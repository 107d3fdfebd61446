"""Alphabets to write made-up documents in: fonts, people's drawings, and mixtures of both."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TypeAlias

import cv2
import numpy as np

from oneglyph.arrays import Floats, Pixels
from oneglyph.datasets.dataset import Character, Dataset
from oneglyph.pictures.decoding import decode
from oneglyph.training.synthetic.compounds import MARK_COUNT, marked
from oneglyph.training.synthetic.fonts import Glyph, glyph, typefaces
from oneglyph.training.synthetic.hands import cropped
from oneglyph.training.synthetic.patterns import pattern_alphabet

Letter: TypeAlias = Callable[[int], Glyph]
"""A class of symbols. Each writer, given by a number, has a way to write it."""

_HEIGHT = 48  # Of a drawing that fills its line.


@dataclass(frozen=True)
class Alphabet:
    letters: list[Letter]
    chances: Floats
    is_type: bool = False
    """Its symbols repeat exactly, and bring their own spacing."""
    is_loose: bool = False
    """Its symbols have parts that only wider gaps between symbols keep together."""


class Library:
    """All that there is to write with."""

    def __init__(self, datasets: Sequence[Dataset]) -> None:
        groups: dict[str, list[Character]] = defaultdict(list)
        for dataset in datasets:
            for character in dataset.characters:
                groups[f"{dataset.name}/{character.group}"].append(character)
        self._groups = list(groups.values())
        sizes = np.sqrt([len(each) for each in self._groups])
        self._group_chances = sizes / sizes.sum()
        self._type, self._hands = typefaces("type"), typefaces("latin")
        self._scripts = [typefaces(each) for each in ("scripts", "han", "pictograms")]

    def alphabet(self, rng: np.random.Generator) -> Alphabet:
        kinds = {
            self._printed: 0.25,
            self._handwritten: 0.08,
            self._digits: 0.07,
            self._cipher: 0.14,
            self._drawn: 0.17,
            self._script: 0.14,
            self._stacked: 0.07,
            self.geometric: 0.08,
        }
        return list(kinds)[rng.choice(len(kinds), p=list(kinds.values()))](rng)

    def drawing(self, rng: np.random.Generator) -> Pixels:
        """Any ink, for an ornament."""
        return self._drawings(1, rng)[0](0).ink

    def _printed(self, rng: np.random.Generator) -> Alphabet:
        path, characters = self._type[rng.integers(len(self._type))]
        capitals = 8 if rng.random() < 0.12 else 0.08
        chances = np.array([_frequency(each, capitals) for each in characters])
        chances *= rng.gamma(1.5, size=len(chances))
        chosen = rng.choice(len(chances), min(50, len(chances)), False, chances / chances.sum())
        letters: list[Letter] = [partial(_of_fonts, [path], characters[n]) for n in chosen]
        return Alphabet(letters, chances[chosen] / chances[chosen].sum(), is_type=True)

    def _latin(self, characters: str, rng: np.random.Generator) -> list[Letter]:
        paths = [path for path, has in self._hands if set(characters) <= set(has) | set("lo.,:")]
        paths = [paths[n] for n in rng.permutation(len(paths))[:6]]
        return [partial(_of_fonts, paths, each) for each in characters]

    def _handwritten(self, rng: np.random.Generator) -> Alphabet:
        return _with_chances(self._latin("abcdefghijklmnopqrstuvwxyzABDEGHRT.,", rng), rng)

    def _digits(self, rng: np.random.Generator) -> Alphabet:
        letters = self._latin("0123456789+", rng)
        return _with_chances(_with_marks(letters, rng) if rng.random() < 0.6 else letters, rng)

    def _cipher(self, rng: np.random.Generator) -> Alphabet:
        borrowed = "".join(rng.choice(list("abcdefghiklmnopqrstuvxyz234578.:"), 14, replace=False))
        latin = [partial(_scaled_like_x, each, x) for each, x in self._with_x(borrowed, rng)]
        letters: list[Letter] = [
            *latin,
            *self._drawings(int(rng.integers(6, 24)), rng, unevenness=0.3),
        ]
        return _with_dots(_with_chances(_with_marks(letters, rng), rng), rng)

    def _with_x(self, characters: str, rng: np.random.Generator) -> list[tuple[Letter, Letter]]:
        *letters, x = self._latin(characters + "x", rng)
        return [(each, x) for each in letters]

    def _drawn(self, rng: np.random.Generator) -> Alphabet:
        letters = self._drawings(int(rng.integers(10, 40)), rng, rng.choice([0.03, 0.15, 0.3]))
        letters = _with_marks(letters, rng) if rng.random() < 0.3 else letters
        return replace(_with_chances(letters, rng), is_loose=rng.random() < 0.4)

    def _drawings(
        self, count: int, rng: np.random.Generator, unevenness: float = 0.0
    ) -> list[Letter]:
        group = self._groups[rng.choice(len(self._groups), p=self._group_chances)]
        turns = int(rng.integers(4)) * (rng.random() < 0.2)
        return [
            partial(_of_drawings, group[n], turns, *rng.normal(0, unevenness, 2).clip(-0.6, 0.6))
            for n in rng.permutation(len(group))[:count]
        ]

    def _script(self, rng: np.random.Generator) -> Alphabet:
        letters = self._glyphs(self._scripts[rng.choice(3, p=[0.7, 0.15, 0.15])], rng)
        return replace(_with_dots(_with_chances(letters, rng), rng), is_type=rng.random() < 0.55)

    def _glyphs(self, fonts: list[tuple[str, list[str]]], rng: np.random.Generator) -> list[Letter]:
        path, characters = fonts[rng.integers(len(fonts))]
        start = rng.integers(max(1, len(characters) - 60))
        chosen = rng.permutation(characters[start : start + 120])[: rng.integers(15, 40)]
        return [partial(_of_fonts, [path], str(each)) for each in chosen]

    def _stacked(self, rng: np.random.Generator) -> Alphabet:
        parts = self._glyphs(self._scripts[2], rng) if rng.random() < 0.6 else []
        parts += self._drawings(12, rng)
        letters: list[Letter] = [
            partial(_stack, [parts[n] for n in rng.choice(len(parts), int(count))])
            for count in rng.choice([1, 2, 2, 3], 30)
        ]
        return replace(_with_chances(letters, rng), is_loose=True)

    def geometric(self, rng: np.random.Generator) -> Alphabet:
        letters: list[Letter] = [partial(_of_cell, each) for each in pattern_alphabet(26, rng)]
        return replace(_with_chances(letters, rng), is_type=rng.random() < 0.7, is_loose=True)


def with_marked_letters(alphabet: Alphabet, rng: np.random.Generator) -> Alphabet:
    """Its first letters, each also with rarer forms that only a mark tells apart."""
    plain = alphabet.letters[:12]
    marks = [(0, 0), (0, 1), (int(rng.integers(1, MARK_COUNT)), 0)]
    letters = plain + [partial(_marked, each, *mark) for mark in marks for each in plain]
    chances = np.repeat([1, *rng.uniform(0, 0.5, len(marks))], len(plain))
    return replace(alphabet, letters=letters, chances=chances / chances.sum())


def with_capitals(alphabet: Alphabet, rng: np.random.Generator) -> Alphabet:
    """With rare letters that are only larger or taller copies of common ones."""
    copied = rng.choice(
        len(alphabet.letters), min(6, len(alphabet.letters)), False, alphabet.chances
    )
    larger: list[Letter] = [
        partial(_capital, alphabet.letters[n], rng.uniform(1.2, 1.5), rng.random() < 0.6)
        for n in copied
    ]
    chances = np.append(
        alphabet.chances, alphabet.chances[copied] * rng.uniform(0, 0.6, len(copied)) ** 2
    )
    return replace(alphabet, letters=alphabet.letters + larger, chances=chances / chances.sum())


def _capital(letter: Letter, growth: float, is_wider: bool, writer: int) -> Glyph:
    small = letter(writer)
    ink = cv2.resize(small.ink, None, fx=growth if is_wider else 1, fy=growth)
    return replace(small, ink=ink, top=small.top + len(small.ink) - len(ink))


def with_ligatures(alphabet: Alphabet, rng: np.random.Generator) -> Alphabet:
    """With a few pairs of letters that are one symbol, which only a key can tell."""
    letters = alphabet.letters
    pairs = rng.choice(len(letters), (4, 2), p=alphabet.chances)
    joined: list[Letter] = [
        partial(_ligature, letters[one], letters[other]) for one, other in pairs
    ]
    chances = np.append(alphabet.chances, rng.uniform(0.005, 0.03, len(pairs)))
    return replace(alphabet, letters=letters + joined, chances=chances / chances.sum())


def _ligature(one: Letter, other: Letter, writer: int) -> Glyph:
    parts = one(writer), other(writer)
    top = min(int(each.top) for each in parts)
    height = max(int(each.top) + len(each.ink) for each in parts) - top
    first, second = (
        np.pad(
            each.ink, ((int(each.top) - top, height + top - int(each.top) - len(each.ink)), (0, 0))
        )
        for each in parts
    )
    overlap = min(3, first.shape[1], second.shape[1])
    ink = np.pad(first, ((0, 0), (0, second.shape[1] - overlap)))
    np.maximum(ink[:, -second.shape[1] :], second, out=ink[:, -second.shape[1] :])
    return Glyph(ink, top, parts[0].before, parts[1].after)


def _frequency(character: str, capitals: float) -> float:
    """Roughly as in running text."""
    kind = unicodedata.category(character)
    if character in ".,eintrsal":
        return 2.0
    if kind in ("Ll", "Lo"):
        return 0.25 if unicodedata.decomposition(character) else 1.0
    return capitals if kind == "Lu" else 0.25 if character in ":;!?-'\"“”" else 0.06


def _with_chances(letters: list[Letter], rng: np.random.Generator) -> Alphabet:
    """A few symbols are common and many are rare."""
    chances = 1 / (rng.permutation(len(letters)) + rng.uniform(2, 12))
    return Alphabet(letters, chances / chances.sum())


def _with_dots(alphabet: Alphabet, rng: np.random.Generator) -> Alphabet:
    """Runes and other scripts part their words by dots."""
    if rng.random() < 0.55:
        return alphabet
    radius, room = int(rng.integers(2, 5)), rng.uniform(2, 8)
    dots: list[Letter] = [
        partial(_dots, count, radius, room) for count in (1, int(rng.integers(2, 5)))
    ]
    chances = np.append(alphabet.chances, rng.uniform(0, [0.22, 0.08]))
    return Alphabet(alphabet.letters + dots, chances / chances.sum())


def _with_marks(letters: list[Letter], rng: np.random.Generator) -> list[Letter]:
    """The letters, and some of them again with a dot, a bar or a hat."""
    marks = [(0 if rng.random() < 0.5 else rng.integers(MARK_COUNT), n % 2) for n in range(3)]
    pairs = rng.choice(3 * len(letters), min(len(letters), int(rng.integers(3, 14))), replace=False)
    return letters + [partial(_marked, letters[n // 3], *marks[n % 3]) for n in pairs]


def _of_fonts(paths: list[str], character: str, writer: int) -> Glyph:
    return glyph(paths[writer % len(paths)], character)


@cache
def _ink_of(source: str | bytes) -> Pixels:
    """Training drawings are dark on a clean white."""
    ink = 255 - decode(source)
    ink = ink if ink.ndim == 2 else ink.max(axis=2)
    return cropped(cv2.threshold(ink, 40, 0, cv2.THRESH_TOZERO)[1]).copy()


def _of_drawings(
    character: Character, turns: int, growth: float, drop: float, writer: int
) -> Glyph:
    ink = np.rot90(_ink_of(character.drawings[writer % len(character.drawings)].source), turns)
    ink = _resized(ink, _HEIGHT * np.exp(growth) / max(len(ink), 0.75 * ink.shape[1]))
    return Glyph(ink, _HEIGHT * (0.6 * drop - 0.4) - len(ink) / 2)


def _scaled_like_x(letter: Letter, x: Letter, writer: int) -> Glyph:
    own, scale = letter(writer), 0.7 * _HEIGHT / len(x(writer).ink)
    return Glyph(_resized(own.ink, scale), own.top * scale)


def _of_cell(cell: Pixels, writer: int) -> Glyph:
    return Glyph(cropped(cell), cv2.boundingRect(cell)[1] - len(cell), 6, 6)


def _dots(count: int, radius: int, room: float, writer: int) -> Glyph:
    ink = np.zeros((13 * count, 9), np.uint8)
    for place in range(count):
        cv2.circle(ink, (4, 13 * place + 4), radius, (255,), cv2.FILLED)
    return Glyph(cropped(ink), -16 - 6 * count, room, room)


def _marked(letter: Letter, mark: int, below: int, writer: int) -> Glyph:
    plain = letter(writer)
    ink, top = marked(plain.ink, mark, bool(below), np.random.default_rng([writer, mark]))
    return replace(plain, ink=ink, top=plain.top + top)


def _stack(parts: list[Letter], writer: int) -> Glyph:
    """Signs one above the other, which count as one symbol."""
    inks = [each(writer).ink for each in parts]
    if len(inks) > 1:
        inks = [ink.T if len(ink) > 1.3 * ink.shape[1] else ink for ink in inks]
    room = 1.3 * _HEIGHT / len(inks)
    inks = [_resized(ink, min(room / len(ink), 1.3 * _HEIGHT / ink.shape[1])) for ink in inks]
    width = max(ink.shape[1] for ink in inks)
    spare = [width - ink.shape[1] for ink in inks]
    rows = [np.pad(ink, ((0, 6), (n // 2, n - n // 2))) for ink, n in zip(inks, spare, strict=True)]
    ink = cropped(np.vstack(rows))
    return Glyph(ink, -len(ink) / 2)


def _resized(ink: Pixels, scale: float) -> Pixels:
    size = [max(1, round(length * scale)) for length in ink.shape[::-1]]
    return cv2.resize(np.ascontiguousarray(ink), size, interpolation=cv2.INTER_AREA)
