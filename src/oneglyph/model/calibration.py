"""From scores to probabilities, with numbers fitted on validation classes."""

import math
from dataclasses import dataclass

import numpy as np

from oneglyph.arrays import Floats, sigmoid

# A key's own crowding counts as much as the model's usual one when the key has this many labels.
_TRUSTED_LABELS = 4


@dataclass(frozen=True)
class KeyProfile:
    """A stranger finds a better match in a larger key, and in a script of look-alikes."""

    labels: int
    crowding: float
    """The mean score between different labels."""

    @classmethod
    def of(cls, labels: int, scores: Floats) -> "KeyProfile":
        """From the square table of scores among one example each of all labels, or of a sample."""
        pairs = max(1, len(scores) * (len(scores) - 1))
        return cls(labels, float(scores.sum() - scores.trace()) / pairs)


@dataclass(frozen=True)
class Calibration:
    """Whether the symbol is in the key at all, and if so under which label, are asked apart."""

    sharpness: float
    """Turns scores into the logits of the labels."""
    known_weights: tuple[float, ...]
    """Turn `features` into the logit that some label is right."""
    usual_crowding: float
    unknown_threshold: float
    """The answer is "unknown" when "none of these" is more probable than this."""
    pair_slope: float
    pair_threshold: float
    """The score at which two pictures are as likely the same as not."""
    twin_score: float
    """Examples that score higher than this look just like each other."""

    def probabilities(self, scores: Floats, key: KeyProfile) -> tuple[Floats, Floats]:
        """For falling scores [queries, best labels]: each label's chance if one is right, and the
        chance that none is."""
        shares = np.exp(self.sharpness * (scores - scores[:, :1]))
        doubts = sigmoid(-self.features(scores, key) @ np.array(self.known_weights))
        return shares / shares.sum(axis=1, keepdims=True), doubts

    def features(self, scores: Floats, key: KeyProfile) -> Floats:
        """[queries, 5]. A close rival counts against a match: strangers fit several labels."""
        total = np.exp(self.sharpness * (scores - scores[:, :1])).sum(axis=1)
        trust = (key.labels - 1) / (key.labels - 1 + _TRUSTED_LABELS)
        features = np.ones((len(scores), 5))
        features[:, 0] = scores[:, 0] + np.log(total) / self.sharpness
        features[:, 1] = scores[:, 1] if key.labels > 1 else self.usual_crowding
        features[:, 2] = trust * (key.crowding - self.usual_crowding)
        features[:, 3] = math.log(key.labels)
        return features

    @property
    def twin_lead(self) -> float:
        """How much higher twins score than a toss-up."""
        return max(self.twin_score - self.pair_threshold, 1e-3)

    def score_between(self, share: float) -> float:
        """0 gives the score of a toss-up, and 1 that of twins."""
        return self.pair_threshold + share * self.twin_lead

    def same_probability(self, score: float) -> float:
        return float(sigmoid(np.array(self.pair_slope * (score - self.pair_threshold))))
