"""Geometric alphabets, as games and puzzles have them: dots, blocks, bars and wedges."""

from collections.abc import Callable

import cv2
import numpy as np

from oneglyph.arrays import Pixels

_SIDE, _PAD = 48, 12


def pattern_alphabet(count: int, rng: np.random.Generator) -> list[Pixels]:
    """Symbols of one kind, on cells of one size. Many have loose parts, and differ in just one."""
    kind = (_dots, _blocks, _bars, _bars, _wedges, _boxes)[rng.integers(6)]
    draw = kind(rng)
    symbols = {each.tobytes(): each for each in (draw() for _ in range(count)) if each.any()}
    return list(symbols.values())


def _cell() -> Pixels:
    return np.zeros((_SIDE + 2 * _PAD, _SIDE + 2 * _PAD), np.uint8)


def _grid(rng: np.random.Generator, most: int) -> list[tuple[int, int]]:
    columns, rows = rng.integers(2, most + 1, 2)
    xs = np.linspace(0, _SIDE * rng.uniform(0.5, 1), columns)
    return [(int(x) + _PAD, int(y) + _PAD) for x in xs for y in np.linspace(0, _SIDE, rows)]


def _dots(rng: np.random.Generator) -> Callable[[], Pixels]:
    points, radius, rest = _grid(rng, 3), int(rng.integers(4, 9)), int(rng.choice([0, 0, 2]))

    def draw() -> Pixels:
        cell = _cell()
        for point in points:
            if size := radius if rng.random() < 0.55 else rest:
                cv2.circle(cell, point, size, (255,), cv2.FILLED, cv2.LINE_AA)
        return cell

    return draw


def _blocks(rng: np.random.Generator) -> Callable[[], Pixels]:
    shape, fill = rng.integers(3, 8, 2), rng.uniform(0.45, 0.75)
    width = int(_SIDE * rng.uniform(0.5, 1.1))

    def draw() -> Pixels:
        blocks = 255 * (rng.random(shape) < fill).astype(np.uint8)
        return np.pad(cv2.resize(blocks, (width, _SIDE), interpolation=cv2.INTER_NEAREST), _PAD)

    return draw


def _bars(rng: np.random.Generator) -> Callable[[], Pixels]:
    points, pen = np.array(_grid(rng, 4)), int(rng.integers(2, 9))
    is_square, dots, most = rng.random() < 0.5, rng.uniform(0, 0.7), int(rng.integers(3, 8))

    def draw() -> Pixels:
        cell = _cell()
        for _ in range(rng.integers(2, most + 1)):
            start, end = points[rng.choice(len(points), 2, replace=False)]
            if is_square:
                axis = rng.integers(2)
                end[axis] = start[axis]
            cv2.line(cell, start.tolist(), end.tolist(), (255,), pen, cv2.LINE_AA)
        while rng.random() < dots:
            centre = points[rng.choice(len(points), 2)].mean(axis=0).astype(int).tolist()
            cv2.circle(cell, centre, pen // 2 + 3, (255,), cv2.FILLED, cv2.LINE_AA)
        return cell

    return draw


def _boxes(rng: np.random.Generator) -> Callable[[], Pixels]:
    """Sides of a square, as in a pigpen cipher, or tiles with a pattern left out of them."""
    pen, is_tile = int(rng.integers(2, 9)), rng.random() < 0.3
    inside = _bars(rng)

    def draw() -> Pixels:
        box: Pixels = np.full((_SIDE, _SIDE), 255 * is_tile, np.uint8)
        for turns in np.flatnonzero(rng.random(4) < 0.7).tolist():
            np.rot90(box, turns)[:pen] = 255
        if is_tile or rng.random() < 0.25:
            pattern = cv2.resize(inside(), (_SIDE, _SIDE))
            box = cv2.subtract(box, pattern) if is_tile else np.maximum(box, pattern)
        elif rng.random() < 0.5:
            cv2.circle(box, (_SIDE // 2, _SIDE // 2), pen // 2 + 3, (255,), cv2.FILLED)
        return np.pad(box, _PAD)

    return draw


def _wedges(rng: np.random.Generator) -> Callable[[], Pixels]:
    is_solid, head, pen = rng.random() < 0.5, rng.uniform(5, 9), int(rng.integers(1, 4))

    def draw() -> Pixels:
        cell = np.zeros((_SIDE + 2 * _PAD, 2 * _SIDE + 2 * _PAD), np.uint8)
        width = _SIDE * rng.uniform(0.3, 1.5)
        for _ in range(rng.integers(1, 5)):
            angle = rng.choice([0, 0, np.pi / 2, np.pi / 2, np.pi / 4, -np.pi / 4])
            along = np.array([np.cos(angle), np.sin(angle)])
            across, length = along[::-1] * [-1, 1], rng.uniform(15, _SIDE)
            start = _PAD + rng.random(2) * np.maximum([width, _SIDE] - length * along, 1)
            for repeat in range(rng.integers(1, 4)):
                base = start + 1.7 * head * repeat * np.abs(across)
                corners = [base + head * across, base - head * across, base + 1.4 * head * along]
                outline = np.array([corners[2], *corners, base + length * along], np.int32)
                cv2.polylines(cell, [outline], False, (255,), pen, cv2.LINE_AA)
                if is_solid:
                    cv2.fillConvexPoly(cell, outline[:3], (255,))
        return cell

    return draw
