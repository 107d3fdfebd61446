"""Closed-form steps that turn a trained network into a better one, in seconds."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from oneglyph.arrays import Floats
from oneglyph.datasets.prepared import PreparedSet
from oneglyph.training.layers import UnitLength
from oneglyph.training.loop import Run

_BATCHES = 60
_SAMPLE = 2000
_SYMBOLS_SPARED = 0.99


@torch.no_grad()
def finish(run: Run) -> None:
    network, shares = run.network, run.recipe.synthetic.shares
    network.fold_normalisation()
    dense, last = network.dense[1], network.dense[-1]
    if not isinstance(last, UnitLength):
        return
    assert isinstance(dense, nn.Linear)
    if run.recipe.network.whitening:
        mixing = _whitening(run).to(dense.weight)
        dense.weight.copy_(mixing @ dense.weight)
        dense.bias.copy_(mixing @ dense.bias)
        last.clutter.copy_(torch.linalg.solve(mixing.cpu(), last.clutter.cpu()))
    if "clutter" in shares:
        last.clutter.zero_()
        parts = dict(zip(shares, run.data.synthetic, strict=True))
        clutter = _sample(run, parts.pop("clutter"))
        symbols = np.concatenate(
            [_sample(run, each) for each in (run.data.training, *parts.values())]
        )
        last.clutter.copy_(torch.tensor(_clutter_measure(symbols, clutter)))


def _whitening(run: Run) -> Tensor:
    """Damp the directions in which one class's pictures differ: within-class whitening."""
    batches = [run.batch(number) for number in range(min(_BATCHES, run.steps))]
    embeddings, residuals = [run.network(ink) for ink, _ in batches], []
    for own, (_, labels) in zip(embeddings, batches, strict=True):
        same = (labels[:, None] == labels).float()
        residuals.append(own - same @ own / same.sum(dim=1, keepdim=True))
    covariance = torch.cat(residuals).cpu().double().T.cov()
    variances, directions = torch.linalg.eigh(covariance / covariance.diag().mean().clamp(1e-12))
    strength = run.recipe.network.whitening
    gains = (strength * variances.clamp(min=0) + 1 - strength).rsqrt()
    mixing: Tensor = (directions * gains @ directions.T).float()
    # It keeps the usual length, so that a measure of clutter can be carried over.
    lengths = [
        (torch.cat(embeddings).cpu() @ each).norm() for each in (torch.eye(len(gains)), mixing)
    ]
    return mixing * float(lengths[0] / lengths[1].clamp(1e-12) or 1)


def _sample(run: Run, data: PreparedSet) -> Floats:
    return run.embed(replace(data, pictures=data.pictures[:: 1 + len(data.pictures) // _SAMPLE]))


def _clutter_measure(symbols: Floats, clutter: Floats) -> Floats:
    """Fisher's discriminant, scaled so that nearly all symbols stay below 1."""
    covariance = np.cov(symbols.T) + np.cov(clutter.T)
    covariance += covariance.diagonal().mean() * np.eye(len(covariance))
    direction = np.linalg.solve(covariance, clutter.mean(axis=0) - symbols.mean(axis=0))
    highest = max(
        np.quantile(symbols @ direction, _SYMBOLS_SPARED), np.median(clutter @ direction) / 3
    )
    measure: Floats = direction / highest
    return measure
