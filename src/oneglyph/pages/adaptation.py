"""Score again with what a first reading taught: the sizes and the hand of this page."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oneglyph.arrays import Floats, Indices
from oneglyph.gallery.index import Shortlist
from oneglyph.model.spec import ModelSpec

# Chosen on the composed pages of benchmarks/pages.py.
_SURE = 0.8
_SHAPE_WEIGHT, _HAND_WEIGHT = 1.05, 0.95
_HALF_TRUSTED = 2  # So many of a label's symbols on the page count as much as the key does.
_LEAST_SPREAD = np.array([0.21, 0.16, 0.11])
_ORDINARY_FIT = 0.85
_FEWEST_TO_LEARN_FROM = 6
_EXAMPLES_PER_LABEL = 12
_SCORES_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Sightings:
    """What is known of each possible symbol on a page."""

    embeddings: Floats
    lines: Indices
    extents: Floats
    """[symbols, 4]: start, end, top and bottom on the line, in symbol sizes."""
    shapes: Floats
    """[symbols, 3]: log width, log height, and how far below the line's middle."""


def adapted(
    shortlist: Shortlist,
    seen: Sightings,
    read: Indices,
    key_shapes: Floats,
    spec: ModelSpec,
    reading: Shortlist,
    taught: Sequence[int] = (),
) -> Shortlist:
    """`shortlist` has the key's own scores. `reading` is the latest for the sightings `read`."""
    shares = np.exp(spec.calibration.sharpness * (reading.scores - reading.scores[:, :1]))
    sureness = 1 / shares.sum(axis=1)
    sureness *= reading.scores[:, 0] > spec.calibration.pair_threshold
    is_sure = sureness > _SURE
    if is_sure.sum() < _FEWEST_TO_LEARN_FROM:
        return shortlist
    sure, labels = read[is_sure], reading.labels[is_sure, 0]
    expected, spread = _expected_shapes(seen.shapes[sure], labels, key_shapes)

    # A few of each label, evenly spread over the page.
    order = np.argsort(labels, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
    kept = np.concatenate([each[:: 1 + (len(each) - 1) // _EXAMPLES_PER_LABEL] for each in groups])
    counts, likeness, shapes = _like_the_page(shortlist, seen, sure[kept], labels[kept], spec)

    trust = (counts / (counts + _HALF_TRUSTED))[..., None]
    misfit = (
        seen.shapes[:, None] - (1 - trust) * expected[shortlist.labels] - trust * shapes
    ) / spread
    # A heavy tail, since one in many is always written much larger or cut badly.
    surprise = np.log1p(misfit**2 / 3).sum(axis=2)

    # Symbols of one page are more alike than they are like the key; that alone is no evidence.
    is_own = (shortlist.labels[sure] == labels[:, None]) & (counts[sure] > 0)
    lead = likeness - shortlist.scores
    usual_lead = np.median(lead[sure][is_own]) if is_own.any() else 0.0
    hand = _HAND_WEIGHT * counts / (counts + _HALF_TRUSTED) * (lead - usual_lead)
    # Where the user has confirmed examples in this hand, guesses must not outvote them.
    hand = np.where(np.isin(shortlist.labels, taught), hand.clip(min=0), hand)
    usual_surprise = np.median(surprise[sure][shortlist.labels[sure] == labels[:, None]])
    scores = (
        shortlist.scores
        + hand
        - _SHAPE_WEIGHT / spec.calibration.sharpness * (surprise - usual_surprise)
    )
    return Shortlist.sorted(shortlist.labels, scores.astype(np.float32))


def levelled(reading: Shortlist, spec: ModelSpec) -> Shortlist:
    """Where most symbols fit their labels very well, a middling fit is a stranger's."""
    if len(reading.scores) < _FEWEST_TO_LEARN_FROM:
        return reading
    ordinary = spec.calibration.score_between(_ORDINARY_FIT)
    lead = float(np.quantile(reading.scores[:, 0], 0.65)) - ordinary
    return Shortlist(reading.labels, reading.scores - lead)


def _expected_shapes(shapes: Floats, labels: Indices, key_shapes: Floats) -> tuple[Floats, Floats]:
    """Each label's shape on the page as far as the key tells it, and how far symbols stray.

    The examples' sizes count as much as they turn out to agree with the page's: not at all if
    they were drawn or scaled one by one.
    """
    centred = np.nan_to_num(key_shapes - np.nanmean(key_shapes[labels], axis=0))
    mean, told = shapes.mean(axis=0), centred[labels]
    slopes = (told * (shapes - mean)).sum(axis=0) / (np.square(told).sum(axis=0) + 0.02)
    expected = mean + slopes.clip(0, [1, 1, 4]) * centred
    spread = 1.5 * np.median(np.abs(shapes - expected[labels]), axis=0)
    return expected, np.maximum(spread, _LEAST_SPREAD)


def _like_the_page(
    shortlist: Shortlist,
    seen: Sightings,
    sure: Indices,
    labels: Indices,
    spec: ModelSpec,
) -> tuple[Floats, Floats, Floats]:
    """For each listed label of each sighting: how many `sure` symbols have that label, their mean
    score with the sighting, and their mean shape. No symbol is evidence for its own ink."""
    present, starts = np.unique(labels, return_index=True)
    columns = np.searchsorted(present, shortlist.labels).clip(max=len(present) - 1)
    totals = np.empty((*columns.shape, 5), np.float32)
    step = max(1, _SCORES_AT_ONCE // len(sure))
    for first in range(0, len(columns), step):
        rows = slice(first, first + step)
        start, end = seen.extents[rows, :1], seen.extents[rows, 1:2]
        is_same_ink = seen.lines[rows, None] == seen.lines[sure]
        is_same_ink &= (start <= seen.extents[sure, 1]) & (end >= seen.extents[sure, 0])
        counted = (~is_same_ink).astype(np.float32)
        scores = spec.head.scores(seen.embeddings[rows], seen.embeddings[sure])
        for place, values in enumerate((1, scores, *seen.shapes[sure].T.astype(np.float32))):
            sums = np.add.reduceat(counted * values, starts, axis=1)
            totals[rows, :, place] = np.take_along_axis(sums, columns[rows], 1)
    counts = totals[..., 0] * (present[columns] == shortlist.labels)
    means = totals[..., 1:] / np.maximum(totals[..., :1], 1e-6)
    return counts, means[..., 0], means[..., 1:]
