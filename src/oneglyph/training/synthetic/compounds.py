"""New characters from old ones, in families whose members differ by one part or one mark."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import cv2
import numpy as np

from oneglyph.arrays import Pixels
from oneglyph.training.synthetic.hands import cropped

Shape: TypeAlias = Callable[[np.random.Generator], Pixels]
"""A class. Each call gives the ink of another of its drawings."""

_BODY = 64
# Strokes, as points across and away from the body, in shares of the body's size.
_MARKS = (
    [[(0, 0.25)]],
    [[(-0.17, 0.25)], [(0.17, 0.25)]],
    [[(-0.22, 0.14), (0, 0.38), (0.22, 0.14)]],
    [[(-0.22, 0.38), (0, 0.14), (0.22, 0.38)]],
    [[(-0.42, 0.18), (0.42, 0.18)]],
    [[(-0.1, 0.14), (0.14, 0.42)]],
    [[(-0.3, 0.16), (-0.12, 0.3), (0.12, 0.16), (0.3, 0.3)]],
)
MARK_COUNT = len(_MARKS)


def any_of(drawings: Sequence[Pixels]) -> Shape:
    return lambda rng: drawings[int(rng.integers(len(drawings)))]


def marked_family(shapes: Sequence[Shape], rng: np.random.Generator) -> list[Shape]:
    """Four characters, each plain and with three different marks above or below it."""
    family: list[Shape] = []
    for base in rng.choice(len(shapes), 4, replace=False):
        marks = rng.choice(len(_MARKS), 3, replace=False, p=np.array([4, 2, 2, 1, 3, 1, 1]) / 14)
        family += [shapes[base]]
        family += [partial(_marked, shapes[base], mark, rng.random() < 0.3) for mark in marks]
    return family


def joined_family(shapes: Sequence[Shape], rng: np.random.Generator) -> list[Shape]:
    """Three first parts joined to three second parts, and the six alone."""
    parts = [shapes[place] for place in rng.choice(len(shapes), 6, replace=False)]
    joined = partial(_joined, stacked=rng.random() < 0.35, share=rng.uniform(0.35, 0.65))
    return parts + [partial(joined, one, other) for one in parts[:3] for other in parts[3:]]


def marked(body: Pixels, mark: int, below: bool, rng: np.random.Generator) -> tuple[Pixels, int]:
    """The cropped ink with a mark, and where its top now is, from the body's."""
    size = max(24, *body.shape) * rng.uniform(0.8, 1.3)
    margin = int(size)
    ink = np.pad(body[::-1] if below else body, margin)
    pen = round(1.6 * cv2.distanceTransform(ink // 128, cv2.DIST_L2, 3).max() - 1)
    anchor = np.array([ink.shape[1] / 2, margin]) + size * rng.normal(0, [0.09, 0.035])
    for stroke in _MARKS[mark]:
        # A dot is a very short stroke, so its point is taken twice.
        points = np.array(stroke * 2 if len(stroke) == 1 else stroke) * [size, -size] + anchor
        points = (points + rng.normal(0, size / 40, points.shape)).astype(np.int32)
        width = min(max(2, pen), 7) + (int(rng.integers(1, 4)) if len(stroke) == 1 else 0)
        cv2.polylines(ink, [points], False, (255,), width, cv2.LINE_AA)
    ink = np.ascontiguousarray(ink[::-1]) if below else ink
    return cropped(ink), cv2.boundingRect(ink)[1] - margin


def _marked(shape: Shape, mark: int, below: bool, rng: np.random.Generator) -> Pixels:
    body = cropped(shape(rng))
    scale = _BODY / max(body.shape)
    return marked(_resized(body, body.shape[1] * scale, body.shape[0] * scale), mark, below, rng)[0]


def _joined(
    one: Shape, other: Shape, rng: np.random.Generator, *, stacked: bool, share: float
) -> Pixels:
    length = 1.35 * _BODY
    cut = (share + rng.normal(0, 0.04)) * length
    ink = np.zeros((2 * _BODY, 2 * _BODY), np.uint8)
    for shape, start, width in ((one, 12, cut), (other, 14 + cut + rng.normal(0, 3), length - cut)):
        part = cropped(shape(rng)).T if stacked else cropped(shape(rng))
        height = _BODY * rng.uniform(0.85, 1.1) * min(1, 2 * part.shape[0] / part.shape[1])
        part = _resized(part, width * min(1, 2 * part.shape[1] / part.shape[0]), height)
        top, left = round(_BODY - height / 2 + rng.normal(0, 3)), round(start)
        window = ink[top : top + part.shape[0], left : left + part.shape[1]]
        np.maximum(window, part[: window.shape[0], : window.shape[1]], out=window)
    return np.ascontiguousarray(ink.T) if stacked else ink


def _resized(ink: Pixels, width: float, height: float) -> Pixels:
    size = max(1, round(width)), max(1, round(height))
    return cv2.resize(ink, size, interpolation=cv2.INTER_AREA)
