"""Ways to pool several examples of a label, on the validation alphabets (20-way).

Usage: python benchmarks/pooling.py OMNIGLOT
"""

import sys

import numpy as np

from oneglyph import Dataset, Model
from oneglyph.datasets.prepared import PreparedSet
from oneglyph.datasets.splits import VALIDATION_ALPHABETS, alphabets
from oneglyph.model.scoring import pool_examples

KEYS = ("1 example", "5 examples", "10 examples", "1 to 10, uneven", "3, some of two shapes")


def draw_key(name, characters, rng):
    """Each label's examples, the queries and their labels, from [20, 20 drawings, width]."""
    counts = rng.choice([1, 1, 3, 10], 20) if "uneven" in name else [int(name[:2].strip(" ,"))] * 20
    examples = [drawings[:count] for drawings, count in zip(characters, counts, strict=True)]
    labels = 15 if "two shapes" in name else 20
    merged = [np.concatenate(examples[label::labels]) for label in range(labels)]
    return merged, np.concatenate(characters[:, 10:]), np.repeat(np.arange(20) % labels, 10)


def main(omniglot):
    model, rng = Model.load(), np.random.default_rng(0)
    validation = alphabets(Dataset.load(omniglot), VALIDATION_ALPHABETS)
    data = PreparedSet.of(validation, model.spec.preparation, to_measure=True)
    embeddings = model.embed_prepared(data.pictures).reshape(-1, 20, model.width)
    sharpness = model.spec.calibration.sharpness
    ways = {
        "Best score": lambda queries, own: (queries @ own.T).max(axis=1),
        "Mean score": lambda queries, own: (queries @ own.T).mean(axis=1),
        "Mean embedding": lambda queries, own: queries @ own.sum(0) / np.linalg.norm(own.sum(0)),
        "Mean likelihood (used)": lambda queries, own: pool_examples(
            queries @ own.T, np.array([len(own)]), sharpness
        )[:, 0],
    }
    print(f"| Per label | {' | '.join(ways)} |\n{'|---' * (len(ways) + 1)}|")
    for name in KEYS:
        right = {way: [] for way in ways}
        for classes in list(data.classes_by_group(min_size=20).values()) * 30:
            characters = np.stack(
                [rng.permutation(embeddings[n]) for n in rng.permutation(classes)]
            )
            examples, queries, truth = draw_key(name, characters[:20], rng)
            for way, pool in ways.items():
                right[way].append(np.argmax([pool(queries, own) for own in examples], 0) == truth)
        print(f"| {name} | {' | '.join(f'{100 * np.mean(each):.1f}' for each in right.values())} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
