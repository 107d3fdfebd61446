"""A gallery's embeddings in memory, and the answers that follow from them."""

from dataclasses import dataclass

import numpy as np

from oneglyph.arrays import Floats, Indices
from oneglyph.model.calibration import crowding_of
from oneglyph.model.scoring import pool_examples
from oneglyph.model.spec import ModelSpec
from oneglyph.results import Candidate

_CROWDING_SAMPLE = 100  # Labels.
_SCORES_AT_ONCE = 4_000_000  # Bounds memory, whatever the gallery's size.


@dataclass(frozen=True)
class Ranking:
    candidates: tuple[Candidate, ...]
    is_unknown: bool


@dataclass(frozen=True)
class _Grouping:
    order: Indices
    """The examples, label by label."""
    counts: Indices
    crowding: float


class Index:
    def __init__(self, spec: ModelSpec, labels: list[str], vectors: Floats) -> None:
        self._spec, self._size, self._vectors = spec, len(labels), vectors
        self._labels: list[str] = []
        self._numbers: dict[str, int] = {}
        self._owners = self._number(labels)
        self._grouping: _Grouping | None = None

    def __len__(self) -> int:
        return self._size

    def append(self, labels: list[str], vectors: Floats) -> None:
        start, self._size = self._size, self._size + len(labels)
        if self._size > len(self._vectors):  # Leave room, so that not every addition copies all.
            spare = self._size * 5 // 4 - len(self._vectors)
            self._vectors = np.pad(self._vectors, ((0, spare), (0, 0)))
            self._owners = np.pad(self._owners, (0, spare))
        self._vectors[start : self._size] = vectors
        self._owners[start : self._size] = self._number(labels)
        self._grouping = None

    def rank(self, queries: Floats, *, top: int, closed: bool) -> list[Ranking]:
        """The best labels for each query. `closed` rules out that none is right."""
        grouping, calibration = self._grouped(), self._spec.calibration
        top = min(top, len(self._labels))
        rankings = []
        for part in self._parts(len(queries)):
            by_example = self._scores(queries[part]).take(grouping.order, axis=1)
            scores = pool_examples(by_example, grouping.counts, calibration.sharpness)
            shares, doubts = calibration.probabilities(scores, grouping.crowding)
            best = np.argpartition(scores, -top, axis=1)[:, -top:]
            for row, doubt in enumerate([0.0] * len(doubts) if closed else doubts.tolist()):
                candidates = [
                    Candidate(
                        self._labels[n], shares.item(row, n) * (1 - doubt), scores.item(row, n)
                    )
                    for n in best[row].tolist()
                ]
                candidates.sort(key=lambda each: (-each.score, each.label))
                rankings.append(Ranking(tuple(candidates), doubt > calibration.unknown_threshold))
        return rankings

    def twins_of_newest(self, count: int) -> list[str | None]:
        """For each of the last examples, another label with an example that looks just like it."""
        owners = self._owners[: self._size]
        newest = np.arange(self._size - count, self._size)
        twins = []
        for part in self._parts(count):
            scores = self._scores(self._vectors[newest[part]])
            for row, owner in zip(scores, owners[newest[part]], strict=True):
                alike = np.flatnonzero(row > self._spec.calibration.twin_score)
                others = alike[owners[alike] != owner]
                twin = owners[others[row[others].argmax()]] if len(others) else None
                twins.append(None if twin is None else self._labels[twin])
        return twins

    def holds_one_symbol(self) -> bool:
        """Whether the first examples are, on the whole, more alike than different symbols are."""
        sample = self._vectors[: min(self._size, _CROWDING_SAMPLE)]
        likeness = crowding_of(self._spec.head.scores(sample, sample))
        calibration = self._spec.calibration
        return likeness > (calibration.usual_crowding + 2 * calibration.pair_threshold) / 3

    def _scores(self, queries: Floats) -> Floats:
        return self._spec.head.scores(queries, self._vectors[: self._size])

    def _parts(self, count: int) -> list[slice]:
        step = max(1, _SCORES_AT_ONCE // max(1, self._size))
        return [slice(start, start + step) for start in range(0, count, step)]

    def _number(self, labels: list[str]) -> Indices:
        for label in labels:
            if label not in self._numbers:
                self._numbers[label] = len(self._labels)
                self._labels.append(label)
        return np.array([self._numbers[label] for label in labels], dtype=np.int64)

    def _grouped(self) -> _Grouping:
        if self._grouping is None:
            owners = self._owners[: self._size]
            order, counts = np.argsort(owners, kind="stable"), np.bincount(owners)
            firsts = order[np.cumsum(counts) - counts]
            sample = self._vectors[firsts[:: 1 + len(firsts) // _CROWDING_SAMPLE]]
            crowding = crowding_of(self._spec.head.scores(sample, sample))
            self._grouping = _Grouping(order, counts, crowding)
        return self._grouping
