"""Read boxes from a CSV file, as `transcribe --format csv` writes them."""

import contextlib
import csv
import filecmp
import io
import itertools
import logging
import operator
import os
from collections import defaultdict
from pathlib import Path, PureWindowsPath

from oneglyph.errors import DataError, PictureError
from oneglyph.files import read_table
from oneglyph.pictures.folders import normalise
from oneglyph.pictures.scans import Scan
from oneglyph.reading.page import GivenBox
from oneglyph.results import Box

_LARGEST_NUMBER = 10**6
_Parts = tuple[str, ...]

_log = logging.getLogger(__name__)


class BoxFile:
    """The rows of each line are in reading order. `path`, `page` and `line` may be left out."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._name = os.fspath(path)
        self._files: dict[_Parts, dict[int, list[GivenBox]]] = defaultdict(
            lambda: defaultdict(list)
        )
        self._has_pages, self._first_file = False, ""
        self._sources: dict[_Parts, str] = {}
        self._owners: dict[_Parts, str] = {}
        self._used: set[tuple[_Parts, int]] = set()
        lines = io.StringIO(read_table(path), newline="").readlines()
        # Spreadsheets use a semicolon where the comma is the decimal mark.
        delimiter = max(",;\t", key=(lines or [""])[0].count)
        rows = csv.DictReader(lines, delimiter=delimiter, restval="", skipinitialspace=True)
        try:
            rows.fieldnames = [name.strip().lower() for name in rows.fieldnames or ()]
            if missing := [name for name in Box._fields if name not in rows.fieldnames]:
                raise DataError(f"{self._name}: its first row must name a column '{missing[0]}'")
            self._has_pages = "page" in rows.fieldnames
            for row in rows:
                if any(row[name].strip() for name in Box._fields):  # Not blank, nor a page's error.
                    self._add(row)
        except (ValueError, csv.Error) as error:
            raise DataError(f"{self._name}, row {rows.line_num}: {error}") from error
        if not self._files:
            raise DataError(f"{self._name} holds no boxes")
        self._namesakes: dict[_Parts, list[_Parts]] = defaultdict(list)
        for parts in self._files:
            self._namesakes[parts[:1]].append(parts)

    def of(self, scan: Scan) -> list[GivenBox]:
        if scan.number > 1 and not self._has_pages:
            raise PictureError(f"{self._name} needs a column 'page' to serve several pages")
        file = self._file_for(scan.path)
        if scan.number not in self._files[file]:
            raise PictureError(f"{self._name} has no boxes for this page")
        self._used.add((file, scan.number))
        return sorted(self._files[file][scan.number], key=lambda each: each.line)

    def report_unused(self) -> None:
        pages = ((file, *page) for file, own in self._files.items() for page in own.items())
        if count := sum(
            len(boxes) for file, page, boxes in pages if (file, page) not in self._used
        ):
            _log.warning("%s: %d box(es) name a path or page that was not read", self._name, count)

    def _file_for(self, path: str | None) -> _Parts:
        """The rows' `path` that shares the longest ending with the page's."""
        if len(self._files) == 1 and (path is None or () in self._files):
            self._first_file = self._first_file or str(path)
            if self._first_file != str(path):
                raise PictureError(f"{self._name} needs a column 'path' to serve several files")
            return next(iter(self._files))
        own = _parts(str(Path(path or "").absolute()))
        by_length = defaultdict(list)
        for parts in self._namesakes[own[:1]]:
            by_length[len(list(itertools.takewhile(bool, map(operator.eq, parts, own))))].append(
                parts
            )
        best = by_length[max(by_length)] if by_length else []
        if len(best) != 1 or not self._may_be(best[0], str(path)):
            raise PictureError(f"{self._name} has no boxes that are clearly this file's")
        return best[0]

    def _may_be(self, file: _Parts, path: str) -> bool:
        """A folder may have moved, but rows that name another picture here are not this one's."""
        named = (folder / self._sources[file] for folder in (Path(self._name).parent, Path()))
        others = [each for each in named if each.is_file()]
        # Without the file to compare with, its folder's name must agree, if it gives one.
        if not others and file[1:2] not in ((), _parts(str(Path(path).absolute()))[1:2]):
            return False
        owner = self._owners.setdefault(file, path) if not others else path
        with contextlib.suppress(OSError):  # An upload has a name, but is no file.
            return any(filecmp.cmp(path, each, shallow=False) for each in others or [Path(owner)])
        return owner == path

    def _add(self, row: dict[str, str]) -> None:
        box = Box(*(_number(row, name) for name in Box._fields))
        if box.right <= box.left or box.bottom <= box.top:
            raise ValueError("right must be more than left, and bottom more than top")
        page, line = (_number(row, name) if name in row else 1 for name in ("page", "line"))
        file = _parts(source := row.get("path", "").strip().removeprefix("'"))
        self._sources[file] = source
        if self._files and bool(file) != bool(next(iter(self._files))):
            raise ValueError("path must be given in all rows or in none")
        self._files[file][page].append(GivenBox(box, line))


def _parts(path: str) -> _Parts:
    """From the file's name upwards, whichever system wrote the path."""
    return PureWindowsPath(normalise(path)).parts[::-1]


def _number(row: dict[str, str], name: str) -> int:
    try:
        if 0 <= (number := float(row[name])) <= _LARGEST_NUMBER:
            return round(number)
    except ValueError:
        pass
    raise ValueError(f"{name} must be a number from 0 to {_LARGEST_NUMBER:,}, not {row[name]!r}")
