"""Optimisers with settings per layer, and their schedules."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from oneglyph.training.networks import Siamese
from oneglyph.training.recipe import Recipe

_WARM_UP = 0.05  # Of a linear schedule.
_FIRST_MOMENTUM = 0.5  # Koch's; it rises linearly to each layer's own.


class Muon(torch.optim.Optimizer):
    """Momentum whose update is made nearly orthogonal (Jordan et al. 2024).

    PyTorch's own takes no convolutions and works in bfloat16, which most laptop CPUs emulate.
    """

    def __init__(self, parameters: Iterable[Tensor], *, lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                state = self.state[weight]
                if not state:
                    state["velocity"] = torch.zeros_like(weight)
                velocity = state["velocity"].lerp_(weight.grad, 0.1)
                update = _orthogonalised(weight.grad.lerp(velocity, 0.9).flatten(1))
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(update.view(weight.shape), alpha=group["lr"])


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Three Newton-Schulz steps, with the coefficients of Muon's authors."""
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(3):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix


def linear_rate(step: int, steps: int) -> float:
    """The share of the full rate: it rises briefly, and then falls to nothing."""
    return min(1, (step + 1) / (_WARM_UP * steps), (1 - step / steps) / (1 - _WARM_UP))


class ScheduledOptimiser:
    """The recipe's optimiser (with Muon, two of them), with rates that depend only on the step."""

    def __init__(self, network: Siamese, recipe: Recipe, *, steps: int, epoch_steps: int) -> None:
        self._decay, self._steps, self._epoch_steps = recipe.schedule.decay, steps, epoch_steps
        self.optimisers = _optimisers(network, recipe)
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["first_lr"] = group["lr"]

    def step(self, step: int) -> None:
        epoch = step // self._epoch_steps
        factor = linear_rate(step, self._steps) if self._decay == "linear" else self._decay**epoch
        rise = epoch / max(1, (self._steps - 1) // self._epoch_steps)
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = group["first_lr"] * factor
                if isinstance(optimiser, torch.optim.SGD):
                    last = group["last_momentum"]
                    group["momentum"] = _FIRST_MOMENTUM + (last - _FIRST_MOMENTUM) * rise
            optimiser.step()
            optimiser.zero_grad()


def _optimisers(network: Siamese, recipe: Recipe) -> list[torch.optim.Optimizer]:
    settings = recipe.optimiser
    filters: list[nn.Parameter] = []
    groups: list[dict[str, Any]] = []
    for place, layer in enumerate(network.layers()):
        rate, momentum, l2 = (
            value[place] if isinstance(value, list) else value
            for value in (settings.rate, settings.momentum, settings.l2)
        )
        weights: list[nn.Parameter] = []
        offsets: list[nn.Parameter] = []
        for parameter in layer.parameters():
            if settings.kind == "muon" and parameter.ndim == 4:
                filters.append(parameter)
            else:
                (weights if parameter.ndim > 1 else offsets).append(parameter)
        # L2 is for weights, not for biases or batch normalisation.
        groups += [
            {"params": parameters, "lr": rate, "last_momentum": momentum, "weight_decay": decay}
            for parameters, decay in ((weights, l2), (offsets, 0.0))
            if parameters
        ]

    match settings.kind:
        case "muon":
            muon = Muon(filters, lr=settings.muon_rate, weight_decay=settings.muon_decay)
            return [muon, torch.optim.AdamW(groups, fused=True)]
        case "adam":
            return [torch.optim.Adam(groups, fused=True)]
        case "adagrad":
            # TensorFlow's starting value, which the published rates assume.
            return [torch.optim.Adagrad(groups, initial_accumulator_value=0.1)]
        case "adadelta":
            return [torch.optim.Adadelta(groups)]
        case "momentum":
            return [torch.optim.SGD(groups, momentum=_FIRST_MOMENTUM)]
