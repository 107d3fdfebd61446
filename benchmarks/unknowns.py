"""How the default answers fare when a third of the classes are left out of a one-shot key.

Usage: python benchmarks/unknowns.py DATA        (DATA holds omniglot/ and scripts/)
"""

import sys
from pathlib import Path

import numpy as np

from oneglyph import Dataset, Model
from oneglyph.datasets.prepared import PreparedSet
from oneglyph.datasets.splits import TEST_ALPHABETS, alphabets
from oneglyph.gallery.index import Index

KEYS, BINS = 100, 10


def measure(model, dataset):
    data = PreparedSet.of(dataset, model.spec.preparation, to_measure=True)
    embeddings, rng = model.embed_prepared(data.pictures), np.random.default_rng(0)
    answers = []
    for group in list(data.classes_by_group(min_size=2).values()) * KEYS:
        examples, queries = embeddings[data.draw_distinct(rng.permutation(group), 2, rng).T]
        known = len(group) * 2 // 3
        index = Index(model.spec, [str(label) for label in range(known)], examples[:known])
        for label, ranking in enumerate(index.rank(queries, top=1, closed=False)):
            (best,) = ranking.candidates
            is_right = best.label == str(label)
            answers.append((label < known, ranking.is_unknown, is_right, best.probability))
    is_known, is_unknown, is_right, probability = np.array(answers).T
    bins = (probability * BINS).clip(max=BINS - 1).astype(int)
    calibration_error = np.abs(np.bincount(bins, probability - is_right)).sum() / len(bins)
    return 1 - is_unknown[is_known == 1].mean(), is_unknown[is_known == 0].mean(), calibration_error


if __name__ == "__main__":
    folder, model = Path(sys.argv[1]), Model.load()
    sets = {"test alphabets": alphabets(Dataset.load(folder / "omniglot"), TEST_ALPHABETS)}
    sets |= {each.name: Dataset.load(each) for each in sorted((folder / "scripts").iterdir())}
    print(
        "| Set | Known symbols kept | Strangers rejected | Calibration error |\n|---|---|---|---|"
    )
    for name, dataset in sets.items():
        print(f"| {name} | {' | '.join(f'{100 * each:.1f}' for each in measure(model, dataset))} |")
