"""Recipes that train only on what one of Omniglot's published settings allows.

Usage: python benchmarks/settings.py OMNIGLOT        (about 45 minutes on one core)
"""

import statistics
import sys

from oneglyph import Dataset, Model, evaluate
from oneglyph.training.data import TrainingData
from oneglyph.training.hardware import best_hardware
from oneglyph.training.loop import Run
from oneglyph.training.recipe import Recipe
from oneglyph.training.train import model_file


def measure(omniglot, name, recipe, protocol="official", seeds=3):
    data, results = TrainingData.prepare(omniglot, recipe, seed=0), []
    with best_hardware() as hardware:
        for seed in range(seeds):
            *_, progress = (run := Run(recipe, data, hardware, seed=seed)).train()
            result = evaluate(omniglot, model=Model(model_file(run)), protocol=protocol)
            results.append(100 * result.accuracy.value)
    each = ", ".join(f"{result:.2f}" for result in results)
    print(
        f"| {name} | {progress.seconds:.0f} s | {each} | {statistics.mean(results):.2f} |",
        flush=True,
    )


if __name__ == "__main__":
    omniglot = Dataset.load(sys.argv[1])
    print("| Setting | Training | Seeds | Mean |\n|---|---|---|---|")
    measure(omniglot, "original", Recipe.load("original"))
    for turned in (True, False):
        for split in ("minimal-1", "minimal-2"):
            changes = {"data": {"split": split}, "sampling": {"turned_classes": turned}}
            name = f"{split}, {'with' if turned else 'without'} turned classes"
            measure(omniglot, name, Recipe.load("minimal").changed(changes))
    measure(omniglot, "between-alphabets", Recipe.load("between-alphabets"), "between-alphabets", 1)
