"""From scores to probabilities, with numbers fitted on validation classes."""

import math
from dataclasses import dataclass

import numpy as np

from oneglyph.arrays import Floats

# A key's own crowding counts as much as the model's usual one when the key has this many labels.
_TRUSTED_LABELS = 4


@dataclass(frozen=True)
class Calibration:
    """Labels compete in a softmax, with each other and with "none of these"."""

    sharpness: float
    """Turns a score into a logit."""
    unknown_weights: tuple[float, ...]
    """Turn `key_features` into the logit of "none of these"."""
    usual_crowding: float
    unknown_threshold: float
    """The answer is "unknown" when "none of these" is more probable than this."""
    pair_slope: float
    pair_threshold: float
    """The score at which two pictures are as likely the same as not."""
    twin_score: float
    """Examples that score higher than this look just like each other."""

    def probabilities(self, scores: Floats, crowding: float) -> tuple[Floats, Floats]:
        """For scores [queries, labels]: each label's chance if one is right, and that none is."""
        features = key_features(scores.shape[1], crowding, self.usual_crowding)
        best = scores.max(axis=1)
        shares = np.exp(self.sharpness * (scores - best[:, None]))
        total = shares.sum(axis=1)
        evidence = self.sharpness * best + np.log(total)
        return shares / total[:, None], _sigmoid(np.dot(features, self.unknown_weights) - evidence)

    def same_probability(self, score: float) -> float:
        return float(_sigmoid(np.array(self.pair_slope * (score - self.pair_threshold))))


def crowding_of(scores: Floats) -> float:
    """How alike a key's labels are: the mean of [labels, labels] scores, less the diagonal."""
    count = len(scores)
    return float(scores.sum() - scores.trace()) / max(1, count * (count - 1))


def key_features(labels: int, crowding: float, usual_crowding: float) -> tuple[float, ...]:
    """A stranger finds a better match in a larger key, and in a script of look-alikes."""
    trust = (labels - 1) / (labels - 1 + _TRUSTED_LABELS)
    return 1.0, math.log(labels), trust * (crowding - usual_crowding)


def _sigmoid(logits: Floats) -> Floats:
    probabilities: Floats = (1 + np.tanh(logits / 2)) / 2
    return probabilities
