"""From a data set and a recipe to a model file."""

import logging
import os
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from oneglyph.datasets.dataset import Dataset
from oneglyph.datasets.prepared import PreparedSet
from oneglyph.datasets.splits import split_for_training
from oneglyph.errors import DivergedError, TrainingError
from oneglyph.evaluation.episodes import score_of
from oneglyph.files import check_writable, replacing
from oneglyph.model.model import Model
from oneglyph.model.spec import ModelSpec
from oneglyph.pictures.preparation import Preparation
from oneglyph.training.calibrate import calibrate
from oneglyph.training.export import MODEL_MARK, export
from oneglyph.training.hardware import best_hardware
from oneglyph.training.loop import Progress, Run
from oneglyph.training.recipe import Recipe

_log = logging.getLogger(__name__)


def train(
    data: str | os.PathLike[str] | Dataset,
    out: str | os.PathLike[str],
    *,
    recipe: str | os.PathLike[str] | Recipe = "quick",
    seed: int = 0,
    steps: int | None = None,
    on_step: Callable[[Progress], None] | None = None,
) -> Model:
    """Train a model, write it to `out` and return it.

    An interrupted run goes on from `out` + ".checkpoint" when it is started again.
    """
    if not isinstance(recipe, Recipe):
        recipe = Recipe.load(recipe)
    if seed < 0 or (steps is not None and steps < 1):
        raise TrainingError("the seed must be 0 or more, and steps 1 or more")
    out = Path(out)
    check_writable(out, "a model", MODEL_MARK)
    checkpoint = out.with_name(f"{out.name}.checkpoint")
    dataset = Dataset.load(data)
    training, validation = prepare_split(dataset, recipe)

    with best_hardware() as hardware:
        run = Run(recipe, training, validation, hardware, seed=seed, steps=steps)
        if hardware.leads:
            _log.info(
                "training on %d pictures of %d classes (%s)",
                *(len(training.pictures), len(training.class_sizes), hardware.describe()),
            )
        try:
            for progress in run.train(checkpoint):
                if on_step and hardware.leads:
                    on_step(progress)
            content = hardware.from_leader(model_file(run, dataset) if hardware.leads else b"")
        except DivergedError:
            checkpoint.unlink(missing_ok=True)  # It would only lead here again.
            raise
        if hardware.leads:
            with replacing(out) as file:
                file.write(content)
            checkpoint.unlink()
            _log.info("wrote %s", out)
    return Model(content)


def prepare_split(dataset: Dataset, recipe: Recipe) -> tuple[PreparedSet, PreparedSet]:
    """The recipe's training and validation pictures."""
    split = split_for_training(dataset, recipe.data.split)
    preparation = Preparation(recipe.data.size, recipe.data.centre)
    validation = PreparedSet.of(split.validation, preparation, to_measure=True)
    if dataset.omniglot_folder is None:  # Too few classes are held out to fill each group.
        validation = validation.ungrouped()
    return PreparedSet.of(split.training, preparation, to_measure=False), validation


def model_file(run: Run, dataset: Dataset) -> bytes:
    """A finished run's network, calibrated and exported."""
    embeddings, head = run.embed(run.validation), run.network.exported_head()
    score = score_of(embeddings, head)
    sample = np.linspace(0, len(embeddings) - 1, 50).astype(int)
    scores = score(sample, sample)
    # Not "std < ...", which NaN would pass.
    if not scores.std() > 1e-6 * (1 + np.abs(scores).max()):
        raise DivergedError("training collapsed: all pictures look alike; try a lower rate")
    spec = ModelSpec(
        Preparation(run.recipe.data.size, run.recipe.data.centre),
        head,
        calibrate(run.validation, score),
        _record(run, dataset),
        b"".join(run.training.digests),
    )
    return export(run.network, spec)


def _record(run: Run, dataset: Dataset) -> dict[str, Any]:
    """How the model was made. Times are left out, so that equal runs give equal files."""
    return {
        "recipe": run.recipe.model_dump(),
        "seed": run.seed,
        "steps": run.progress.step,
        "data": dataset.name,
        "omniglot_split": run.recipe.data.split if dataset.omniglot_folder else None,
        "groups": run.training.group_names,
        "classes": sorted({PurePosixPath(name).parent.as_posix() for name in run.training.names}),
        "pictures": len(run.training.pictures),
        "history": [
            {name: entry[name] for name in ("step", "loss", "accuracy")}
            for entry in run.progress.history
        ],
    }
