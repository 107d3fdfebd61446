"""Part a page into blocks of text where a gutter runs between them, as in an open book."""

import numpy as np

from oneglyph.arrays import Floats, Indices
from oneglyph.results import Direction

_CELLS = 4  # To a symbol's size, which is the unit of all lengths here.
_GUTTER = 1.5
# Anything smaller is a column of a table, or a group of a cipher that is written in fives.
_NARROWEST, _SHORTEST, _FEWEST = 12, 6, 30
_BESIDE_GUTTER = 0.6  # Of all the writing. The rest is a heading or a footer.


def blocks_of(extents: Floats, direction: Direction) -> list[Indices]:
    """The blobs of each block, in reading order, from their start, end, top and bottom."""
    is_large = np.maximum(extents[:, 1] - extents[:, 0], extents[:, 3] - extents[:, 2]) > 0.4
    if (gutter := _gutter(extents[is_large])) is None:
        return [np.arange(len(extents))]
    middle, top, bottom = gutter
    along, across = extents[:, :2].mean(axis=1), extents[:, 2:].mean(axis=1)
    before, after = across < top, across > bottom
    first, second = (~before & ~after & side for side in (along < middle, along >= middle))
    parts = {
        "rtl": (before, second, first, after),
        "columns-rtl": (after, first, second, before),
    }.get(direction, (before, first, second, after))
    return [
        np.flatnonzero(part)[block]
        for part in parts
        if part.any()
        for block in blocks_of(extents[part], direction)
    ]


def _gutter(extents: Floats) -> tuple[float, float, float] | None:
    """The middle, top and bottom of the empty strip that has the most writing beside it."""
    if len(extents) < 2 * _FEWEST or np.ptp(extents[:, 2:]) < _SHORTEST:
        return None
    start, end, top, bottom = extents.T
    heights, best, most = (top + bottom) / 2, None, _BESIDE_GUTTER * len(extents)
    ordered = np.sort(heights)
    for middle in np.arange(start.min() + _NARROWEST, end.max() - _NARROWEST, 1 / _CELLS).tolist():
        crossing = heights[(start < middle + _GUTTER / 2) & (end > middle - _GUTTER / 2)]
        # A line that crosses the strip stays whole.
        stops = np.concatenate([[-np.inf], np.sort(crossing), [np.inf]])
        tops, bottoms = stops[:-1] + 0.8, stops[1:] - 0.8
        counts = ordered.searchsorted(bottoms) - ordered.searchsorted(tops)
        if counts[run := counts.argmax()] <= most:
            continue
        beside = extents[(heights >= tops[run]) & (heights < bottoms[run])]
        is_first = beside[:, 0] < middle
        mirrored = beside[is_first][:, [1, 0, 2, 3]] * [-1, -1, 1, 1]
        if _is_text(mirrored) and _is_text(beside[~is_first]):
            best, most = (middle, float(tops[run]), float(bottoms[run])), counts[run]
    return best


def _is_text(extents: Floats) -> bool:
    """Whether the writing up to the next empty strip is large enough to be a block."""
    if len(extents) < _FEWEST:
        return False
    extents = extents[np.argsort(extents[:, 0])]
    reach = np.maximum.accumulate(extents[:, 1])
    count = int(np.append(extents[1:, 0] - reach[:-1] > _GUTTER, True).argmax()) + 1
    width, height = reach[count - 1] - extents[0, 0], np.ptp(extents[:count, 2:])
    return bool(count >= _FEWEST and width >= _NARROWEST and height >= _SHORTEST)
