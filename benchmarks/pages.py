"""Symbol error rates on pages composed from real symbols, and on a few real pages.

Usage: python benchmarks/pages.py DATA
"""

import csv
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from composed import compose, photographed, turned

from oneglyph import Dataset, Gallery, symbol_errors, transcribe
from oneglyph.evaluation.transcription import edit_distance
from oneglyph.keys.sheets import cut_key
from oneglyph.pictures.decoding import decode

# The set, whether its ground is dark, and how much wider than the key's the page's symbols are.
COMPOSED = [
    ("scripts/cipher-copiale", False, 0.6),
    ("scripts/cipher-borg", False, 1.0),
    ("scripts/devanagari", True, 1.0),
    ("scripts/mnist", True, 0.8),
    ("Keble", False, 1.0),
    ("Avesta", False, 0.7),
    ("ULOG", False, 1.0),
]
SEEDS = 3
DIGIT_PAGE = sorted("8125134607789")


def inks_of(data, name, is_dark):
    if "/" in name:
        dataset = Dataset.load(data / name)
    else:
        dataset = Dataset.load(data / "omniglot").where(lambda each: each.group == name)

    def ink(drawing):
        pixels = decode(drawing.source)
        grey = pixels if pixels.ndim == 2 else pixels[..., 1].copy()
        ink = cv2.threshold(grey if is_dark else 255 - grey, 40, 0, cv2.THRESH_TOZERO)[1]
        if "cipher" in name:  # These crops are as high as their line.
            return ink
        left, top, width, height = cv2.boundingRect(ink)
        return np.pad(ink[top : top + height, left : left + width], 4)

    return {each.name: list(map(ink, each.drawings)) for each in dataset.characters}


def composed_cases(data, seed=0):
    """Each case's name, key, page and truth. The key has each class's first picture."""
    for name, is_dark, stretch in COMPOSED:
        inks, rng = inks_of(data, name, is_dark), np.random.default_rng(seed)
        key = Gallery()
        key.add_many((label, 255 - each[0]) for label, each in inks.items())
        others = {label: each[1:] for label, each in inks.items() if len(each) > 1}
        page, truth = compose(others, rng, stretch=stretch, gap=0.3)
        yield f"{name}, apart", key, photographed(turned(page, 3), rng), truth
        yield f"{name}, touching", key, *compose(others, rng, stretch=stretch, gap=0.1)
        yield f"{name}, spaced", key, *compose(others, rng, stretch=stretch, gap=0.7)


def error_rate(page, key, truth, **options):
    labels = [label for line in truth for label in line]
    read = [each.label or "?" for each in transcribe(page, key, **options).symbols]
    return 100 * edit_distance(labels, read) / len(labels)


def with_a_third_of(key, truth):
    """A key that lacks two thirds of the labels, and the truth with those as unknown."""
    part = Gallery()
    part.add_many((each, key.picture(key.examples(each)[0].id)) for each in list(key.labels)[1::3])
    known = part.labels
    return part, [[each if each in known else "?" for each in line] for line in truth]


def key_from(folder, shots, keep=lambda drawing: True):
    key = Gallery()
    for each in Dataset.load(folder).characters:
        key.add_many((each.name, one.source) for one in list(filter(keep, each.drawings))[:shots])
    return key


def copiale_lines(data):
    for shots in (1, 10):
        key = key_from(data / "scripts/cipher-copiale", shots)
        closed, default = (
            symbol_errors(data / "pages/copiale-lines", key, closed=each).rate
            for each in (True, False)
        )
        print(f"| Copiale lines, {shots} a label | {closed:.1%} closed, {default:.1%} by default |")


def digit_pages(data):
    folder, key = data / "pages/handwritten-digit-pages", Gallery()
    key.add_many(cut_key(folder / "custom_train_digits.jpg", list("1234567890"), key.model))
    read = [each.text for each in transcribe(folder / "test_image.png", key).symbols]
    right = sum(min(read.count(each), DIGIT_PAGE.count(each)) for each in set(DIGIT_PAGE))
    print(f"| 13 digits, key from a sheet | {len(read)} found, {right} right: {' '.join(read)} |")

    key = key_from(data / "scripts/mnist", 1)
    symbols = transcribe(data / "pages/opencv-digits/digits.png", key, closed=True).symbols
    cells = [
        ((box.top + box.bottom) // 40, (box.left + box.right) // 40)
        for box in (each.box for each in symbols)
    ]
    alone = (np.unique(cells, axis=0, return_counts=True)[1] == 1).sum()
    right = np.mean(
        [each.label == str(row // 5) for each, (row, _) in zip(symbols, cells, strict=True)]
    )
    print(
        f"| 5,000 digits, one MNIST example each | {alone} cells with one box, "
        f"{len(cells)} boxes, {right:.1%} right |"
    )


def walls(data):
    """With their given boxes, and one example of each sign from another wall."""
    folder = data / "scripts/hieroglyphs"
    with (folder / "FILES.tsv").open() as file:
        origin = {row[0]: Path(row[1]).name[:2] for row in csv.reader(file, delimiter="\t")}
    for wall in ("3", "5"):
        key = key_from(folder, 1, lambda each, wall=wall: origin[each.name] != f"0{wall}")
        rows = list(
            csv.reader((data / f"pages/hieroglyph-walls/{wall}.txt").read_text().splitlines())
        )
        with tempfile.TemporaryDirectory() as scratch:
            boxes = Path(scratch, "boxes.csv")
            boxes.write_text(
                "\n".join(["left,top,right,bottom", *(",".join(row[1:5]) for row in rows)])
            )
            page = data / f"pages/hieroglyph-walls/egyptianTexts{wall}.jpg"
            read = transcribe(page, key, boxes=boxes, closed=True, direction="columns-ltr").symbols
        truth = [Path(row[0]).stem.split("_")[1] for row in rows]
        right = [
            each.label == label
            for each, label in zip(read, truth, strict=True)
            if label in key.labels
        ]
        print(
            f"| Hieroglyph wall {wall}, {len(key.labels)} labels | "
            f"{np.mean(right):.1%} of {len(right)} signs right |"
        )


def main(data):
    print("| Composed page | Closed | By default | A third of the key |\n|---|---|---|---|")
    rates = defaultdict(list)
    for seed in range(SEEDS):
        for name, key, page, truth in composed_cases(data, seed):
            own = [error_rate(page, key, truth, closed=closed) for closed in (True, False)]
            rates[name].append([*own, error_rate(page, *with_a_third_of(key, truth))])
    for name, runs in rates.items():
        print(f"| {name} | {' | '.join(f'{each:.1f}' for each in np.mean(runs, axis=0))} |")
    print("\n| Real pages | Result |\n|---|---|")
    copiale_lines(data)
    digit_pages(data)
    walls(data)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
