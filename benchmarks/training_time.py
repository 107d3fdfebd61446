"""Accuracy on the official trials for the training time, beside a standard ProtoNet.

Usage: python benchmarks/training_time.py DATA
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from processes import ONEGLYPH, run
from torch import nn

from oneglyph import Dataset, Model, evaluate
from oneglyph.datasets.prepared import PreparedSet
from oneglyph.datasets.splits import split_for_training
from oneglyph.evaluation.protocols import Subject, run_protocol
from oneglyph.pictures.preparation import Preparation
from oneglyph.training.data import TrainingData
from oneglyph.training.hardware import best_hardware
from oneglyph.training.loop import Run
from oneglyph.training.recipe import Recipe
from oneglyph.training.train import model_file

WAY, QUERIES = 60, 5


def ours(omniglot, name):
    recipe = Recipe.load(name)
    data, times, results = TrainingData.prepare(omniglot, recipe, seed=0), [], []
    with best_hardware() as hardware:
        for seed in range(3):
            *_, progress = (training := Run(recipe, data, hardware, seed=seed)).train()
            times.append(progress.seconds)
            results.append(
                100 * evaluate(omniglot, model=Model(model_file(training))).accuracy.value
            )
    each = ", ".join(f"{result:.2f}" for result in results)
    return f"{statistics.mean(times):.1f} s | {statistics.mean(results):.1f} ({each})"


def protonet(omniglot, checks):
    """Snell, Swersky and Zemel's: four blocks of 64 on 28 x 28, turned classes, 60-way episodes."""
    torch.manual_seed(0)
    preparation, rng = Preparation(28, centre=False), np.random.default_rng(0)
    background = split_for_training(omniglot, "background").training
    data = PreparedSet.of(background, preparation, to_measure=False).with_turned_classes()
    blocks = [
        nn.Sequential(
            nn.Conv2d(inputs, 64, 3, padding=1), nn.BatchNorm2d(64), nn.ReLU(), nn.MaxPool2d(2)
        )
        for inputs in (1, 64, 64, 64)
    ]
    network = nn.Sequential(*blocks, nn.Flatten()).to(memory_format=torch.channels_last)
    optimiser, seconds = torch.optim.Adam(network.parameters(), 1e-3), 0

    def embed(pictures):
        return network(torch.tensor(pictures)[:, None] / 255)

    @torch.no_grad()
    def scorer(asked):
        embeddings = embed(asked.pictures)
        return lambda queries, examples: (
            -torch.cdist(embeddings[queries], embeddings[examples]).numpy()
        )

    for check in checks:
        network.train()
        while seconds < check:
            started = time.perf_counter()
            chosen = data.draw_distinct(
                rng.permutation(len(data.class_sizes))[:WAY], 1 + QUERIES, rng
            )
            embeddings = embed(data.pictures[chosen.T.ravel()])
            logits = -torch.cdist(embeddings[WAY:], embeddings[:WAY]).square()
            optimiser.zero_grad()
            nn.functional.cross_entropy(logits, torch.arange(WAY).repeat(QUERIES)).backward()
            optimiser.step()
            seconds += time.perf_counter() - started
        network.eval()
        outcome = run_protocol(
            "official", omniglot, Subject(preparation, scorer), way=20, shot=1, seed=0
        )
        right = 100 * outcome.evaluation.accuracy.value
        print(f"| ProtoNet, one seed | {seconds:.1f} s | {right:.1f} | |", flush=True)


if __name__ == "__main__":
    folder, names = Path(sys.argv[1]) / "omniglot", ("instant", "brisk", "quick")
    print("| Recipe | Training steps | `official` (seeds) | Whole command |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        commands = [
            run(ONEGLYPH, "train", folder, "--recipe", name, "--out", f"{scratch}/m")
            for name in names
        ]
    omniglot = Dataset.load(folder)
    for name, (seconds, megabytes, _) in zip(names, commands, strict=True):
        print(
            f"| `{name}` | {ours(omniglot, name)} | {seconds:.0f} s, {megabytes:.0f} MB |",
            flush=True,
        )
    protonet(omniglot, (5, 20, 60))
