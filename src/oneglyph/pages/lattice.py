"""Every way to make symbols from a line's pieces, and the best of them.

A reading is worth the sum of its symbols' scores, each counted by its share of the ink, less the
costs here. Costs are in scores too, and lengths are in symbol sizes.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from oneglyph.pages.pieces import Piece

# Chosen on the composed pages of benchmarks/pages.py.
_SYMBOL_COST = 0.05  # Or every speck that resembles a full stop would be one.
_GAP_COST, _FREE_GAP, _WIDEST_GAP = 0.5, 0.03, 0.4  # For joining pieces across a gap.
_OVERLAP_COST = 0.45  # For parting pieces that lie one above the other.
_CROWDING_COST = 1.3  # For parting pieces that are closer than this page's symbols are.
_CUT_COST, _CUT_INK_COST = 0.1, 0.3
_AFLOAT_COST, _WIDTH_COST = 0.5, 0.03  # For a symbol far off its line, or very wide.
_PIECE_WEIGHT = 0.3
_DIRT_SCORE, _AFLOAT_DIRT_BONUS = 0.25, 0.2  # What a small piece is worth if it is left out.
_MOST_PIECES = 8
_WIDEST_SYMBOL = 2.2
_AFLOAT = 0.3  # A piece that keeps further from the middle is a mark, or another line's tail.


@dataclass(frozen=True)
class Guess:
    """Pieces `first` up to `last` of a line, taken as one symbol."""

    first: int
    last: int
    pieces: tuple[Piece, ...]
    """Less any that are left out as dirt. A piece that was cut and is all here is whole again."""
    weight: float
    gain: float
    """What the reading gains apart from the symbol's score."""


class Lattice:
    def __init__(self, pieces: Sequence[Piece], usual_ink: float, spacing: float) -> None:
        self._spacing = spacing
        self.pieces = sorted(pieces, key=lambda each: sum(each.core))
        # Each piece counts a little for being there at all, or a dot would count for nothing.
        self._weights = [
            len(each) / usual_ink + _PIECE_WEIGHT * len(each) / len(each.whole or each)
            for each in self.pieces
        ]
        self._dirt = [
            weight * _dirt_score(each, usual_ink)
            for each, weight in zip(self.pieces, self._weights, strict=True)
        ]
        self.guesses = [guess for first in range(len(pieces)) for guess in self._starting_at(first)]

    def best(self, scores: Sequence[float]) -> list[int]:
        """The places in `guesses` of the best reading, given each guess's score."""
        count = len(self.pieces)
        worth = [0.0] + [-float("inf")] * count
        came_by: list[int | None] = [None] * (count + 1)
        by_first = itertools.groupby(enumerate(self.guesses), lambda each: each[1].first)
        for first, starting in by_first:
            if (skipped := worth[first] + self._dirt[first]) > worth[first + 1]:
                worth[first + 1], came_by[first + 1] = skipped, None
            for place, guess in starting:
                total = worth[first] + guess.weight * scores[place] + guess.gain
                if total > worth[guess.last]:
                    worth[guess.last], came_by[guess.last] = total, place
        chosen, end = [], count
        while end:
            if (step := came_by[end]) is None:
                end -= 1
            else:
                chosen.append(step)
                end = self.guesses[step].first
        return chosen[::-1]

    def _starting_at(self, first: int) -> list[Guess]:
        guesses: list[Guess] = []
        start, end = self.pieces[first].core
        gain = -_SYMBOL_COST - self._parting_cost(first)
        for last in range(first + 1, min(len(self.pieces), first + _MOST_PIECES) + 1):
            piece = self.pieces[last - 1]
            gap = piece.core[0] - end if last > first + 1 else 0.0
            start, end = min(start, piece.core[0]), max(end, piece.core[1])
            is_one_blob = piece.whole is not None and piece.whole is self.pieces[first].whole
            if gap > max(_WIDEST_GAP, self._spacing) or (
                guesses and end - start > _WIDEST_SYMBOL and not is_one_blob
            ):
                break
            gain -= _GAP_COST * max(0.0, gap - max(_FREE_GAP, self._spacing / 2))
            members = range(first, last)
            guesses.append(self._guess(first, last, members, gain))
            # A mark between two parts of a symbol need not belong to it.
            grounded = [
                n for n in members if n in (first, last - 1) or self.pieces[n].offset < _AFLOAT
            ]
            if len(grounded) < len(members):
                dirt = sum(self._dirt[n] for n in members if n not in grounded)
                guesses.append(self._guess(first, last, grounded, gain + dirt))
        return guesses

    def _guess(self, first: int, last: int, members: Sequence[int], gain: float) -> Guess:
        pieces = [self.pieces[n] for n in members]
        for whole in dict.fromkeys(each.whole for each in pieces if each.whole):
            if sum(len(each) for each in pieces if each.whole is whole) == len(whole):
                pieces = [whole, *(each for each in pieces if each.whole is not whole)]
        weight = sum(self._weights[n] for n in members)
        offset = min(each.offset for each in pieces)
        if min(each.extent[2] for each in pieces) < 0 < max(each.extent[3] for each in pieces):
            offset = 0.0  # A colon has the line's middle between its dots.
        width = max(each.core[1] for each in pieces) - min(each.core[0] for each in pieces)
        oddness = _AFLOAT_COST * max(0, offset - 0.2) + _WIDTH_COST * max(0, width - 1.3)
        return Guess(first, last, tuple(pieces), weight, gain - weight * oddness)

    def _parting_cost(self, place: int) -> float:
        """Of a new symbol here: it may take a cut, or part pieces that lie one above the other."""
        piece, cost = self.pieces[place], 0.0
        if piece.cut_cost:
            cost += _CUT_COST + _CUT_INK_COST * piece.cut_cost
        if place and not (piece.whole and piece.whole is self.pieces[place - 1].whole):
            (start, end), (other_start, other_end) = piece.core, self.pieces[place - 1].core
            shared = min(end, other_end) - max(start, other_start)
            share = max(0.0, shared) / max(0.05, min(end - start, other_end - other_start))
            cost += _OVERLAP_COST * share**2 * min(1, *self._weights[place - 1 : place + 1])
        if place:
            reach = max(each.core[1] for each in self.pieces[max(0, place - 4) : place])
            lack = max(0.0, self._spacing - max(0.0, piece.core[0] - reach))
            cost += _CROWDING_COST * lack * min(1, 2 * min(self._weights[place - 1 : place + 1]))
        return cost


def _dirt_score(piece: Piece, usual_ink: float) -> float:
    """The more ink a piece has, and the nearer its line it lies, the less likely it is dirt."""
    afloat = _AFLOAT_DIRT_BONUS * min(0.6, (piece.whole or piece).offset)
    return _DIRT_SCORE + afloat - 0.5 * min(1, len(piece) / usual_ink)
