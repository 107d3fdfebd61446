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
# So many of a label's symbols on the page count as much as the key does.
_HALF_SHAPE, _HALF_HAND = 2, 1
_LEAST_SPREAD = np.array([0.21, 0.16, 0.11])
_GOOD_FIT, _POOR_FIT = 0.95, 0.85
_FEWEST_TO_LEARN_FROM = 6
_LEAST_SHARE, _PER_LABEL = 0.1, 24
_POOLING = 0.25  # Of the sharpness with which a key's examples are pooled.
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


@dataclass(frozen=True)
class _Witnesses:
    """Sightings that show how labels are written on this page, label by label."""

    sightings: Indices
    labels: Indices
    weights: Floats
    """A doubtful symbol speaks a little for each of its labels, which beats waiting to be sure."""

    @classmethod
    def of(cls, read: Indices, labels: Indices, shares: Floats) -> "_Witnesses":
        rows, ranks = np.nonzero(shares > _LEAST_SHARE)
        labels, shares = labels[rows, ranks], shares[rows, ranks]
        order = np.argsort(labels, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
        # A few of each label, evenly spread over the page.
        kept = np.concatenate([each[:: 1 + (len(each) - 1) // _PER_LABEL] for each in groups])
        return cls(read[rows[kept]], labels[kept], shares[kept].astype(np.float32))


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
    shares /= shares.sum(axis=1, keepdims=True)
    shares *= reading.scores[:, :1] > spec.calibration.pair_threshold
    is_sure = shares[:, 0] > _SURE
    if is_sure.sum() < _FEWEST_TO_LEARN_FROM:
        return shortlist
    sure, labels = read[is_sure], reading.labels[is_sure, 0]
    expected, spread = _expected_shapes(seen.shapes[sure], labels, key_shapes)
    witnesses = _Witnesses.of(read, reading.labels, shares)
    counts, likeness, shapes = _like_the_page(shortlist, seen, witnesses, spec)

    trust = (counts / (counts + _HALF_SHAPE))[..., None]
    misfit = (
        seen.shapes[:, None] - (1 - trust) * expected[shortlist.labels] - trust * shapes
    ) / spread
    # A heavy tail, since one in many is always written much larger or cut badly.
    surprise = np.log1p(misfit**2 / 3).sum(axis=2)

    # Symbols of one page are more alike than they are like the key; that alone is no evidence.
    is_own = (shortlist.labels[sure] == labels[:, None]) & (counts[sure] > 0)
    lead = likeness - shortlist.scores
    usual_lead = np.median(lead[sure][is_own]) if is_own.any() else 0.0
    hand = _HAND_WEIGHT * counts / (counts + _HALF_HAND) * (lead - usual_lead)
    # Where the user has confirmed examples in this hand, guesses must not outvote them.
    hand = np.where(np.isin(shortlist.labels, taught), hand.clip(min=0), hand)
    usual_surprise = np.median(surprise[sure][shortlist.labels[sure] == labels[:, None]])
    scores = (
        shortlist.scores
        + hand
        - _SHAPE_WEIGHT / spec.calibration.sharpness * (surprise - usual_surprise)
    )
    return Shortlist.sorted(shortlist.labels, scores.astype(np.float32))


def levelled(reading: Shortlist, plain: Shortlist, spec: ModelSpec) -> Shortlist:
    """The page says which label is best, and the key's own `plain` score how well that fits.

    A frequent stranger would otherwise vouch for itself.
    """
    fits = plain.scores[plain.labels == reading.labels[:, :1]]
    if len(fits) >= _FEWEST_TO_LEARN_FROM:
        # Where many symbols fit very well, a middling fit is a stranger's. Where none does, the
        # key may be from another hand, but it may as well lack most symbols.
        good = spec.calibration.score_between(_GOOD_FIT)
        fits = fits + good - max(np.quantile(fits, 0.8), spec.calibration.score_between(_POOR_FIT))
    return Shortlist(reading.labels, reading.scores - reading.scores[:, :1] + fits[:, None])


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
    shortlist: Shortlist, seen: Sightings, witnesses: _Witnesses, spec: ModelSpec
) -> tuple[Floats, Floats, Floats]:
    """For each listed label of each sighting: how many witnesses the label has, their pooled score
    with the sighting, and their mean shape. No symbol is evidence for its own ink."""
    present, starts = np.unique(witnesses.labels, return_index=True)
    columns = np.searchsorted(present, shortlist.labels).clip(max=len(present) - 1)
    totals = np.empty((*columns.shape, 5), np.float32)
    own, sharpness = witnesses.sightings, _POOLING * spec.calibration.sharpness
    step, middle = max(1, _SCORES_AT_ONCE // len(own)), spec.calibration.twin_score
    for first in range(0, len(columns), step):
        rows = slice(first, first + step)
        start, end = seen.extents[rows, :1], seen.extents[rows, 1:2]
        is_same_ink = seen.lines[rows, None] == seen.lines[own]
        is_same_ink &= (start <= seen.extents[own, 1]) & (end >= seen.extents[own, 0])
        counted = ~is_same_ink * witnesses.weights
        scores = spec.head.scores(seen.embeddings[rows], seen.embeddings[own])
        likelihoods = np.exp(sharpness * (scores - middle))
        for place, values in enumerate((1, likelihoods, *seen.shapes[own].T.astype(np.float32))):
            sums = np.add.reduceat(counted * values, starts, axis=1)
            totals[rows, :, place] = np.take_along_axis(sums, columns[rows], 1)
    counts = totals[..., 0] * (present[columns] == shortlist.labels)
    means = totals[..., 1:] / np.maximum(totals[..., :1], 1e-6)
    return counts, middle + np.log(means[..., 0] + 1e-30) / sharpness, means[..., 1:]
