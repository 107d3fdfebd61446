"""95% intervals.

Episodes use the same few pictures again and again, so an interval over trials would shrink to
nothing with more of them. These resample whole classes instead.
"""

import math
from collections.abc import Callable

import numpy as np

from oneglyph.arrays import Flags, Indices
from oneglyph.results import Estimate

_Z = 1.96
_RESAMPLES = 1000


def binomial(right: Flags) -> Estimate:
    """Wilson's interval, for independent trials."""
    count, share = right.size, float(right.mean())
    middle = share + _Z**2 / (2 * count)
    half = _Z * math.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2))
    scale = 1 + _Z**2 / count
    return Estimate(share, max(0.0, (middle - half) / scale), min(1.0, (middle + half) / scale))


def mean_of_groups(groups: list[tuple[Flags, Indices]]) -> Estimate:
    """The mean accuracy of groups, each given as its trials' outcomes and their classes."""
    rng = np.random.default_rng(0)
    resampled = []
    for right, classes in groups:
        _, numbers, trials = np.unique(classes.ravel(), return_inverse=True, return_counts=True)
        hits = np.bincount(numbers, weights=right.ravel())
        drawn = rng.integers(len(trials), size=(_RESAMPLES, len(trials)))
        resampled.append(hits[drawn].sum(axis=1) / trials[drawn].sum(axis=1))
    low, high = np.quantile(np.mean(resampled, axis=0), [0.025, 0.975]).tolist()
    return Estimate(float(np.mean([right.mean() for right, _ in groups])), low, high)


def of_statistic(statistic: Callable[[Indices], float], classes: Indices) -> Estimate:
    """Any statistic of a list of trial numbers, given each trial's class."""
    rng = np.random.default_rng(0)
    members = [np.flatnonzero(classes == each) for each in np.unique(classes)]
    draws = rng.integers(len(members), size=(_RESAMPLES // 4, len(members)))
    resampled = [statistic(np.concatenate([members[each] for each in drawn])) for drawn in draws]
    low, high = np.quantile(resampled, [0.025, 0.975]).tolist()
    return Estimate(statistic(np.arange(len(classes))), low, high)
