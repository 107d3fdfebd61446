"""Fit a model's probabilities and thresholds on classes that it did not train on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from oneglyph.arrays import Flags, Floats, Indices
from oneglyph.datasets.pairs import draw_pairs
from oneglyph.datasets.prepared import PreparedSet
from oneglyph.evaluation.episodes import Score
from oneglyph.evaluation.verification import score_pairs
from oneglyph.model.calibration import Calibration, KeyProfile

_FLATTEST_SLOPE = 0.01
_KEYS = 300  # From each set.
_PAIRS = 10_000
_QUERIES, _STRANGERS = 30, 10
_KNOWN_KEPT = 0.94  # Of the symbols that are in the key; the rest are called unknown.


@dataclass(frozen=True)
class _Key:
    """A random key with one example per label, and queries of which a third are strangers."""

    scores: Floats
    """[queries, labels], each row falling."""
    right_scores: Floats
    """Of the queries that are in the key, which come last."""
    profile: KeyProfile


def calibrate(sets: Sequence[tuple[PreparedSet, Score]]) -> Calibration:
    """The first set counts as much as the others together, which may be messier."""
    rng, sets = np.random.default_rng(0), [*[sets[0]] * max(1, len(sets) - 1), *sets[1:]]
    pairs = [(draw_pairs(data, _PAIRS, rng), score) for data, score in sets]
    pair_scores = np.concatenate([score_pairs(each, score) for each, score in pairs])
    same = np.concatenate([each.same for each, _ in pairs])
    slope, offset = _logistic(np.stack([pair_scores, np.ones_like(pair_scores)], axis=1), same)

    keys = [key for data, score in sets for key in _draw_keys(data, score, rng)]
    calibration = Calibration(
        sharpness=_sharpness(keys, float(pair_scores.std())),
        known_weights=(),
        usual_crowding=float(pair_scores[~same].mean()),
        unknown_threshold=0.5,
        pair_slope=slope,
        pair_threshold=-offset / slope,
        twin_score=float(np.quantile(pair_scores[same], 0.75)),
    )
    features = np.concatenate([calibration.features(key.scores, key.profile) for key in keys])
    is_known = np.tile(np.arange(_QUERIES) >= _STRANGERS, len(keys))
    calibration = replace(calibration, known_weights=_logistic(features, is_known))
    doubts = np.concatenate([calibration.probabilities(key.scores, key.profile)[1] for key in keys])
    # "Unknown" is never the answer while some label is the likelier case.
    threshold = max(0.5, float(np.quantile(doubts[is_known], _KNOWN_KEPT)))
    return replace(calibration, unknown_threshold=threshold)


def _draw_keys(data: PreparedSet, score: Score, rng: np.random.Generator) -> list[_Key]:
    groups = list(data.classes_by_group(min_size=2).values())
    # Some keys mix all groups, which is the only way to get large ones.
    groups += [np.concatenate(groups)] * (len(groups) // 4)
    return [_draw_key(data, groups[number % len(groups)], score, rng) for number in range(_KEYS)]


def _draw_key(data: PreparedSet, group: Indices, score: Score, rng: np.random.Generator) -> _Key:
    classes = rng.permutation(group)[:600]
    most = max(1, len(classes) * (_QUERIES - _STRANGERS) // _QUERIES)
    labels = min(most, round(most ** rng.random()))
    # Queries are drawn with repeats, so that a key of any size sees the same share of strangers.
    known = rng.integers(0, labels, _QUERIES - _STRANGERS)
    asked = np.concatenate([rng.integers(labels, len(classes), _STRANGERS), known])
    examples, queries = data.draw_distinct(classes, 2, rng).T
    scores = score(queries[asked], examples[:labels])
    sample = examples[: min(labels, 100)]
    return _Key(
        np.sort(scores, axis=1)[:, ::-1][:, :32],
        scores[np.arange(_STRANGERS, _QUERIES), known],
        KeyProfile.of(labels, score(sample, sample)),
    )


def _sharpness(keys: list[_Key], spread: float) -> float:
    """Heads score on different scales, so the fit works in units of the scores' spread."""
    leads = [key.scores[_STRANGERS:] - key.right_scores[:, None] for key in keys]
    padded = [
        np.pad(each, ((0, 0), (0, 32 - each.shape[1])), constant_values=np.nan) for each in leads
    ]
    table = torch.tensor(np.concatenate(padded) / spread, dtype=torch.float64)
    padding, table = -1e9 * table.isnan(), table.nan_to_num()
    (sharpness,) = _minimise(lambda w: (w[0] * table + padding).logsumexp(dim=1).mean(), 1)
    return sharpness / spread


def _logistic(features: Floats, truth: Flags) -> tuple[float, ...]:
    """The weights of a logistic regression whose last feature is the constant 1."""
    means, spreads = features.mean(axis=0), features.std(axis=0)
    means[-1], spreads[spreads < 1e-9] = 0, 1
    standard = torch.tensor((features - means) / spreads, dtype=torch.float64)
    targets = torch.tensor(truth, dtype=torch.float64)
    fitted = _minimise(
        lambda w: functional.binary_cross_entropy_with_logits(standard @ w, targets), len(means)
    )
    weights = np.array(fitted) / spreads
    weights[-1] -= weights @ means
    return tuple(weights.tolist())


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
