"""A gallery's embeddings in memory, and the answers that follow from them."""

from dataclasses import dataclass

import numpy as np

from oneglyph.arrays import Floats, Indices
from oneglyph.model.calibration import KeyProfile
from oneglyph.model.scoring import pool_examples
from oneglyph.model.spec import ModelSpec
from oneglyph.results import Candidate, Classification

_CROWDING_SAMPLE = 100  # Labels.
_SHORTLIST = 32  # Labels further down hold next to none of the probability.
_SCORES_AT_ONCE = 4_000_000  # Bounds memory, whatever the gallery's size.


@dataclass(frozen=True)
class Shortlist:
    """Each query's best labels, the best first. Both are [queries, labels listed]."""

    labels: Indices
    """Places in `Index.labels`."""
    scores: Floats

    @classmethod
    def sorted(cls, labels: Indices, scores: Floats) -> "Shortlist":
        order = np.lexsort((labels, -scores), axis=1)
        return cls(np.take_along_axis(labels, order, 1), np.take_along_axis(scores, order, 1))

    def of(self, queries: Indices) -> "Shortlist":
        return Shortlist(self.labels[queries], self.scores[queries])


@dataclass(frozen=True)
class _Grouping:
    order: Indices
    """The examples, label by label."""
    counts: Indices
    profile: KeyProfile


class Index:
    def __init__(self, spec: ModelSpec, labels: list[str], vectors: Floats) -> None:
        self._spec, self._size, self._vectors = spec, len(labels), vectors
        self.labels: list[str] = []
        self._numbers: dict[str, int] = {}
        self._owners = self._number(labels)
        self._grouping: _Grouping | None = None

    def __len__(self) -> int:
        return self._size

    def copy(self) -> "Index":
        labels = [self.labels[owner] for owner in self._owners[: self._size].tolist()]
        return Index(self._spec, labels, self._vectors[: self._size].copy())

    def append(self, labels: list[str], vectors: Floats) -> None:
        start, self._size = self._size, self._size + len(labels)
        if self._size > len(self._vectors):  # Leave room, so that not every addition copies all.
            spare = self._size * 5 // 4 - len(self._vectors)
            self._vectors = np.pad(self._vectors, ((0, spare), (0, 0)))
            self._owners = np.pad(self._owners, (0, spare))
        self._vectors[start : self._size] = vectors
        self._owners[start : self._size] = self._number(labels)
        self._grouping = None

    def shortlist(self, queries: Floats, *, at_least: int = 1) -> Shortlist:
        grouping = self._grouped()
        length = min(max(at_least, _SHORTLIST), len(self.labels))
        labels = np.empty((len(queries), length), np.int64)
        scores = np.empty((len(queries), length), np.float32)
        for part in self._parts(len(queries)):
            by_example = self._scores(queries[part]).take(grouping.order, axis=1)
            pooled = pool_examples(by_example, grouping.counts, self._spec.calibration.sharpness)
            labels[part] = np.argpartition(pooled, -length, axis=1)[:, -length:]
            scores[part] = np.take_along_axis(pooled, labels[part], 1)
        return Shortlist.sorted(labels, scores)

    def answers(self, shortlist: Shortlist, *, top: int, closed: bool) -> list[Classification]:
        """The answers, without their paths. `closed` rules out that no label is right."""
        calibration = self._spec.calibration
        shares, doubts = calibration.probabilities(shortlist.scores, self._grouped().profile)
        if closed:
            doubts = np.zeros_like(doubts)
        tables = (shortlist.labels, shares * (1 - doubts[:, None]), shortlist.scores)
        answers = []
        for doubt, *row in zip(doubts, *(each[:, :top].tolist() for each in tables), strict=True):
            listed = tuple(
                Candidate(self.labels[label], probability, score)
                for label, probability, score in zip(*row, strict=True)
            )
            answers.append(
                Classification(None, reason="unknown", candidates=listed)
                if doubt > calibration.unknown_threshold
                else Classification(None, listed[0].label, listed[0].probability, candidates=listed)
            )
        return answers

    def classify(self, queries: Floats, *, top: int, closed: bool) -> list[Classification]:
        return self.answers(self.shortlist(queries, at_least=top), top=top, closed=closed)

    def twins_of_newest(self, count: int) -> list[str | None]:
        """For each of the last examples, another label with an example that looks just like it.

        Many at once are compared with the latest few thousand only, so that time stays linear.
        """
        first = max(0, self._size - max(count, _SCORES_AT_ONCE // max(1, count)))
        owners, vectors = self._owners[first : self._size], self._vectors[first : self._size]
        newest = slice(len(owners) - count, None)
        scores = self._spec.head.scores(vectors[newest], vectors)
        scores[owners[newest, None] == owners] = -np.inf
        return [
            self.labels[owners[row.argmax()]]
            if row.max() > self._spec.calibration.twin_score
            else None
            for row in scores
        ]

    def _scores(self, queries: Floats) -> Floats:
        return self._spec.head.scores(queries, self._vectors[: self._size])

    def _parts(self, count: int) -> list[slice]:
        step = max(1, _SCORES_AT_ONCE // max(1, self._size))
        return [slice(start, start + step) for start in range(0, count, step)]

    def _number(self, labels: list[str]) -> Indices:
        for label in labels:
            if label not in self._numbers:
                self._numbers[label] = len(self.labels)
                self.labels.append(label)
        return np.array([self._numbers[label] for label in labels], dtype=np.int64)

    def _grouped(self) -> _Grouping:
        if self._grouping is None:
            owners = self._owners[: self._size]
            order, counts = np.argsort(owners, kind="stable"), np.bincount(owners)
            firsts = order[np.cumsum(counts) - counts]
            sample = self._vectors[firsts[:: 1 + len(firsts) // _CROWDING_SAMPLE]]
            profile = KeyProfile.of(len(counts), self._spec.head.scores(sample, sample))
            self._grouping = _Grouping(order, counts, profile)
        return self._grouping
