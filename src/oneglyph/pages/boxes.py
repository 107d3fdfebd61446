"""Read boxes from a CSV file, as `transcribe --format csv` writes them."""

import csv
import io
import itertools
import operator
import os
from collections import defaultdict
from pathlib import Path, PureWindowsPath

from oneglyph.errors import DataError, PictureError
from oneglyph.files import read_text
from oneglyph.pages.boxed import GivenBox
from oneglyph.pages.scans import Scan
from oneglyph.pictures.folders import normalise
from oneglyph.results import Box

_LARGEST_NUMBER = 10**6


class BoxFile:
    """The rows are in reading order. `path`, `page` and `line` may be left out."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._name = os.fspath(path)
        self._pages: dict[tuple[str, int], list[GivenBox]] = defaultdict(list)
        self._first_use: tuple[str | None, int] | None = None
        lines = io.StringIO(read_text(path).lstrip(), newline="").readlines()
        # Spreadsheets use a semicolon where the comma is the decimal mark.
        delimiter = max(",;\t", key=(lines or [""])[0].count)
        rows = csv.DictReader(lines, delimiter=delimiter, restval="", skipinitialspace=True)
        try:
            rows.fieldnames = [name.strip().lower() for name in rows.fieldnames or ()]
            if missing := [name for name in Box._fields if name not in rows.fieldnames]:
                raise DataError(f"{self._name}: its first row must name a column '{missing[0]}'")
            for row in rows:
                if any(row[name].strip() for name in Box._fields):  # Not blank, nor a page's error.
                    self._add(row)
        except (ValueError, csv.Error) as error:
            raise DataError(f"{self._name}, row {rows.line_num}: {error}") from error

    def of(self, scan: Scan) -> list[GivenBox]:
        """The boxes of the row's `path` that shares the longest ending with the page's."""
        own = _parts(str(Path(scan.path).absolute())) if scan.path else ()

        def shared(path: str) -> int:
            alike = map(operator.eq, _parts(path), own)
            return len(list(itertools.takewhile(bool, alike)))

        paths = {path: shared(path) for path, _ in self._pages}
        best = [path for path, length in paths.items() if length == max(paths.values())]
        if len(best) > 1 or (best and best[0] and own and not paths[best[0]]):
            raise PictureError(f"{self._name} has no boxes that are clearly this file's")
        if best == [""]:
            self._first_use = self._first_use or (scan.path, scan.number)
            if self._first_use[0] != scan.path:
                raise PictureError(f"{self._name} needs a column 'path' to serve several files")
        return self._pages.get((best[0], scan.number), []) if best else []

    def _add(self, row: dict[str, str]) -> None:
        box = Box(*(_number(row, name) for name in Box._fields))
        if box.right <= box.left or box.bottom <= box.top:
            raise ValueError("right must be more than left, and bottom more than top")
        page, line = (
            _number(row, name) if row.get(name, "").strip() else 1 for name in ("page", "line")
        )
        self._pages[row.get("path", "").strip().removeprefix("'"), page].append(GivenBox(box, line))


def _parts(path: str) -> tuple[str, ...]:
    """From the file's name upwards, whichever system wrote the path."""
    return PureWindowsPath(normalise(path)).parts[::-1]


def _number(row: dict[str, str], name: str) -> int:
    try:
        if 0 <= (number := float(row[name])) <= _LARGEST_NUMBER:
            return round(number)
    except ValueError:
        pass
    raise ValueError(f"{name} must be a number from 0 to {_LARGEST_NUMBER:,}, not {row[name]!r}")
