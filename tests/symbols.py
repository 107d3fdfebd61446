"""Made-up symbols, so that most tests need no data set."""

import zipfile

import cv2
import numpy as np
from PIL import Image
from variations import saved

from oneglyph.datasets.splits import TEST_ALPHABETS, VALIDATION_ALPHABETS


def draw(symbol, hand=0, *, side=80):
    """Black on white. Equal `symbol` numbers give one shape, and each `hand` draws it its way."""
    strokes = np.random.default_rng(symbol).uniform(0.15, 0.85, (2, 4, 2))
    strokes += np.random.default_rng([symbol, hand]).normal(0, 0.015, strokes.shape)
    grey = np.full((side, side), 255, np.uint8)
    cv2.polylines(grey, list((strokes * side).astype(np.int32)), False, 0, max(2, side // 40))
    return grey


def write(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, "PNG" if path.name == "..png" else None)
    return path


def write_classes(folder, symbols, hands=4):
    for symbol in symbols:
        for hand in range(hands):
            write(folder / f"s{symbol}" / f"{hand}.png", draw(symbol, hand))
    return folder


def write_small_omniglot(folder):
    """Zips in Omniglot's layout, with its evaluation alphabets' names and made-up characters."""
    parts = {
        "images_background": ["Greek", "Latin", "Korean"],
        "images_evaluation": sorted(TEST_ALPHABETS | VALIDATION_ALPHABETS),
    }
    symbol = 1000
    for part, alphabets in parts.items():
        with zipfile.ZipFile(folder / f"{part}.zip", "w") as archive:
            archive.writestr(f"__MACOSX/{part}/Greek/character01/._1.png", "clutter")
            for alphabet in alphabets:
                for character in range(1, 5):
                    symbol += 1
                    for hand in range(3):
                        name = f"{part}/{alphabet}/character{character:02}/{hand}.png"
                        archive.writestr(name, saved(draw(symbol, hand)))
    with zipfile.ZipFile(folder / "all_runs.zip", "w") as archive:
        for run in range(1, 21):
            lines = []
            for item in range(3):
                symbol += 1
                query = f"run{run:02}/test/item{item}.png"
                example = f"run{run:02}/training/class{2 - item}.png"
                archive.writestr(query, saved(draw(symbol, 1)))
                archive.writestr(example, saved(draw(symbol, 0)))
                lines.append(f"{query} {example}\n")
            archive.writestr(f"run{run:02}/class_labels.txt", "".join(lines))
    return folder


def page_of(rows):
    """Symbols in a grid, 90 pixels apart along a row. None leaves a gap."""
    page = np.full((100 * len(rows) + 60, 90 * max(map(len, rows)) + 90), 255, np.uint8)
    for row, symbols in enumerate(rows):
        for column, symbol in enumerate(symbols):
            if symbol is not None:
                top, left = 40 + 100 * row, 50 + 90 * column
                page[top : top + 80, left : left + 80] = draw(symbol, 1 + row * 20 + column)
    return page
