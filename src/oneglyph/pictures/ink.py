"""Find the symbol in a picture, however large, faint or grainy the picture is."""

import math

import cv2
import numpy as np

from oneglyph.arrays import Pixels
from oneglyph.errors import BlankPictureError
from oneglyph.pictures.cut_outs import is_cut_out
from oneglyph.pictures.paper import darkness, rim_of
from oneglyph.pictures.specks import without_specks
from oneglyph.pictures.tones import FAINTEST_INK, Tones, ink_of_both_tones

_WORKING_SIDE = 320  # Larger pictures are reduced; a network sees far fewer pixels anyway.
ENOUGH_SIDE = 64  # A symbol that reduction left smaller than this is cut out and read again.
_COARSEST_GRAIN = 12  # On anything rougher, ink need not stand out by as much.
_ROUGHEST_GROUND = 25  # Once smoothed, weathered stone seldom has more than 20.
_MOST_RIM_CROSSINGS = 50
_BUSY = "no symbol stands out in the picture; for photographs there is the model 'photo'"
_THING = "it looks like a photograph of a thing; for those there is the model 'photo'"


def find_ink(pixels: Pixels) -> Pixels:
    """A uint8 map of the symbol, 0 for paper and 255 for ink; it may be cropped and reduced."""
    height, width = pixels.shape[:2]
    factor = math.ceil(max(height, width) / _WORKING_SIDE)
    if factor == 1:
        ink = _ink(pixels, FAINTEST_INK)
        # One or two pixels of dust on a whole sheet are no symbol.
        if cv2.countNonZero(ink) <= (2 if max(height, width) > 32 else 0):
            raise BlankPictureError("the picture is blank")
        return _unless_noise(ink)

    # Reduction makes thin strokes fainter, so accept a trace here and check it up close.
    ink = _ink(reduced(pixels, factor), FAINTEST_INK / 2)
    left, top, ink_width, ink_height = cv2.boundingRect(ink)
    side = max(ink_width, ink_height)
    if side == 0:
        raise BlankPictureError("the picture is blank")
    if side >= ENOUGH_SIDE:
        return _unless_noise(ink)
    margin = side * 2 // 3 + 4
    rows = slice(max(0, top - margin) * factor, (top + ink_height + margin) * factor)
    columns = slice(max(0, left - margin) * factor, (left + ink_width + margin) * factor)
    return find_ink(np.ascontiguousarray(pixels[rows, columns]))


def _unless_noise(ink: Pixels) -> Pixels:
    """A symbol reaches the picture's edge in a few places at most."""
    edge = rim_of(ink) > 0
    if np.count_nonzero(edge[1:] > edge[:-1]) > _MOST_RIM_CROSSINGS:
        raise BlankPictureError(_BUSY)
    return ink


def reduced(pixels: Pixels, factor: int) -> Pixels:
    """By a whole factor, for which OpenCV has a fast path."""
    height, width = (max(1, length // factor) for length in pixels.shape[:2])
    whole = pixels[: height * factor, : width * factor]
    return cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)


def _ink(pixels: Pixels, faintest: float) -> Pixels:
    dark = darkness(pixels)
    if not cv2.countNonZero(cv2.inRange(dark, 1, 254)):  # One bit deep, so nothing to weigh.
        return without_specks(dark, is_faint=False)
    tones = Tones.of(dark)
    if tones.grain > 0.04 * tones.contrast:
        # Smooth the grain, by less where the strokes are likely to be only a pixel or two wide.
        blur = min(1.2, 0.4 + max(dark.shape) / 250)
        dark = darkness(cv2.GaussianBlur(pixels, (0, 0), blur))
        tones = Tones.of(dark)
    if tones.grain > max(_ROUGHEST_GROUND, tones.contrast / 6):
        raise BlankPictureError(_BUSY)
    grain = min(tones.grain, _COARSEST_GRAIN)
    if tones.contrast < max(faintest, 4.5 * grain):
        return np.zeros_like(dark)
    is_faint = tones.contrast < max(2.5 * FAINTEST_INK, 7 * grain)
    ink = without_specks(ink_of_both_tones(dark, tones), is_faint=is_faint)
    if is_cut_out(pixels, ink):
        raise BlankPictureError(_THING)
    return ink
