"""Fit a model's probabilities and thresholds on classes that it did not train on."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from oneglyph.arrays import Floats, Indices
from oneglyph.datasets.pairs import draw_pairs
from oneglyph.datasets.prepared import PreparedSet
from oneglyph.evaluation.episodes import Score
from oneglyph.evaluation.verification import score_pairs
from oneglyph.model.calibration import Calibration, crowding_of, key_features

_FLATTEST_SLOPE = 0.01
_KEYS = 400
_PAIRS = 10_000
_STRANGER_SHARE = 1 / 3
_KNOWN_KEPT = 0.97  # Of the symbols that are in the key; the rest are called unknown.


@dataclass(frozen=True)
class _Key:
    """A random key with one example per label, and queries of which a third are strangers."""

    scores: Floats
    """[queries, labels]"""
    truth: Indices
    """Each query's label; one past the last for a stranger."""
    crowding: float


def calibrate(data: PreparedSet, score: Score) -> Calibration:
    rng = np.random.default_rng(0)
    pairs = draw_pairs(data, _PAIRS, rng)
    pair_scores = score_pairs(pairs, score)
    # Heads score on different scales, so the fits work in units of the scores' spread.
    centre, spread = float(pair_scores.mean()), float(pair_scores.std())
    standard = torch.tensor((pair_scores - centre) / spread, dtype=torch.float64)
    same = torch.tensor(pairs.same, dtype=torch.float64)
    slope, offset = _minimise(
        lambda w: functional.binary_cross_entropy_with_logits(w[0] * standard + w[1], same), 2
    )

    groups = list(data.classes_by_group(min_size=2).values())
    keys = [_draw_key(data, groups[number % len(groups)], score, rng) for number in range(_KEYS)]
    usual_crowding = float(np.mean([key.crowding for key in keys]))
    sharpness, constant, size, crowding = _fit_softmax(keys, usual_crowding, centre, spread)
    calibration = Calibration(
        sharpness=sharpness / spread,
        unknown_weights=(constant + sharpness * centre / spread, size, crowding / spread),
        usual_crowding=usual_crowding,
        unknown_threshold=0.5,
        pair_slope=slope / spread,
        pair_threshold=centre - offset / slope * spread,
        twin_score=float(np.quantile(pair_scores[pairs.same], 0.75)),
    )
    doubts = [
        calibration.probabilities(key.scores, key.crowding)[1][key.truth < key.scores.shape[1]]
        for key in keys
    ]
    threshold = float(np.quantile(np.concatenate(doubts), _KNOWN_KEPT))
    # "Unknown" is never the answer while some label is the likelier case.
    return replace(calibration, unknown_threshold=max(0.5, threshold))


def _draw_key(data: PreparedSet, group: Indices, score: Score, rng: np.random.Generator) -> _Key:
    classes = rng.permutation(group)[:60]
    most = max(1, round(len(classes) * (1 - _STRANGER_SHARE)))
    labels = int(rng.integers(min(2, most), most + 1))
    # Queries are drawn with repeats, so that a key of any size sees the same share of strangers.
    is_stranger = np.arange(30) < 30 * _STRANGER_SHARE
    asked = np.where(
        is_stranger, rng.integers(labels, len(classes), 30), rng.integers(0, labels, 30)
    )
    examples, queries = data.draw_distinct(classes, 2, rng).T
    return _Key(
        score(queries[asked], examples[:labels]),
        np.minimum(asked, labels),
        crowding_of(score(examples[:labels], examples[:labels])),
    )


def _fit_softmax(keys: list[_Key], usual: float, centre: float, spread: float) -> list[float]:
    """The sharpness, then the weights of `key_features`, all for standardised scores."""
    widest = max(key.scores.shape[1] for key in keys)
    scores = torch.zeros(len(keys), len(keys[0].truth), widest, dtype=torch.float64)
    padding = torch.zeros(len(keys), 1, widest, dtype=torch.float64)
    features, truth = [], []
    for number, key in enumerate(keys):
        labels = key.scores.shape[1]
        scores[number, :, :labels] = torch.tensor((key.scores - centre) / spread)
        padding[number, :, labels:] = -1e9
        features.append(key_features(labels, key.crowding / spread, usual / spread))
        truth.append(np.where(key.truth == labels, widest, key.truth))
    feature_table = torch.tensor(features, dtype=torch.float64)
    targets = torch.tensor(np.concatenate(truth))

    def loss(weights: Tensor) -> Tensor:
        unknown = (feature_table @ weights[1:])[:, None, None].expand(-1, scores.shape[1], 1)
        logits = torch.cat([weights[0] * scores + padding, unknown], dim=2)
        return functional.cross_entropy(logits.flatten(0, 1), targets)

    return _minimise(loss, 1 + feature_table.shape[1])


def _minimise(loss: Callable[[Tensor], Tensor], count: int) -> list[float]:
    """The best `count` weights, of which the first multiplies the scores."""
    weights = torch.ones(count, dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=100, line_search_fn="strong_wolfe")

    def closure() -> Tensor:
        optimiser.zero_grad()
        # A slight pull to zero keeps the weights finite on data that is separated perfectly.
        value = loss(weights) + 1e-5 * weights.square().sum()
        value.backward()  # type: ignore[no-untyped-call]
        return value

    optimiser.step(closure)  # type: ignore[no-untyped-call]
    slope, *others = weights.tolist()
    # Even for a network that has learnt nothing yet, a higher score must mean more likely.
    return [max(slope, _FLATTEST_SLOPE), *others]
