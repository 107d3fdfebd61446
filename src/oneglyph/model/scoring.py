"""From embeddings to scores. A higher score always means more alike."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from oneglyph.arrays import Floats, Indices

_BLOCK_VALUES = 1 << 17  # Differences worked on at a time: half a megabyte stays in the cache.


@dataclass(frozen=True)
class Head:
    """The part of a Siamese network that compares two embeddings."""

    kind: Literal["cosine", "weighted-l1"]
    weights: tuple[float, ...] = ()
    """Koch's alpha. His score is the sigmoid of ours, which would round good matches to a tie."""

    def scores(self, queries: Floats, examples: Floats) -> Floats:
        """[queries, width] and [examples, width] give [queries, examples]."""
        if self.kind == "cosine":  # These networks give embeddings of length 1.
            return queries @ examples.T
        weights = np.array(self.weights, dtype=np.float32)
        scores = np.empty((len(queries), len(examples)), dtype=np.float32)
        block = max(1, _BLOCK_VALUES // len(weights))
        for start in range(0, len(examples), block):
            part = slice(start, start + block)
            for row, query in enumerate(queries):
                scores[row, part] = np.abs(examples[part] - query) @ weights
        return scores


def pool_examples(scores: Floats, counts: Indices, sharpness: float) -> Floats:
    """One score per label from [..., examples], which come label by label, `counts` of each.

    The log of the mean likelihood lies between the best and the mean score. Unlike the best it
    does not favour labels with many examples; unlike the mean it lets a label have two shapes.
    """
    if len(counts) == scores.shape[-1]:
        return scores
    starts = np.cumsum(counts) - counts
    best = np.maximum.reduceat(scores, starts, axis=-1)
    likelihoods = np.exp(sharpness * (scores - np.repeat(best, counts, axis=-1)))
    mean = np.add.reduceat(likelihoods, starts, axis=-1) / counts.astype(scores.dtype)
    pooled: Floats = best + np.log(mean) / sharpness
    return pooled
