"""What a label may be, and which label a key's file gets: the same for every interface."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from oneglyph.errors import GalleryError
from oneglyph.model.calibration import KeyProfile
from oneglyph.model.model import Model
from oneglyph.pictures.decoding import Picture
from oneglyph.pictures.folders import normalise

LABELS_FILE = "oneglyph-labels.json"
"""Maps subfolders and files to labels, for labels that cannot be their names."""
UNFINISHED_FILE = "oneglyph-unfinished.txt"
"""Lies in a key folder for as long as it is being exported."""

_SAMPLE = 40


def checked_label(label: str) -> str:
    """Any text is a label. It is kept in one Unicode form."""
    if not isinstance(label, str) or not label:
        raise GalleryError(f"a label must be some text, not {label!r}")
    try:
        label.encode()
    except UnicodeEncodeError:
        raise GalleryError(f"the label {label!r} is not valid Unicode; rename it") from None
    return normalise(label)


def new_label(label: str) -> str:
    """Without stray space around it, which would make an unseen twin. Space alone may be one."""
    return checked_label(label).strip() or checked_label(label)


def read_labels(content: bytes, name: str) -> dict[str, str]:
    try:
        table = json.loads(content)
    except ValueError as error:
        raise GalleryError(f"{name}: {error}") from error
    if not isinstance(table, dict) or not all(isinstance(each, str) for each in table.values()):
        raise GalleryError(f'{name}: expected {{"subfolder": "label", ...}}')
    return {normalise(each): label for each, label in table.items()}


def labelled_key(
    files: Sequence[tuple[Sequence[str], Picture]],
    renamed: Mapping[str, str],
    model: Model,
    name: str,
) -> list[tuple[str, Picture]]:
    """From each picture's path within the key: its subfolder's name or, at the top, its stem."""
    if any(tuple(parts) == (UNFINISHED_FILE,) for parts, _ in files):
        raise GalleryError(f"{name} is an export that did not finish; export it again")
    subfolders = Counter(parts[0] for parts, _ in files if len(parts) > 1)
    for subfolder, count in subfolders.most_common(1):
        inside = [picture for parts, picture in files if len(parts) > 1 and parts[0] == subfolder]
        most = len(files) * (0.5 if len(subfolders) == 1 else 0.8)
        is_meant = normalise(subfolder) in renamed
        # What unzipping a key leaves: every picture would get the inner folder's name.
        if count > max(2, most) and not is_meant and not _show_one_symbol(inside, model):
            raise GalleryError(
                f"{name} has most of its pictures in the one subfolder {subfolder!r}, "
                "with different symbols in it; "
                "name that subfolder as the key, or give its pictures their label outright"
            )
    return [(_label_of(parts, renamed), picture) for parts, picture in files]


def _label_of(parts: Sequence[str], renamed: Mapping[str, str]) -> str:
    name = normalise(parts[0])
    own = name if len(parts) > 1 else name.rpartition(".")[0] or name
    return renamed.get(name, renamed.get(own, own))


def _show_one_symbol(pictures: Sequence[Picture], model: Model) -> bool:
    """Whether they are, on the whole, more alike than different symbols are."""
    batches = model.embed_batches(pictures[:: 1 + len(pictures) // _SAMPLE])
    sample = np.array(
        [
            each.outcome
            for batch in batches
            for each in batch
            if isinstance(each.outcome, np.ndarray)
        ]
    )
    if len(sample) < 2:
        return True
    likeness = KeyProfile.of(len(sample), model.spec.head.scores(sample, sample)).crowding
    calibration = model.spec.calibration
    return likeness > (calibration.usual_crowding + 2 * calibration.pair_threshold) / 3
