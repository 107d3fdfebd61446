"""Ink that is not writing: rules, strokes, dirt, ornaments, stamps and the edges of a book."""

import cv2
import numpy as np

from oneglyph.arrays import Floats, Pixels
from oneglyph.training.synthetic.alphabets import Library
from oneglyph.training.synthetic.typesetting import Written

_FINE = 4  # Bits of a coordinate that lie behind the point.


def stroke(sheet: Pixels, points: Floats, width: float, tone: float = 255) -> None:
    fine = (np.asarray(points) * (1 << _FINE)).astype(np.int32)
    tone *= min(1, width)
    cv2.polylines(sheet, [fine], False, (tone,), max(1, int(width)), cv2.LINE_AA, _FINE)


def wander(
    start: Floats, angle: float, length: float, curl: float, rng: np.random.Generator
) -> Floats:
    """The points of a curve that turns by about `curl` radians."""
    turns = np.interp(np.arange(30), [0, 10, 20, 29], rng.normal(0, curl / 20, 4))
    angles = angle + np.cumsum(turns)
    steps = np.stack([np.cos(angles), np.sin(angles)], axis=1) * length / 30
    points: Floats = start + np.cumsum(steps, axis=0)
    return points


def specks(sheet: Pixels, count: int, radius: float, rng: np.random.Generator) -> None:
    for x, y, size in (rng.random((count, 3)) * [*sheet.shape[::-1], 1]).tolist():
        fine = int(16 * max(0.4, radius * size**2))
        cv2.circle(sheet, (int(16 * x), int(16 * y)), fine, (255,), -1, cv2.LINE_AA, _FINE)


def among_writing(
    shape: tuple[int, ...], symbols: list[Written], size: float, rng: np.random.Generator
) -> Pixels:
    """What lies between and across the lines."""
    sheet, (height, width) = np.zeros(shape, np.uint8), shape
    pen = size * rng.uniform(0.03, 0.11)
    lines: dict[int, list[Written]] = {}
    for symbol in symbols:
        lines.setdefault(symbol.line, []).append(symbol)
    is_ruled, underlined = rng.random() < 0.1, rng.choice([0, 0.15, 0.6], p=[0.75, 0.2, 0.05])
    drop, tone = rng.uniform(0.4, 1.1), rng.choice([255, rng.uniform(50, 255)])
    for line in (each for each in lines.values() if len(each) > 1):
        ends = np.array(
            [(each.left, each.middle + drop * each.size) for each in (line[0], line[-1])]
        )
        if is_ruled:
            stroke(sheet, ends + np.diff(ends, axis=0) * [[-3], [3]], pen * 0.7, tone)
        elif rng.random() < underlined:
            start = ends[0] + (ends[1] - ends[0]) * rng.uniform(-0.1, 0.6)
            start[1] += rng.choice([0.2, 0.4, -2 * drop - 0.2]) * size
            stroke(sheet, wander(start, 0, size * rng.uniform(2.5, 9), 0.08, rng), pen * 1.2)
    if rng.random() < 0.06:
        step, tone = size * rng.uniform(0.7, 3), rng.uniform(30, 140)
        for place in np.arange(rng.uniform(0, step), max(shape), step):
            stroke(sheet, np.array([(place, 0), (place + 2, height)]), pen * 0.6, tone)
            stroke(sheet, np.array([(0, place), (width, place - 2)]), pen * 0.6, tone)
    for _ in range(rng.integers(1, 4) * (rng.random() < 0.15)):
        start, angle = rng.random(2) * [width, height], rng.uniform(0, 7)
        curve = wander(start, angle, size * rng.uniform(4, 16), rng.choice([0.05, 1, 3]), rng)
        stroke(sheet, curve, pen, rng.uniform(120, 255))
    if rng.random() < 0.4:
        specks(sheet, int(10 ** rng.uniform(0.5, 2.3)), size * rng.uniform(0.02, 0.08), rng)
    for _ in range(rng.integers(1, 4) * (rng.random() < 0.1)):  # Stipple, for a damaged surface.
        spread = size * rng.uniform(0.4, 2, 2)
        centres = rng.random(2) * [width, height] + spread * rng.uniform(
            -1, 1, (int(spread.prod() / 6), 2)
        )
        for centre in centres[:300]:
            stroke(sheet, np.array([centre, centre + 0.3]), pen)
    if rng.random() < 0.03:
        centre, radius = (rng.random(2) * [width, height]).astype(int), size * rng.uniform(2, 4)
        for ring in (1, 0.93, 0.6):
            cv2.circle(
                sheet, centre.tolist(), int(radius * ring), (130,), int(pen) + 1, cv2.LINE_AA
            )
    return sheet


def ornament(
    shape: tuple[int, ...], size: float, library: Library, rng: np.random.Generator
) -> Pixels:
    """A sheet that is covered with one kind of decoration, of which a margin shows a part."""
    sheet, corner = np.zeros(shape, np.uint8), np.array(shape[::-1])
    kind, pen = rng.integers(4), size * rng.uniform(0.04, 0.16)
    if kind <= 1:  # Branches, with or without leaves.
        for _ in range(int(sheet.size / size**2 / rng.uniform(3, 25)) + 1):
            angle, length = rng.uniform(0, 7), size * rng.uniform(3, 14)
            curve = wander(rng.random(2) * corner, angle, length, rng.uniform(0.5, 4), rng)
            stroke(sheet, curve, pen * rng.uniform(0.6, 1.5))
            for point in curve[rng.choice(30, kind * rng.integers(4))]:
                arc = np.linspace(0, 1, 9) + 0.22j * np.sin(np.linspace(0, np.pi, 9))
                leaf = np.concatenate([arc, arc[::-1].conj(), [0.7] * rng.integers(2)])
                leaf *= size * rng.uniform(0.6, 2) * np.exp(1j * rng.uniform(0, 7))
                stroke(sheet, point + np.stack([leaf.real, leaf.imag], axis=1), pen * 0.8)
    elif kind == 2:  # Large drawings, in a pen no thicker than the writing's.
        for _ in range(5):
            side = int(size * rng.uniform(5, 12))
            large = cv2.resize(np.pad(library.drawing(rng), 2), (side, side))
            outlines, _ = cv2.findContours(large // 128, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
            shift = rng.random(2) * corner - side / 2
            for outline in outlines:
                stroke(sheet, outline[::3, 0] + shift, pen)
    else:  # The edges of a book's leaves, or hatching.
        angle = rng.choice([0, np.pi / 2, np.pi / 2, rng.uniform(0, 3)]) + rng.normal(0, 0.02)
        for _ in range(rng.integers(20, 200)):
            start = rng.uniform(-0.3, 1, 2) * corner
            curve = wander(start, angle, size * rng.uniform(1, 25), 0.04, rng)
            stroke(sheet, curve, pen * rng.uniform(0.3, 2), rng.uniform(60, 255))
        specks(sheet, int(rng.integers(200)), size * 0.15, rng)
    return sheet
