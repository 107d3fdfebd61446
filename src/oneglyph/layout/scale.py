"""How large a page's writing is: the finder looks at samples of it, at each power of two."""

import math
from concurrent.futures import Executor
from dataclasses import dataclass

import cv2
import numpy as np

from oneglyph.arrays import Floats, Pixels, sigmoid
from oneglyph.layout.finder import CELL, SYMBOL_SIZE, Map, ScaledPage, multiple_of_16
from oneglyph.pictures.grey import resized

_SMALLEST = 5  # Pixels, of a symbol and so of a page.
_WINDOW, _RIM, _WINDOWS = 112, 16, 4
_SIZES = np.arange(math.log(_SMALLEST), math.log(4000), 0.05)


@dataclass(frozen=True)
class Writing:
    size: float
    """Of the usual symbol, in pixels."""
    is_light: bool = False
    """Most of it is lighter than its ground."""


def survey(grey: Pixels, pool: Executor) -> Writing | None:
    """None if there seems to be no writing."""
    if min(grey.shape) < _SMALLEST:
        return None
    levels, halvings = [(grey, 1.0, 2.0), (grey, 1.0, 1.0)], grey
    while min(halvings.shape) >= SYMBOL_SIZE:
        factor = levels[-1][1] * levels[-1][2]
        levels.append((halvings, factor, 0.5))
        halvings = resized(halvings, (len(halvings) // 2, halvings.shape[1] // 2))
    votes = np.concatenate(list(pool.map(lambda level: _votes(*level), levels)))
    if not len(votes):
        return None
    # At the scale that won, it judges the size best.
    rough = _likeliest(votes)
    votes = again if len(again := _votes(grey, 1.0, SYMBOL_SIZE / rough)) else votes
    return Writing(_likeliest(votes), is_light=bool(votes[:, 1] @ votes[:, 2] > 0))


def _likeliest(votes: Floats) -> float:
    sizes, weights, _ = votes.T
    support = np.exp(-0.5 * ((_SIZES[:, None] - sizes) / 0.17) ** 2) @ weights
    return math.exp(_SIZES[support.argmax()])


def _votes(grey: Pixels, factor: float, scale: float) -> Floats:
    """[symbols, 3]: the logarithm of the size that each suggests, its weight, and 1 if it is
    light or -1 if it is dark."""
    page, votes = ScaledPage(grey, scale), [np.empty((0, 3))]
    height = min(_WINDOW, multiple_of_16(page.height))
    width = min(multiple_of_16(_WINDOW**2 / height), multiple_of_16(page.width))
    for top, left, share in _samples(grey, height / scale, width / scale):
        corner = round(left * scale) - _RIM, round(top * scale) - _RIM
        if sight := page.look(*corner, width + 2 * _RIM, height + 2 * _RIM):
            inner = np.s_[_RIM // CELL : -_RIM // CELL, _RIM // CELL : -_RIM // CELL]
            rows, columns = np.nonzero(sight.centres[inner])
            # A symbol's centre is often paper, so its size is read off the writing around it.
            writing = sigmoid(sight.maps[Map.WRITING])
            total, mass = (
                cv2.blur(each, (9, 9))[inner][rows, columns]
                for each in (writing * sight.maps[Map.SIZE], writing)
            )
            growth = total / (mass + 1e-3)
            sizes = growth + math.log(SYMBOL_SIZE / (scale * factor))
            gains = cv2.resize(sight.tones[0], writing.shape[::-1])[inner][rows, columns]
            # A few sure and bold symbols count for more than many doubtful ones, which any
            # texture gives at some scale. The powers were chosen on made-up pages.
            sure = sigmoid(sight.maps[Map.CENTRE][inner][rows, columns]) ** 5
            sure *= np.minimum(1, 10 * mass) / np.abs(gains).clip(1, 50)
            weights = sure * np.sqrt(share * np.exp(sizes - (growth / 0.4) ** 2))
            votes.append(np.stack([sizes, weights, np.sign(gains)], axis=1))
    return np.concatenate(votes)


def _samples(grey: Pixels, height: float, width: float) -> list[tuple[float, float, float]]:
    """Windows with much detail: their top, their left, and how many others each stands for."""
    rows, columns = math.ceil(len(grey) / height), math.ceil(grey.shape[1] / width)
    tops = np.linspace(0, max(0, len(grey) - height), rows)
    lefts = np.linspace(0, max(0, grey.shape[1] - width), columns)
    if rows * columns <= _WINDOWS:
        return [(top, left, 1.0) for top in tops for left in lefts]
    lines, step = grey[:: max(1, int(height / 16))], max(1, min(int(width / 60), grey.shape[1] - 1))
    edges = cv2.absdiff(lines[:, step:], lines[:, :-step]).astype(np.float32)
    detail = cv2.resize(edges * edges, (columns, rows), interpolation=cv2.INTER_AREA).ravel()
    if not detail.any():
        return []
    chances = detail.astype(float) ** 2 / np.square(detail, dtype=float).sum()
    drawn = np.cumsum(chances).searchsorted((np.arange(_WINDOWS) + 0.5) / _WINDOWS)
    return [
        (tops[place // columns], lefts[place % columns], count / _WINDOWS / chances[place])
        for place, count in zip(*np.unique(drawn, return_counts=True), strict=True)
    ]
