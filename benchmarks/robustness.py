"""Accuracy when the queries are saved in each form and look, against clean examples.

Usage: python benchmarks/robustness.py DATA [validation|scripts] [PART_OF_A_ROW_NAME]

DATA holds omniglot/ and scripts/. Choices are made on `validation`; `scripts` is the check.
"""

import sys
from pathlib import Path

import numpy as np
from variations import FORMS, LOOKS, saved

from oneglyph import Dataset, Model
from oneglyph.datasets.prepared import PreparedSet
from oneglyph.datasets.splits import VALIDATION_ALPHABETS, alphabets
from oneglyph.evaluation.episodes import answer, draw_episodes
from oneglyph.pictures.decoding import decode

# The sets with a plain ground, and whether it is dark. The hieroglyphs have a look of their own.
SCRIPTS = {
    "cipher-borg": False,
    "cipher-copiale": False,
    "devanagari": True,
    "kuzushiji-kanji": True,
    "mnist": True,
}
PICTURES_PER_SET = 250


def sample(dataset, is_dark, total):
    """Clean pictures of up to `total` / 5 classes, and the same as a data set."""
    classes = dataset.characters[:: max(1, len(dataset.characters) * 5 // total)]
    chosen = dataset.where(lambda each: each in classes).with_drawings(
        lambda each: each.drawings[: max(5, total // len(classes))]
    )
    pixels = [decode(each.source) for one in chosen.characters for each in one.drawings]
    greys = [each if each.ndim == 2 else each[..., 1].copy() for each in pixels]
    return chosen, [255 - grey if is_dark else grey for grey in greys]


def embed(model, files):
    """A picture in which no symbol is found gets zeros, which tie and so count as wrong."""
    rows = [each.outcome for batch in model.embed_batches(files) for each in batch]
    return np.array([np.zeros(model.width) if isinstance(row, Exception) else row for row in rows])


def accuracy(model, episodes, queries, examples):
    head = model.spec.head
    right = answer(episodes, lambda rows, columns: head.scores(queries[rows], examples[columns]))
    return 100 * right.right.mean()


def main(data, which="scripts", only=""):
    model = Model.load()
    if which == "validation":
        dataset = alphabets(Dataset.load(Path(data, "omniglot")), VALIDATION_ALPHABETS)
        samples = {"validation": sample(dataset, False, 2 * PICTURES_PER_SET)}
    else:
        samples = {
            name: sample(Dataset.load(Path(data, "scripts", name)), is_dark, PICTURES_PER_SET)
            for name, is_dark in SCRIPTS.items()
        }
    sets = []
    for dataset, greys in samples.values():
        prepared = PreparedSet.of(dataset, model.spec.preparation, to_measure=True).ungrouped()
        (episodes,) = draw_episodes(prepared, count=2000)
        clean = embed(model, map(saved, greys))
        sets.append((greys, episodes, clean, accuracy(model, episodes, clean, clean)))

    print(f"| | {' | '.join(samples)} | mean |\n{'|---' * (len(samples) + 2)}|")
    _print_row("clean accuracy", [base for *_, base in sets], ".1f")
    forms = {name: lambda grey, rng, form=form: form(grey) for name, form in FORMS.items()}
    for name, vary in (forms | LOOKS).items():
        if only in name:
            rng, changes = np.random.default_rng(0), []
            for greys, episodes, clean, base in sets:
                files = (vary(grey, rng) if grey.min() < 128 else saved(grey) for grey in greys)
                changes.append(accuracy(model, episodes, embed(model, files), clean) - base)
            _print_row(name, changes, "+.1f")


def _print_row(name, values, style):
    cells = " | ".join(format(value, style) for value in [*values, np.mean(values)])
    print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
