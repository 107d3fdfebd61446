"""Group unknown symbols by likeness, as proposals for new labels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from oneglyph.arrays import Floats, Indices, side_by_side
from oneglyph.model.model import Model
from oneglyph.reading.lessons import kinship_of
from oneglyph.reading.samples import Samples, likeness

_AT_ONCE = 1500
_MOST_GROUPS = 1500  # That later symbols may join, so that time stays linear.
_RIVALS = 3

Verdict = Callable[[Floats, Indices, Indices], Floats]
"""From the evidence on pairs of groups, each symbol's group, and the pairs, to logits."""


@dataclass(frozen=True)
class _Means:
    samples: Samples
    counts: Floats

    def merged(self, into: Indices) -> "_Means":
        order = np.argsort(into, kind="stable")
        starts = np.unique(into[order], return_index=True)[1]
        counts = np.add.reduceat(self.counts[order], starts)
        own = self.samples[order]
        means = (
            np.add.reduceat(each * self.counts[order, None], starts) / counts[:, None]
            for each in (own.embeddings, own.details, own.shapes, own.marks)
        )
        embeddings, details, shapes, marks = means
        return _Means(Samples(embeddings, details, shapes, marks, own.settings[starts]), counts)


class Groups:
    """The groups of one document. A number means the same on all of its pages."""

    def __init__(self, model: Model, verdict: Verdict) -> None:
        self._model, self._verdict = model, verdict
        self._known: _Means | None = None
        self._numbers: Indices = np.empty(0, np.int64)
        self._count = 0

    def assign(self, symbols: Samples) -> list[int]:
        """Each symbol's group. New groups are numbered on from the last, the largest first."""
        parts = (symbols[start : start + _AT_ONCE] for start in range(0, len(symbols), _AT_ONCE))
        return [number for part in parts for number in self._assigned(part).tolist()]

    def _assigned(self, symbols: Samples) -> Indices:
        groups, known = _Means(symbols, np.ones(len(symbols), np.float32)), len(self._numbers)
        if self._known:
            counts = np.concatenate([self._known.counts, groups.counts])
            groups = _Means(Samples.joined([self._known.samples, symbols]), counts)
        members, context = np.arange(len(groups.counts)), None
        while len(groups.counts) > max(1, known):
            pairs, evidence = self._evidence(groups, known)
            # How alike the nearest symbols are shows how regular the writing is.
            if context is None:
                context = np.append(
                    np.quantile(evidence[:, :3], [0.5, 0.9], axis=0),
                    np.log(min(400, groups.counts.sum())),
                )
            evidence = np.hstack([evidence, np.tile(context, (len(evidence), 1))])
            logits = self._verdict(evidence, members, pairs)
            into, is_taken = np.arange(len(groups.counts)), np.zeros(len(groups.counts), bool)
            for first, second in pairs[
                np.argsort(-logits)[: np.count_nonzero(logits > 0)]
            ].tolist():
                if not is_taken[first] and not is_taken[second]:
                    into[second] = first
                # Both wait for the next round, even if only their first choice was taken.
                is_taken[first] = is_taken[second] = True
            if not is_taken.any():
                break
            groups, members = groups.merged(into), np.unique(into, return_inverse=True)[1][members]

        fresh = np.argsort(np.argsort(-groups.counts[known:], kind="stable")) + self._count + 1
        numbers, self._count = np.concatenate([self._numbers, fresh]), self._count + len(fresh)
        kept = np.sort(np.argsort(-groups.counts, kind="stable")[:_MOST_GROUPS])
        self._known, self._numbers = (
            _Means(groups.samples[kept], groups.counts[kept]),
            numbers[kept],
        )
        assigned: Indices = numbers[members[known:]]
        return assigned

    def _evidence(self, groups: _Means, known: int) -> tuple[Indices, Floats]:
        """On each group and its nearest ones. Two groups that have numbers already stay apart."""
        means, count = groups.samples, len(groups.counts)
        kinship = kinship_of(self._model, means, means)
        within = kinship.diagonal().copy()
        np.fill_diagonal(kinship, -9)
        rivals = min(_RIVALS, count - 1)
        nearest = np.argpartition(-kinship[known:], rivals - 1, axis=1)[:, :rivals]
        pairs = np.stack([np.repeat(np.arange(known, count), rivals), nearest.ravel()], axis=1)
        pairs = np.unique(np.sort(pairs, axis=1), axis=0)
        first, second = pairs.T
        between, best = kinship[first, second], kinship.max(axis=1)
        sizes = np.log(groups.counts.clip(max=60))
        small, large = np.where(sizes[first] <= sizes[second], pairs.T, pairs.T[::-1])
        return pairs, side_by_side(
            between,
            likeness(self._model, means.embeddings, means.embeddings)[first, second],
            (means.details[first] * means.details[second]).sum(axis=1),
            *np.abs(means.shapes[first] - means.shapes[second]).clip(max=1.5).T,
            *np.abs(means.marks[first] - means.marks[second]).T,
            means.shapes[first, :2].max(axis=1).clip(-2, 1),
            *(each[side] for each in (sizes, within) for side in (small, large)),
            *(each[side] - between for each in (within, best) for side in (small, large)),
        )
