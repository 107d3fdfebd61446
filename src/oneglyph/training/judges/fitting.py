"""Fit one judge."""

import logging
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from oneglyph.arrays import Flags, Floats, Indices
from oneglyph.model.judges import Judge

# Longer or larger fits learn the made-up documents by heart, and then let whole groups slide.
_HIDDEN, _BATCH, _PASSES, _MOST_STEPS = 24, 256, 6, 3000
# Of each feature's spread. Real documents are never quite like made-up ones.
_NOISE, _LABEL_NOISE = 0.25, 0.12
_HELD_OUT = 10  # Every tenth pair of documents, since one may be an excerpt of the other.

_log = logging.getLogger(__name__)


def fit_yes_or_no(name: str, documents: Sequence[tuple[Floats, Flags]]) -> Judge:
    """Each document has evidence [cases, features], and the truth of each case."""

    def loss(logits: Tensor, truth: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(logits, truth.float())

    return _fit(name, documents, loss)


def fit_choice(name: str, documents: Sequence[tuple[Floats, Floats, Indices]]) -> Judge:
    """Each has evidence [cases, labels, features], the logits to improve on, and the right
    label's place, counted from 1; 0 stands for none."""
    length = max(evidence.shape[1] for evidence, _, _ in documents)
    padded = []
    for evidence, logits, truth in documents:
        spare = (0, 0), (0, length - evidence.shape[1])
        known = np.column_stack([truth, np.pad(logits, spare, constant_values=-50)])
        padded.append((np.pad(evidence, (*spare, (0, 0)), "edge"), known.astype(np.float32)))

    def loss(logits: Tensor, known: Tensor) -> Tensor:
        logits, right = logits + known[:, 1:], known[:, 0].long()
        # Which label is best counts again alone, since `closed` asks for nothing else.
        among = functional.cross_entropy(logits, right - 1, ignore_index=-1, reduction="sum")
        return functional.cross_entropy(functional.pad(logits, (1, 0)), right) + among / len(right)

    return _fit(name, padded, loss)


def _fit(
    name: str,
    documents: Sequence[tuple[Floats, Floats | Flags]],
    loss: Callable[[Tensor, Tensor], Tensor],
) -> Judge:
    documents = [each for each in documents if len(each[0])]
    evidence, truth = (
        torch.from_numpy(np.concatenate(each)) for each in zip(*documents, strict=True)
    )
    sizes = np.array([len(each) for each, _ in documents])
    is_held_out = np.repeat(np.arange(len(sizes)) // 2 % _HELD_OUT == 1, sizes)
    # A long document counts for more than a short one, but not in proportion.
    weights = np.repeat(sizes**-0.5, sizes)
    rng, flat = np.random.default_rng(0), evidence.flatten(0, -2).float()
    mean, spread = flat.mean(dim=0), flat.std(dim=0) + 1e-3

    def drawn(allowed: Flags, count: int) -> Indices:
        chances = weights * (allowed | (not allowed.any()))
        return rng.choice(len(weights), count, p=chances / chances.sum())

    def verdicts(inputs: Tensor) -> Tensor:
        units = first(inputs)
        hidden = (units[..., 1:] + (units[..., 1:].square() + 2).sqrt()) / 2
        logits: Tensor = units[..., 0] + hidden @ last
        return logits

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        first, last = nn.Linear(len(mean), 1 + _HIDDEN), nn.Parameter(torch.zeros(_HIDDEN))
        nn.init.zeros_(first.weight[:1])
        optimiser = torch.optim.AdamW([*first.parameters(), last], weight_decay=0.15, fused=True)
        steps = min(_MOST_STEPS, 50 + _PASSES * len(truth) // _BATCH)
        for step, rows in enumerate(drawn(~is_held_out, steps * _BATCH).reshape(steps, -1)):
            optimiser.param_groups[0]["lr"] = 0.01 * (1 - step / steps)
            inputs = (evidence[rows].float() - mean) / spread
            # Most noise is shared by a case's labels, or it would drown their differences.
            noise = _NOISE * torch.randn(len(rows), *[1] * (inputs.ndim - 2), len(mean))
            inputs += noise + _LABEL_NOISE * torch.randn_like(inputs)
            loss(verdicts(inputs), truth[rows]).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            optimiser.zero_grad()
    with torch.no_grad():
        samples = drawn(~is_held_out, 8000), drawn(is_held_out, 8000)
        losses = [
            loss(verdicts((evidence[rows].float() - mean) / spread), truth[rows])
            for rows in samples
        ]
        _log.info("%s: %d cases, loss %.3f, and %.3f on other documents", name, len(truth), *losses)
        weights_in = first.weight / spread
        biases, weights_out = first.bias - weights_in @ mean, functional.pad(last, (1, 0), value=1)
        return Judge(torch.vstack([weights_in.T, biases, weights_out]).numpy())
