"""The ink network's lessons: made-up crops, and which of their pixels are the symbol's."""

from typing import ClassVar

import cv2
import numpy as np
from torch import Tensor
from torch.nn import functional

from oneglyph.arrays import Floats, Pixels
from oneglyph.pictures.grey import stretched
from oneglyph.pictures.ink import LEAST_CONTRAST, NETWORK_SIDE
from oneglyph.training.segmenters.losses import ink_loss, toned
from oneglyph.training.segmenters.network import Segmenter, enlarged
from oneglyph.training.synthetic.alphabets import Library
from oneglyph.training.synthetic.crops import Crop, compose_crop, cut_out, no_symbol
from oneglyph.training.synthetic.typesetting import Hand, Scribe

_NEAR = np.ones((3, 3), np.uint8)


class InkLessons:
    name, steps, batch, stock = "ink", 11_000, 48, 2500
    input_shape: ClassVar[tuple[int, int] | None] = (NETWORK_SIDE, NETWORK_SIDE)

    def __init__(self, library: Library) -> None:
        self._library = library

    @staticmethod
    def network() -> Segmenter:
        return Segmenter((8, 16, 32, 48), maps=2, stride=1)

    def compose(self, rng: np.random.Generator) -> list[Crop]:
        # Geometric symbols are the easiest to take for a rule, an edge or a negative.
        alphabet = (
            self._library.geometric(rng) if rng.random() < 0.12 else self._library.alphabet(rng)
        )
        size = rng.uniform(22, 64)
        scribe = Scribe(alphabet, Hand.random(alphabet, rng), rng)
        symbols = scribe.lines((0, 0, 7 * size, 2.5 * size), size)
        crops = [no_symbol(rng)] if rng.random() < 0.8 or not symbols else []
        for place in rng.permutation(len(symbols))[:12]:
            inks = cut_out(symbols[place], symbols if rng.random() < 0.5 else [], rng)
            crops.append(compose_crop(*inks, size, rng))
        side = 2 * NETWORK_SIDE
        return [
            Crop(
                _square(each.grey, side),
                _square(each.ink, side),
                _square(each.other_ink, side),
                each.is_symbol,
            )
            for each in crops
        ]

    @staticmethod
    def example(crop: Crop, rng: np.random.Generator) -> dict[str, Floats]:
        step = rng.choice([1, -1])
        grey, ink, other = (
            np.ascontiguousarray(each[:, ::step]) for each in (crop.grey, crop.ink, crop.other_ink)
        )
        small, gain, offset = stretched(_square(grey, NETWORK_SIDE), least=LEAST_CONTRAST)
        is_own = (ink > 40).view(np.uint8)
        near = cv2.dilate(is_own, _NEAR, iterations=3)
        # Losing a part of the symbol does more harm than keeping a scrap, however small the part.
        crowding = cv2.blur(is_own.astype(np.float32), (15, 15))
        weights = np.where(
            is_own, 0.8 / np.sqrt(crowding + 0.02), np.where((near > 0) | (other > 40), 1, 0.4)
        )
        return {
            "grey": small,
            "fine grey": grey * np.float32(gain) + np.float32(offset),
            "ink": ink / np.float32(255),
            "weights": weights * crop.is_symbol,
            "is symbol": np.array(crop.is_symbol),
        }

    @staticmethod
    def losses(maps: Tensor, tones: Tensor, truth: dict[str, Tensor]) -> dict[str, Tensor]:
        found = toned(tones, truth["fine grey"]) + enlarged(maps[:, :1], 2)[:, 0]
        verdicts = maps[:, 1].mean(dim=(1, 2))
        return {
            "ink": 6 * ink_loss(found, truth["ink"], truth["weights"]),
            "symbol": 0.3
            * functional.binary_cross_entropy_with_logits(verdicts, truth["is symbol"]),
        }


def _square(pixels: Pixels, side: int) -> Pixels:
    method = cv2.INTER_AREA if max(pixels.shape) > side else cv2.INTER_LINEAR
    return cv2.resize(pixels, (side, side), interpolation=method)
