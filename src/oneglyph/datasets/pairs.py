"""Balanced within-alphabet pairs, for Koch's training sets and for the verification protocol."""

from dataclasses import dataclass

import numpy as np

from oneglyph.arrays import Flags, Indices
from oneglyph.datasets.prepared import PreparedSet


@dataclass(frozen=True)
class Pairs:
    pictures: Indices
    """[pairs, 2]"""
    same: Flags


def draw_pairs(data: PreparedSet, count: int, rng: np.random.Generator) -> Pairs:
    """Half same and half different, shared equally among the groups.

    A same pair is two different drawings; a different pair comes from one group.
    """
    groups = list(data.classes_by_group(min_size=2).values())
    same = np.arange(count) % 2 == 0
    group_of_pair = np.arange(count) // 2 % len(groups)
    pictures = np.empty((count, 2), dtype=np.int64)
    for number, classes in enumerate(groups):
        places = np.flatnonzero(group_of_pair == number)
        first = rng.integers(len(classes), size=len(places))
        other = (first + rng.integers(1, len(classes), size=len(places))) % len(classes)
        drawn = data.draw_distinct(classes[first], 2, rng)
        strangers = data.draw_distinct(classes[other], 1, rng)[:, 0]
        drawn[:, 1] = np.where(same[places], drawn[:, 1], strangers)
        pictures[places] = drawn
    return Pairs(pictures, same)
