"""Read one page: choose its symbols and their labels together."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from oneglyph.arrays import Floats, Indices
from oneglyph.gallery.index import Index, Shortlist
from oneglyph.model.model import Model
from oneglyph.pages.adaptation import Sightings, adapted, levelled
from oneglyph.pages.key import PageKey
from oneglyph.pages.lattice import Lattice
from oneglyph.pages.lines import Layout
from oneglyph.pages.pieces import Piece, cut, drawn
from oneglyph.pages.spacing import spacing_of
from oneglyph.results import Classification

_ROUNDS = 2  # Of learning from the page; a third changes next to nothing.
_BLIND_SCORE = 0.6
_SAMPLE = 150

Shape = tuple[Piece, ...]
"""The pieces of one symbol."""


@dataclass(frozen=True)
class Reading:
    """A page's symbols, line by line in rising order along each line."""

    shapes: list[Shape]
    seen: Sightings
    answers: list[Classification]


class PageReader:
    """Embeds each possible symbol of a page once, however often the page is read."""

    def __init__(self, model: Model, skew: float, *, in_columns: bool) -> None:
        self._model, self._skew, self._in_columns = model, skew, in_columns
        self._embedded: dict[frozenset[Piece], Floats] = {}

    def segment(self, layout: Layout, key: PageKey, *, top: int, closed: bool) -> Reading:
        """Find the symbols among the pieces, and label them."""
        lengths = np.array([len(piece) for line in layout.lines for piece in line])
        usual_ink = float(np.quantile(lengths, 0.4, weights=lengths, method="inverted_cdf"))
        # Wide gaps may part symbols or short words, and only a key can tell which.
        for spacing in dict.fromkeys([spacing_of(layout.lines) if key.labels else 0.0, 0.0]):
            lattices = [Lattice(line, usual_ink, spacing) for line in layout.lines]
            # By their places alone, which is all there is without a key.
            shapes, lines = self._guesses(lattices)
            read = _best(lattices, np.full(len(shapes), _BLIND_SCORE))
            blind = [shapes[n] for n in read]
            if not key.labels or not blind:
                return self.label(blind, lines[read], key, top=top, closed=closed)
            index = key.fitted_to(self._embed([shapes[n] for n in _sample(read)]))
            if not spacing or self._are_symbols([each for each in blind if len(each) > 1], index):
                break

        plain, shortlist, read = self._read(lattices, index, key)
        # Cutting every blob would take several times as long, so cut those that fit no label well.
        good = self._model.spec.calibration.twin_score
        settled = {piece for n in read if shortlist.scores[n, 0] > good for piece in shapes[n]}
        parts = [
            [
                part
                for piece in line
                for part in ([piece] if piece in settled else cut(piece, layout.size))
            ]
            for line in layout.lines
        ]
        if sum(map(len, parts)) > len(lengths):
            lattices = [Lattice(line, usual_ink, spacing) for line in parts]
            shapes, lines = self._guesses(lattices)
            plain, shortlist, read = self._read(lattices, index, key)
        final = levelled(shortlist.of(read), plain.of(read), self._model.spec)
        answers = index.answers(final, top=top, closed=closed, together=True)
        chosen = [shapes[n] for n in read]
        return Reading(chosen, self._sight(chosen, lines[read]), answers)

    def label(
        self,
        shapes: list[Shape],
        lines: Indices,
        key: PageKey,
        *,
        top: int,
        closed: bool,
        taught: Collection[str] = (),
    ) -> Reading:
        """Label symbols that are given. The `taught` labels have examples from this page."""
        seen, everything = self._sight(shapes, lines), np.arange(len(shapes))
        if not key.labels or not shapes:
            return Reading(shapes, seen, [Classification(None, reason="unknown")] * len(shapes))
        index = key.fitted_to(seen.embeddings[_sample(everything)])
        shortlist = plain = index.shortlist(seen.embeddings, at_least=top)
        own = [number for number, label in enumerate(key.labels) if label in taught]
        for _ in range(_ROUNDS):
            shortlist = adapted(
                plain, seen, everything, key.shapes, self._model.spec, shortlist, own
            )
        final = levelled(shortlist, plain, self._model.spec)
        return Reading(shapes, seen, index.answers(final, top=top, closed=closed, together=True))

    def _read(
        self, lattices: list[Lattice], index: Index, key: PageKey
    ) -> tuple[Shortlist, Shortlist, Indices]:
        """Every guess's scores by the key alone and with the page's help, and the best guesses."""
        seen, spec = self._sight(*self._guesses(lattices)), self._model.spec
        shortlist = plain = index.shortlist(seen.embeddings)
        # Below the floor a symbol is simply unknown, and no cutting into likelier bits is earned.
        floor = spec.calibration.pair_threshold
        read = _best(lattices, np.maximum(shortlist.scores[:, 0], floor))
        for _ in range(_ROUNDS):
            shortlist = adapted(plain, seen, read, key.shapes, spec, shortlist.of(read))
            read = _best(lattices, np.maximum(shortlist.scores[:, 0], floor))
        return plain, shortlist, read

    def _are_symbols(self, shapes: list[Shape], index: Index) -> bool:
        if not shapes:
            return True
        scores = index.shortlist(self._embed(shapes[:: 1 + len(shapes) // _SAMPLE])).scores[:, 0]
        return bool(np.median(scores) > self._model.spec.calibration.pair_threshold)

    @staticmethod
    def _guesses(lattices: list[Lattice]) -> tuple[list[Shape], Indices]:
        shapes = [guess.pieces for lattice in lattices for guess in lattice.guesses]
        return shapes, np.repeat(np.arange(len(lattices)), [len(each.guesses) for each in lattices])

    def _sight(self, shapes: Sequence[Shape], lines: Indices) -> Sightings:
        counts = np.array([len(shape) for shape in shapes], np.int64)
        parts = np.array([piece.extent for shape in shapes for piece in shape]).reshape(-1, 4)
        low, high = (
            each.reduceat(parts, np.cumsum(counts) - counts) for each in (np.minimum, np.maximum)
        )
        start, end, top, bottom = low[:, 0], high[:, 1], low[:, 2], high[:, 3]
        # The floor keeps a hairline's width, which varies wildly, from counting for much.
        length, breadth = np.log(end - start + 0.05), np.log(bottom - top + 0.05)
        measures = (
            (breadth, length, 0 * top)
            if self._in_columns
            else (length, breadth, (top + bottom) / 2)
        )
        extents = np.stack([start, end, top, bottom], axis=1)
        return Sightings(self._embed(shapes), lines, extents, np.stack(measures, axis=1))

    def _embed(self, shapes: Sequence[Shape]) -> Floats:
        sets = [frozenset(shape) for shape in shapes]
        new = {
            each: shape
            for each, shape in zip(sets, shapes, strict=True)
            if each not in self._embedded
        }
        inks = (drawn(shape, self._skew) for shape in new.values())
        self._embedded.update(zip(new, self._model.embed_inks(inks), strict=True))
        return np.array([self._embedded[each] for each in sets], np.float32).reshape(
            -1, self._model.width
        )


def _best(lattices: list[Lattice], scores: Floats) -> Indices:
    """The best reading of each line, as places among all lines' guesses."""
    chosen, first = [], 0
    for lattice in lattices:
        own = scores[first : first + len(lattice.guesses)].tolist()
        chosen += [first + place for place in lattice.best(own)]
        first += len(own)
    return np.array(chosen, np.int64)


def _sample(places: Indices) -> Indices:
    return places[:: 1 + len(places) // _SAMPLE]
