"""Find the pictures in folders as people really keep them."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

PICTURE_SUFFIXES = frozenset(
    {".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".webp", ".gif", ".bmp"}
    | {".avif", ".heic", ".heif", ".hif", ".jp2", ".pbm", ".pgm", ".ppm", ".pnm"}
)
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"})


def normalise(name: str) -> str:
    """One Unicode form for names, since macOS spells accents differently from other systems."""
    return unicodedata.normalize("NFC", name)


def is_clutter(name: str) -> bool:
    """Whether a file or folder is hidden, or one that a system leaves behind."""
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def is_picture_name(name: str, suffixes: frozenset[str] = PICTURE_SUFFIXES) -> bool:
    stem, dot, suffix = name.rpartition(".")
    is_full_stop = set(stem) == {"."}  # As in ..png, which only looks hidden.
    return (is_full_stop or not is_clutter(name)) and dot + suffix.lower() in suffixes


def natural_order(name: str) -> tuple[list[str | tuple[int, str]], str]:
    """A sort key that puts 2.png before 10.png."""
    parts = re.split(r"([0-9]+)", name)
    # Not by int(), which refuses thousands of digits.
    return [
        (len(digits := part.lstrip("0")), digits) if place % 2 else part
        for place, part in enumerate(parts)
    ], name


def find_pictures(
    paths: Iterable[str | Path], suffixes: frozenset[str] = PICTURE_SUFFIXES
) -> Iterator[str]:
    """Yield each path that is not a folder as it is, and the pictures below each folder.

    A folder that cannot be listed is yielded too, so that reading it reports the cause.
    """
    for path in map(str, paths):
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
            yield from _walk(path, suffixes, frozenset())
        else:
            yield path


def _walk(folder: str, suffixes: frozenset[str], ancestors: frozenset[Path]) -> Iterator[str]:
    real = Path(folder).resolve()
    if real in ancestors:  # A link that leads back up.
        return
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: natural_order(entry.name))
    except OSError:
        yield folder
        return
    for entry in entries:
        if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():  # noqa: PTH112
            if not is_clutter(entry.name):
                yield from _walk(entry.path, suffixes, ancestors | {real})
        elif is_picture_name(entry.name, suffixes):
            yield entry.path
