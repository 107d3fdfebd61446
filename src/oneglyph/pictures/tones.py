"""Decide which darkness is paper and which is ink, also when the ink has two tones."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from oneglyph.arrays import Pixels

FAINTEST_INK = 9  # Of 255. JPEG artefacts on empty paper stay below it.

_QUARTILE_DEVIATIONS = 0.674
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_LEVELS = np.arange(256, dtype=np.float32)


@dataclass(frozen=True)
class Tones:
    ground: float
    """The paper's darkness."""
    grain: float
    """Its standard deviation."""
    contrast: float
    """How much darker the ink is."""

    @classmethod
    def of(cls, dark: Pixels) -> "Tones":
        counts = _cumulative_counts(dark)
        tenth, darkest = counts.searchsorted([0.1 * dark.size, dark.size]).tolist()
        # Measure the paper away from the strokes, whose soft edges would pass for grain.
        clear = cv2.erode(cv2.bitwise_not(_above(dark, (tenth + darkest) / 2)), _NEIGHBOURS)
        paper = _cumulative_counts(dark, clear)
        ground, quartile = paper.searchsorted([0.5 * paper[-1], 0.75 * paper[-1]]).tolist()
        lighter = counts[(ground + darkest) // 2]
        strength = int(counts.searchsorted(lighter + 0.6 * (counts[-1] - lighter)))
        return cls(ground, (quartile - ground) / _QUARTILE_DEVIATIONS, strength - ground)

    def ink(self, dark: Pixels) -> Pixels:
        """A soft threshold, which keeps the smooth edges that a small picture depends on."""
        start = max(0.2 * self.contrast, min(3 * self.grain, 0.45 * self.contrast))
        ramp = (_LEVELS - self.ground - start) * (255 / (0.75 * self.contrast - start))
        return cv2.LUT(dark, ramp.clip(0, 255).astype(np.uint8))


def ink_of_both_tones(dark: Pixels, tones: Tones) -> Pixels:
    """The ink, with its paler strokes: a pen that ran dry, a second colour, pencil beside dust."""
    ink = tones.ink(dark)
    strong = _above(ink, 160)
    visible = _above(dark, tones.ground + max(2 * FAINTEST_INK, 6 * tones.grain))
    if cv2.countNonZero(visible) < 1.2 * cv2.countNonZero(strong):
        return ink
    width = max(5, max(dark.shape) // 20) | 1
    reach = np.ones((width, width), np.uint8)
    near_strong = cv2.dilate(strong, reach)
    pale = cv2.subtract(visible, near_strong)
    if cv2.countNonZero(pale) < 0.15 * cv2.countNonZero(strong):
        return ink

    _, pieces, boxes, _ = cv2.connectedComponentsWithStats(pale)
    is_inside = ((boxes[:, :2] > 0) & (boxes[:, :2] + boxes[:, 2:4] < dark.shape[::-1])).all(axis=1)
    # What comes in from outside is a ruled line if it is thinner than the pen, a shadow if wider.
    pen = _widths(strong, (strong > 0).view(np.uint8))[-1]
    is_like_pen = np.abs(np.log2(_widths(pale, pieces) / pen)) < 0.7
    is_stroke = (is_inside | is_like_pen) & (boxes[:, 2:4].max(axis=1) > width)
    is_stroke[0] = False
    if not is_stroke.any():
        return ink
    strong_size = cv2.connectedComponentsWithStats(strong)[2][1:, 2:4].max()
    is_only_dust = 5 * strong_size < boxes[is_stroke, 2:4].max()
    if not is_only_dust:  # Show-through and stains lie anywhere; a stroke joins the rest.
        joined = pieces[cv2.dilate(near_strong, _NEIGHBOURS) > 0]
        is_stroke &= np.isin(np.arange(len(boxes)), joined)
    strokes = is_stroke.take(np.asarray(pieces, np.int32))
    if not strokes.any():
        return ink
    paler = replace(tones, contrast=float(np.quantile(dark[strokes], 0.7)) - tones.ground)
    if is_only_dust:
        return paler.ink(dark)
    if paler.contrast < 0.22 * tones.contrast:
        return ink
    return np.where(cv2.dilate(strokes.view(np.uint8), reach), paler.ink(dark), ink)


def _widths(mask: Pixels, pieces: Pixels) -> Pixels:
    """Each numbered piece's stroke width: twice its area over the length of its edge."""
    edge = cv2.subtract(cv2.dilate(mask, _NEIGHBOURS), mask)
    owners = cv2.dilate(pieces.astype(np.float32), _NEIGHBOURS).astype(np.int32)
    areas = np.bincount(pieces.ravel())
    widths: Pixels = 2 * (areas + 1) / (np.bincount(owners[edge > 0], minlength=len(areas)) + 1)
    return widths


def _above(image: Pixels, level: float) -> Pixels:
    return cv2.threshold(image, level, 255, cv2.THRESH_BINARY)[1]


def _cumulative_counts(dark: Pixels, mask: Pixels | None = None) -> Pixels:
    return cv2.calcHist([dark], [0], mask, [256], [0, 256]).cumsum()
