"""Results on standard output; messages and progress on standard error. Text stays text in each."""

import itertools
import json
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, TypeVar

from oneglyph.tables import Row, csv_lines

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")

_ROWS_THAT_SET_WIDTHS = 200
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
        for line in csv_lines(map(for_csv, rows)):
            sys.stdout.write(f"{printable(line.rstrip())}\n" if sys.stdout.isatty() else line)
    else:
        _show_table(map(for_table, rows))


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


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


def tracked(
    items: Iterable[T], description: str, count: Callable[[], int], *, fewest: int = 10
) -> Iterator[T]:
    """The items, with a bar if someone is watching and there are enough to wait for."""
    if not sys.stderr.isatty() or (total := count()) < fewest:
        yield from items
        return
    with progress_bar() as bar:
        yield from bar.track(items, total=total, description=description)


def summary(row: Row) -> Row:
    """The table's columns for a classification."""
    is_labelled = row["label"] is not None
    others = row["candidates"][1 if is_labelled else 0 :]
    notes = ", ".join(f"{each['label']} {each['probability']:.0%}" for each in others)
    reason = " ".join(str(each) for each in (row["reason"] or "error", row.get("group")) if each)
    return {
        "label": row["label"] if is_labelled else f"({reason})",
        "probability": f"{row['probability']:.0%}" if is_labelled else None,
        "other candidates": row["error"].removeprefix(f"{row['path']}: ")
        if row["error"]
        else row.get("note", notes),
    }


def _show_table(rows: Iterator[Row]) -> None:
    from rich.cells import cell_len

    first = list(itertools.islice(rows, _ROWS_THAT_SET_WIDTHS))
    if not first:
        return

    def cells(row: Row) -> list[str]:
        return ["" if value is None else printable(str(value)) for value in row.values()]

    opening = [list(first[0]), *map(cells, first)]
    widths = [max(map(cell_len, column)) for column in zip(*opening, strict=True)]
    for line in itertools.chain(opening, map(cells, rows)):
        padded = (
            text + " " * (width - cell_len(text)) for text, width in zip(line, widths, strict=True)
        )
        print("  ".join(padded).rstrip())


def printable(text: str) -> str:
    """With control characters spelt out, so that a name cannot steer the terminal."""
    if text.isprintable():
        return text
    return "".join(
        ascii(character)[1:-1]
        if unicodedata.category(character) in ("Cc", "Zl", "Zp") or character in _DIRECTION_CONTROLS
        else character
        for character in text
    )
