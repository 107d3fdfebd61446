"""The reference study on a reduced network: optimisers, pair counts, blocks and heads.

Usage: python benchmarks/study.py OMNIGLOT OUT_FOLDER

Each run is exported and scored on `validation`. Finished runs are kept, so the study resumes.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np

from oneglyph import Dataset, Model
from oneglyph.datasets.prepared import PreparedSet
from oneglyph.datasets.splits import VALIDATION_ALPHABETS, alphabets
from oneglyph.errors import TrainingError
from oneglyph.evaluation.evaluate import subject_of
from oneglyph.evaluation.protocols import run_episodes
from oneglyph.pictures.preparation import Preparation
from oneglyph.training.data import TrainingData
from oneglyph.training.hardware import best_hardware
from oneglyph.training.loop import Run
from oneglyph.training.recipe import Recipe
from oneglyph.training.train import model_file

RATES = {
    "adagrad": (0.01, 0.1, 1.0),
    "adadelta": (0.01, 0.1, 1.0),
    "momentum": (0.01, 0.1, 1.0),
    "adam": (3e-4, 3e-3, 3e-2),
}
L2 = (1e-5, 1e-3)
HEADS = {
    "random, no bias": {"initialisation": "he-glorot", "head_bias": False},
    "random, with a bias": {"initialisation": "he-glorot"},
    "a distance, with a bias": {},
}
BLOCKS = {
    "plain CNN": {"shortcuts": False, "se": False},
    "ResNet": {"se": False},
    "SE-ResNet": {},
}


class Study:
    def __init__(self, omniglot, folder, hardware):
        self.dataset, self.folder, self.hardware = Dataset.load(omniglot), Path(folder), hardware
        self.base = Recipe.load("study")
        self.split = TrainingData.prepare(self.dataset, self.base, seed=0)
        validation = alphabets(self.dataset, VALIDATION_ALPHABETS)
        self.validation = PreparedSet.of(
            validation, Preparation(self.base.data.size), to_measure=True
        )
        self.folder.mkdir(parents=True, exist_ok=True)

    def result(self, name, changes, steps, seed=0):
        record = self.folder / f"{name}.json"
        if not record.exists():
            recipe = self.base.changed(changes)
            run = Run(recipe, self.split, self.hardware, seed=seed, steps=steps)
            run.validation_steps = steps // 6 if recipe.schedule.patience else steps
            started = time.process_time()
            try:
                for _ in run.train():
                    pass
                seconds = time.process_time() - started
                content = model_file(run)
                record.with_suffix(".onnx").write_bytes(content)
                outcome = run_episodes("validation", self.validation, subject_of(Model(content)))
                figures = outcome.evaluation.accuracy.to_json()
            except TrainingError:
                seconds, figures = time.process_time() - started, {"value": 0, "low": 0, "high": 0}
            record.write_text(json.dumps(figures | {"seconds": seconds, "steps": steps}))
        return json.loads(record.read_text())

    def steps_in(self, seconds, changes):
        run = Run(self.base.changed(changes), self.split, self.hardware, seed=0, steps=1000)
        times = [time.process_time() for _ in zip(range(80), run.train(), strict=False)]
        return round(seconds / np.median(np.diff(times)))


def cell(result):
    if not result["value"]:
        return "diverged"
    return f"{100 * result['value']:.1f} ± {50 * (result['high'] - result['low']):.1f}"


def optimisers(study):
    print("\n| Optimiser | Rate | L2 1e-5 | L2 1e-3 |\n|---|---|---|---|")
    tried = []
    for kind, rates in RATES.items():
        for rate in rates:
            for l2 in L2:
                settings = {"kind": kind, "rate": rate, "l2": l2}
                name = f"{kind}-{rate}-{l2}.run"
                tried.append((study.result(name, {"optimiser": settings}, 700), settings))
            print(f"| {kind} | {rate} | {' | '.join(cell(each) for each, _ in tried[-2:])} |")
    return max(tried, key=lambda each: each[0]["value"])[1]


def pair_counts(study, optimiser):
    print("\n| Pairs | No distortion | With 8 distorted copies |\n|---|---|---|")
    for pairs in (30_000, 90_000, 150_000):
        results = [
            study.result(
                f"pairs-{pairs}-{copies}",
                {
                    "optimiser": optimiser,
                    "sampling": {"pairs": pairs, "distorted_copies": copies},
                    "schedule": {"patience": 20},
                },
                steps=5400,
            )
            for copies in (0, 8)
        ]
        print(f"| {pairs:,} | {' | '.join(map(cell, results))} |")


def heads(study, optimiser):
    print("\n| Head | Validation |\n|---|---|")
    for name, network in HEADS.items():
        result = study.result(f"head {name}", {"optimiser": optimiser, "network": network}, 1400)
        print(f"| {name} | {cell(result)} |")


def blocks(study, optimiser):
    print("\n| Block | Steps in 50 s | Seeds 0, 1, 2 | Mean |\n|---|---|---|---|")
    for name, network in BLOCKS.items():
        changes = {"optimiser": optimiser, "network": network}
        steps = study.steps_in(50, changes)
        results = [study.result(f"{name}-{seed}", changes, steps, seed) for seed in range(3)]
        mean = 100 * np.mean([each["value"] for each in results])
        print(f"| {name} | {results[0]['steps']} | {', '.join(map(cell, results))} | {mean:.1f} |")


if __name__ == "__main__":
    with best_hardware() as hardware:
        study = Study(*sys.argv[1:], hardware)
        best = optimisers(study)
        pair_counts(study, best)
        blocks(study, best)
        heads(study, best)
