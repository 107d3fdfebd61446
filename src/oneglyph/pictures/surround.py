"""Remove what lies around the sheet: a scanner's black edge, a desk, a turned scan's corners."""

import cv2
import numpy as np

from oneglyph.arrays import Pixels


def without_surround(grey: Pixels) -> Pixels:
    """If the picture shows a light sheet with something on it, let its paper fill the rest."""
    low, high, _, _ = cv2.minMaxLoc(grey)
    middle = (low + high) / 2
    if min(grey[0, 0], grey[0, -1], grey[-1, 0], grey[-1, -1]) > middle:
        return grey
    sides = (grey[0], grey[-1], grey[:, 0], grey[:, -1])
    dark_sides = sum(np.count_nonzero(side < middle) > 0.85 * len(side) for side in sides)
    if not dark_sides or (sheet := _sheet(grey, middle)) is None:
        return grey
    paper, around = float(np.median(grey[sheet > 0])), cv2.mean(grey, cv2.bitwise_not(sheet))[0]
    if dark_sides < 4 and around > 0.4 * paper:
        return grey  # A shadow, which may hold part of the symbol.

    inside = cv2.erode(sheet, np.ones((5, 5), np.uint8))
    written = np.count_nonzero(grey[inside > 0] < paper - 0.1 * (high - low))
    # Otherwise it is the inside of a square symbol, or a bold light one with holes.
    if not 0 < written < (0.25 if dark_sides > 2 else 0.5) * cv2.countNonZero(inside):
        return grey
    return _continued(grey, inside)


def _sheet(grey: Pixels, middle: float) -> Pixels | None:
    """A mask of the largest light area, if it is a rectangle into which no stroke cuts."""
    light: Pixels = (grey > middle).view(np.uint8)
    if min(grey.shape) > 300:  # A table's grain would fray the sheet's outline.
        light = cv2.morphologyEx(light, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    outlines, _ = cv2.findContours(light, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines:
        return None
    outline = max(outlines, key=cv2.contourArea)
    area, (width, height) = cv2.contourArea(outline), cv2.minAreaRect(outline)[1]
    if min(width, height) < 24 or area < max(0.1 * grey.size, 0.9 * width * height):
        return None
    if cv2.arcLength(outline, True) > 1.12 * cv2.arcLength(cv2.convexHull(outline), True):
        return None
    return cv2.drawContours(np.zeros_like(grey), [outline], 0, (255,), cv2.FILLED)


def _continued(grey: Pixels, inside: Pixels) -> Pixels:
    """Inpainting follows the paper's light, where one flat tone would leave a step."""
    small, covered = (
        cv2.resize(each, (32, 32), interpolation=cv2.INTER_AREA) for each in (grey, inside)
    )
    paper = cv2.inpaint(small, (covered < 255).view(np.uint8), 2, cv2.INPAINT_NS)
    return np.where(inside, grey, cv2.resize(paper, grey.shape[::-1]))
