"""Fit one judge."""

import logging
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from oneglyph.arrays import Flags, Floats, Indices
from oneglyph.model.judges import Judge

_STEPS, _BATCH = 2500, 256
_NOISE = 0.15  # Of each feature's spread. Real documents are never quite like made-up ones.
_HELD_OUT = 10  # Every tenth document.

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
        return functional.cross_entropy(
            functional.pad(logits + known[:, 1:], (1, 0)), known[:, 0].long()
        )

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
    is_held_out = np.repeat(np.arange(len(sizes)) % _HELD_OUT == 1, sizes)
    # A long document counts for more than a short one, but not in proportion.
    weights = np.repeat(sizes**-0.5, sizes)
    rng, flat = np.random.default_rng(0), evidence.flatten(0, -2).float()
    mean, spread = flat.mean(dim=0), flat.std(dim=0) + 1e-3

    def drawn(allowed: Flags, count: int) -> Indices:
        chances = weights * (allowed | (not allowed.any()))
        return rng.choice(len(weights), count, p=chances / chances.sum())

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        layers = [nn.Linear(len(mean), 40), nn.Linear(40, 20), nn.Linear(20, 1)]
        network = nn.Sequential(
            layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2], nn.Flatten(-2)
        )
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.15, fused=True)
        for step, rows in enumerate(drawn(~is_held_out, _STEPS * _BATCH).reshape(_STEPS, -1)):
            optimiser.param_groups[0]["lr"] = 6e-3 * (1 - step / _STEPS)
            inputs = (evidence[rows].float() - mean) / spread
            # The same for all of a case's labels, or it would drown the differences between them.
            noise = torch.randn(len(rows), *[1] * (inputs.ndim - 2), len(mean))
            loss(network(inputs + _NOISE * noise), truth[rows]).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            optimiser.zero_grad()
    with torch.no_grad():
        samples = drawn(~is_held_out, 8000), drawn(is_held_out, 8000)
        losses = [
            loss(network((evidence[rows].float() - mean) / spread), truth[rows]) for rows in samples
        ]
        _log.info("%s: %d cases, loss %.3f, and %.3f on other documents", name, len(truth), *losses)
        layers[0].weight /= spread
        layers[0].bias -= layers[0].weight @ mean
        return Judge(tuple(torch.vstack([each.weight.T, each.bias]).numpy() for each in layers))
