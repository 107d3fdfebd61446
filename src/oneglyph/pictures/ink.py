"""Find the symbol in a picture. A small network tells its ink from paper, dirt and neighbours."""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from oneglyph.arrays import Pixels
from oneglyph.errors import BlankPictureError
from oneglyph.pictures.grey import for_raw_grey, grey_of, ink_of, resized, stretch_of, stretched
from oneglyph.runtime import Session, session_of

NETWORK = Path(__file__).with_name("ink.onnx")
NETWORK_SIDE = 48
LEAST_CONTRAST = 24

_WORKING_SIDE = 2 * NETWORK_SIDE
_LARGEST_IN_COLOUR = 640
_HAZE, _PLAIN_EDGE = 24, 48
_NOISE = 0.02  # With less belief than this, what looks like ink is grain.
_DUST = 3  # Pixels, in a picture that is larger than an icon.
_SMALL = 0.4  # Of the picture's side. A smaller symbol is cut out and looked at again.


@dataclass(frozen=True)
class SymbolInk:
    pixels: Pixels
    """0 for paper and 255 for ink. It shows the picture, or the part that holds a small symbol."""
    scale: float
    """The picture's pixels for each of these."""
    top: int
    """Where that part starts in the picture."""
    belief: float
    """The chance that it is a symbol at all, and not noise or a photograph."""

    @property
    def extent(self) -> tuple[float, float, float]:
        """The ink's width, its height and the height of its middle, in the picture's pixels."""
        _, top, width, height = cv2.boundingRect((self.pixels > 127).view(np.uint8))
        return width * self.scale, height * self.scale, self.top + (top + height / 2) * self.scale


def find_ink(pixels: Pixels, top: int = 0) -> SymbolInk:
    height, width = pixels.shape[:2]
    scale = max(height, width) / _WORKING_SIDE
    shape = max(1, round(height / scale)), max(1, round(width / scale))
    is_large = max(height, width) > _LARGEST_IN_COLOUR
    grey = grey_of(resized(pixels, shape)) if is_large else resized(grey_of(pixels), shape)
    ink, belief = _ink(grey)
    x, y, ink_width, ink_height = cv2.boundingRect(ink)
    if not (side := max(ink_width, ink_height)) and scale > 2:
        # A symbol may be too small to show at this size, except as the place that stands out.
        _, difference, _, (x, y) = cv2.minMaxLoc(cv2.absdiff(grey, cv2.medianBlur(grey, 15)))
        x, y, side = x - 5, y - 5, 10 * (difference > 2)
        ink_width = ink_height = side
    if side * scale < (_DUST if max(height, width) > 32 or top else 0.1):
        raise BlankPictureError("the picture is blank")
    if side < _SMALL * _WORKING_SIDE and scale > 1:
        margin = side / 2 + 2
        rows, columns = (
            slice(max(0, math.floor((start - margin) * scale)), math.ceil((end + margin) * scale))
            for start, end in ((y, y + ink_height), (x, x + ink_width))
        )
        return find_ink(np.ascontiguousarray(pixels[rows, columns]), top + rows.start)
    return SymbolInk(ink, scale, top, belief)


def _ink(grey: Pixels) -> tuple[Pixels, float]:
    small = cv2.resize(grey, (NETWORK_SIDE, NETWORK_SIDE), interpolation=cv2.INTER_LINEAR)
    tones, gain, offset = stretched(small, least=LEAST_CONTRAST)
    maps, learnt = _network().run(None, {"grey": tones[None, None]})
    belief = (1 + math.tanh(cv2.mean(maps[0, 1])[0] / 2)) / 2
    # Its own strokes erase what the tones would leave, and mend what they would lose.
    ink = ink_of(grey, for_raw_grey(learnt[0], gain, offset), 255 * maps[0, 0])
    ink, has_ink = cv2.threshold(ink, _HAZE, 0, cv2.THRESH_TOZERO)[1], ink.max() >= 128
    if belief < 0.9 and _is_flat_fill(small):
        belief = 1.0
    if (not has_ink or belief < _NOISE) and _is_bare(small):
        return 0 * grey, belief
    # Where it sees no symbol but there is more than bare paper, the picture goes on as it is.
    return ink if has_ink and not _fills_its_crop(grey, ink) else plain_ink(grey), belief


def _is_flat_fill(small: Pixels) -> bool:
    """A solid symbol has a thing's outline, but none of its shading."""
    solid = cv2.threshold(small, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    inside = small[cv2.erode(solid, np.ones((5, 5), np.uint8)) > 0]
    return len(inside) > NETWORK_SIDE and float(inside.std()) < 3


def _is_bare(small: Pixels) -> bool:
    edges = cv2.morphologyEx(cv2.blur(small, (3, 3)), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return bool(np.count_nonzero(edges > _PLAIN_EDGE) <= NETWORK_SIDE)


def _fills_its_crop(grey: Pixels, ink: Pixels) -> bool:
    """Whether it is one clean figure, cropped to the last pixel, such as a box or a triangle.

    The network takes the sides of those for a frame or for neighbours.
    """
    if any(side.min() > 100 for side in (grey[0], grey[-1], grey[:, 0], grey[:, -1])):
        return False
    is_dark, is_kept = grey < 128, ink > 127
    if is_dark.mean() > 0.5 or np.median(grey) < 230 or is_kept[is_dark].mean() > 0.85:
        return False
    blobs = cv2.connectedComponents(is_dark.view(np.uint8))[1]
    most_erased = blobs == np.bincount(blobs[is_dark & ~is_kept]).argmax()
    seen = is_kept & (grey < 200)
    side = max(cv2.boundingRect(seen.view(np.uint8))[2:])
    is_dot = side < _WORKING_SIDE / 4 and 2 * seen.sum() >= side**2
    return bool(is_dot or is_kept[most_erased].mean() > 0.1)


def plain_ink(grey: Pixels) -> Pixels:
    """Whatever is dark, with nothing but a contrast stretch."""
    gain, offset = stretch_of(grey, least=1)
    ink = cv2.convertScaleAbs(grey, alpha=-255 * gain, beta=255 * (1 - offset))
    return cv2.threshold(ink, _HAZE, 0, cv2.THRESH_TOZERO)[1]


@cache
def _network() -> Session:
    return session_of(NETWORK.read_bytes())
