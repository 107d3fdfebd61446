"""Results on standard output; messages and progress on standard error. Text stays text in each."""

import csv
import itertools
import json
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

Row: TypeAlias = dict[str, Any]
T = TypeVar("T")

_ROWS_THAT_SET_WIDTHS = 200
_FORMULA_STARTS = ("=", "+", "-", "@")
_DIRECTION_CONTROLS = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


class Format(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"
    CSV = "csv"


def show(
    rows: Iterable[Row],
    form: Format,
    *,
    for_csv: Callable[[Row], Row] = dict,
    for_table: Callable[[Row], Row] = dict,
) -> None:
    """Print JSON rows as they come. The two functions flatten one for the other formats."""
    if form is Format.JSONL:
        for row in rows:
            print(json.dumps(row))
    elif form is Format.CSV:
        _show_csv(map(for_csv, rows))
    else:
        _show_table(map(for_table, rows))


def tell(message: str) -> None:
    print(_printable(message), file=sys.stderr)


def progress_bar() -> "Progress":
    """A bar with the time left. It draws only on a terminal."""
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True, soft_wrap=True),
        redirect_stdout=sys.stdout.isatty(),
        disable=not sys.stderr.isatty(),
        transient=True,
    )


def tracked(items: Iterable[T], description: str, count: Callable[[], int]) -> Iterator[T]:
    """The items, with a bar if someone is watching and there are enough to wait for."""
    if not sys.stderr.isatty() or (total := count()) < 10:
        yield from items
        return
    with progress_bar() as bar:
        yield from bar.track(items, total=total, description=description)


def _show_csv(rows: Iterator[Row]) -> None:
    for number, row in enumerate(rows):
        # Made for each row, since a progress bar swaps sys.stdout.
        writer = csv.writer(sys.stdout)
        if number == 0:
            writer.writerow(row)
        writer.writerow(_spreadsheet_cell(value) for value in row.values())


def _spreadsheet_cell(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith(_FORMULA_STARTS) or value.startswith(("'", "\t", "\r", "\n")):
        value = f"'{value}"
    return _printable(value) if sys.stdout.isatty() else value


def _show_table(rows: Iterator[Row]) -> None:
    from rich.cells import cell_len

    first = list(itertools.islice(rows, _ROWS_THAT_SET_WIDTHS))
    if not first:
        return

    def cells(row: Row) -> list[str]:
        return ["" if value is None else _printable(str(value)) for value in row.values()]

    opening = [list(first[0]), *map(cells, first)]
    widths = [max(map(cell_len, column)) for column in zip(*opening, strict=True)]
    for line in itertools.chain(opening, map(cells, rows)):
        padded = (
            text + " " * (width - cell_len(text)) for text, width in zip(line, widths, strict=True)
        )
        print("  ".join(padded).rstrip())


def _printable(text: str) -> str:
    """With control characters spelt out, so that a name cannot steer the terminal."""
    if text.isprintable():
        return text
    return "".join(
        ascii(character)[1:-1]
        if unicodedata.category(character) in ("Cc", "Zl", "Zp") or character in _DIRECTION_CONTROLS
        else character
        for character in text
    )
