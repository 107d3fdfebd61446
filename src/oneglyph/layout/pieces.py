"""Cut the writing into pieces, none of which should belong to two symbols."""

import itertools
import math
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, fields

import cv2
import numpy as np

from oneglyph.arrays import Flags, Floats, Indices, Pixels, sigmoid
from oneglyph.errors import PictureError
from oneglyph.layout.finder import CELL, DETAIL, SYMBOL_SIZE, Map, ScaledPage, Sight, multiple_of_16
from oneglyph.pictures.grey import ink_of, resized

MAX_PIECES = 100_000
PATCH = CELL * DETAIL

_WINDOW, _RIM = 640, 32
# Logits, on the generous side: what is kept or cut in error can still be dropped or joined.
_MAY_BE_WRITING, _MAY_BE_JOINT = -2.5, -2.0
_SLIVER = 4  # Cells.


@dataclass(frozen=True)
class Pieces:
    """A row for each piece. Their cells follow each other, piece by piece."""

    counts: Indices
    """Of cells."""
    masses: Floats
    boxes: Floats
    """Left, top, right and bottom."""
    symbol_boxes: Floats
    """Of the symbol that each is part of, as the finder sees it."""
    seeds: Floats
    """The nearest centre of a symbol that the finder marked: its x, its y and its chance."""
    blobs: Indices
    """Equal for pieces that touch."""
    middles: Floats
    """The height of the line's middle."""
    sizes: Floats
    beliefs: Floats
    """The chance that it is writing."""
    contrasts: Floats
    """The logarithm of how far its ink is from the paper, where 1 is from black to white."""
    strengths: Floats
    """The share of the paper's light that its ink takes away, which no shadow changes."""
    spaces: Floats
    cells: Indices
    """[cells, 2]: row and column."""
    patches: Pixels
    """[cells, PATCH, PATCH]: each cell's ink."""

    def __len__(self) -> int:
        return len(self.counts)

    def boldest(self, values: Floats) -> float:
        """What the strongest writing has of them."""
        weights = self.masses * self.beliefs
        return float(np.quantile(values, 0.95, weights=weights, method="inverted_cdf"))

    def reordered(self, order: Indices) -> "Pieces":
        starts, counts = np.cumsum(self.counts) - self.counts, self.counts[order]
        cells = np.repeat(starts[order] - np.cumsum(counts) + counts, counts) + np.arange(
            counts.sum()
        )
        columns = {
            name: each[cells if name in ("cells", "patches") else order]
            for name, each in vars(self).items()
        }
        return Pieces(**columns)


def find_pieces(page: ScaledPage, pool: Executor) -> Pieces | None:
    height, width = (
        multiple_of_16(each / math.ceil(each / _WINDOW)) for each in (page.height, page.width)
    )

    def in_window(corner: tuple[int, int]) -> Pieces | None:
        top, left = corner[0] - _RIM, corner[1] - _RIM
        sight = page.look(left, top, width + 2 * _RIM, height + 2 * _RIM)
        return pieces_in(sight, left, top, _RIM // CELL) if sight else None

    parts: list[Pieces] = []
    corners = list(itertools.product(range(0, page.height, height), range(0, page.width, width)))
    for first in range(0, len(corners), 16):
        parts += filter(None, pool.map(in_window, corners[first : first + 16]))
        if sum(map(len, parts)) > MAX_PIECES:
            raise PictureError(f"too busy: the limit is {MAX_PIECES:,} separate marks on a page")
    if not parts:
        return None
    return Pieces(
        *(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(Pieces))
    )


def pieces_in(sight: Sight, left: int, top: int, rim: int) -> Pieces | None:
    """Of the window whose corner lies there, less `rim` cells, which only give context."""
    maps, ink = sight.maps, ink_of(sight.grey, sight.tones)
    strongest = cv2.dilate(ink, np.ones((PATCH, PATCH), np.uint8), anchor=(0, 0))[::PATCH, ::PATCH]
    is_writing = (maps[Map.WRITING] > _MAY_BE_WRITING) & (strongest > 80)
    rows, columns = (each + rim for each in np.nonzero(is_writing[rim:-rim, rim:-rim]))
    if not len(rows):
        return None
    said = maps[:, rows, columns]
    x, y = (columns + 0.5) * CELL + left, (rows + 0.5) * CELL + top
    centre_x, centre_y = x + SYMBOL_SIZE * said[Map.ALONG], y + SYMBOL_SIZE * said[Map.DOWN]

    is_seed = sight.centres
    is_seed[0, 0] = True  # So that there always is a nearest one.
    seeds = _nearest(is_seed, cv2.DIST_LABEL_PIXEL)[
        ((centre_y - top) // CELL).astype(int).clip(0, len(is_seed) - 1),
        ((centre_x - left) // CELL).astype(int).clip(0, is_seed.shape[1] - 1),
    ]
    blobs = cv2.connectedComponents(is_writing.view(np.uint8))[1][rows, columns]
    cores = _nearest(is_writing & (maps[Map.JOINT] < _MAY_BE_JOINT), cv2.DIST_LABEL_CCOMP)[
        rows, columns
    ]
    numbers = _numbered([blobs, seeds, 2 * cores + (said[Map.WRITING] > 0)])
    for kin in ([blobs, seeds], [blobs, cores], [blobs]):
        numbers = _without_slivers(numbers, _numbered(kin))

    order = np.argsort(numbers, kind="stable")
    counts = np.unique(numbers, return_counts=True)[1]
    starts = np.cumsum(counts) - counts
    patches = ink.reshape(len(is_seed), PATCH, -1, PATCH)[rows[order], :, columns[order]]
    patches[patches < 16] = 0
    weights = patches.sum(axis=(1, 2), dtype=np.float32) / (255 * DETAIL**2)
    masses = np.add.reduceat(weights, starts)

    def mean(values: Floats) -> Floats:
        means: Floats = np.add.reduceat(weights * values[order], starts) / masses
        return means

    centres = np.stack([mean(centre_x), mean(centre_y)], axis=1)
    halves = (
        SYMBOL_SIZE
        / 2
        * np.exp(np.stack([mean(said[Map.LENGTH]), mean(said[Map.BREADTH])], axis=1))
    )
    # A piece may have taken in slivers of other seeds, so its own is looked up anew.
    seed_rows, seed_columns = np.nonzero(is_seed)
    at = ((centres - (left, top)) // CELL).astype(int).clip(0, np.array(is_seed.shape[::-1]) - 1)
    own = _nearest(is_seed, cv2.DIST_LABEL_PIXEL)[at[:, 1], at[:, 0]] - 1
    seed_rows, seed_columns = seed_rows[own], seed_columns[own]
    cells = np.stack([rows[order] + top // CELL, columns[order] + left // CELL], axis=1)
    return Pieces(
        counts,
        masses,
        _boxes(cells, patches, starts),
        np.hstack([centres - halves, centres + halves]),
        np.stack(
            [
                (seed_columns + 0.5) * CELL + left,
                (seed_rows + 0.5) * CELL + top,
                sigmoid(maps[Map.CENTRE, seed_rows, seed_columns]),
            ],
            axis=1,
        ),
        blobs[order][starts].astype(np.int64) + (top << 42) + (left << 18),
        mean(y + SYMBOL_SIZE * said[Map.TO_LINE]),
        SYMBOL_SIZE * np.exp(mean(said[Map.SIZE])),
        mean(sigmoid(said[Map.WRITING])),
        mean(-np.log(np.abs(sight.tones[0, rows // 2, columns // 2]).clip(0.5, 50))),
        mean(_strengths(sight.grey)[rows, columns]),
        mean(said[Map.SPACE]),
        cells.astype(np.int32),
        patches,
    )


def _strengths(grey: Pixels) -> Floats:
    """For each cell: how much darker the darkest ink close by is than the paper."""
    darkest = cv2.erode(grey, np.ones((2 * PATCH, 2 * PATCH), np.uint8))[2::PATCH, 2::PATCH]
    paper = cv2.dilate(resized(grey, darkest.shape[:2]), np.ones((5, 5), np.uint8))
    return np.asarray(1 - darkest / (paper + np.float32(1)), np.float32)


def _nearest(is_target: Flags, kind: int) -> Indices:
    """For each cell, the number of the nearest target, from 1."""
    found = cv2.distanceTransformWithLabels(
        (~is_target).view(np.uint8), cv2.DIST_L2, 3, labelType=kind
    )
    return np.asarray(found[1], np.int32)


def _numbered(keys: Sequence[Pixels]) -> Indices:
    """One number for each combination of the keys."""
    combined = sum(key.astype(np.int64) << 20 * place for place, key in enumerate(keys))
    return np.unique(combined, return_inverse=True)[1]


def _without_slivers(numbers: Indices, kin: Indices) -> Indices:
    """Give the cells of tiny pieces to the largest piece that has cells of their kin."""
    counts = np.bincount(numbers)[numbers]
    order = np.argsort(counts, kind="stable")
    largest = np.zeros(kin.max() + 1, np.int64)
    largest[kin[order]] = numbers[order]
    return np.where(counts < _SLIVER, largest[kin], numbers)


def _boxes(cells: Indices, patches: Pixels, starts: Indices) -> Floats:
    is_ink = patches > 80
    lows, highs = [], []
    for axis in (1, 0):
        has_ink = np.asarray(is_ink.any(axis=2 - axis))
        first, last = has_ink.argmax(axis=1), PATCH - has_ink[:, ::-1].argmax(axis=1)
        lows.append(np.minimum.reduceat(cells[:, axis] * PATCH + first, starts))
        highs.append(np.maximum.reduceat(cells[:, axis] * PATCH + last, starts))
    boxes: Floats = np.stack([*lows, *highs], axis=1) / DETAIL
    return boxes
