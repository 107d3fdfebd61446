"""Find the writing on a page: not its shadows, its edges, its ruling or what shows through."""

import functools
import math
from dataclasses import dataclass

import cv2
import numpy as np

from oneglyph.arrays import Pixels
from oneglyph.pages.rules import without_rules
from oneglyph.pictures.ink import reduced
from oneglyph.pictures.paper import below
from oneglyph.pictures.surround import without_surround

_WORKING_PIXELS = 12_000_000  # A4 at 350 dpi. Larger pages are reduced.
_FAINTEST_WRITING = 20  # Of 255.
_SURE_WRITING = 70  # Show-through is paler than this, however black the ink is.
_SOFT_THRESHOLD = np.interp(np.arange(256), [85, 200], [0, 255]).astype(np.uint8)
_STEEPEST_SKEW = 15  # Degrees.
_FEWEST_FOR_SKEW = 12  # Pieces. Fewer line up by chance.


@dataclass(frozen=True)
class PageInk:
    ink: Pixels
    """0 for paper and 255 for ink."""
    dark: Pixels
    """How far each pixel is from the paper."""
    factor: int
    """How many of the page's pixels each of these spans."""
    pen: float
    """The strokes' width."""
    skew: float
    """How far the lines are turned clockwise, in radians."""


def find_writing(pixels: Pixels, *, in_columns: bool) -> PageInk:
    factor = math.ceil(math.sqrt(pixels.shape[0] * pixels.shape[1] / _WORKING_PIXELS))
    dark, floor = _darkness(reduced(pixels, factor) if factor > 1 else pixels)
    ink = _writing(dark, floor)
    solid = cv2.threshold(ink, 100, 1, cv2.THRESH_BINARY)[1]
    if not (area := cv2.countNonZero(solid)):
        return PageInk(solid, dark, factor, 1.0, 0.0)
    # A stroke's area is its width times half its outline.
    edge = cv2.countNonZero(cv2.morphologyEx(solid, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)))
    pen = max(1.0, 2.5 * area / max(1, edge))
    skew = _skew(solid, pen, in_columns=in_columns)
    marks = cv2.max(cv2.compare(dark, floor, cv2.CMP_GT), solid * np.uint8(255))
    return PageInk(without_rules(ink, dark, marks, pen, skew), dark, factor, pen, skew)


def faint_ink(dark: Pixels) -> Pixels:
    """The ink in a part of the page where the user says that there is some, however pale."""
    if not dark.size or dark.max() <= _FAINTEST_WRITING:
        return np.zeros_like(dark)
    return cv2.LUT(cv2.convertScaleAbs(dark, alpha=255 / int(dark.max())), _SOFT_THRESHOLD)


def _darkness(pixels: Pixels) -> tuple[Pixels, Pixels]:
    """How far each pixel is from the paper around it, and how far it must be to be a mark."""
    channels = cv2.split(pixels)
    side = max(pixels.shape[:2])
    width = max(31, side // 30, min(side // 6, min(pixels.shape[:2]) // 2, 101)) | 1
    # Coloured ink is darkest in one channel.
    darkest = functools.reduce(cv2.min, channels)
    grey = without_surround(darkest)
    if grey is darkest and _has_light_ink(pixels, width):
        grey = cv2.bitwise_not(functools.reduce(cv2.max, channels))
    steps = cv2.absdiff(grey[::8], np.roll(grey[::8], 1, axis=1))
    if np.count_nonzero(steps > 4) > steps.size / 2:  # Grain, which would break up faint strokes.
        grey = cv2.GaussianBlur(grey, (0, 0), 0.9)
    # Sharpening leaves a bright halo around each stroke, which is not the paper's tone.
    plain = cv2.morphologyEx(grey, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    paper = cv2.morphologyEx(plain, cv2.MORPH_CLOSE, np.ones((width, width), np.uint8))
    return below(paper, grey), _floor(paper, grey, 2 * width)


def _floor(paper: Pixels, grey: Pixels, tile: int) -> Pixels:
    """Well above the ground's own roughness, which is not the same on the sheet and the table."""
    step = tile // 16
    paper, sample = (np.ascontiguousarray(each[::step, ::step]) for each in (paper, grey))
    deviation = cv2.max(below(paper, sample), below(sample, paper))
    deviation = np.pad(deviation, [(0, -length % 16) for length in deviation.shape], "symmetric")
    tiles = deviation.reshape(len(deviation) // 16, 16, -1, 16).swapaxes(1, 2)
    # A low share, since dense writing may cover half of a tile.
    roughness = np.quantile(tiles, 0.3, axis=(2, 3))
    floors = (9 * roughness).clip(_FAINTEST_WRITING, 255).astype(np.uint8)
    size = floors.shape[1] * 16 * step, floors.shape[0] * 16 * step
    # A tile that is only partly table looks smooth, so each takes its neighbours' floor.
    floor = cv2.resize(
        cv2.dilate(floors, np.ones((3, 3), np.uint8)), size, interpolation=cv2.INTER_NEAREST
    )
    own = cv2.resize(floors, size, interpolation=cv2.INTER_NEAREST)
    is_sheet = cv2.resize(paper, grey.shape[::-1]) > 0.7 * np.quantile(paper, 0.9)
    return np.where(
        is_sheet, own[: len(grey), : grey.shape[1]], floor[: len(grey), : grey.shape[1]]
    )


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


def _writing(dark: Pixels, floor: Pixels) -> Pixels:
    floor = np.maximum(floor, np.uint8(min(_SURE_WRITING, 0.4 * _contrast(dark, floor))))
    # Each stroke is judged against its own darkest part, so that faded ink keeps its width.
    peak = cv2.dilate(dark, np.ones((9, 9), np.uint8))
    ink = cv2.LUT(cv2.divide(dark, cv2.max(peak, floor), scale=255), _SOFT_THRESHOLD)
    return cv2.bitwise_and(ink, cv2.compare(peak, floor, cv2.CMP_GT))


def _contrast(dark: Pixels, floor: Pixels) -> float:
    """How dark the writing is: the darkest that several places reach, so not a blot or an edge."""
    cores = cv2.erode(
        cv2.min(dark, cv2.compare(dark, floor, cv2.CMP_GT)), np.ones((2, 2), np.uint8)
    )
    cell = max(4, max(dark.shape) // 60)
    peaks = cv2.dilate(cores, np.ones((cell, cell), np.uint8))[cell // 2 :: cell, cell // 2 :: cell]
    inner = peaks[1:-1, 1:-1] if min(peaks.shape) > 4 else peaks
    strongest = np.sort(inner[inner > 0])[-15:]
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
