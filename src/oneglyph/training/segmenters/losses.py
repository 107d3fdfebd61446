"""What both segmenters are taught."""

import torch
from torch import Tensor
from torch.nn import functional

from oneglyph.training.segmenters.network import enlarged


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)


def yes_or_no_loss(logits: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    losses = functional.binary_cross_entropy_with_logits(logits, truth, reduction="none")
    return weighted_mean(losses, weights)


def toned(tones: Tensor, grey: Tensor) -> Tensor:
    """As `pictures.grey.ink_of`, before it clips."""
    gain, offset = enlarged(tones, grey.shape[-1] // tones.shape[-1]).unbind(1)
    return gain * grey + offset


def ink_loss(found: Tensor, ink: Tensor, weights: Tensor) -> Tensor:
    """Ink is clipped when it is used, so going beyond paper or full ink is no mistake."""
    # A little beyond, so that paper comes out as none at all.
    error = found - (1.1 * ink - 0.05)
    error = torch.where(ink > 0.9, error.clamp(max=0), torch.where(ink < 0.02, error.relu(), error))
    losses = functional.smooth_l1_loss(error, torch.zeros_like(error), reduction="none", beta=0.1)
    return weighted_mean(losses, weights)
