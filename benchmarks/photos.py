"""The photo model on grocery photographs, and the calibration that it is given.

Usage: python benchmarks/photos.py DATA        (DATA holds photos/grocery and grocery-iconic)
"""

import sys
from pathlib import Path

import numpy as np

from oneglyph import Dataset, Model
from oneglyph.datasets.prepared import PreparedSet
from oneglyph.evaluation.episodes import accuracy, answer, draw_episodes, score_of
from oneglyph.training.calibrate import calibrate


def embedded(model, dataset):
    data = PreparedSet.of(dataset, model.spec.preparation, to_measure=True)
    return data, model.embed_prepared(data.pictures)


def main(folder):
    model, photos = Model.load("photo"), Dataset.load(folder / "photos/grocery")
    data, embeddings = embedded(model, photos)
    score = score_of(embeddings, model.spec.head)
    answers = [answer(each, score) for each in draw_episodes(data, count=2000)]
    print(f"episodes: {accuracy(answers):.1%}")
    _, catalogue = embedded(model, Dataset.load(folder / "photos/grocery-iconic"))
    chosen = model.spec.head.scores(embeddings, catalogue).argmax(axis=1)
    print(f"with the catalogue as the key: {np.mean(chosen == data.picture_classes):.1%}")
    print(calibrate([(data, score)]))

    glyph = Model.load()
    for name in ("grocery", "grocery-iconic"):
        classes = Dataset.load(folder / "photos" / name).characters
        files = [(each.name, one.source) for each in classes for one in each.drawings]
        batches = glyph.embed_batches(file for _, file in files)
        outcomes = [each.outcome for batch in batches for each in batch]
        usable = [n for n, each in enumerate(outcomes) if not isinstance(each, Exception)]
        labels, embeddings = np.array(files)[usable, 0], np.array([outcomes[n] for n in usable])
        scores = glyph.spec.head.scores(embeddings, embeddings)[np.triu(labels[:, None] != labels)]
        confident = sum(glyph.spec.calibration.same_probability(each) > 0.9 for each in scores)
        print(f"glyph on {name}: {len(files) - len(usable)} of {len(files)} refused;", end=" ")
        print(f"{confident} unrelated pairs over 90%")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
