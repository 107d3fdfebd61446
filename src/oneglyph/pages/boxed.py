"""The ink in boxes that the user gives, without what reaches in from the neighbours."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from oneglyph.arrays import Indices
from oneglyph.pages.ink import PageInk, faint_ink
from oneglyph.pages.lines import line_axes
from oneglyph.pages.pieces import Piece
from oneglyph.results import Box, Direction

_HELD = 0.9  # A box that holds this much of a blob owns it, unless a smaller one does too.
_WORTH_SHARING = 0.25  # Of a box's ink. Less than that of a blob that nobody owns is a neighbour's.


class GivenBox(NamedTuple):
    box: Box
    line: int


class BoxedInk:
    def __init__(self, page: PageInk, direction: Direction) -> None:
        self._page, self._direction = page, direction
        self._shapes: dict[tuple[GivenBox, bytes], tuple[Piece, ...]] = {}
        self._size = 0.0

    @cached_property
    def _blobs(self) -> tuple[Indices, Indices]:
        _, numbers, stats, _ = cv2.connectedComponentsWithStats(self._page.ink)
        return np.asarray(numbers, np.int32), np.asarray(stats[:, cv2.CC_STAT_AREA], np.int64)

    def shapes(self, boxes: Sequence[GivenBox]) -> list[tuple[Piece, ...]]:
        """One piece for each box, or none if it is blank. The same ink gives the same piece."""
        if not boxes:
            return []
        numbers, areas = self._blobs
        edges = np.array([each.box for each in boxes])
        edges = np.hstack(
            [edges[:, :2] // self._page.factor, -(-edges[:, 2:] // self._page.factor)]
        )
        windows = [numbers[top:bottom, left:right] for left, top, right, bottom in edges.tolist()]
        held = [np.unique(window[window > 0], return_counts=True) for window in windows]
        owners = np.full(len(areas), -1)
        for place in np.argsort([-window.size for window in windows], kind="stable"):
            blobs, counts = held[place]
            owners[blobs[counts >= _HELD * areas[blobs]]] = place

        corners = [
            line_axes(edges[:, n], edges[:, n + 1], self._page.skew, self._direction)[1]
            for n in (0, 2)
        ]
        # Kept from the first call, so that the pieces of all calls have one scale.
        self._size = self._size or max(1.0, float(np.median(np.abs(corners[1] - corners[0]))))
        lines, centres = np.array([each.line for each in boxes]), np.mean(corners, axis=0)
        middles = {line: float(np.median(centres[lines == line])) for line in set(lines.tolist())}
        shapes: list[tuple[Piece, ...]] = []
        for place, (blobs, counts) in enumerate(held):
            is_shared = (owners[blobs] < 0) & (counts > _WORTH_SHARING * counts.sum())
            is_kept = ((owners[blobs] == place) | is_shared) & (counts > 0.3 * self._page.pen**2)
            kept = blobs[is_kept] if is_kept.any() else blobs
            name = (boxes[place], kept.tobytes())
            if name not in self._shapes:
                self._shapes[name] = self._shape(edges[place], kept, middles[boxes[place].line])
            shapes.append(self._shapes[name])
        return shapes

    def _shape(self, edges: Indices, blobs: Indices, middle: float) -> tuple[Piece, ...]:
        left, top, right, bottom = edges.tolist()
        window = np.s_[top:bottom, left:right]
        ink = self._page.ink[window] * np.isin(self._blobs[0][window], blobs)
        if not ink.any():  # It may have been taken for show-through.
            ink = faint_ink(self._page.dark[window])
        rows, columns = np.nonzero(ink)
        x, y = columns + left, rows + top
        along, across = line_axes(x, y, self._page.skew, self._direction)
        piece = Piece(x, y, ink[rows, columns], along / self._size, (across - middle) / self._size)
        return (piece,) if len(piece) else ()
