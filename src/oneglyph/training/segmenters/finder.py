"""The finder's lessons: made-up pages, and what it should say of each cell."""

from typing import ClassVar

import cv2
import numpy as np
import torch
from torch import Tensor

from oneglyph.arrays import Floats, Pixels
from oneglyph.layout.finder import CELL, LEAST_CONTRAST, SYMBOL_SIZE, Map
from oneglyph.pictures.grey import stretched
from oneglyph.training.segmenters.losses import ink_loss, toned, weighted_mean, yes_or_no_loss
from oneglyph.training.segmenters.network import Segmenter
from oneglyph.training.synthetic.alphabets import Library
from oneglyph.training.synthetic.pages import ComposedPage, compose_page
from oneglyph.training.synthetic.typesetting import Hand, Scribe

_PAGE, _PATCH = (224, 320), (128, 192)
_NEAR = np.ones((3, 3), np.uint8)
_MEASURES = [Map.ALONG, Map.DOWN, Map.LENGTH, Map.BREADTH, Map.TO_LINE, Map.SIZE]


class FinderLessons:
    name, steps, batch, stock = "finder", 20_000, 10, 1500
    input_shape: ClassVar[tuple[int, int] | None] = None

    def __init__(self, library: Library) -> None:
        self._library = library

    @staticmethod
    def network() -> Segmenter:
        return Segmenter((16, 32, 64, 96), len(Map), CELL)

    def compose(self, rng: np.random.Generator) -> list[ComposedPage]:
        alphabet = self._library.alphabet(rng)
        # Some are far from the size that it reads at, so that it can tell the way there.
        growth = rng.uniform(-1.1, 1.6) if rng.random() < 0.16 else rng.normal(0, 0.2)
        scribe = Scribe(alphabet, Hand.random(alphabet, rng), rng)
        return [compose_page(scribe, self._library, _PAGE, SYMBOL_SIZE * np.exp(growth), rng)]

    @staticmethod
    def example(page: ComposedPage, rng: np.random.Generator) -> dict[str, Floats]:
        top, left = (int(rng.integers(a - b + 1)) for a, b in zip(_PAGE, _PATCH, strict=True))
        window = np.s_[top : top + _PATCH[0], left : left + _PATCH[1]]
        grey = stretched(page.grey, least=LEAST_CONTRAST)[0][window]
        if rng.random() < 0.3:  # Elsewhere a real page may be much darker or lighter.
            gain = rng.uniform(0.5, 1)
            grey = gain * grey + rng.uniform(0, 1 - gain)
        ink, other = page.ink[window], page.other_ink[window]
        near = cv2.dilate((ink > 40).view(np.uint8), _NEAR, iterations=3)
        pixels = {"grey": grey, "ink": ink / 255, "tone weights": (near + 0.02) * (other < 20)}
        # A cell belongs to whoever has its strongest pixel.
        ranked = _strongest(ink.astype(np.int32) << 16 | page.owners[window])
        owners = (ranked & 0xFFFF) * (ranked >> 16 > 70)
        return pixels | _cells(page, owners, _strongest(other) > 50, left, top)

    @staticmethod
    def losses(maps: Tensor, tones: Tensor, truth: dict[str, Tensor]) -> dict[str, Tensor]:
        weights, heat, logits = truth["weights"], truth["heat"], maps[:, Map.CENTRE]
        errors = (maps[:, _MEASURES] - truth["measures"]).abs()
        # Focal: the many cells that are plainly no centre count for little (Li et al. 2020).
        centres = torch.nn.functional.binary_cross_entropy_with_logits(
            logits, heat, reduction="none"
        )
        centres = centres * (logits.sigmoid() - heat).square()
        return {
            "writing": 4 * yes_or_no_loss(maps[:, Map.WRITING], truth["writing"], truth["known"]),
            "centres": 6 * centres.sum() / heat.sum().clamp(min=20),
            "boxes": weighted_mean(
                3 * errors[:, 0] + 2 * errors[:, 1] + errors[:, 2:4].sum(1), weights
            ),
            "lines": weighted_mean(1.5 * errors[:, 4] + errors[:, 5], weights),
            "joints": 3 * yes_or_no_loss(maps[:, Map.JOINT], truth["joints"], truth["writing"]),
            "spaces": 0.7 * yes_or_no_loss(maps[:, Map.SPACE], truth["spaces"], weights),
            "tones": 3 * ink_loss(toned(tones, truth["grey"]), truth["ink"], truth["tone weights"]),
        }


def _strongest(pixels: Pixels) -> Pixels:
    rows = np.maximum(pixels[::CELL], pixels[1::CELL])
    return np.maximum(rows[:, ::CELL], rows[:, 1::CELL])


def _cells(
    page: ComposedPage, owners: Pixels, is_other: Pixels, left: int, top: int
) -> dict[str, Floats]:
    present, owners = np.unique(np.append(0, owners), return_inverse=True)
    owners = owners[1:].reshape(is_other.shape)
    table = np.ones((len(present), 7), np.float32)
    for row, symbol in enumerate((page.symbols[n - 1] for n in present[1:]), 1):
        x0, y0, x1, y1 = symbol.box
        centre = (x0 + x1) / 2 - left, (y0 + y1) / 2 - top
        table[row] = *centre, x1 - x0, y1 - y0, symbol.middle - top, symbol.size, symbol.starts_word
    x, y, width, height, middle, size, starts_word = table.T[:, owners]
    rows, columns = (np.indices(owners.shape, np.float32) + 0.5) * CELL
    is_writing = owners > 0
    measures = [x - columns, y - rows, width, height, middle - rows, size]
    measures = [each / SYMBOL_SIZE for each in measures]
    for place in (2, 3, 5):
        measures[place] = np.log(measures[place])

    heat = np.zeros(owners.shape, np.float32)
    for own_x, own_y, own_width, own_height in table[1:, :4].tolist():
        across = np.exp(-0.5 * ((columns[0] - own_x) / (1.2 + 0.1 * own_width)) ** 2)
        down = np.exp(-0.5 * ((rows[:, :1] - own_y) / (1.2 + 0.13 * own_height)) ** 2)
        np.maximum(heat, down * across, out=heat)
    highest = cv2.dilate(owners.astype(np.int16), _NEAR)
    lowest = cv2.erode(np.where(is_writing, owners, 9999).astype(np.int16), _NEAR)
    # A full stop counts for more than its few cells, and a huge symbol for less.
    weights = np.bincount(owners.ravel())[owners] ** -0.5 * np.minimum(1, SYMBOL_SIZE / size)
    return {
        "writing": is_writing,
        "known": is_writing * (1 + 6 * weights) + ~is_writing * np.where(is_other, 2, highest == 0),
        "weights": 7 * weights * is_writing,
        "measures": np.stack(measures),
        "heat": heat,
        "joints": highest != lowest,
        "spaces": starts_word,
    }
