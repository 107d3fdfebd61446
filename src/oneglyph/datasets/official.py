"""Omniglot's 400 official trials: 20 runs of 20 queries against 20 examples."""

import zipfile
from pathlib import Path, PurePath

from oneglyph.datasets.dataset import Character, Dataset, Drawing, find_part
from oneglyph.errors import DataError


def official_runs(omniglot: Dataset) -> Dataset:
    """A group for each run. Each class has two drawings: its example, then its query."""
    folder = omniglot.omniglot_folder
    if folder is None:
        raise DataError(f"the official trials are Omniglot's, and {omniglot.name} is not Omniglot")
    part = find_part(folder, "all_runs") or folder  # The zip unpacks to run01, run02, ...
    characters = []
    try:
        root: Path | zipfile.Path = part if part.is_dir() else zipfile.Path(part)
        for run in (f"run{number:02}" for number in range(1, 21)):
            for line in (root / run / "class_labels.txt").read_text().splitlines():
                query, example = (
                    Drawing(name, (root / name).read_bytes()) for name in line.split()
                )
                characters.append(Character(run, PurePath(example.name).stem, (example, query)))
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        raise DataError(f"{folder}: all_runs.zip is missing or incomplete ({error})") from error
    return Dataset("Omniglot's official runs", tuple(characters))
