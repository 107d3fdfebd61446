"""Results as CSV, for the command line and the browser alike."""

import csv
import io
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from oneglyph.results import Box

Row: TypeAlias = dict[str, Any]

_FORMULA_STARTS = ("=", "+", "-", "@")


def flattened(row: Row, top: int) -> Row:
    """A classification's or a symbol's JSON, with its box and its candidates as columns."""
    flat = {name: value for name, value in row.items() if name not in ("box", "candidates", "note")}
    if "box" in row:
        flat |= zip(Box._fields, row["box"] or [None] * 4, strict=True)
    for place in range(top):
        candidate = row["candidates"][place] if place < len(row["candidates"]) else {}
        for name in ("label", "probability", "score"):
            flat[f"{name}_{place + 1}"] = candidate.get(name)
    return flat


def csv_lines(rows: Iterable[Row]) -> Iterator[str]:
    """The heading, then a line for each row."""
    for number, row in enumerate(rows):
        if number == 0:
            yield _line(row)
        yield _line(map(_spreadsheet_cell, row.values()))


def _line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue()


def _spreadsheet_cell(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith(_FORMULA_STARTS) or value.startswith(("'", "\t", "\r", "\n")):
        return f"'{value}"
    return value
