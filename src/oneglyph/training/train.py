"""From a data set and a recipe to a model file."""

import logging
import os
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from oneglyph.arrays import Pixels
from oneglyph.datasets.dataset import Dataset
from oneglyph.errors import DivergedError, TrainingError
from oneglyph.evaluation.episodes import score_of
from oneglyph.files import check_writable, replacing
from oneglyph.model.model import Model, embed_with
from oneglyph.model.spec import ModelSpec
from oneglyph.runtime import session_of
from oneglyph.training.calibrate import calibrate
from oneglyph.training.data import TrainingData
from oneglyph.training.export import MODEL_MARK, as_file, exported, imported
from oneglyph.training.finishing import finish
from oneglyph.training.hardware import best_hardware
from oneglyph.training.loop import Progress, Run
from oneglyph.training.recipe import Recipe

_FEWEST_TO_CALIBRATE = 10  # Classes. With fewer, the starting model's numbers are the better guess.
_TYPICAL_BATCHES = 8

_log = logging.getLogger(__name__)


def train(
    data: str | os.PathLike[str] | Dataset,
    out: str | os.PathLike[str],
    *,
    recipe: str | os.PathLike[str] | Recipe | None = None,
    model: str | os.PathLike[str] | Model = "glyph",
    more: str | os.PathLike[str] | Dataset | None = None,
    seed: int = 0,
    steps: int | None = None,
    on_step: Callable[[Progress], None] | None = None,
) -> Model:
    """Train a model, write it to `out` and return it.

    Without a recipe, Omniglot trains a new network and any other data fine-tunes `model`.
    `more` holds further classes, for a recipe that asks for them.
    An interrupted run goes on from `out` + ".checkpoint" when it is started again.
    """
    if recipe is not None and not isinstance(recipe, Recipe):
        recipe = Recipe.load(recipe)
    if seed < 0 or (steps is not None and steps < 1):
        raise TrainingError("the seed must be 0 or more, and steps 1 or more")
    out = Path(out)
    check_writable(out, "a model", MODEL_MARK)
    checkpoint = out.with_name(f"{out.name}.checkpoint")
    dataset = Dataset.load(data)
    recipe = recipe or Recipe.load("quick" if dataset.omniglot_folder else "fine-tune")
    start = Model.load(model) if recipe.network.fine_tune else None
    if start is None and model != "glyph":
        raise TrainingError(
            "a model to start from needs a recipe that fine-tunes, as fine-tune does"
        )
    network = imported(start) if start else None
    if start:
        recipe = recipe.with_network_of(start.spec.training["recipe"])
    prepared = TrainingData.prepare(
        dataset, recipe, seed=seed, more=Dataset.load(more) if more else None
    )

    with best_hardware() as hardware:
        run = Run(recipe, prepared, hardware, seed=seed, steps=steps, start=network)
        if hardware.leads:
            _log.info(
                "training on %d pictures of %d classes (%s)",
                len(prepared.training.pictures),
                len(prepared.training.class_sizes),
                hardware.describe(),
            )
        try:
            for progress in run.train(checkpoint):
                if on_step and hardware.leads:
                    on_step(progress)
            content = b""
            if hardware.leads:
                content = _better_file(run, start) if start else model_file(run)
            content = hardware.from_leader(content)
        except DivergedError:
            checkpoint.unlink(missing_ok=True)  # It would only lead here again.
            raise
        if hardware.leads:
            with replacing(out) as file:
                file.write(content)
            checkpoint.unlink()
            _log.info("wrote %s", out)
    return Model(content)


def _better_file(run: Run, start: Model) -> bytes:
    """The fine-tuned model, unless it does worse than the one that it started from."""
    held_out = run.data.validation.pictures
    before = run.accuracy(start.embed_prepared(held_out), start.spec.head)
    content = model_file(run, start.spec, {"accuracy_before": before})
    tuned = Model(content)
    after = run.accuracy(tuned.embed_prepared(held_out), tuned.spec.head)
    _log.info(
        "one-shot accuracy on %d held-out classes: %.1f%% before, %.1f%% after",
        *(len(run.data.validation.class_sizes), 100 * before, 100 * after),
    )
    if after < before:
        _log.warning("fine-tuning made it worse, so the file is the starting model, unchanged")
        return start.content
    return content


def model_file(
    run: Run, start: ModelSpec | None = None, notes: dict[str, Any] | None = None
) -> bytes:
    """A finished run's network, calibrated and exported."""
    finish(run)
    head, preparation = run.network.exported_head(), run.recipe.data.preparation
    graph = exported(run.network, preparation, _typical(run) if run.recipe.network.int8 else None)
    # Calibrated as it will run, which may be in 8 bits.
    session = session_of(graph.SerializeToString())
    sets = [
        (
            each,
            score_of(
                np.concatenate(
                    [
                        embed_with(session, part)
                        for part in np.array_split(each.pictures, 1 + len(each.pictures) // 32)
                    ]
                ),
                head,
            ),
        )
        for each in run.data.calibration_sets(run.recipe)
    ]
    validation, score = sets[0]
    sample = np.linspace(0, len(validation.pictures) - 1, 50).astype(int)
    scores = score(sample, sample)
    # Not "std < ...", which NaN would pass.
    if not scores.std() > 1e-6 * (1 + np.abs(scores).max()):
        raise DivergedError("training collapsed: all pictures look alike; try a lower rate")
    is_small = (validation.class_sizes > 1).sum() < _FEWEST_TO_CALIBRATE
    spec = ModelSpec(
        preparation,
        head,
        start.calibration if start and is_small else calibrate(sets),
        _record(run) | (notes or {}),
        (start.trained_pictures if start else b"") + b"".join(run.data.training.digests),
    )
    return as_file(graph, spec.to_metadata())


def _typical(run: Run) -> Pixels:
    """As training saw them: the thick pens among them reach values that thin ones do not."""
    inks = [run.batch(number)[0][:, 0].cpu().numpy() for number in range(_TYPICAL_BATCHES)]
    return np.asarray(255 * np.concatenate(inks), np.uint8)


def _record(run: Run) -> dict[str, Any]:
    """How the model was made. Times are left out, so that equal runs give equal files."""
    dataset, training = run.data.dataset, run.data.training
    return {
        "recipe": run.recipe.model_dump(),
        "seed": run.seed,
        "steps": run.progress.step,
        "data": dataset.name,
        "omniglot_split": run.recipe.data.split if dataset.omniglot_folder else None,
        "groups": training.group_names,
        "classes": sorted({PurePosixPath(name).parent.as_posix() for name in training.names}),
        "pictures": len(training.pictures),
        "history": [
            {name: entry[name] for name in ("step", "loss", "accuracy")}
            for entry in run.progress.history
        ],
    }
