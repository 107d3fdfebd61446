"""The symbol error rate of a transcription against the true one."""

import csv
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from oneglyph.errors import DataError, PictureError
from oneglyph.files import read_table
from oneglyph.gallery.gallery import Gallery
from oneglyph.pictures.folders import normalise
from oneglyph.results import Direction, SymbolErrors
from oneglyph.transcription import transcribe_each

TRUTH_FILE = "truth.tsv"
_NOT_IN_KEY = "?"


def symbol_errors(
    truth: str | os.PathLike[str],
    gallery: Gallery,
    *,
    closed: bool = False,
    direction: Direction = "ltr",
    boxes: str | os.PathLike[str] | None = None,
) -> SymbolErrors:
    """Transcribe the pages that a truth file (or a folder's truth.tsv) names, and count errors."""
    path = Path(truth, TRUTH_FILE) if Path(truth).is_dir() else Path(truth)
    expected = {
        str(path.parent / name): (name, labels) for name, labels in _read_truth(path).items()
    }
    read: dict[str | None, list[str]] = {file: [] for file in expected}
    for page, _ in transcribe_each(
        list(expected), gallery, closed=closed, direction=direction, boxes=boxes
    ):
        if page.error:  # A figure that left it out would not be comparable.
            raise PictureError(page.error)
        read[page.path] += [each.label or _NOT_IN_KEY for each in page.symbols]
    return SymbolErrors(
        {
            name: (edit_distance(labels, read[file]), len(labels))
            for file, (name, labels) in expected.items()
        }
    )


def edit_distance(truth: Sequence[str], read: Sequence[str]) -> int:
    """The fewest substitutions, insertions and deletions that turn one into the other."""
    _, codes = np.unique([*read, *truth], return_inverse=True)
    places = row = np.arange(len(read) + 1)
    for code in codes[len(read) :]:
        steps = np.minimum(row[1:] + 1, row[:-1] + (codes[: len(read)] != code))
        row = np.minimum.accumulate(np.concatenate([[row[0] + 1], steps]) - places) + places
    return int(row[-1])


def _read_truth(path: Path) -> dict[str, list[str]]:
    """Each row has a file's name, a tab, and labels. A file may have many rows."""
    truth: dict[str, list[str]] = {}
    spellings: dict[Path, str] = {}
    for number, row in enumerate(read_table(path).splitlines(), 1):
        if row.startswith('"'):  # Only then, since a quotation mark is a label like any other.
            row = "\t".join(next(csv.reader([row], delimiter="\t")))
        name, tab, labels = row.partition("\t")
        if row.strip() and not (tab and name.strip() and "\t" not in labels.rstrip()):
            raise DataError(
                f"{path}, row {number}: expected a file's name, one tab, and its labels"
            )
        if row.strip() and not (path.parent / name.strip()).is_file():
            raise DataError(f"{path}, row {number}: there is no file {name.strip()!r} beside it")
        if row.strip():
            first = spellings.setdefault((path.parent / name.strip()).resolve(), name.strip())
            truth.setdefault(first, []).extend(normalise(labels).split())
    if not any(truth.values()):
        raise DataError(f"{path} holds no labels")
    return truth
