"""Chain pieces into lines, by where the finder says that each one's line runs."""

import math
from dataclasses import dataclass

import numpy as np

from oneglyph.arrays import Floats, Indices
from oneglyph.layout.finder import SYMBOL_SIZE

_SKEWS = np.radians(np.arange(-60, 61) / 4)
_REACH = 0.55  # In symbol sizes: half way to the next line, where lines are closest.
_MEMORY = 0.75  # Of a line's weight, from one symbol to the next.


@dataclass
class _Line:
    height: float
    weight: float
    members: list[int]


def skew_of(x: Floats, y: Floats, weights: Floats) -> float:
    """The angle, clockwise, at which points on lines are most nearly level."""
    if np.ptp(x) < 4 * SYMBOL_SIZE:
        return 0.0
    x, y, weights = (each[:: 1 + len(x) // 2000] for each in (x, y, weights))

    def sharpness(angle: float) -> float:
        across = (y * math.cos(angle) - x * math.sin(angle)) / (SYMBOL_SIZE / 10)
        counts = np.bincount((across - across.min()).astype(int), weights)
        return float(np.square(np.convolve(counts, [1, 2, 3, 2, 1])).sum()) * (1 - 0.5 * abs(angle))

    return float(max(_SKEWS, key=sharpness))


def chained(along: Floats, across: Floats, sizes: Floats, weights: Floats) -> list[Indices]:
    """The points of each line, from the top line on. A line may bend."""
    lines: list[_Line] = []
    for place in np.argsort(along).tolist():
        height, weight = float(across[place]), float(weights[place])
        reach = _REACH * float(sizes[place])
        near = sorted(
            (each for each in lines if abs(each.height - height) < reach),
            key=lambda each: abs(each.height - height),
        )
        if not near:
            lines.append(_Line(height, weight, [place]))
            continue
        line = near[0]
        # A stray mark may have started a second line beside the real one.
        for other in (each for each in near[1:] if abs(each.height - line.height) < reach):
            lines = [each for each in lines if each is not other]
            line.height += (
                (other.height - line.height) * other.weight / (line.weight + other.weight)
            )
            line.weight += other.weight
            line.members += other.members
        line.weight = line.weight * _MEMORY ** min(1, weight) + weight
        line.height += (height - line.height) * weight / line.weight
        line.members.append(place)
    members = [np.array(each.members) for each in lines]
    return sorted(members, key=lambda own: float(np.average(across[own], weights=weights[own])))
