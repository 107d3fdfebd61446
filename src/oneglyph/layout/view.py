"""Turn a page so that its lines run across it. All else in the layout sees only such pages."""

from dataclasses import dataclass

import numpy as np

from oneglyph.arrays import Floats, Pixels
from oneglyph.results import Box, Direction


@dataclass(frozen=True)
class View:
    area: Box
    """The part of the page that is read."""
    direction: Direction = "ltr"
    turns: int = 0
    """The quarter turns, anticlockwise, that bring its symbols upright."""

    @property
    def in_columns(self) -> bool:
        return self.direction.startswith("columns")

    @property
    def symbols_run_back(self) -> bool:
        return self.direction == "rtl"

    @property
    def lines_run_back(self) -> bool:
        return self.direction == "columns-rtl"

    def of(self, page: Pixels) -> Pixels:
        left, top, right, bottom = self.area
        return np.ascontiguousarray(
            self.mirrored(np.rot90(page[top:bottom, left:right], self.turns))
        )

    def mirrored(self, pixels: Pixels) -> Pixels:
        """Between upright and the view, either way: columns become lines by a mirror."""
        return pixels.swapaxes(0, 1) if self.in_columns else pixels

    def to_page(self, points: Floats) -> Floats:
        """[..., 2], as x and y."""
        linear, origin = self._placement()
        return points @ linear + origin

    def from_page(self, points: Floats) -> Floats:
        linear, origin = self._placement()
        return (points - origin) @ linear.T

    def boxes_to_page(self, boxes: Floats) -> Floats:
        return np.sort(self.to_page(boxes.reshape(-1, 2, 2)), axis=1).reshape(-1, 4)

    def boxes_from_page(self, boxes: Floats) -> Floats:
        return np.sort(self.from_page(boxes.reshape(-1, 2, 2)), axis=1).reshape(-1, 4)

    def _placement(self) -> tuple[Floats, Floats]:
        left, top, right, bottom = self.area
        origin = [(left, top), (right, top), (right, bottom), (left, bottom)][self.turns]
        linear = np.linalg.matrix_power(np.array([[0.0, 1.0], [-1.0, 0.0]]), self.turns)
        return linear[::-1] if self.in_columns else linear, np.array(origin, float)
