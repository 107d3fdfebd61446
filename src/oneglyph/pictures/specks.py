"""Drop stray specks, and keep the dots and accents that belong to the symbol."""

import cv2
import numpy as np

from oneglyph.arrays import Pixels

_BODY_SHARE = 0.12  # Of the largest piece's area: anything this large is part of the symbol.
_REACH = 0.6  # Of the body's size: how far from it a dot or an accent may sit.
_DOT_AREA = 0.4  # Of the pen's width squared. A dot made with that pen has about 0.8.
_MANY_PIECES = 10
_DUST_AREA = 9


def without_specks(ink: Pixels, *, is_faint: bool) -> Pixels:
    """The ink that belongs to the symbol. Nothing is left of a picture that is all specks."""
    # Outlines are much quicker to find than pieces, and most symbols are one piece.
    _, nesting = cv2.findContours(ink, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    if nesting is None or np.count_nonzero(nesting[0, :, 3] < 0) == 1:
        return ink
    count, pieces, stats, centres = cv2.connectedComponentsWithStats(ink)
    areas, centres = stats[1:, cv2.CC_STAT_AREA], centres[1:]
    # Many pieces and none that leads: the paper's grain or dust, unless it is a dotted symbol.
    is_scattered = count > _MANY_PIECES and areas.max() < 0.15 * areas.sum()
    is_dust = areas.max() <= _DUST_AREA and areas.sum() < 0.01 * ink.size
    if is_scattered and (is_faint or is_dust):
        return np.zeros_like(ink)
    is_body = areas >= _BODY_SHARE * areas.max()
    if is_body.all():
        return ink

    corners = stats[1:][is_body, :2]
    first, last = corners.min(axis=0), (corners + stats[1:][is_body, 2:4]).max(axis=0)
    gaps = np.maximum(first - centres, centres - last).max(axis=1)
    is_far = gaps > _REACH * (last - first).max()
    is_dirt = ~is_body & (is_far | (areas < _DOT_AREA * _pen_width(pieces, areas) ** 2))
    if np.count_nonzero(is_dirt) >= 3:
        # Dirt that is plainly dirt shows how large the rest of it is.
        is_dirt |= ~is_body & (areas <= 1.5 * np.median(areas[is_dirt]))
    if not is_dirt.any():
        return ink
    kept: Pixels = ink * np.concatenate([[False], ~is_dirt]).take(np.asarray(pieces, np.int32))
    return kept


def _pen_width(pieces: Pixels, areas: Pixels) -> float:
    """Of the largest piece. A stroke's area is its width times half its outline."""
    largest = (pieces == areas.argmax() + 1).view(np.uint8)
    outlines, _ = cv2.findContours(largest, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    # Outlines run through the middle of the edge pixels, so each is a little short.
    return float(2 * areas.max() / sum(cv2.arcLength(each, closed=True) + 4 for each in outlines))
