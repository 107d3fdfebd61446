"""What a document's symbols say about each other's labels.

Like symbols should share a label, and a label that one group of symbols fits best is less likely
to belong to a different group as well.
"""

import numpy as np

from oneglyph.arrays import Floats, Indices, side_by_side
from oneglyph.model.model import Model
from oneglyph.reading.matching import Matcher, Matches, chances_of
from oneglyph.reading.samples import Samples, evenly, likeness

_MOST_TEACHERS = 1200
# How sharply kinship counts. The judges see both, and weigh them.
_CLOSE, _WIDE = 16.0, 6.0


class Lessons:
    def __init__(
        self, model: Model, symbols: Samples, matcher: Matcher, matches: Matches, confirmed: Indices
    ) -> None:
        """`confirmed` has the label that the user gave to each symbol, or -1."""
        self._symbols, self._matches, self._confirmed = symbols, matches, confirmed
        sure = np.flatnonzero(confirmed >= 0)
        self._teachers = teachers = np.union1d(
            evenly(len(symbols), _MOST_TEACHERS), sure[evenly(len(sure), _MOST_TEACHERS // 4)]
        )
        kinship = kinship_of(model, symbols, symbols[teachers])
        self._own = teachers, np.arange(len(teachers))
        kinship[self._own] = -2  # No symbol is evidence for itself.
        self._nearest = kinship.max(axis=1, keepdims=True).clip(min=-1)
        self._kinship = kinship - self._nearest
        self._close, self._wide = (
            np.exp((each * self._kinship).clip(min=-30)) for each in (_CLOSE, _WIDE)
        )
        for each in (self._kinship, self._close, self._wide):
            each[self._own] = 0
        # The key's verdict on a symbol and its kin together is steadier than on one alone.
        self._table = matcher.table(symbols[teachers])
        weight = self._wide.sum(axis=1, keepdims=True)
        smoothed = self._wide @ self._table / (weight + 1e-6)
        listed = self._listed(smoothed)
        self._steady = [
            listed - smoothed.max(axis=1, keepdims=True),
            listed - smoothed.max(axis=0)[matches.labels],
            listed - np.median(smoothed.max(axis=1)),
            np.log1p(weight),
            np.log1p(self._close.sum(axis=1, keepdims=True)),
            self._nearest,
            self._nearest - np.median(self._nearest),
        ]

    def evidence(self, logits: Floats) -> Floats:
        """For each listed label, given what is believed so far."""
        chances, none = chances_of(logits)
        teachers, labels = self._teachers, self._matches.labels
        beliefs = np.zeros_like(self._table)
        np.put_along_axis(beliefs, labels[teachers], chances[teachers], 1)
        doubts = none[teachers]
        told = np.flatnonzero(self._confirmed[teachers] >= 0)
        beliefs[told], doubts[told] = 0, 0
        beliefs[told, self._confirmed[teachers[told]]] = 1

        def others(weights: Floats) -> Floats:
            """The sum over the teachers, without the symbol itself."""
            totals: Floats = weights.sum(axis=0)[labels]
            totals[teachers] -= np.take_along_axis(weights, labels[teachers], 1)
            return totals

        votes = []
        for kin in (self._close, self._wide):
            weight = kin.sum(axis=1, keepdims=True) + 1e-6
            share = self._listed(kin @ beliefs) / weight
            votes += [share, np.log(share + 0.003), kin @ doubts[:, None] / weight]
        mass = others(beliefs).clip(min=0)
        # A label's anchors are the symbols that are most like its examples.
        anchors = beliefs * np.exp(_WIDE * (self._table - self._table.max(axis=0)))
        anchored = others(anchors).clip(min=0)
        strays = [
            np.abs(others(beliefs * shape[teachers, None]) - mass * shape[:, None]) / (mass + 0.3)
            for shape in self._symbols.shapes.T
        ]
        own = side_by_side(
            logits.clip(-10, 10),
            chances,
            (logits - logits.max(axis=1, keepdims=True)).clip(min=-10),
            none[:, None],
            *votes,
            np.log(mass + 0.05),
            np.log((mass + 0.05) / len(teachers)),
            self._listed(self._kinship @ beliefs) / (mass + 0.3),
            np.log(anchored + 0.01),
            self._listed(self._kinship @ anchors) / (anchored + 0.05),
            np.log((self._listed(self._wide @ anchors) + 1e-4) / (anchored + 1e-3)),
            *strays,
            *self._steady,
        )
        return np.concatenate([own, self._matches.evidence], axis=2)

    def _listed(self, table: Floats) -> Floats:
        return np.take_along_axis(table, self._matches.labels, 1)


def kinship_of(model: Model, first: Samples, second: Samples) -> Floats:
    """Between symbols of one document, whose sizes and places compare."""
    kinship = likeness(model, first.embeddings, second.embeddings)
    kinship += first.details @ second.details.T
    for one, other in zip(first.shapes.T / 2, second.shapes.T / 2, strict=True):
        kinship -= np.abs(one[:, None] - other)
    for one, other in zip(first.marks.T[:2] / 5, second.marks.T[:2] / 5, strict=True):
        kinship -= np.abs(one[:, None] - other)
    return kinship
