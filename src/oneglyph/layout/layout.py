"""A page's layout: its pieces of ink in lines and regions, and the symbols that they may form."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from oneglyph.arrays import Flags, Floats, Indices, Pixels, sigmoid
from oneglyph.layout.finder import CELL, DETAIL, SYMBOL_SIZE, ScaledPage
from oneglyph.layout.lines import chained, skew_of
from oneglyph.layout.pieces import PATCH, Pieces, find_pieces
from oneglyph.layout.regions import regions_of
from oneglyph.layout.runs import Runs, best_way, runs_of
from oneglyph.layout.scale import Writing, survey
from oneglyph.layout.view import View
from oneglyph.model.judges import Judge
from oneglyph.pictures.grey import transformed
from oneglyph.pictures.workers import WORKERS
from oneglyph.results import Box

_LEAST_SKEW = math.radians(1.5)  # Less is not worth blurring a symbol for.
_OTHER_SIZE = 0.25  # In logarithms. A line that seems closer to the page's size has that size.
_FAINTEST_SHARE, _FAINTEST = 0.23, 0.08  # Of the boldest ink, and of black on white.
_LEAST_CHANCE, _RIVALS = 0.003, 3


@dataclass(frozen=True)
class Layout:
    """Lengths are in the scaled view's pixels. Pieces come line by line, from left to right."""

    view: View
    scale: float
    skew: float
    pieces: Pieces
    lines: Indices
    """Each piece's, counted from 0 in reading order."""
    line_regions: Indices
    line_sizes: Floats

    @cached_property
    def _cell_starts(self) -> list[int]:
        return [0, *np.cumsum(self.pieces.counts).tolist()]

    @cached_property
    def weights(self) -> Floats:
        """How much it matters to get each piece right. A dot matters more than its ink."""
        return self.pieces.masses + 0.02 * self.line_sizes[self.lines] ** 2

    def runs(self) -> Runs:
        return runs_of(self.pieces, self.lines, self.line_sizes[self.lines])

    def ink(self, first: int, last: int) -> Pixels:
        """Of those pieces alone, upright. `ink_scale` of its pixels make one of the page's."""
        own = slice(self._cell_starts[first], self._cell_starts[last])
        cells = self.pieces.cells[own]
        cells = cells - cells.min(axis=0)
        rows, columns = cells.max(axis=0) + 1
        ink = np.zeros((rows, PATCH, columns, PATCH), np.uint8)
        ink[cells[:, 0], :, cells[:, 1]] = self.pieces.patches[own]
        ink = ink.reshape(rows * PATCH, -1)
        if abs(self.skew) > _LEAST_SKEW:
            ink = transformed(
                ink, cv2.getRotationMatrix2D((0, 0), math.degrees(self.skew), 1)[:, :2]
            )
        return np.ascontiguousarray(self.view.mirrored(ink))

    @property
    def ink_scale(self) -> float:
        return self.scale * DETAIL

    def mean_over(self, runs: Runs, values: Floats) -> Floats:
        """Of a value of each piece, by ink."""
        masses = self.pieces.masses.astype(float)
        sums = np.pad(np.cumsum([values * masses, masses], axis=1), ((0, 0), (1, 0)))
        totals = sums[:, runs.lasts] - sums[:, runs.firsts]
        means: Floats = totals[0] / totals[1]
        return means

    def pieces_in(self, boxes: Sequence[Box]) -> Flags:
        """Whether most of each piece lies in those boxes of the page."""
        is_inside = np.zeros(len(self.pieces.cells), bool)
        centres = (self.pieces.cells[:, ::-1] + 0.5) * (CELL / self.scale) if boxes else 0
        for box in self.view.boxes_from_page(np.array(boxes, float)):
            is_inside |= ((centres >= box[:2]) & (centres < box[2:])).all(axis=1)
        counts = np.add.reduceat(is_inside, self._cell_starts[:-1], dtype=np.int64)
        is_held: Flags = 2 * counts > self.pieces.counts
        return is_held

    def page_boxes(self, runs: Runs) -> Indices:
        boxes, (left, top, right, bottom) = (
            self.view.boxes_to_page(runs.boxes / self.scale),
            self.view.area,
        )
        lows = np.floor(boxes[:, :2] + 0.25).clip((left, top), (right - 1, bottom - 1))
        return np.hstack(
            [lows, np.ceil(boxes[:, 2:] - 0.25).clip(lows + 1, (right, bottom))]
        ).astype(int)


@dataclass(frozen=True)
class Proposals:
    """The runs that are worth showing to the key."""

    runs: Runs
    logits: Floats
    """That each is a symbol, by its shape alone."""
    dirt: Floats
    """Each piece's chance of being no writing."""
    likeliest: Indices
    """The runs that are the symbols if no key says otherwise."""

    @classmethod
    def of(cls, layout: Layout, runs: Runs, shape: Judge, dirt_judge: Judge) -> "Proposals":
        logits = shape(runs.evidence)
        dirt = sigmoid(dirt_judge(runs.evidence[runs.lasts == runs.firsts + 1]))
        chances = sigmoid(logits)
        best = best_way(runs, chances, dirt, layout.weights)
        likely = np.argsort(-chances)[: 50 + (1 + _RIVALS) * len(best)]
        kept = np.union1d(best, likely[chances[likely] > _LEAST_CHANCE])
        return cls(runs.of(kept), logits[kept], dirt, kept.searchsorted(best))


def lay_out(grey: Pixels, view: View, writing: Writing | None = None) -> Layout | None:
    """None if there is no writing. The page is surveyed unless its `writing` is given."""
    grey = view.of(grey)
    with ThreadPoolExecutor(WORKERS) as pool:
        if not (writing := writing or survey(grey, pool)):
            return None
        # The finder reads either, but has seen more dark ink.
        scale = SYMBOL_SIZE / writing.size
        pieces = find_pieces(ScaledPage(255 - grey if writing.is_light else grey, scale), pool)
    pieces = _without_show_through(pieces) if pieces else None
    return arranged(pieces, view, scale) if pieces else None


def _without_show_through(pieces: Pieces) -> Pieces:
    """Where no real writing is near, the finder cannot tell it from faded ink."""
    floor = max(_FAINTEST_SHARE * pieces.boldest(pieces.strengths), _FAINTEST)
    return pieces.reordered(np.flatnonzero(pieces.strengths > floor))


def arranged(pieces: Pieces, view: View, scale: float) -> Layout:
    """Put pieces into regions and lines."""
    x = pieces.symbol_boxes[:, ::2].mean(axis=1)
    weights = (
        pieces.masses * pieces.beliefs / np.average(pieces.masses, weights=pieces.masses)
    ).clip(1e-3, 1)
    skew = skew_of(x, pieces.middles, weights)
    cosine, sine = math.cos(skew), math.sin(skew)
    along, across = x * cosine + pieces.middles * sine, pieces.middles * cosine - x * sine
    usual = _usual(pieces.sizes, weights)
    halves = (pieces.boxes[:, 2:] - pieces.boxes[:, :2]) / 2
    extents = np.stack(
        [along - halves[:, 0], along + halves[:, 0], across - halves[:, 1], across + halves[:, 1]],
        axis=1,
    )
    # The pieces of one seed stay together, unless the seed is too far off to be theirs.
    # Doubtful ones come last, where a symbol can do without them.
    places = np.where(np.abs(pieces.seeds[:, 0] - x) < pieces.sizes / 3, pieces.seeds[:, 0], x)
    lines, regions = [], []
    for number, region in enumerate(regions_of(extents / usual, view)):
        own = chained(*(each[region] for each in (along, across, pieces.sizes, weights)))
        lines += [region[each] for each in own[:: -1 if view.lines_run_back else 1]]
        regions += [number] * len(own)
    lines = [
        own[
            np.lexsort(
                (
                    pieces.boxes[own, ::2].sum(axis=1),
                    pieces.beliefs[own] < 0.5,
                    pieces.seeds[own, 1],
                    places[own],
                )
            )
        ]
        for own in lines
    ]
    sizes = np.array([_usual(pieces.sizes[own], weights[own]) for own in lines])
    return Layout(
        view,
        scale,
        skew,
        pieces.reordered(np.concatenate(lines)),
        np.repeat(np.arange(len(lines)), list(map(len, lines))),
        np.array(regions),
        np.where(np.abs(np.log(sizes / usual)) > _OTHER_SIZE, sizes, usual),
    )


def _usual(values: Floats, weights: Floats) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
