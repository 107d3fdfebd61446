"""A hyper-parameter study on Optuna. Each trial is an ordinary run, judged on validation alone."""

import math
import os
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import optuna
from optuna.storages import RDBStorage
from optuna.trial import FrozenTrial, TrialState

from oneglyph.datasets.dataset import Dataset
from oneglyph.errors import DivergedError, TrainingError
from oneglyph.evaluation.page import check_report_path
from oneglyph.files import check_writable, replacing
from oneglyph.training.data import TrainingData
from oneglyph.training.hardware import best_hardware
from oneglyph.training.loop import Run
from oneglyph.training.recipe import Recipe
from oneglyph.training.search_report import write_search_report

_RATES = {
    "adagrad": (0.01, 1.0),
    "adadelta": (0.01, 1.0),
    "momentum": (0.01, 1.0),
    "adam": (1e-4, 3e-2),
    "muon": (1e-4, 3e-2),
}
_HEADING = "# The best of a search, trial"
_FINISHED = (TrialState.COMPLETE, TrialState.PRUNED)
_CHECKS = 4  # Validations in a trial, each a chance to prune it.


def search(
    data: str | os.PathLike[str] | Dataset,
    out: Path,
    *,
    recipe: str | os.PathLike[str] = "quick",
    trials: int = 30,
    steps: int = 300,
    seed: int = 0,
    storage: str | None = None,
    report: Path | None = None,
    on_trial: Callable[[FrozenTrial], None] | None = None,
) -> FrozenTrial:
    """Vary `recipe` until the study has `trials` finished trials; write the best one to `out`.

    The study is kept in `storage`, a database URL: by default an SQLite file beside `out`.
    """
    base = Recipe.load(recipe)
    check_writable(out, "a search's result", _HEADING)
    if report:
        check_report_path(report)
    dataset = Dataset.load(data)
    study = _open_study(
        storage, out, {"data": dataset.name, "steps": steps, "recipe": base.to_toml()}
    )
    # Processes that share a study, and a resumed one, must not repeat each other's suggestions.
    study.sampler = optuna.samplers.TPESampler(seed=None if storage else seed + len(study.trials))
    if base.network.fine_tune:
        raise TrainingError("the search varies the network, so it cannot fine-tune")
    prepared = TrainingData.prepare(dataset, base, seed=seed)

    with best_hardware() as hardware:
        if hardware.processes > 1:
            raise TrainingError("start several searches with one --storage URL, not with torchrun")

        def objective(trial: optuna.Trial) -> float:
            varied = _suggest(trial, base)
            run = Run(varied, prepared, hardware, seed=seed, steps=steps)
            run.validation_steps = max(1, steps // _CHECKS)
            try:
                for progress in run.train():
                    if progress.has_just_validated:
                        trial.report(progress.history[-1]["accuracy"], progress.step)
                        if progress.step < steps and trial.should_prune():
                            raise optuna.TrialPruned
            except DivergedError as error:  # The sampler learns from pruned trials.
                raise optuna.TrialPruned from error
            return run.progress.history[-1]["accuracy"]

        while len(study.get_trials(deepcopy=False, states=_FINISHED)) < trials:
            callbacks = [lambda _, trial: on_trial(trial)] if on_trial else []
            study.optimize(objective, n_trials=1, callbacks=callbacks)

    if not study.get_trials(deepcopy=False, states=(TrialState.COMPLETE,)):
        raise TrainingError("every trial diverged; run more of them")
    best = study.best_trial
    heading = f"{_HEADING} {best.number}: {best.value:.2%} on validation after {steps} steps.\n\n"
    with replacing(out) as file:
        file.write((heading + _suggest(best, base).to_toml()).encode())
    if report:
        write_search_report(report, study)
    return best


def _open_study(storage: str | None, out: Path, subject: dict[str, Any]) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    for attempts_left in reversed(range(3)):
        try:
            study = optuna.create_study(
                storage=_database(storage, out),
                study_name="oneglyph",
                direction="maximize",
                pruner=optuna.pruners.MedianPruner(),
                load_if_exists=True,
            )
            break
        except Exception as error:  # From Optuna, SQLAlchemy, Alembic or the database's driver.
            if not attempts_left:
                cause = str(error).partition("\n")[0]
                raise TrainingError(f"cannot open the study's storage: {cause}") from error
            time.sleep(1)  # Searches that start together race to create the tables.
    for name, value in subject.items():
        if study.user_attrs.get(name, value) != value:
            raise TrainingError(f"this storage holds a study whose {name} differs; name another")
        study.set_user_attr(name, value)
    return study


def _database(storage: str | None, out: Path) -> RDBStorage:
    if storage:
        return RDBStorage(storage)
    # Through `creator`, because a path may hold characters that mean something in a URL.
    path = out.with_suffix(".sqlite")
    options = {"creator": lambda: sqlite3.connect(path, 60, check_same_thread=False)}
    return RDBStorage("sqlite:///study", engine_kwargs=options)


def _suggest(trial: optuna.trial.BaseTrial, base: Recipe) -> Recipe:
    kind = trial.suggest_categorical("optimiser", list(_RATES))
    optimiser = {
        "kind": kind,
        "rate": trial.suggest_float(f"rate ({kind})", *_RATES[kind], log=True),
        "l2": trial.suggest_float("l2", 1e-5, 0.1, log=True),
        "momentum": 0.9,
    }
    strength = trial.suggest_float("distortion", 0, 2)
    distortion = {
        name: getattr(base.distortion, name) * strength for name in ("rotation", "shift", "elastic")
    } | {name: min(0.9, getattr(base.distortion, name) * strength) for name in ("shear", "scale")}
    width = trial.suggest_categorical("width", [0.5, 1.0, 1.5])
    network: dict[str, Any] = {"widths": [math.ceil(each * width) for each in base.network.widths]}
    if base.network.kind == "resnet":
        block = trial.suggest_categorical("block", ["plain", "resnet", "se-resnet"])
        network |= {"shortcuts": block != "plain", "se": block == "se-resnet"}
    return base.changed({"optimiser": optimiser, "distortion": distortion, "network": network})
