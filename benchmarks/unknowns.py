"""How the default answers fare when a third of the classes are left out of a one-shot key.

Usage: python benchmarks/unknowns.py DATA [PLOT.png]        (DATA holds omniglot/ and scripts/)
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from oneglyph import Dataset, Model
from oneglyph.datasets.prepared import PreparedSet
from oneglyph.datasets.splits import TEST_ALPHABETS, alphabets
from oneglyph.gallery.index import Index

ANSWERS, BINS = 8000, 10


def ask(model, data, embeddings, labels=None):
    """Columns: is in the key, is called unknown, best is right, its probability, all labels'."""
    rng, answers = np.random.default_rng(0), []
    while len(answers) < ANSWERS:
        for group in data.classes_by_group(min_size=2).values():
            classes = rng.permutation(group)[: labels and labels * 3 // 2]
            examples, queries = embeddings[data.draw_distinct(classes, 2, rng).T]
            known = len(classes) * 2 // 3
            index = Index(model.spec, [str(label) for label in range(known)], examples[:known])
            for label, answer in enumerate(index.classify(queries, top=32, closed=False)):
                best, total = (
                    answer.candidates[0],
                    sum(each.probability for each in answer.candidates),
                )
                is_right = best.label == str(label)
                answers.append(
                    (label < known, answer.label is None, is_right, best.probability, total)
                )
    return np.array(answers).T


def bins_of(probability):
    return (probability * BINS).clip(max=BINS - 1).astype(int)


def calibration_error(answers):
    _, _, is_right, probability, _ = answers
    return np.abs(np.bincount(bins_of(probability), probability - is_right)).sum() / len(is_right)


def plot(results, path):
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    reliability, trade = figure.subplots(1, 2)
    reliability.plot([0, 1], [0, 1], ":", color="grey")
    for name, (is_known, is_unknown, is_right, probability, total) in results.items():
        bins = bins_of(probability)
        counts = np.bincount(bins)
        means = [
            np.bincount(bins, each)[counts > 30] / counts[counts > 30]
            for each in (probability, is_right)
        ]
        (line,) = reliability.plot(*means, ".-", label=name)
        known = is_known[np.argsort(-total)] == 1
        trade.plot(
            known.cumsum() / known.sum(),
            1 - (~known).cumsum() / (~known).sum(),
            color=line.get_color(),
        )
        trade.plot(
            1 - is_unknown[is_known == 1].mean(),
            is_unknown[is_known == 0].mean(),
            "o",
            color=line.get_color(),
        )
    reliability.set(xlabel="The best label's probability", ylabel="Share that is right")
    trade.set(
        xlabel="Known symbols kept (dots: the default)", ylabel="Strangers rejected", xlim=(0.4, 1)
    )
    reliability.legend()
    figure.savefig(path, dpi=90)


def main(folder, plot_path=None):
    model, results = Model.load(), {}
    sets = {"test alphabets": alphabets(Dataset.load(folder / "omniglot"), TEST_ALPHABETS)}
    sets |= {each.name: Dataset.load(each) for each in sorted((folder / "scripts").iterdir())}
    print("| Set | Known symbols kept | Strangers rejected | Calibration error | With 2 labels |")
    print("|---|---|---|---|---|")

    def report(name, data):
        embeddings = model.embed_prepared(data.pictures)
        answers, small = ask(model, data, embeddings), ask(model, data, embeddings, 2)
        is_known, is_unknown, *_ = answers
        kept, rejected = 1 - is_unknown[is_known == 1].mean(), is_unknown[is_known == 0].mean()
        figures = (kept, rejected, calibration_error(answers), calibration_error(small))
        print(f"| {name} | {' | '.join(f'{100 * each:.1f}' for each in figures)} |", flush=True)
        return answers

    prepared = {
        name: PreparedSet.of(each, model.spec.preparation, to_measure=True)
        for name, each in sets.items()
    }
    for name, data in prepared.items():
        results[name] = report(name, data)
    everything = PreparedSet.joined(list(prepared.values())).with_turned_classes().ungrouped()
    report(f"all, also turned: {len(everything.class_sizes) * 2 // 3:,} labels", everything)
    if plot_path:
        plot(results, plot_path)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
