"""The one training loop."""

import copy
import hashlib
import logging
import math
import pickle
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from oneglyph.arrays import Floats
from oneglyph.datasets.prepared import PreparedSet
from oneglyph.errors import DivergedError, TrainingError
from oneglyph.evaluation.episodes import accuracy, answer, draw_episodes, score_of
from oneglyph.files import replacing
from oneglyph.model.scoring import Head
from oneglyph.training.data import TrainingData
from oneglyph.training.distortion import distort
from oneglyph.training.hardware import Hardware
from oneglyph.training.losses import every_pair_loss, separate_pairs_loss
from oneglyph.training.networks import Siamese
from oneglyph.training.optimisers import ScheduledOptimiser
from oneglyph.training.recipe import Recipe
from oneglyph.training.sampling import ClassSampler, PairSampler

CHECKPOINT_SECONDS = 30.0
_VALIDATION_EPISODES = 200  # In each group: enough to follow a run, and quick.

_log = logging.getLogger(__name__)


@dataclass
class Progress:
    """How far a run has come. It is saved in the checkpoint."""

    steps: int
    """How many there will be, unless the run stops early."""
    step: int = 0
    seconds: float = 0.0
    loss: float = math.nan
    first_loss: float = math.nan
    history: list[dict[str, float]] = field(default_factory=list)
    """The step, seconds, loss and accuracy at each validation."""

    @property
    def accuracy(self) -> float | None:
        return self.history[-1]["accuracy"] if self.history else None

    @property
    def has_just_validated(self) -> bool:
        return bool(self.history) and self.history[-1]["step"] == self.step

    @property
    def best_step(self) -> int:
        return int(max(self.history, key=lambda entry: entry["accuracy"])["step"])


class Run:
    """One network being trained by one recipe."""

    def __init__(
        self,
        recipe: Recipe,
        data: TrainingData,
        hardware: Hardware,
        *,
        seed: int,
        steps: int | None = None,
        start: Siamese | None = None,
    ) -> None:
        self.recipe, self.data, self.seed, self.hardware = recipe, data, seed, hardware
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.network = (start or Siamese(recipe.network, recipe.data.size)).to(hardware.device)
        self.network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._parallel = hardware.parallel(self.network)
        self._episodes = draw_episodes(data.validation, count=_VALIDATION_EPISODES)
        self._sampler = (
            PairSampler(data.training, recipe, seed)
            if recipe.sampling.kind == "pairs"
            else ClassSampler([data.training, *data.synthetic], recipe)
        )
        self._pictures = torch.from_numpy(self._sampler.data.pictures).to(hardware.device)
        self._epoch_steps = math.ceil(self._sampler.batches_per_epoch / hardware.processes)
        self.steps = steps or recipe.schedule.epochs * self._epoch_steps
        self.validation_steps = recipe.schedule.validate_every * self._epoch_steps
        self._optimiser = ScheduledOptimiser(
            self.network, recipe, steps=self.steps, epoch_steps=self._epoch_steps
        )
        self.progress = Progress(self.steps)
        weights = (each.detach().cpu().numpy().tobytes() for each in self.network.parameters())
        self._first_weights = hashlib.sha256(b"".join(weights)).hexdigest()
        self._best_weights: dict[str, Tensor] = {}

    def train(self, checkpoint: Path | None = None) -> Iterator[Progress]:
        """Yield after each step. With a checkpoint file, go on from it and keep it up to date."""
        if checkpoint:
            self._resume(checkpoint)
        progress, saved_at = self.progress, time.monotonic()
        while not self._is_finished():
            started = time.monotonic()
            loss = self._step(progress.step)
            if progress.step == 0:
                progress.loss = progress.first_loss = loss
            progress.loss += 0.05 * (loss - progress.loss)
            progress.step += 1
            progress.seconds += time.monotonic() - started
            if progress.step % self.validation_steps == 0 or progress.step == self.steps:
                self._validate()
            is_due = time.monotonic() - saved_at > CHECKPOINT_SECONDS or self._is_finished()
            if checkpoint and is_due and self.hardware.leads:
                self._save(checkpoint)
                saved_at = time.monotonic()
            yield progress
        if self._best_weights:
            self.network.load_state_dict(self._best_weights)
        elif progress.loss > 3 * progress.first_loss + 1:
            raise DivergedError(
                f"training diverged: the loss rose to {progress.loss:.3g}; try a lower rate"
            )

    def _is_finished(self) -> bool:
        progress, patience = self.progress, self.recipe.schedule.patience
        if patience and progress.history:
            waited = progress.history[-1]["step"] - progress.best_step
            if waited >= patience * self._epoch_steps:
                return True
        return progress.step >= self.steps

    def batch(self, number: int) -> tuple[Tensor, Tensor]:
        """Distorted pictures and their labels."""
        device, rng = self.hardware.device, np.random.default_rng([self.seed, number, 1])
        batch = self._sampler.batch(number, rng)
        ink = self._pictures[torch.as_tensor(batch.pictures, device=device), None] / 255
        ink = distort(ink, batch.maps, self.recipe.distortion, rng)
        return ink, torch.as_tensor(batch.labels, device=device)

    def _step(self, step: int) -> float:
        ink, labels = self.batch(step * self.hardware.processes + self.hardware.rank)
        with self.hardware.mixed_precision():
            embeddings = self._parallel(ink).float()
        sampling, head = self.recipe.sampling, self.network.head
        if sampling.kind == "pairs":
            loss = separate_pairs_loss(embeddings, labels, head)
        else:
            loss = every_pair_loss(
                embeddings, labels, head, scale=sampling.scale, margin=sampling.margin
            )
        if not math.isfinite(loss.item()):
            raise DivergedError(f"training diverged at step {step + 1}; try a lower rate")
        loss.backward()  # type: ignore[no-untyped-call]
        self._optimiser.step(step)
        return loss.item()

    @torch.no_grad()
    def embed(self, data: PreparedSet) -> Floats:
        """Embed pictures with the network as it is now."""
        self.network.eval()
        chunk = max(8, 256 * 32**2 // self.recipe.data.size**2)
        parts = torch.split(torch.from_numpy(data.pictures).to(self.hardware.device), chunk)
        embeddings = torch.cat([self.network(part[:, None] / 255) for part in parts])
        self.network.train()
        return embeddings.cpu().numpy()

    def accuracy(self, embeddings: Floats, head: Head) -> float:
        """One-shot, from any model's embeddings of the validation pictures."""
        return accuracy([answer(group, score_of(embeddings, head)) for group in self._episodes])

    def _validate(self) -> None:
        result = 0.0
        if self.hardware.leads:
            result = self.accuracy(self.embed(self.data.validation), self.network.exported_head())
        progress = self.progress
        entry = {"step": progress.step, "seconds": progress.seconds, "loss": progress.loss}
        progress.history.append(entry | {"accuracy": self.hardware.from_leader(result)})
        if self.recipe.schedule.patience and progress.best_step == progress.step:
            self._best_weights = copy.deepcopy(self.network.state_dict())

    def _identity(self) -> dict[str, Any]:
        """What must be the same for a checkpoint to belong to this run."""
        return {
            "recipe": self.recipe.model_dump(),
            "seed": self.seed,
            "starting model": self._first_weights,
            "number of steps": self.steps,
            "number of processes": self.hardware.processes,
            "data": hashlib.sha256(b"".join(self.data.training.digests)).hexdigest(),
        }

    def _save(self, checkpoint: Path) -> None:
        state = {
            "identity": self._identity(),
            "progress": asdict(self.progress),
            "network": self.network.state_dict(),
            "best": self._best_weights,
            "optimisers": [each.state_dict() for each in self._optimiser.optimisers],
        }
        with replacing(checkpoint) as file:
            torch.save(state, file)

    def _resume(self, checkpoint: Path) -> None:
        state = None
        if self.hardware.leads and checkpoint.exists():
            try:
                state = torch.load(checkpoint, map_location="cpu", weights_only=True)
            except (RuntimeError, EOFError, pickle.UnpicklingError) as error:
                raise TrainingError(f"{checkpoint} is damaged; delete it to start anew") from error
        if (state := self.hardware.from_leader(state)) is None:
            return
        for name, value in self._identity().items():
            if state["identity"].get(name) != value:
                raise TrainingError(
                    f"{checkpoint} holds an unfinished run whose {name} differs: "
                    "repeat that run's command, delete the file, or choose another output"
                )
        self.progress = replace(self.progress, **state["progress"])
        self._best_weights = state["best"]
        self.network.load_state_dict(state["network"])
        for optimiser, saved in zip(self._optimiser.optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        _log.info("resuming from step %d of %d", self.progress.step, self.steps)
