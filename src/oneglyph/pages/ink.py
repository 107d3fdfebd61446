"""Find the writing on a page: not its shadows, its edges, its ruling or what shows through."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from oneglyph.arrays import Pixels
from oneglyph.pictures.ink import reduced
from oneglyph.pictures.paper import below

_WORKING_PIXELS = 12_000_000  # A4 at 350 dpi. Larger pages are reduced.
_FAINTEST_WRITING = 20  # Of 255.
_SURE_WRITING = 70  # Show-through is paler than this, however black the ink is.
_STEEPEST_SKEW = 15  # Degrees.
_FEWEST_FOR_SKEW = 12  # Pieces. Fewer line up by chance.


@dataclass(frozen=True)
class PageInk:
    ink: Pixels
    """0 for paper and 255 for ink."""
    factor: int
    """How many of the page's pixels each of these spans."""
    pen: float
    """The strokes' width."""
    skew: float
    """How far the lines are turned clockwise, in radians."""


def find_writing(pixels: Pixels, *, in_columns: bool) -> PageInk:
    factor = math.ceil(math.sqrt(pixels.shape[0] * pixels.shape[1] / _WORKING_PIXELS))
    ink = _writing(_darkness(reduced(pixels, factor) if factor > 1 else pixels))
    solid = cv2.threshold(ink, 100, 1, cv2.THRESH_BINARY)[1]
    if not (area := cv2.countNonZero(solid)):
        return PageInk(solid, factor, 1.0, 0.0)
    # A stroke's area is its width times half its outline.
    edge = cv2.countNonZero(cv2.morphologyEx(solid, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)))
    pen = max(1.0, 2.5 * area / max(1, edge))
    skew = _skew(solid, pen, in_columns=in_columns)
    return PageInk(_without_rules(ink, pen, skew), factor, pen, skew)


def _darkness(pixels: Pixels) -> Pixels:
    """How far each pixel is from the paper around it, for dark ink and for light."""
    channels = cv2.split(pixels)
    side = max(pixels.shape[:2])
    width = max(31, side // 30, min(side // 6, min(pixels.shape[:2]) // 2, 101)) | 1
    if _has_light_ink(pixels, width):
        channels = [cv2.bitwise_not(each) for each in channels]
    # Coloured ink is darkest in one channel.
    grey = channels[0] if len(channels) == 1 else cv2.min(cv2.min(*channels[:2]), channels[2])
    steps = cv2.absdiff(grey[::8], np.roll(grey[::8], 1, axis=1))
    if np.count_nonzero(steps > 4) > steps.size / 2:  # Grain, which would break up faint strokes.
        grey = cv2.GaussianBlur(grey, (0, 0), 0.9)
    kernel = np.ones((width, width), np.uint8)
    return below(cv2.morphologyEx(grey, cv2.MORPH_CLOSE, kernel), grey)


def _has_light_ink(pixels: Pixels, width: int) -> bool:
    """Writing is the rarer tone among its surroundings, whatever lies around the sheet."""
    step = max(1, width // 21)
    sample = np.ascontiguousarray(pixels[::step, ::step])
    median = cv2.medianBlur(sample, 31)
    lighter, darker = (
        cv2.norm(cv2.subtract(*pair)) for pair in ((sample, median), (median, sample))
    )
    # Most writing is dark, so a bright page has to show clearly that its writing is not.
    return lighter > darker * (1.5 if np.median(sample) > 127 else 1)


def _writing(dark: Pixels) -> Pixels:
    counts = cv2.calcHist([dark], [0], None, [256], [0, 256]).cumsum()
    low, ground = counts.searchsorted([0.16 * dark.size, 0.5 * dark.size]).tolist()
    dark = cv2.subtract(dark, np.full_like(dark, ground))
    floor = max(_FAINTEST_WRITING, 4.5 * (ground - low))
    # Each stroke is judged against its own darkest part, so that faded ink keeps its width.
    peak = cv2.dilate(dark, np.ones((9, 9), np.uint8))
    floor = max(floor, min(_SURE_WRITING, 0.4 * _contrast(dark, floor)))
    share = cv2.divide(dark, cv2.max(peak, np.full_like(peak, min(255, floor))), scale=255)
    ink = cv2.LUT(share, np.interp(np.arange(256), [85, 200], [0, 255]).astype(np.uint8))
    return cv2.bitwise_and(ink, cv2.threshold(peak, floor, 255, cv2.THRESH_BINARY)[1])


def _contrast(dark: Pixels, floor: float) -> float:
    """How dark the writing is: the darkest that several places reach, so not a blot or an edge."""
    cores = cv2.erode(dark, np.ones((2, 2), np.uint8))
    cell = max(4, max(dark.shape) // 60)
    peaks = cv2.dilate(cores, np.ones((cell, cell), np.uint8))[cell // 2 :: cell, cell // 2 :: cell]
    inner = peaks[1:-1, 1:-1] if min(peaks.shape) > 4 else peaks
    strongest = np.sort(inner[inner > floor])[-15:]
    return float(np.median(strongest)) if len(strongest) else 0.0


def _skew(solid: Pixels, pen: float, *, in_columns: bool) -> float:
    """The angle at which the ink gathers best into lines."""
    if len(cv2.findContours(solid, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]) < _FEWEST_FOR_SKEW:
        return 0.0
    points = np.asarray(cv2.findNonZero(solid)).reshape(-1, 2)
    x, y = points[:: 1 + len(points) // 20_000].T.astype(np.float32)
    along, across = (y, -x) if in_columns else (x, y)

    def gathering(angle: float) -> float:
        places = (across * math.cos(angle) - along * math.sin(angle)) / max(2, pen)
        profile = np.convolve(np.bincount((places - places.min()).astype(int)), [1, 2, 1])
        return float(np.square(profile, dtype=float).sum())

    coarse = max(np.radians(np.arange(-_STEEPEST_SKEW, _STEEPEST_SKEW + 0.1, 0.5)), key=gathering)
    best = float(max(coarse + np.radians(np.arange(-0.4, 0.5, 0.1)), key=gathering))
    return best if gathering(best) > 1.04 * gathering(0) else 0.0


def _without_rules(ink: Pixels, pen: float, skew: float) -> Pixels:
    """Take out straight lines far longer than any symbol, but not where a stroke crosses them."""
    length = round(max(max(ink.shape) / 6, 45 * pen)) | 1
    outlines, _ = cv2.findContours(ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if all(max(cv2.boundingRect(each)[2:]) < length for each in outlines):
        return ink
    height, width = ink.shape
    mask = cv2.threshold(ink, 0, 255, cv2.THRESH_BINARY)[1]
    rules: Pixels = np.zeros_like(mask)
    # The sheet's edges and a scanner's lie straight, even where the writing does not.
    for angle in {0.0, skew}:
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), math.degrees(angle), 1)
        straight = cv2.warpAffine(mask, turn, (width, height), flags=cv2.INTER_NEAREST)
        for long, across in (((1, length), (3, 1)), ((length, 1), (1, 3))):
            found = cv2.morphologyEx(
                cv2.dilate(straight, np.ones(across, np.uint8)),
                cv2.MORPH_OPEN,
                np.ones(long, np.uint8),
                borderValue=(0,),
            )
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            rules |= cv2.warpAffine(
                cv2.dilate(found, np.ones((3, 3))), turn, (width, height), flags=flags
            )
    rest = np.where(rules > 0, np.uint8(0), ink)
    reach = 2 * round(pen) + 7
    crossing: Pixels = cv2.morphologyEx(rest, cv2.MORPH_CLOSE, np.ones((reach, 1), np.uint8))
    crossing |= cv2.morphologyEx(rest, cv2.MORPH_CLOSE, np.ones((1, reach), np.uint8))
    return cv2.min(ink, crossing)
