"""Pieces of ink, from which symbols are put together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from oneglyph.arrays import Flags, Floats, Indices, Pixels
from oneglyph.results import Box

_WORTH_TURNING = math.radians(2)
# In symbol sizes.
CORE = 0.45
"""How far from a line's middle the bodies of its symbols reach."""
_NARROWEST_PART = 0.2


@dataclass(frozen=True, eq=False)
class Piece:
    """Some pixels of ink. Each array has a value for each of them."""

    x: Indices
    y: Indices
    ink: Pixels
    along: Floats
    """Where it lies along the line, in symbol sizes, with the writing's slant taken out."""
    across: Floats
    """How far below the line's middle."""
    whole: "Piece | None" = None
    """What it was cut from."""
    cut_cost: float = 0.0
    """How much ink the cut at its start went through, in symbol sizes."""

    def __len__(self) -> int:
        return len(self.x)

    @cached_property
    def extent(self) -> tuple[float, float, float, float]:
        """Start, end, top and bottom on the line."""
        along, across = self.along, self.across
        return float(along.min()), float(along.max()), float(across.min()), float(across.max())

    @cached_property
    def core(self) -> tuple[float, float]:
        """Its start and end without the flourishes, which may hang over its neighbours."""
        _, _, top, bottom = self.extent
        if top < -CORE or bottom > CORE:
            along = self.along[np.abs(self.across) < CORE]
            if 5 * len(along) > len(self):
                return float(along.min()), float(along.max())
        return self.extent[:2]

    @property
    def offset(self) -> float:
        """How far it keeps from the line's middle."""
        return max(0.0, self.extent[2], -self.extent[3])

    def part(self, chosen: Flags, cut_cost: float) -> "Piece":
        x, y, ink = self.x[chosen], self.y[chosen], self.ink[chosen]
        return Piece(x, y, ink, self.along[chosen], self.across[chosen], self, cut_cost)


def box_of(pieces: Sequence[Piece], factor: int) -> Box:
    x, y = (np.concatenate([getattr(each, axis) for each in pieces]) for axis in "xy")
    return Box(*(int(edge) * factor for edge in (x.min(), y.min(), x.max() + 1, y.max() + 1)))


def drawn(pieces: Sequence[Piece], skew: float) -> Pixels:
    """The pieces' ink alone, upright."""
    x, y, values = (
        np.concatenate([getattr(each, name) for each in pieces]) for name in ("x", "y", "ink")
    )
    x, y = x - x.min(), y - y.min()
    ink = np.zeros((y.max() + 1, x.max() + 1), np.uint8)
    ink[y, x] = values
    if abs(skew) < _WORTH_TURNING:
        return ink
    cos, sin = math.cos(skew), math.sin(skew)
    return transformed(ink, np.array([[cos, sin], [-sin, cos]]))


def transformed(ink: Pixels, linear: Floats) -> Pixels:
    """The ink through a 2 x 2 map, on a canvas that holds all of it."""
    height, width = ink.shape
    corners = linear @ np.array([[-1, width, -1, width], [-1, -1, height, height]])
    size = np.ceil(np.ptp(corners, axis=1)).astype(int) + 1
    result = cv2.warpAffine(ink, np.column_stack([linear, -corners.min(axis=1)]), size.tolist())
    return result if result.any() else ink


def cut(piece: Piece, size: float) -> list[Piece]:
    """Parts of a piece that may be several touching symbols, cut where it is thinnest."""
    start, end = piece.core
    if end - start < 2.2 * _NARROWEST_PART:
        return [piece]
    in_core = np.abs(piece.across) < CORE
    columns = ((piece.along - start) * size).round().astype(int)
    profile = np.bincount(columns[in_core & (columns >= 0)], minlength=1).astype(np.float32)
    places = _thin_places(profile, max(2, round(_NARROWEST_PART * size)))
    if not places:
        return [piece]

    slots = np.searchsorted(places, columns)
    # Cut only the core. A flourish above or below it stays with the part that it grows from.
    kept = ~(in_core & (np.isin(columns, places) | np.isin(columns - 1, places)))
    x, y = piece.x - piece.x.min(), piece.y - piece.y.min()
    mask = np.zeros((y.max() + 1, x.max() + 1), np.uint8)
    mask[y, x] = kept
    count, fragments = cv2.connectedComponents(mask, connectivity=4)
    fragment = np.asarray(fragments, np.int32)[y, x]
    votes = np.zeros((count, len(places) + 1))
    np.add.at(votes, (fragment[in_core], slots[in_core]), 1)
    is_settled = votes.max(axis=1) > 0.9 * votes.sum(axis=1)
    slots = np.where(kept & is_settled[fragment], votes.argmax(axis=1)[fragment], slots)
    costs = [0.0, *(float(profile[place]) / size for place in places)]
    return [piece.part(slots == slot, costs[slot]) for slot in np.unique(slots).tolist()]


def _thin_places(profile: Floats, spacing: int) -> list[int]:
    """The valleys of the ink's profile, at least `spacing` from each other and from the ends."""
    smooth = cv2.GaussianBlur(profile[None], (0, 0), max(0.6, spacing / 8))[0]
    lowest = cv2.erode(smooth[None], np.ones((1, spacing | 1), np.uint8))[0]
    before, after = np.maximum.accumulate(smooth), np.maximum.accumulate(smooth[::-1])[::-1]
    valleys = np.flatnonzero((smooth <= lowest) & (smooth < 0.8 * np.minimum(before, after)))
    places: list[int] = []
    for place in valleys[np.argsort(smooth[valleys], kind="stable")].tolist():
        if all(abs(place - other) >= spacing for other in (0, len(profile), *places)):
            places.append(place)
    return sorted(places)
