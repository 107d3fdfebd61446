"""Why a model's validation and test accuracy differ when each is measured on 400 trials.

Usage: python benchmarks/gap.py OMNIGLOT MODEL...

A 400-trial test is built as Koch's and Lake's are: ten alphabets, two runs from each, and in each
run 20 characters drawn by one person as examples and by another as queries.
"""

import sys

import numpy as np

from oneglyph import Dataset, Model, evaluate
from oneglyph.datasets.prepared import PreparedSet
from oneglyph.datasets.splits import TEST_ALPHABETS, VALIDATION_ALPHABETS, alphabets
from oneglyph.evaluation.evaluate import subject_of

DRAWERS, WAY, RUNS, REPEATS = 20, 20, 2000, 20_000


def run_accuracies(table, rng):
    """Random runs of one alphabet, from its scores [character, drawer, character, drawer]."""
    chosen = rng.random((RUNS, len(table))).argsort(axis=1)[:, :WAY]
    asker, teacher = rng.random((RUNS, DRAWERS)).argsort(axis=1)[:, :2].T[..., None, None]
    scores = table[chosen[:, :, None], asker, chosen[:, None, :], teacher]
    return 100 * (scores.argmax(axis=2) == np.arange(WAY)).mean(axis=1)


def runs_by_alphabet(dataset, model, rng):
    evaluation = alphabets(dataset, VALIDATION_ALPHABETS | TEST_ALPHABETS)
    data = PreparedSet.of(evaluation, model.spec.preparation, to_measure=True)
    score = subject_of(model).scorer(data)
    runs = {}
    for name, classes in data.classes_by_group(min_size=DRAWERS).items():
        pictures = (data.class_starts[classes][:, None] + np.arange(DRAWERS)).ravel()
        table = score(pictures, pictures).reshape(len(classes), DRAWERS, len(classes), DRAWERS)
        runs[name] = run_accuracies(table, rng)
    return runs


def analyse(dataset, model):
    rng = np.random.default_rng(0)
    by_alphabet = runs_by_alphabet(dataset, model, rng)
    runs = np.array(
        [by_alphabet[n] for n in [*sorted(VALIDATION_ALPHABETS), *sorted(TEST_ALPHABETS)]]
    )
    means = runs.mean(axis=1)

    def gaps(order, drawn_runs):
        """Test minus validation; the first ten alphabets of each order validate."""
        halves = drawn_runs[np.arange(REPEATS)[:, None], order].reshape(REPEATS, 2, 10).mean(axis=2)
        return halves[:, 1] - halves[:, 0]

    fixed = np.tile(np.arange(20), (REPEATS, 1))
    shuffled = rng.permuted(fixed, axis=1)
    independent = 100 * rng.binomial(2 * WAY, means / 100, (REPEATS, 20)) / (2 * WAY)
    real = runs[np.arange(20)[:, None], rng.integers(RUNS, size=(REPEATS, 20, 2))].mean(axis=2)
    trials, with_drawers, everything = (
        gaps(fixed, independent),
        gaps(fixed, real),
        gaps(shuffled, real),
    )
    total = everything.var()
    parts = {
        "400 trials": trials.var(),
        "drawers and characters": with_drawers.var() - trials.var(),
        "alphabets": total - with_drawers.var(),
    }
    official = 100 * evaluate(dataset, model=model).accuracy.value
    return {
        "Validation alphabets, all drawers": f"{means[:10].mean():.1f}",
        "Test alphabets, all drawers": f"{means[10:].mean():.1f}",
        "Official trials": f"{official:.1f}",
        "Hardest and easiest alphabet": f"{means.min():.0f}, {means.max():.0f}",
        "Deviation of the gap": f"{total**0.5:.1f}",
        **{
            f"from {name}": f"{max(0, variance) ** 0.5:.1f} ({variance / total:.0%})"
            for name, variance in parts.items()
        },
        "Largest gap in 1,000 splits": f"{np.quantile(np.abs(everything), 0.999):.1f}",
        "Largest from trials alone": f"{np.quantile(np.abs(trials - trials.mean()), 0.999):.1f}",
    }


if __name__ == "__main__":
    omniglot, *names = sys.argv[1:]
    dataset = Dataset.load(omniglot)
    columns = [analyse(dataset, Model.load(name)) for name in names]
    print(f"| | {' | '.join(names)} |\n{'|---' * (len(names) + 1)}|")
    for row in columns[0]:
        print(f"| {row} | {' | '.join(column[row] for column in columns)} |")
