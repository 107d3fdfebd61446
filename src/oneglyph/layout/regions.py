"""Part a page into regions of text where a gutter runs between them, as in an open book."""

import numpy as np

from oneglyph.arrays import Floats, Indices
from oneglyph.layout.view import View

# All lengths here are in symbol sizes.
_GUTTER, _STEP = 1.5, 0.25
# Anything smaller is a column of a table, or a group of a cipher that is written in fives.
_NARROWEST, _SHORTEST, _FEWEST = 12, 6, 30
_STRAYS = 1  # Pieces that may lie in a gutter.


def regions_of(extents: Floats, view: View) -> list[Indices]:
    """The pieces of each region, in reading order, from their start, end, top and bottom."""
    lengths, breadths = extents[:, 1] - extents[:, 0], extents[:, 3] - extents[:, 2]
    is_large = (lengths > 0.2) & (np.maximum(lengths, breadths) > 0.4)  # No speck, and no fold.
    if (gutter := _gutter(extents[is_large])) is None:
        return [np.arange(len(extents))]
    middle, top, bottom = gutter
    along, across = extents[:, :2].mean(axis=1), extents[:, 2:].mean(axis=1)
    before, after = across < top, across > bottom
    first, second = (~before & ~after & side for side in (along < middle, along >= middle))
    sides = (second, first) if view.symbols_run_back else (first, second)
    parts = (after, *sides, before) if view.lines_run_back else (before, *sides, after)
    return [
        np.flatnonzero(part)[block]
        for part in parts
        if part.any()
        for block in regions_of(extents[part], view)
    ]


def _gutter(extents: Floats) -> tuple[float, float, float] | None:
    """The middle, top and bottom of the empty strip that has the most writing beside it."""
    if len(extents) < 2 * _FEWEST or np.ptp(extents[:, 2:]) < _SHORTEST:
        return None
    start, end, top, bottom = extents.T
    heights, best, most = (top + bottom) / 2, None, 2 * _FEWEST
    ordered = np.sort(heights)
    for middle in np.arange(start.min() + _NARROWEST, end.max() - _NARROWEST, _STEP).tolist():
        distances = np.maximum(start - middle, middle - end)
        is_crossing = distances < _GUTTER / 2
        if is_crossing.sum() <= _STRAYS:  # Amid the text, that is a blot or an overlong line.
            is_crossing &= (heights < ordered[0] + 3) | (heights > ordered[-1] - 3)
        # A line that crosses the strip stays whole.
        stops = np.concatenate([[-np.inf], np.sort(heights[is_crossing]), [np.inf]])
        tops, bottoms = stops[:-1] + 0.8, stops[1:] - 0.8
        counts = ordered.searchsorted(bottoms) - ordered.searchsorted(tops)
        if counts[run := counts.argmax()] <= most:
            continue
        beside = extents[(heights >= tops[run]) & (heights < bottoms[run]) & (distances > 0)]
        first, second = beside[beside[:, 0] < middle], beside[beside[:, 0] >= middle]
        mirrored = first[:, [1, 0, 2, 3]] * [-1, -1, 1, 1]
        if _is_text(mirrored) and _is_text(second) and _are_level(first, second):
            best, most = (middle, float(tops[run]), float(bottoms[run])), counts[run]
    return best


def _is_text(extents: Floats) -> bool:
    """Whether a block of writing comes first, or after one narrow strip such as line numbers."""
    extents = extents[np.argsort(extents[:, 0])]
    gaps = extents[1:, 0] - np.maximum.accumulate(extents[:-1, 1])
    return any(
        len(each) >= _FEWEST
        and np.ptp(each[:, :2]) >= _NARROWEST
        and np.ptp(each[:, 2:]) >= _SHORTEST
        for each in np.split(extents, np.flatnonzero(gaps > _GUTTER) + 1)[:2]
    )


def _are_level(first: Floats, second: Floats) -> bool:
    """Unlike a letter's address and its body, or verses that take turns."""
    one, other = (set((each[:, 2:].mean(axis=1) // 2).tolist()) for each in (first, second))
    return len(one & other) > 0.7 * min(len(one), len(other))
