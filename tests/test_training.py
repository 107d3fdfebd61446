import subprocess
import sys

import numpy as np
import pytest
import torch
from symbols import draw

from oneglyph import Dataset, Model, OneglyphError, evaluate, train
from oneglyph.errors import DataError, TrainingError
from oneglyph.training import loop
from oneglyph.training.data import TrainingData
from oneglyph.training.hardware import Hardware
from oneglyph.training.loop import Run
from oneglyph.training.networks import Siamese
from oneglyph.training.optimisers import ScheduledOptimiser
from oneglyph.training.recipe import Recipe
from oneglyph.training.train import model_file

SEPARATE_PAIRS = {
    "network": {"head": "weighted-l1"},
    "sampling": {"kind": "pairs", "pairs": 200, "batch": 16},
}


@pytest.fixture(scope="module")
def start(classes, tiny_recipe):
    recipe = Recipe.load(tiny_recipe)
    split = TrainingData.prepare(Dataset.load(classes), recipe, seed=0)

    def start(changes, *, steps=None, seed=0):
        hardware = Hardware(torch.device("cpu"))
        return Run(recipe.changed(changes), split, hardware, seed=seed, steps=steps)

    return start


def test_the_same_seed_gives_the_same_file(classes, tiny_recipe, tiny_model_file, tmp_path):
    for seed in (0, 1):
        train(classes, tmp_path / "m.onnx", recipe=tiny_recipe, seed=seed)
        scores = [
            Model.load(each).scores([draw(1)], [draw(2)])
            for each in (tmp_path / "m.onnx", tiny_model_file)
        ]
        assert ((tmp_path / "m.onnx").read_bytes() == tiny_model_file.read_bytes()) == (seed == 0)
        assert np.array_equal(*scores) == (seed == 0)


def test_an_interrupted_run_resumes_to_the_same_file(
    classes, tiny_recipe, tiny_model_file, tmp_path, monkeypatch
):
    def interrupt(progress):
        if progress.step == 17:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    out, steps = tmp_path / "m.onnx", []
    with pytest.raises(KeyboardInterrupt):
        train(classes, out, recipe=tiny_recipe, on_step=interrupt)
    with pytest.raises(TrainingError, match="unfinished run whose seed differs"):
        train(classes, out, recipe=tiny_recipe, seed=1)
    train(classes, out, recipe=tiny_recipe, on_step=lambda progress: steps.append(progress.step))
    assert steps == list(range(18, 31))
    assert out.read_bytes() == tiny_model_file.read_bytes()
    assert list(tmp_path.iterdir()) == [out]


def test_a_checkpoint_is_never_unpickled(start, tmp_path):
    (tmp_path / "c").write_bytes(f"cos\nmkdir\n(V{tmp_path / 'ran'}\ntR.".encode())
    with pytest.raises(TrainingError, match="damaged"):
        next(start({}).train(tmp_path / "c"))
    assert not (tmp_path / "ran").exists()


def test_training_does_not_replace_another_kind_of_file(classes, tmp_path):
    (tmp_path / "thesis").write_text("years of work")
    with pytest.raises(OneglyphError, match="not replaced"):
        train(classes, tmp_path / "thesis")
    assert (tmp_path / "thesis").read_text() == "years of work"


@pytest.mark.parametrize(
    ("kind", "rate"),
    [("muon", 3e-3), ("adam", 3e-3), ("adagrad", 0.1), ("adadelta", 1.0), ("momentum", 0.1)],
)
def test_every_optimiser_learns_from_separate_pairs(start, kind, rate):
    run = start(SEPARATE_PAIRS | {"optimiser": {"kind": kind, "rate": rate}}, steps=100)
    losses = [progress.loss for progress in run.train()]
    assert losses[-1] < 0.85 * losses[0]


def test_kochs_schedule_and_settings_per_layer():
    rates, momenta = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6], [0.9, 0.9, 0.9, 0.9, 0.9, 0.7]
    network = {"widths": [2, 2, 2, 2], "embedding": 4}
    settings = {"rate": rates, "momentum": momenta, "l2": [0.01] * 6}
    recipe = Recipe.load("koch").changed({"network": network, "optimiser": settings})
    optimiser = ScheduledOptimiser(Siamese(recipe.network, 105), recipe, steps=50, epoch_steps=10)
    first_weights, first_biases, *_, head = optimiser.optimisers[0].param_groups
    assert (first_weights["weight_decay"], first_biases["weight_decay"]) == (0.01, 0)
    for step, decay, momentum in [(9, 1, 0.5), (20, 0.99**2, 0.6), (49, 0.99**4, 0.7)]:
        optimiser.step(step)
        assert (first_weights["lr"], head["lr"]) == pytest.approx((0.1 * decay, 0.6 * decay))
        assert head["momentum"] == pytest.approx(momentum)


def test_early_stopping_keeps_the_best_epoch(start, monkeypatch):
    results = iter([0.5, 0.8, 0.7, 0.8, 0.9])
    monkeypatch.setattr(loop, "accuracy", lambda answers: next(results))
    run = start({"schedule": {"epochs": 200, "patience": 2}})
    weights = {each.step: run.network.dense[1].weight.clone() for each in run.train()}
    assert max(weights) == 40
    assert torch.equal(run.network.dense[1].weight, weights[20])


def test_a_diverged_run_is_an_error_not_a_model(classes, tiny_recipe, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    recipe = Recipe.load(tiny_recipe).changed({"optimiser": {"kind": "momentum", "rate": 1e30}})
    with pytest.raises(TrainingError, match=r"diverged|collapsed"):
        train(classes, tmp_path / "m.onnx", recipe=recipe)
    assert not list(tmp_path.iterdir())


def test_a_loss_that_only_rises_is_divergence_too(start):
    run = start(SEPARATE_PAIRS | {"optimiser": {"kind": "adam", "rate": 100.0}}, steps=30)
    with pytest.raises(TrainingError, match="diverged"):
        list(run.train())


def test_a_collapsed_run_is_an_error_not_a_model(start):
    run = start({}, steps=1)
    list(run.train())
    torch.nn.init.zeros_(run.network.dense[1].weight)
    with pytest.raises(TrainingError, match="collapsed"):
        model_file(run)


def test_training_on_omniglot_sees_only_background_alphabets(small_omniglot, tiny_recipe, tmp_path):
    model = train(small_omniglot, tmp_path / "m.onnx", recipe=tiny_recipe, steps=5)
    assert model.spec.training["groups"] == ["Greek", "Korean", "Latin"]
    assert evaluate(small_omniglot, model=model).trials == 60
    with pytest.raises(DataError, match="trained on 12 of these classes"):
        evaluate(small_omniglot, model=model, protocol="episodes")


def test_two_processes_train_one_model(classes, tiny_recipe, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(f"""
import os, torch, oneglyph
from oneglyph.training.loop import Run
validate = Run._validate
def record(run):
    weights = [parameter.detach().flatten() for parameter in run.network.parameters()]
    torch.save(torch.cat(weights), f"weights-{{run.hardware.rank}}")
    validate(run)
Run._validate = record
recipe = oneglyph.training.recipe.Recipe.load({str(tiny_recipe)!r}).changed({SEPARATE_PAIRS!r})
oneglyph.train({str(classes)!r}, "m.onnx", recipe=recipe, steps=8)
""")
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    subprocess.run([*launcher, *loopback, script], cwd=tmp_path, check=True, timeout=200)
    assert torch.equal(*(torch.load(tmp_path / f"weights-{rank}") for rank in (0, 1)))
    assert Model.load(tmp_path / "m.onnx").spec.training["steps"] == 8
