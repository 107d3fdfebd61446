"""A key as a folder: reading the labels from one, and writing a gallery out as one."""

import json
import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path

from oneglyph.errors import GalleryError
from oneglyph.gallery.labels import LABELS_FILE, UNFINISHED_FILE, labelled_key, read_labels
from oneglyph.gallery.store import Store
from oneglyph.model.model import Model
from oneglyph.pictures.decoding import Picture, usual_suffix
from oneglyph.pictures.folders import (
    PICTURE_SUFFIXES,
    find_pictures,
    is_clutter,
    is_picture_name,
)

_log = logging.getLogger(__name__)

# Meant as examples, most likely, so they are not passed over in silence as notes are.
_UNREADABLE_SUFFIXES = frozenset({".svg", ".eps", ".pdf", ".psd", ".xcf", ".jxl", ".ico", ".dng"})
_PORTABLE_NAME = re.compile(r"(?!(con|prn|aux|nul|com.|lpt.)(\.|$))\w([\w .-]{0,48}\w)?", re.I)


def labelled_pictures(folder: str | os.PathLike[str], model: Model) -> list[tuple[str, Picture]]:
    """Each picture's label and path."""
    if folder == "":  # An unset shell variable, which Path would take for the current folder.
        raise GalleryError("the key folder's name is empty")
    folder = Path(folder)
    if not folder.is_dir():
        raise GalleryError(f"{folder}: {'not a' if folder.exists() else 'no such'} folder")
    files: list[tuple[Sequence[str], Picture]] = []
    for path in find_pictures([folder], PICTURE_SUFFIXES | _UNREADABLE_SUFFIXES):
        if Path(path).suffix.lower() in _UNREADABLE_SUFFIXES:
            _log.warning("passed over %s: save it as a PNG to use it as an example", path)
        else:
            files.append((Path(path).relative_to(folder).parts or (folder.name,), path))
    if (folder / UNFINISHED_FILE).exists():
        files.append(((UNFINISHED_FILE,), b""))
    if not files:
        raise GalleryError(f"{folder}: no pictures in this folder")
    table = folder / LABELS_FILE
    try:
        renamed = read_labels(table.read_bytes(), str(table)) if table.exists() else {}
    except OSError as error:
        raise GalleryError(f"{table}: {error.strerror}") from error
    return labelled_key(files, renamed, model, str(folder))


def write_key_folder(store: Store, folder: Path) -> int:
    """Write the original files, a subfolder for each label, and return how many there were."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise GalleryError(f"{folder} is not an empty folder; export needs a new or empty one")
    labels = list(counts := store.counts())
    subfolders = dict(zip(_portable_names(labels, "label"), labels, strict=True))
    total = sum(counts.values())
    # One with most of the pictures is listed too, or it might be taken for an unzipped key.
    renamed = {
        name: label
        for name, label in subfolders.items()
        if name != label or 2 * counts[label] > total
    }
    written = 0
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / UNFINISHED_FILE).write_text("This export has not finished.\n")
        if renamed:
            text = json.dumps(renamed, ensure_ascii=False, indent=1)
            (folder / LABELS_FILE).write_text(text, encoding="utf-8")
        for subfolder, label in subfolders.items():
            (folder / subfolder).mkdir()
            examples = store.examples(label)
            stems = _portable_names([Path(each.name).stem for each in examples], "example")
            for example, stem in zip(examples, stems, strict=True):
                if (content := store.content(example.id)) is None:
                    continue  # Someone has just removed it.
                is_named = is_picture_name(example.name)
                suffix = Path(example.name).suffix if is_named else usual_suffix(content)
                with (folder / subfolder / f"{stem}{suffix}").open("xb") as file:
                    file.write(content)
                written += 1
        (folder / UNFINISHED_FILE).unlink()
    except OSError as error:
        raise GalleryError(f"cannot export to {folder}: {error.strerror}") from error
    return written


def _portable_names(texts: list[str], stand_in: str) -> list[str]:
    """Each text itself where any file system can hold it, even one that takes `a` for `A`."""
    taken, names = {LABELS_FILE, UNFINISHED_FILE}, []
    for number, text in enumerate(texts, 1):
        is_portable = _PORTABLE_NAME.fullmatch(text) and not is_clutter(text)
        # A portable name has no brackets, so the stand-ins clash with none.
        name = text if is_portable and text.casefold() not in taken else f"{stand_in} ({number})"
        taken.add(name.casefold())
        names.append(name)
    return names
