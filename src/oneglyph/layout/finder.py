"""The finder: a network that says, for each cell of a page, what its ink belongs to."""

import math
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from oneglyph.arrays import Flags, Floats, Pixels
from oneglyph.pictures.grey import for_raw_grey, resized, stretch_of
from oneglyph.runtime import Session, session_of

NETWORK = Path(__file__).parents[1] / "model" / "finder.onnx"

SYMBOL_SIZE = 20
"""Pages are scaled until their symbols have about this size. Lengths here are in those pixels."""
CELL = 2
DETAIL = 2
"""Ink is kept this much finer than the finder sees it."""
LEAST_CONTRAST = 85

_FAINTEST_PEAK = -2.5  # A logit. Too many centres only give the key more to choose from.


class Map(IntEnum):
    """Lengths are in `SYMBOL_SIZE`. All but the first two hold only where there is writing."""

    WRITING = 0
    CENTRE = 1
    """The logit that a symbol's centre is here."""
    ALONG = 2
    DOWN = 3
    """The way to the centre of the cell's symbol."""
    LENGTH = 4
    BREADTH = 5
    """The logarithms of that symbol's extent along its line and across it."""
    TO_LINE = 6
    SIZE = 7
    """The way down to its line's middle, and the logarithm of that line's usual symbol size."""
    JOINT = 8
    """The logit that two symbols meet here."""
    SPACE = 9
    """The logit that a word gap lies to the left of its symbol."""


@dataclass(frozen=True)
class Sight:
    """What the finder makes of one window."""

    maps: Floats
    tones: Floats
    grey: Pixels
    """`DETAIL` times as fine as the window."""

    @property
    def centres(self) -> Flags:
        heat = self.maps[Map.CENTRE]
        peaks: Flags = (heat >= cv2.dilate(heat, None)) & (heat > _FAINTEST_PEAK)  # type: ignore[call-overload]
        return peaks


class ScaledPage:
    """A page at a scale, without ever holding it enlarged. Beyond its edges lies plain paper."""

    def __init__(self, grey: Pixels, scale: float) -> None:
        self.height, self.width = (math.ceil(length * scale) for length in grey.shape)
        fine = DETAIL * scale
        shape = (max(1, round(len(grey) * fine)), max(1, round(grey.shape[1] * fine)))
        self._source = resized(grey, shape) if fine < 0.8 else grey
        self._steps = np.divide(self._source.shape, grey.shape)[::-1] / fine
        self._stretch = stretch_of(self._source, least=LEAST_CONTRAST)
        rim = [self._source[[0, -1]].ravel(), self._source[:, [0, -1]].ravel()]
        self._paper = float(np.median(np.concatenate(rim)))

    def look(self, left: int, top: int, width: int, height: int) -> Sight | None:
        """None for a window of one tone. Its sides are multiples of 16."""
        start = DETAIL * np.array([left, top]) * self._steps + (self._steps - 1) / 2
        x0, y0 = np.maximum(start - 2, 0).astype(int)
        x1, y1 = np.maximum(start + DETAIL * np.array([width, height]) * self._steps + 3, 0).astype(
            int
        )
        part = self._source[y0:y1, x0:x1]
        if not part.size or np.ptp(cv2.minMaxLoc(part)[:2]) < 8:
            return None
        grey = cv2.warpAffine(
            part,
            np.column_stack([np.diag(self._steps), start - (x0, y0)]),
            (DETAIL * width, DETAIL * height),
            flags=cv2.WARP_INVERSE_MAP
            | (cv2.INTER_CUBIC if self._steps[0] < 0.6 else cv2.INTER_LINEAR),
            borderValue=(self._paper,),
        )
        gain, offset = self._stretch
        seen = resized(grey, (height, width)) * np.float32(gain) + np.float32(offset)
        maps, tones = _network().run(None, {"grey": seen[None, None]})
        return Sight(maps[0], for_raw_grey(tones[0], gain, offset), grey)


def multiple_of_16(length: float) -> int:
    return 16 * math.ceil(length / 16)


@cache
def _network() -> Session:
    return session_of(NETWORK.read_bytes())
