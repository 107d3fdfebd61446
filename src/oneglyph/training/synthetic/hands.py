"""Write a shape as another hand and pen would. Ink is uint8: 0 is paper and 255 is ink."""

import cv2
import numpy as np

from oneglyph.arrays import Floats, Pixels

SIDE = 88
"""Of the square that a symbol is written in. It leaves room to lean and to swell."""
_SYMBOL_SIDE = 56
_ROWS, _COLUMNS = np.mgrid[:SIDE, :SIDE].astype(np.float32) - (SIDE - 1) / 2


def smooth_noise(rng: np.random.Generator, cells: int, side: int = SIDE) -> Floats:
    """[side, side] with a deviation near 1, which changes about `cells` times across."""
    coarse = rng.standard_normal((cells, cells), dtype=np.float32)
    return np.asarray(cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC), np.float32)


def cropped(ink: Pixels) -> Pixels:
    left, top, width, height = cv2.boundingRect(ink)
    return ink[top : top + height, left : left + width] if width else ink


def bent(ink: Pixels, looseness: float, rng: np.random.Generator) -> Pixels:
    """[SIDE, SIDE]: the shape slanted, stretched and, by `looseness` pixels, out of true."""
    ink = cropped(ink)
    scale = _SYMBOL_SIDE / max(ink.shape)
    height, width = (max(1, round(length * scale)) for length in ink.shape)
    ink = cv2.resize(ink, (width, height), interpolation=cv2.INTER_AREA)
    stretch, slant = float(np.exp(rng.normal(0, 0.11))), float(rng.normal(0, 0.07 * looseness))
    across = (_COLUMNS + slant * _ROWS) * stretch + (width - 1) / 2
    down = _ROWS / stretch + (height - 1) / 2
    for coordinate in (across, down):
        coordinate += looseness * (smooth_noise(rng, 4) + 0.45 * smooth_noise(rng, 9))
    return cv2.remap(ink, across, down, cv2.INTER_LINEAR)


def with_another_pen(ink: Pixels, rng: np.random.Generator) -> Pixels:
    pen = rng.choice(["same", "round", "nib", "brush"], p=[0.25, 0.3, 0.2, 0.25])
    if pen == "same":
        return ink
    if pen == "brush":
        soft = cv2.GaussianBlur(ink, (0, 0), rng.uniform(1.0, 1.9)).astype(np.float32)
        level = soft.max() * rng.uniform(0.15, 0.4) * np.exp(0.3 * smooth_noise(rng, 7))
        return np.asarray(cv2.convertScaleAbs(np.maximum((soft - level) * 8 + 128, 0)))
    tip = np.zeros((9, 9), np.uint8)
    if pen == "round":
        cv2.circle(tip, (4, 4), int(rng.choice([1, 1, 2, 2, 3])), (1,), cv2.FILLED)
    else:
        angle, length = rng.uniform(0, np.pi), rng.uniform(1.5, 3.6)
        x, y = round(length * np.cos(angle)), round(length * np.sin(angle))
        cv2.line(tip, (4 - x, 4 - y), (4 + x, 4 + y), (1,))
    # A wide pen would blot a dense symbol, whose writer would have taken a finer one.
    skeleton = middles(ink)
    written = cv2.dilate(skeleton, tip)
    is_blotted = cv2.countNonZero(written) > 0.55 * _SYMBOL_SIDE**2
    return cv2.GaussianBlur(skeleton if is_blotted else written, (0, 0), 0.7)


def middles(ink: Pixels) -> Pixels:
    """The middle of each stroke, whatever its width: a skeleton at a fraction of the cost."""
    depth = cv2.distanceTransform((ink > 64).view(np.uint8), cv2.DIST_L2, 3)
    deepest = cv2.dilate(depth, np.ones((3, 3), np.uint8))
    skeleton: Pixels = (depth > 0.68 * deepest).view(np.uint8) * np.uint8(255)
    return skeleton


def filled(ink: Pixels) -> Pixels:
    """The silhouette of an outline drawing."""
    solid = cv2.morphologyEx((ink > 48).view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    outlines, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(ink.copy(), outlines, -1, (255,), cv2.FILLED)


def rewritten(ink: Pixels, rng: np.random.Generator, *, is_type: bool) -> Pixels:
    """With a margin, and in the pen or the impression that `rng` chooses for a whole page."""
    ink, pen = np.pad(ink, 5), rng.random()
    if not is_type and pen < 0.55:
        tip = np.zeros((9, 9), np.uint8)
        angle, length = rng.uniform(0, np.pi), rng.choice([0, 0, 1, 2, 3])
        x, y = round(length * np.cos(angle)), round(length * np.sin(angle))
        cv2.line(tip, (4 - x, 4 - y), (4 + x, 4 + y), (1,), int(rng.choice([1, 2, 2, 3, 4, 5])))
        written = cv2.dilate(middles(ink), tip)
        is_blotted = cv2.countNonZero(written) > 0.5 * ink.size
        return ink if is_blotted else cv2.GaussianBlur(written, (3, 3), 0.6)
    if pen > 0.7:
        return ink
    soft = cv2.GaussianBlur(ink, (0, 0), rng.uniform(0.6, 1.4)).astype(np.float32)
    level = soft.max() * rng.uniform(0.17, 0.52)
    return np.asarray(cv2.convertScaleAbs(np.maximum((soft - level) * 6 + 128, 0)))
