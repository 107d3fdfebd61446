"""Compare symbols with a key, in the light of how well that key suits the document."""

from dataclasses import dataclass

import numpy as np

from oneglyph.arrays import Floats, Indices, side_by_side
from oneglyph.model.model import Model
from oneglyph.model.scoring import pool_examples
from oneglyph.reading.key import Examples
from oneglyph.reading.samples import Samples, evenly, likeness

SHORTLIST = 8
_POOLING = 5.0  # The sharpness with which a label's examples are pooled, for likeness.
_MOST_WITNESSES, _ROWS_AT_ONCE = 1500, 500


@dataclass(frozen=True)
class Matches:
    """Each symbol's likeliest labels: [symbols, labels listed, ...]."""

    labels: Indices
    """Places in `Examples.labels`."""
    likeness: Floats
    evidence: Floats


class Matcher:
    """`witnesses` are the document's symbols, as far as they are known. They show whether the
    key's sizes, places and fine details hold for it, and which labels have better claimants."""

    def __init__(self, model: Model, examples: Examples, witnesses: Samples) -> None:
        self.model, self.examples = model, examples
        rows = examples.counts * examples.versions
        starts = np.cumsum(rows) - rows
        self._rows_of = starts[:, None] + np.arange(rows.max()) % rows[:, None]
        witnesses = witnesses[evenly(len(witnesses), _MOST_WITNESSES)]
        looks, details = self._compared(witnesses)
        pooled = self._pooled(looks)
        best = (looks + details).argmax(axis=1)
        best_looks, best_details = (each[np.arange(len(best)), best] for each in (looks, details))
        self._claims = np.stack(
            [pooled.max(axis=0), self._pooled(details).max(axis=0), pooled.mean(axis=0)]
        )
        self._usual = float(np.median(best_looks)), float(np.median(best_details))

        # A few of each example, or a frequent symbol would agree with any size.
        weights = np.exp(2 * best_looks) / np.sqrt(np.bincount(best)[best])
        ratios = witnesses.shapes[:, :2] - examples.samples.shapes[best, :2]
        self._usual_ratio = _median(ratios, weights)
        self._ratios = {}
        for setting in np.unique(witnesses.settings).tolist():
            own = witnesses.settings == setting
            trust = own.sum() / (own.sum() + 1.5)
            self._ratios[setting] = (
                trust * _median(ratios[own], weights[own]) + (1 - trust) * self._usual_ratio
            )
        drops = examples.samples.shapes[:, 2] * np.exp(self._usual_ratio[1])
        told, seen = (
            each - np.average(each, weights=weights)
            for each in (drops[best], witnesses.shapes[:, 2])
        )
        shared, told_spread, seen_spread = (
            np.average(each, weights=weights) for each in (told * seen, told**2, seen**2)
        )
        self._drops = np.clip(shared / (told_spread + 1e-3), 0, 1.2) * (
            drops - np.average(drops[best], weights=weights)
        )
        self._drops += np.average(witnesses.shapes[:, 2], weights=weights)
        self._spreads = (
            _median(np.abs(self._misfits(witnesses, best[:, None])[:, 0]), weights) + 0.02
        )
        self.context = np.array(
            [
                *np.quantile(best_looks, [0.2, 0.5, 0.9]),
                *np.quantile(best_details, [0.5, 0.9]),
                *np.log(self._spreads),
                shared / np.sqrt((told_spread + 1e-3) * (seen_spread + 1e-3)),
                np.log(min(len(witnesses), 400)),
                np.log(min(len(examples.labels), 80)),
                np.median(self._claims[0]),
                examples.samples.marks[:, :2].mean(),
                np.mean(examples.samples.marks[:, 2] - examples.samples.marks[:, :2].max(axis=1)),
                np.log(examples.counts.mean().clip(max=5)),
            ],
            np.float32,
        )

    def table(self, samples: Samples) -> Floats:
        """[symbols, labels]: likeness and detail together."""
        looks, details = self._compared(samples)
        return self._pooled(looks + details)

    def match(self, samples: Samples, at_least: int = 1) -> Matches:
        length = min(max(SHORTLIST, at_least), len(self.examples.labels))
        starts = range(0, len(samples), _ROWS_AT_ONCE)
        parts = [self._matched(samples[start : start + _ROWS_AT_ONCE], length) for start in starts]
        return Matches(*map(np.concatenate, zip(*parts, strict=True)))

    def _matched(self, samples: Samples, length: int) -> tuple[Indices, Floats, Floats]:
        looks, details = self._compared(samples)
        pooled = self._pooled(looks)
        labels = np.argsort(-(pooled + self._pooled(details)), axis=1)[:, :length]
        pooled = np.take_along_axis(pooled, labels, 1)
        rows = self._rows_of[labels]
        looks, details = (
            each[np.arange(len(samples))[:, None, None], rows] for each in (looks, details)
        )
        nearest = np.take_along_axis(rows, (looks + details).argmax(axis=2)[..., None], 2)[..., 0]
        looks, details = looks.max(axis=2), details.max(axis=2)
        misfits = self._misfits(samples, nearest)
        surprises = np.log1p((misfits / self._spreads) ** 2 / 4)
        marks = samples.marks[:, None] - self.examples.samples.marks[nearest]
        surprise, claims = surprises.sum(axis=2), self._claims[:, labels]
        evidence = side_by_side(
            pooled,
            looks,
            details,
            _lead(pooled),
            _lead(looks),
            _lead(details),
            looks - self._usual[0],
            details - self._usual[1],
            np.log(1.01 - details),
            (pooled - claims[0]).clip(max=0),
            (details - claims[1]).clip(max=0),
            claims[2] - claims[2].mean(axis=1, keepdims=True),
            *np.moveaxis(np.abs(misfits).clip(max=1.5), 2, 0),
            *np.moveaxis(surprises, 2, 0),
            _lead(-surprise / 10),
            *np.moveaxis(marks.clip(min=0), 2, 0),
            *np.moveaxis(marks.clip(max=0), 2, 0),
            _lead(-np.abs(marks[..., :2]).sum(axis=2)),
            # A mark counts for more where the key has many labels with one.
            np.abs(marks[..., :2]).sum(axis=2) * self.examples.samples.marks[:, :2].mean(),
            self.examples.is_plain[nearest],
            samples.shapes[:, :2].max(axis=1)[:, None].clip(-2, 1),
            np.log(self.examples.counts[labels].clip(max=5)),
            *self.context,
        )
        return labels, pooled, evidence

    def _compared(self, samples: Samples) -> tuple[Floats, Floats]:
        key = self.examples.samples
        return likeness(
            self.model, samples.embeddings, key.embeddings
        ), samples.details @ key.details.T

    def _pooled(self, scores: Floats) -> Floats:
        versions = self.examples.versions
        best = np.maximum.reduce([scores[:, each::versions] for each in range(versions)])
        return pool_examples(best, self.examples.counts, _POOLING)

    def _misfits(self, samples: Samples, rows: Indices) -> Floats:
        """[symbols, examples, 4]: in width, height, proportions and place."""
        ratios = np.array(
            [self._ratios.get(each, self._usual_ratio) for each in samples.settings.tolist()]
        )
        sizes = (samples.shapes[:, :2] - ratios)[:, None] - self.examples.samples.shapes[rows, :2]
        return side_by_side(
            sizes[..., 0],
            sizes[..., 1],
            sizes[..., 0] - sizes[..., 1],
            samples.shapes[:, 2:] - self._drops[rows],
        )


def chances_of(logits: Floats) -> tuple[Floats, Floats]:
    """Each listed label's chance, and that of "none of these", whose logit is 0."""
    highest = logits.max(axis=1, keepdims=True).clip(min=0)
    odds, none = np.exp(logits - highest), np.exp(-highest)
    total = odds.sum(axis=1, keepdims=True) + none
    return odds / total, (none / total)[:, 0]


def _lead(scores: Floats) -> Floats:
    """How far each of a row is ahead of the best of the others."""
    if scores.shape[1] == 1:
        return np.full_like(scores, 0.5)
    second, first = np.sort(scores, axis=1)[:, -2:].T[..., None]
    leads: Floats = scores - np.where(scores == first, second, first)
    return leads.clip(-1.5, 1.5)


def _median(values: Floats, weights: Floats) -> Floats:
    medians: Floats = np.quantile(values, 0.5, axis=0, weights=weights, method="inverted_cdf")
    return medians
