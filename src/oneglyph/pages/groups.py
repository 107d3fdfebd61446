"""Group unknown symbols by likeness, as proposals for new labels."""

import numpy as np

from oneglyph.arrays import Floats, Indices
from oneglyph.model.model import Model

_ROUNDS = 3
_MOST_GROUPS = 5000  # Beyond that a symbol joins the nearest, so that time stays linear.
# Naming a group is one step, but taking a stranger out of it again is another.
_STRICTNESS = 0.7


class Groups:
    """The groups of one document. A number means the same on all of its pages."""

    def __init__(self, model: Model) -> None:
        self._head = model.spec.head
        self._threshold = model.spec.calibration.score_between(_STRICTNESS)
        self._sums, self._counts = np.empty((0, model.width), np.float32), np.empty(0, np.float32)

    def assign(self, embeddings: Floats) -> list[int]:
        """Each symbol's group. New groups are numbered on from the last, the largest first."""
        if not len(embeddings):
            return []
        known = len(self._counts)
        sums = np.concatenate([self._sums, np.zeros_like(embeddings)])
        counts = np.concatenate([self._counts, np.zeros(len(embeddings), np.float32)])
        means = sums / np.maximum(counts, 1)[:, None]
        groups: Indices = np.full(len(embeddings), -1)
        used = known

        def move(symbol: int, change: int) -> None:
            group = groups[symbol]
            sums[group] += change * embeddings[symbol]
            counts[group] += change
            means[group] = sums[group] / max(1, counts[group])

        # Each symbol in turn goes to the group that it fits best, if it fits that well enough.
        for symbol in list(range(len(embeddings))) * _ROUNDS:
            if groups[symbol] >= 0:
                move(symbol, -1)
            scores = self._head.scores(embeddings[symbol, None], means[:used])[0]
            scores[counts[:used] == 0] = -np.inf
            if used and (scores.max() > self._threshold or used >= _MOST_GROUPS):
                groups[symbol] = scores.argmax()
            else:
                groups[symbol] = (counts[: used + 1] == 0).argmax()
                used = max(used, groups[symbol] + 1)
            move(symbol, +1)

        new = (
            known
            + np.argsort(-counts[known:used], kind="stable")[: np.count_nonzero(counts[known:])]
        )
        kept = np.concatenate([np.arange(known), new])
        self._sums, self._counts = sums[kept], counts[kept]
        numbers = np.zeros(used, np.int64)
        numbers[kept] = np.arange(len(kept)) + 1
        result: list[int] = numbers[groups].tolist()
        return result
