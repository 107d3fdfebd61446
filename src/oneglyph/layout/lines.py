"""Chain pieces into lines, by where the finder says that each one's line runs."""

import math
from dataclasses import dataclass

import numpy as np

from oneglyph.arrays import Floats, Indices
from oneglyph.layout.finder import SYMBOL_SIZE

_SKEWS = np.radians(np.arange(-60, 61) / 4)
_REACH = 0.55  # In symbol sizes: half way to the next line, where lines are closest.
_MEMORY = 0.8  # Of a line's weight, from one symbol to the next.
_FORESIGHT = 8 * SYMBOL_SIZE


@dataclass
class _Line:
    """A straight fit through its latest points, so that it can bend, and fan out with the rest."""

    members: list[int]
    weight: float = 0.0
    x: float = 0.0
    y: float = 0.0
    variance: float = 0.0
    covariance: float = 0.0
    slope: float = 0.0

    def height_at(self, x: float) -> float:
        return self.y + self.slope * min(x - self.x, _FORESIGHT)

    def add(self, x: float, y: float, weight: float) -> None:
        self.weight = self.weight * _MEMORY ** min(1, weight) + weight
        share, along, across = weight / self.weight, x - self.x, y - self.y
        self.x, self.y = self.x + share * along, self.y + share * across
        self.variance = (1 - share) * (self.variance + share * along * along)
        self.covariance = (1 - share) * (self.covariance + share * along * across)
        self.slope = self.covariance / (self.variance + SYMBOL_SIZE**2)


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
        x, y, reach = float(along[place]), float(across[place]), _REACH * float(sizes[place])
        misses = ((each.height_at(x) - y, number) for number, each in enumerate(lines))
        near = sorted(
            (each for each in misses if abs(each[0]) < reach), key=lambda each: abs(each[0])
        )
        # A stray mark may have started a second line beside the real one.
        same = [lines[number] for miss, number in near if abs(miss - near[0][0]) < reach]
        line = max(same, key=lambda each: each.weight, default=_Line([]))
        if len(same) != 1:
            line.members = [member for each in same for member in each.members]
            lines = [each for each in lines if not any(each is other for other in same)] + [line]
        line.add(x, y, float(weights[place]))
        line.members.append(place)
    members = [np.array(each.members) for each in lines]
    return sorted(members, key=lambda own: float(np.average(across[own], weights=weights[own])))
