"""Few-shot episodes: drawing them, and answering them with any score function."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from oneglyph.arrays import Flags, Floats, Indices
from oneglyph.datasets.prepared import PreparedSet
from oneglyph.model.scoring import Head, pool_examples

Score: TypeAlias = Callable[[Indices, Indices], Floats]
"""Scores [queries, examples] for two lists of picture numbers. Higher means more alike."""


@dataclass(frozen=True)
class Episodes:
    """Episodes of one group, as picture numbers. Query i belongs with support i."""

    group: str
    queries: Indices
    """[episodes, way]"""
    support: Indices
    """[episodes, way, shot]"""


@dataclass(frozen=True)
class Answers:
    episodes: Episodes
    scores: Floats
    """[episodes, query, class]"""

    @property
    def rival_scores(self) -> Floats:
        """The scores with the right class struck out."""
        return np.where(np.eye(self.scores.shape[1], dtype=bool), -np.inf, self.scores)

    @property
    def margins(self) -> Floats:
        """[episodes, way]: how far the right class is ahead of its best rival."""
        margins: Floats = np.diagonal(self.scores, axis1=1, axis2=2) - self.rival_scores.max(axis=2)
        return margins

    @property
    def right(self) -> Flags:
        """[episodes, way]. A tie counts as wrong."""
        return self.margins > 0


def draw_episodes(
    data: PreparedSet, *, count: int, way: int = 20, shot: int = 1, seed: int = 0
) -> list[Episodes]:
    """`count` episodes in each group. Classes too small for `shot` and a query are left out."""
    rng = np.random.default_rng(seed)
    drawn = []
    for group, classes in data.classes_by_group(min_size=shot + 1).items():
        size = min(way, len(classes))
        chosen = np.stack([rng.choice(classes, size, replace=False) for _ in range(count)])
        pictures = data.draw_distinct(chosen, shot + 1, rng)
        drawn.append(Episodes(group, pictures[..., 0], pictures[..., 1:]))
    return drawn


def answer(episodes: Episodes, score: Score, *, sharpness: float = 1.0) -> Answers:
    """Score each query alone. Several shots are pooled as in a gallery, with that `sharpness`."""
    count, way, shot = episodes.support.shape
    used = np.union1d(episodes.queries, episodes.support)
    if len(used) ** 2 < count * way * way * shot:
        # Few pictures in many episodes: score each pair once and look it up.
        table = score(used, used)
        rows = np.searchsorted(used, episodes.queries)
        columns = np.searchsorted(used, episodes.support.reshape(count, -1))
        scores = table[rows[:, :, None], columns[:, None, :]]
    else:
        pairs = zip(episodes.queries, episodes.support, strict=True)
        scores = np.stack([score(queries, support.ravel()) for queries, support in pairs])
    return Answers(episodes, pool_examples(scores, np.full(way, shot), sharpness))


def accuracy(answers: list[Answers]) -> float:
    """The mean of the groups' accuracies."""
    return float(np.mean([group.right.mean() for group in answers]))


def score_of(embeddings: Floats, head: Head) -> Score:
    """The score function of pictures that have been embedded."""
    return lambda queries, examples: head.scores(embeddings[queries], embeddings[examples])
