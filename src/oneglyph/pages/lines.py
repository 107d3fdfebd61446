"""Sort a page's ink into lines of pieces, in reading order."""

import itertools
import math
from dataclasses import dataclass

import cv2
import numpy as np

from oneglyph.arrays import Flags, Floats, Indices
from oneglyph.errors import PictureError
from oneglyph.pages.blocks import blocks_of
from oneglyph.pages.ink import PageInk
from oneglyph.pages.pieces import Piece
from oneglyph.results import Direction

MAX_PIECES = 40_000  # A dense A3 page has about 15,000.

_SMALLEST_SYMBOL = 6  # Pixels.
_WIDEST_STRIP = 5  # Symbol sizes.
_CELLS = 6  # To a symbol's size, in the map on which lines are traced.


@dataclass(frozen=True)
class Layout:
    lines: list[list[Piece]]
    size: float
    """A usual symbol's extent across its line, in pixels."""


@dataclass(frozen=True)
class _Blobs:
    """All ink pixels, blob by blob; a blob is ink that hangs together."""

    x: Indices
    y: Indices
    areas: Indices

    @property
    def starts(self) -> Indices:
        return np.cumsum(self.areas) - self.areas

    def only(self, kept: Flags) -> "_Blobs":
        pixels = np.repeat(kept, self.areas)
        return _Blobs(self.x[pixels], self.y[pixels], self.areas[kept])

    def span(self, values: Floats | Indices) -> tuple[Floats, Floats]:
        return np.minimum.reduceat(values, self.starts), np.maximum.reduceat(values, self.starts)

    def mean(self, values: Floats) -> Floats:
        means: Floats = np.add.reduceat(values, self.starts, dtype=np.float64) / self.areas
        return means


def line_axes(x: Indices, y: Indices, skew: float, direction: Direction) -> tuple[Floats, Floats]:
    """Pixels along the lines and across them, both rising to the right or downwards."""
    cos, sin = np.float32(math.cos(skew)), np.float32(math.sin(skew))
    right, down = x.astype(np.float32), y.astype(np.float32)
    right, down = right * cos + down * sin, down * cos - right * sin
    return (down, right) if direction.startswith("columns") else (right, down)


def find_lines(page: PageInk, direction: Direction, looseness: float) -> Layout:
    """`looseness` says how much larger than its blobs a symbol is expected to be."""
    blobs = _blobs(page)
    if not len(blobs.areas):
        return Layout([], 1.0)
    size = _symbol_size(blobs, page, direction) * looseness
    if size < _SMALLEST_SYMBOL:  # Only dust.
        return Layout([], 1.0)
    along, across = line_axes(blobs.x, blobs.y, page.skew, direction)
    # What is far larger than a symbol is a picture, a frame or the sheet's edge.
    is_writing = np.ptp(blobs.span(across), axis=0) < 8 * size
    blobs = blobs.only(is_writing & (blobs.areas > (size / 22) ** 2))
    if not len(blobs.areas):
        return Layout([], 1.0)
    blobs = blobs.only(~_is_page_edge(blobs, page.ink.shape, size))
    along, across = line_axes(blobs.x, blobs.y, page.skew, direction)
    extents = np.stack([*blobs.span(along), *blobs.span(across)], axis=1) / size
    lines: list[list[Piece]] = []
    for block in blocks_of(extents, direction):
        own = blobs.only(np.isin(np.arange(len(extents)), block))
        whole = _whole_lines(
            _lines_of(own, page, direction, size), page, direction, size / looseness
        )
        lines += whole[::-1] if direction == "columns-rtl" else whole
    return Layout(lines, size)


def _lines_of(blobs: _Blobs, page: PageInk, direction: Direction, size: float) -> list[list[Piece]]:
    along, across = line_axes(blobs.x, blobs.y, page.skew, direction)
    along, across = (along - along.min()) / size, (across - across.min()) / size

    # Drawing each symbol's ink towards its centre keeps lines apart that nearly touch.
    pull = np.repeat(np.where(np.ptp(blobs.span(across), axis=0) < 1.5, 0.5, 0), blobs.areas)
    middles = _trace_lines(
        along, across + pull * (np.repeat(blobs.mean(across), blobs.areas) - across)
    )
    line_of = _line_of_each_pixel(blobs, along, across, middles)
    across = across - middles[line_of, (along * _CELLS).astype(int)]
    if not direction.startswith("columns"):
        along = along + _slant(along + 3 * along.max() * line_of, across) * across

    lines: list[list[Piece]] = [[] for _ in middles]
    blob_of = np.repeat(np.arange(len(blobs.areas)), blobs.areas)
    order = np.lexsort((line_of, blob_of))
    changes = (np.diff(blob_of[order]) != 0) | (np.diff(line_of[order]) != 0)
    x, y = blobs.x[order], blobs.y[order]
    ink, along, across = page.ink[y, x], along[order], across[order]
    for start, end in itertools.pairwise([0, *(np.flatnonzero(changes) + 1).tolist(), len(order)]):
        own = slice(start, end)
        lines[line_of[order[start]]].append(
            Piece(x[own], y[own], ink[own], along[own], across[own])
        )
    return lines


def _blobs(page: PageInk) -> _Blobs:
    count, numbers = cv2.connectedComponents(page.ink)
    places = np.flatnonzero(page.ink)
    owners = np.asarray(numbers, np.int32).ravel()[places] - 1
    y, x = np.divmod(places[np.argsort(owners, kind="stable")].astype(np.int32), page.ink.shape[1])
    blobs = _Blobs(x, y, np.bincount(owners, minlength=count - 1))
    blobs = blobs.only(blobs.areas > max(2, 0.35 * page.pen**2))
    if len(blobs.areas) > MAX_PIECES:
        raise PictureError(f"too busy to be writing: over {MAX_PIECES:,} separate marks")
    return blobs


def _symbol_size(blobs: _Blobs, page: PageInk, direction: Direction) -> float:
    """The median extent, counted by ink so that specks have no say and one figure not too much."""
    extents = np.ptp(blobs.span(line_axes(blobs.x, blobs.y, page.skew, direction)[1]), axis=0) + 1
    strokes = blobs.areas[blobs.areas > 3 * page.pen**2]
    weights = np.minimum(blobs.areas, 4 * np.median(strokes)) if len(strokes) else blobs.areas
    return float(np.quantile(extents, 0.5, weights=weights, method="inverted_cdf"))


def _is_page_edge(blobs: _Blobs, shape: tuple[int, ...], size: float) -> Flags:
    """Marks on the picture's rim that no writing is near: a binding, a scanner's edge, a clip."""
    (left, right), (top, bottom) = blobs.span(blobs.x), blobs.span(blobs.y)
    on_rim = (np.minimum(left, top) <= 1) | (right >= shape[1] - 2) | (bottom >= shape[0] - 2)
    is_inner = ~on_rim & (np.maximum(right - left, bottom - top) > 0.5 * size)
    if is_inner.sum() < 3 or min(shape) < 2 * size:  # Cropped closely.
        return np.zeros_like(on_rim)
    if min(shape) < _WIDEST_STRIP * size:  # A line that was cut out may end in a lone symbol.
        near, far = (top, bottom) if shape[0] < shape[1] else (left, right)
        on_rim = (near <= 1) | (far >= min(shape) - 2)
    rows, columns = (
        ((low + high) / 2 / size).astype(int) for low, high in ((top, bottom), (left, right))
    )
    written = np.zeros((rows.max() + 1, columns.max() + 1), np.uint8)
    written[rows[is_inner], columns[is_inner]] = 1
    is_edge: Flags = on_rim & (cv2.dilate(written, np.ones((5, 7), np.uint8))[rows, columns] == 0)
    return is_edge


def _trace_lines(along: Floats, across: Floats) -> Floats:
    """[lines, cells]: each line's middle, from the ridges of the ink smeared along the lines."""
    margin = 2 * _CELLS
    rows, columns = (across * _CELLS).astype(int) + margin, (along * _CELLS).astype(int)
    shape = (rows.max() + 1 + margin, columns.max() + 1)
    counts = np.bincount(rows * shape[1] + columns, minlength=math.prod(shape)).reshape(shape)
    density = cv2.GaussianBlur(
        counts.astype(np.float32), (0, 0), 2.5 * _CELLS, sigmaY=0.3 * _CELLS, borderType=0
    )
    is_ridge = density >= cv2.dilate(density, np.ones((2 * round(0.8 * _CELLS) + 1, 1), np.uint8))
    # Accents and tails make faint ridges beside a line's own.
    is_ridge &= density > 0.3 * cv2.dilate(density, np.ones((3 * _CELLS + 1, 1), np.uint8))
    is_ridge &= cv2.dilate((counts > 0).view(np.uint8), np.ones((_CELLS, 2 * _CELLS))) > 0
    _, numbers = cv2.connectedComponents(is_ridge.view(np.uint8))
    rows, columns = np.nonzero(is_ridge)
    owners = np.asarray(numbers, np.int32)[rows, columns]
    order = np.lexsort((columns, owners))
    ridges = np.split(order, np.flatnonzero(np.diff(owners[order])) + 1)

    # The strongest ridges found the lines; a ridge that continues one, after a gap, joins it.
    cells, strengths = np.arange(shape[1]), density[rows, columns]
    ridges.sort(key=lambda each: -strengths[each].sum())
    least = 0.3 * np.quantile(counts[counts > 0], 0.9)  # About one thin stroke.
    lines: list[Indices] = []
    middles = np.empty((0, shape[1]), np.float32)
    for ridge in ridges:
        distances = np.abs(middles[:, columns[ridge]] - rows[ridge]).mean(axis=1)
        if len(lines) and distances.min() < 0.85 * _CELLS:
            line = int(distances.argmin())
            joined = np.concatenate(
                [lines[line], ridge[~np.isin(columns[ridge], columns[lines[line]])]]
            )
            lines[line] = joined[np.argsort(columns[joined], kind="stable")]
            middles[line] = np.interp(cells, columns[lines[line]], rows[lines[line]])
        elif not lines or strengths[ridge].sum() > least:
            lines.append(ridge)
            middles = np.vstack([middles, np.interp(cells, columns[ridge], rows[ridge])])
    smooth = cv2.blur(middles, (6 * _CELLS + 1, 1), borderType=cv2.BORDER_REPLICATE)
    ordered = np.asarray(smooth[np.argsort(middles.mean(axis=1))], np.float32)
    return ((ordered - margin + 0.5) / _CELLS).astype(np.float32)


def _line_of_each_pixel(blobs: _Blobs, along: Floats, across: Floats, middles: Floats) -> Indices:
    """A blob goes to the nearest line. One that runs through several is shared out among them."""
    at_blobs = middles[:, (blobs.mean(along) * _CELLS).astype(int)]
    line_of = np.repeat(np.abs(at_blobs - blobs.mean(across)).argmin(axis=0), blobs.areas)
    top, bottom = blobs.span(across)
    crossed, starts = (at_blobs > top + 0.1) & (at_blobs < bottom - 0.1), blobs.starts
    for blob in np.flatnonzero(crossed.sum(axis=0) > 1):
        pixels, lines = (
            slice(starts[blob], starts[blob] + blobs.areas[blob]),
            np.flatnonzero(crossed[:, blob]),
        )
        line_of[pixels] = lines[np.abs(at_blobs[lines, blob, None] - across[pixels]).argmin(axis=0)]
    return line_of


def _slant(along: Floats, across: Floats) -> float:
    """The shear that stands the strokes upright, which also opens the gaps between symbols."""
    along, across = along[:200_000].astype(float), across[:200_000]

    def sharpness(shear: float) -> float:
        places = (along + shear * across) * 16
        return float(np.square(np.bincount((places - places.min()).astype(int)), dtype=float).sum())

    best = float(max(np.arange(-0.3, 0.61, 0.1), key=sharpness))
    return best if sharpness(best) > 1.02 * sharpness(0) else 0.0


def _whole_lines(
    lines: list[list[Piece]], page: PageInk, direction: Direction, size: float
) -> list[list[Piece]]:
    """Leave out what is no line: stray specks, and a neighbour that the picture's edge cuts."""
    axis = "x" if direction.startswith("columns") else "y"
    last = page.ink.shape[axis == "x"] - 1

    def ink_of(pieces: list[Piece]) -> int:
        return sum(map(len, pieces))

    def is_cut(line: list[Piece]) -> bool:
        places = [(each, getattr(each, axis)) for each in line]
        at_edge = [each for each, at in places if at.min() <= 1 or at.max() >= last - 1]
        return ink_of(at_edge) > 0.6 * ink_of(line) and ink_of(line) < 0.6 * most

    def has_symbol(line: list[Piece]) -> bool:
        return any(max(np.ptp(each.x), np.ptp(each.y)) > 0.4 * size for each in line)

    lines = list(filter(has_symbol, lines))
    most = max(map(ink_of, lines), default=0)
    ends = (0, len(lines) - 1)
    return [line for place, line in enumerate(lines) if not (place in ends and is_cut(line))]
