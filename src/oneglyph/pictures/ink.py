"""Find the symbol in a picture, however large, faint or grainy the picture is."""

import math

import cv2
import numpy as np

from oneglyph.arrays import Pixels
from oneglyph.errors import BlankPictureError
from oneglyph.pictures.paper import darkness
from oneglyph.pictures.specks import without_specks

_WORKING_SIDE = 320  # Larger pictures are reduced; a network sees far fewer pixels anyway.
_ENOUGH_SIDE = 64  # A symbol that reduction left smaller than this is cut out and read again.
_FAINTEST_INK = 9  # Of 255. JPEG artefacts on empty paper stay below it.
_QUARTILE_DEVIATIONS = 0.674
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_LEVELS = np.arange(256, dtype=np.float32)


def find_ink(pixels: Pixels) -> Pixels:
    """A uint8 map of the symbol, 0 for paper and 255 for ink; it may be cropped and reduced."""
    height, width = pixels.shape[:2]
    factor = math.ceil(max(height, width) / _WORKING_SIDE)
    if factor == 1:
        ink = _ink(pixels, _FAINTEST_INK)
        # One or two pixels of dust on a whole sheet are no symbol.
        if cv2.countNonZero(ink) <= (2 if max(height, width) > 32 else 0):
            raise BlankPictureError("the picture is blank")
        return ink

    # Reduction makes thin strokes fainter, so accept a trace here and check it up close.
    ink = _ink(_reduced(pixels, factor), _FAINTEST_INK / 2)
    left, top, ink_width, ink_height = cv2.boundingRect(ink)
    side = max(ink_width, ink_height)
    if side == 0:
        raise BlankPictureError("the picture is blank")
    if side >= _ENOUGH_SIDE:
        return ink
    margin = side * 2 // 3 + 4
    rows = slice(max(0, top - margin) * factor, (top + ink_height + margin) * factor)
    columns = slice(max(0, left - margin) * factor, (left + ink_width + margin) * factor)
    return find_ink(np.ascontiguousarray(pixels[rows, columns]))


def _reduced(pixels: Pixels, factor: int) -> Pixels:
    """By a whole factor, for which OpenCV has a fast path."""
    height, width = (max(1, length // factor) for length in pixels.shape[:2])
    whole = pixels[: height * factor, : width * factor]
    return cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)


def _ink(pixels: Pixels, faintest: float) -> Pixels:
    dark = darkness(pixels)
    ground, grain, strength = _levels(dark)
    if grain > 0.04 * (strength - ground):
        # Smooth the grain, by less where the strokes are likely to be only a pixel or two wide.
        blur = min(1.2, 0.4 + max(dark.shape) / 250)
        dark = darkness(cv2.GaussianBlur(pixels, (0, 0), blur))
        ground, grain, strength = _levels(dark)
    contrast = strength - ground
    if contrast < max(faintest, 4.5 * grain):
        return np.zeros_like(dark)

    # A soft threshold keeps the smooth edges that a small picture's shapes depend on.
    paper = ground + max(0.2 * contrast, min(3.5 * grain, 0.5 * contrast))
    ramp = (_LEVELS - paper) * (255 / (ground + 0.85 * contrast - paper))
    ink = cv2.LUT(dark, ramp.clip(0, 255).astype(np.uint8))
    return without_specks(ink, is_faint=contrast < max(2.5 * _FAINTEST_INK, 7 * grain))


def _levels(dark: Pixels) -> tuple[float, float, float]:
    """The darkness of the paper, its standard deviation, and the darkness of the ink."""
    counts = _cumulative_counts(dark)
    tenth, darkest = counts.searchsorted([0.1 * dark.size, dark.size]).tolist()
    # Measure the paper away from the strokes, whose soft edges would pass for grain.
    _, clear = cv2.threshold(dark, (tenth + darkest) / 2, 255, cv2.THRESH_BINARY_INV)
    paper = _cumulative_counts(dark, cv2.erode(clear, _NEIGHBOURS))
    ground, quartile = paper.searchsorted([0.5 * paper[-1], 0.75 * paper[-1]]).tolist()
    lighter = counts[(ground + darkest) // 2]
    strength = counts.searchsorted(lighter + 0.6 * (counts[-1] - lighter))
    return ground, (quartile - ground) / _QUARTILE_DEVIATIONS, float(strength)


def _cumulative_counts(dark: Pixels, mask: Pixels | None = None) -> Pixels:
    return cv2.calcHist([dark], [0], mask, [256], [0, 256]).cumsum()
