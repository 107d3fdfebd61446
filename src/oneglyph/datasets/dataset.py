"""Labelled pictures for training and evaluation: classes, optionally in groups (alphabets)."""

import os
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePath, PurePosixPath

from oneglyph.datasets.download import download_omniglot
from oneglyph.errors import DataError
from oneglyph.pictures.folders import find_pictures, is_clutter, is_picture_name, normalise

_OMNIGLOT_PARTS = ("images_background", "images_evaluation")


@dataclass(frozen=True)
class Drawing:
    """One picture of a class."""

    name: str
    source: str | bytes
    """A path, or the content of a zip member."""


@dataclass(frozen=True)
class Character:
    """One class."""

    group: str
    name: str
    drawings: tuple[Drawing, ...]


@dataclass(frozen=True)
class Dataset:
    """Classes of pictures. Nothing is decoded until they are used."""

    name: str
    characters: tuple[Character, ...]
    omniglot_folder: Path | None = None
    """Where Omniglot's files are, if this is Omniglot."""

    @classmethod
    def load(cls, data: "str | os.PathLike[str] | Dataset") -> "Dataset":
        """Read a folder of class folders, a folder that holds Omniglot, or the word `omniglot`.

        Each may be zipped or unpacked. The word downloads it once into the user's cache.
        """
        if isinstance(data, Dataset):
            return data
        folder = Path(data)
        if data == "omniglot" and not folder.is_dir():
            folder = download_omniglot()
        if not folder.is_dir():
            raise DataError(f"{folder}: no such folder")

        parts = [part for name in _OMNIGLOT_PARTS if (part := find_part(folder, name))]
        if parts:
            # Whatever wraps them, Omniglot's paths end in alphabet/character/drawing.
            files = (
                (PurePath(*path.parts[-3:]), source)
                for part in parts
                for path, source in read_part(part)
            )
            return cls("Omniglot", _characters(files), omniglot_folder=folder)
        characters = _characters(read_part(folder)) or _characters(_zipped(folder))
        if len(characters) < 2:
            raise DataError(f"{folder}: needs two or more subfolders of pictures, one per class")
        return cls(folder.resolve().name, characters)

    @property
    def groups(self) -> list[str]:
        return list(dict.fromkeys(character.group for character in self.characters))

    def where(self, keep: Callable[[Character], bool]) -> "Dataset":
        """The classes for which `keep` is true."""
        return replace(self, characters=tuple(filter(keep, self.characters)))

    def with_drawings(self, choose: Callable[[Character], Iterable[Drawing]]) -> "Dataset":
        """The same classes, each with only the drawings that `choose` gives for it."""
        characters = (replace(each, drawings=tuple(choose(each))) for each in self.characters)
        return replace(self, characters=tuple(characters))


def find_part(folder: Path, name: str) -> Path | None:
    """The zip or, failing that, the unpacked folder of that name."""
    return next((path for path in (folder / f"{name}.zip", folder / name) if path.exists()), None)


def read_part(part: Path) -> Iterator[tuple[PurePath, str | bytes]]:
    """Each picture of a folder or a zip: its path inside, and where to read it from."""
    if part.is_dir():
        for path in find_pictures([part]):
            yield Path(path).relative_to(part), path
        return
    try:
        with zipfile.ZipFile(part) as archive:
            for name in sorted(archive.namelist()):
                member = PurePosixPath(name)
                if is_picture_name(member.name) and not any(map(is_clutter, member.parts)):
                    yield member, archive.read(name)
    except (OSError, zipfile.BadZipFile) as error:
        raise DataError(f"{part}: {error}") from error


def _zipped(folder: Path) -> Iterator[tuple[PurePath, str | bytes]]:
    """The pictures of the zips in a folder. Each zip is a group."""
    for archive in sorted(folder.rglob("*.zip")):
        for path, source in read_part(archive):
            yield archive.relative_to(folder).with_suffix("") / path, source


def _characters(files: Iterable[tuple[PurePath, str | bytes]]) -> tuple[Character, ...]:
    found: Mapping[tuple[str, str], list[Drawing]] = defaultdict(list)
    for path, source in files:
        *folders, _ = path.parts
        if folders:  # A picture beside the class folders has no class.
            group, name = normalise("/".join(folders[:-1])), normalise(folders[-1])
            found[group, name].append(Drawing(path.as_posix(), source))
    return tuple(Character(*key, tuple(found[key])) for key in sorted(found))
