"""The outlines and baselines of a page's lines and regions, from their symbols' boxes."""

import itertools

import cv2
import numpy as np

from oneglyph.arrays import Floats, Indices
from oneglyph.layout.view import View
from oneglyph.results import Line, Point, Region

_STRETCH = 6  # Symbols that share a straight part of an outline.


def regions_from(
    boxes: Indices, lines: Indices, regions: Indices, view: View
) -> tuple[Region, ...]:
    """Each argument has a row for each symbol, in reading order."""
    seen, found = view.boxes_from_page(boxes.astype(float)), []
    for _, group in itertools.groupby(range(len(boxes)), regions.__getitem__):
        own = [list(each) for _, each in itertools.groupby(group, lines.__getitem__)]
        members = tuple(_line(int(lines[each[0]]), seen[each], view) for each in own)
        corners = np.array([point for line in members for point in line.outline], np.int32)
        hull = cv2.convexHull(corners)[:, 0].tolist()
        found.append(Region(tuple(Point(*each) for each in hull), members))
    return tuple(found)


def _line(number: int, boxes: Floats, view: View) -> Line:
    parts = np.array_split(boxes[np.argsort(boxes[:, 0])], -(-len(boxes) // _STRETCH))
    lefts, tops = np.array([each[:, :2].min(axis=0) for each in parts]).T
    rights, bottoms = np.array([each[:, 2:].max(axis=0) for each in parts]).T
    rights = np.maximum.accumulate(rights)
    # Where two parts meet, the outline goes round both.
    xs = np.stack([lefts, rights], axis=1)
    xs[1:, 0] = xs[:-1, 1] = (rights[:-1] + lefts[1:]) / 2
    upper, lower = (np.stack([xs.ravel(), np.repeat(each, 2)], axis=1) for each in (tops, bottoms))
    ends = [
        np.median(each[:, 1::2].mean(axis=1) if view.in_columns else each[:, 3])
        for each in (parts[0], parts[-1])
    ]
    baseline = np.array([(lefts[0], ends[0]), (rights[-1], ends[1])])
    return Line(number, _points(baseline, view), _points(np.vstack([upper, lower[::-1]]), view))


def _points(points: Floats, view: View) -> tuple[Point, ...]:
    last = view.area.right - 1, view.area.bottom - 1
    return tuple(Point(*each) for each in view.to_page(points).clip(0, last).astype(int).tolist())
