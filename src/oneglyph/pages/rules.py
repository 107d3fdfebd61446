"""Take ruling and the sheet's edges out of a page's ink."""

import math

import cv2
import numpy as np

from oneglyph.arrays import Pixels


def without_rules(ink: Pixels, dark: Pixels, marks: Pixels, pen: float, skew: float) -> Pixels:
    """Remove straight lines far longer than any symbol, but not where a stroke crosses them.

    They are looked for in `marks`, a mask of all that is visible: in `ink` a pale one is dashes.
    """
    length = round(max(max(ink.shape) / 6, 45 * pen))
    if not _long_outlines(marks, length):
        return ink
    size = ink.shape[::-1]
    rules = np.zeros_like(marks)
    # The sheet's edges and a scanner's lie straight, even where the writing does not.
    for angle in {0.0, skew}:
        turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), math.degrees(angle), 1)
        straight = cv2.warpAffine(marks, turn, size, flags=cv2.INTER_NEAREST)
        found = cv2.max(
            _level_rules(straight, length),
            cv2.transpose(_level_rules(cv2.transpose(straight), length)),
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        rules = np.maximum(rules, cv2.warpAffine(found, turn, size, flags=flags))
    if not len(on_rules := dark[(rules > 0) & (marks > 0)]):
        return ink
    rules[dark > 1.25 * np.quantile(on_rules, 0.7)] = 0  # A darker stroke that runs along one.
    rest, reach = np.where(rules > 0, np.uint8(0), ink), 2 * round(pen) + 7
    upright, level = (
        cv2.morphologyEx(rest, cv2.MORPH_CLOSE, np.ones(shape, np.uint8))
        for shape in ((reach, 1), (1, reach))
    )
    return cv2.min(ink, cv2.max(upright, level))


def _level_rules(marks: Pixels, length: int) -> Pixels:
    """Short straight runs that join up into a long one, so that a bowed rule counts too."""
    thickened = cv2.dilate(marks, np.ones((3, 1), np.uint8))
    run = np.ones((1, length // 3 | 1), np.uint8)
    runs = cv2.morphologyEx(thickened, cv2.MORPH_OPEN, run, borderValue=(0,))
    rules = cv2.drawContours(
        np.zeros_like(runs), _long_outlines(runs, length), -1, (255,), cv2.FILLED
    )
    return cv2.min(rules, runs)


def _long_outlines(mask: Pixels, length: int) -> list[Pixels]:
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return [each for each in outlines if max(cv2.boundingRect(each)[2:]) >= length]
