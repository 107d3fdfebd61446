"""Same or different: scoring pairs, and the figures that describe it."""

import numpy as np

from oneglyph.arrays import Flags, Floats
from oneglyph.datasets.pairs import Pairs
from oneglyph.evaluation.episodes import Score


def score_pairs(pairs: Pairs, score: Score) -> Floats:
    return np.array([score(pair[:1], pair[1:])[0, 0] for pair in pairs.pictures])


def roc_curve(scores: Floats, same: Flags) -> tuple[Floats, Floats, Floats]:
    """Falling thresholds, and the shares of different and of same pairs that reach each."""
    thresholds = np.concatenate([[np.inf], np.unique(scores)[::-1]])

    def share_reaching(part: Floats) -> Floats:
        return 1 - np.searchsorted(np.sort(part), thresholds) / len(part)

    return thresholds, share_reaching(scores[~same]), share_reaching(scores[same])


def best_threshold(scores: Floats, same: Flags) -> float:
    thresholds, false_rate, true_rate = roc_curve(scores, same)
    return float(thresholds[np.argmax(true_rate - false_rate)])


def roc_auc(scores: Floats, same: Flags) -> float:
    _, false_rate, true_rate = roc_curve(scores, same)
    return float(np.trapezoid(true_rate, false_rate))


def equal_error_rate(scores: Floats, same: Flags) -> float:
    _, false_rate, true_rate = roc_curve(scores, same)
    return float(np.interp(0, false_rate - (1 - true_rate), false_rate))
