"""What the user has decided about a page's symbols, and the edits that change it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from oneglyph.errors import StaleError
from oneglyph.gallery.history import counted
from oneglyph.layout.runs import overlaps
from oneglyph.reading.page import SAME_BOX
from oneglyph.results import Box, Direction


@dataclass(frozen=True)
class Mark:
    """A symbol's box. A page's marks are kept in reading order."""

    id: int
    """0 until it is saved. No two marks ever have the same."""
    box: Box
    line: int
    label: str | None = None
    """Set once the user has confirmed it. No reading changes it then."""
    is_drawn: bool = False
    is_deleted: bool = False
    """Kept, so that finding the symbols again does not bring it back."""
    name: str | None = None
    """The file that it came from, on a sheet of crops."""
    revision: int = 0
    """The page's, when something was last decided about this symbol."""

    @property
    def is_settled(self) -> bool:
        return bool(self.label or self.is_drawn or self.is_deleted)


@dataclass(frozen=True)
class Edit:
    """One step. Joining and splitting delete some boxes and draw others."""

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012 (a misspelt label must not reopen)

    confirm: tuple[int, ...] = ()
    label: str | None = None
    """For the symbols to confirm and the boxes to draw; without one, they are open again."""
    delete: tuple[int, ...] = ()
    draw: tuple[Box, ...] = ()
    revision: int = 0
    """The page's, as its sender saw it."""
    step: int | None = None
    """The history's latest, as its sender saw it."""

    @property
    def description(self) -> str:
        chosen = counted(len(self.confirm), "symbol")
        parts = {
            f"confirm {chosen} as {self.label!r}"
            if self.label
            else f"reopen {chosen}": self.confirm,
            f"delete {counted(len(self.delete), 'symbol')}": self.delete,
            f"draw {len(self.draw)} box{'es' * (len(self.draw) > 1)}": self.draw,
        }
        return " and ".join(text for text, wanted in parts.items() if wanted)


def edited(marks: Sequence[Mark], edit: Edit, direction: Direction) -> list[Mark]:
    confirm, delete = set(edit.confirm), set(edit.delete)
    if (confirm | delete) - {each.id for each in marks if not each.is_deleted}:
        raise StaleError("that symbol is no longer on the page")
    for mark in (each for each in marks if each.id in confirm | delete):
        if mark.revision > edit.revision and (mark.id in delete or mark.label != edit.label):
            now = f"confirmed as {mark.label!r}" if mark.label else "reopened"
            raise StaleError(f"that symbol has since been {now} elsewhere, so it was left as it is")
    shown = [
        replace(each, label=edit.label) if each.id in confirm else each
        for each in marks
        if not each.is_deleted and each.id not in delete
    ]
    drawn = np.array([each.box for each in shown if each.is_drawn], float).reshape(-1, 4)
    for box in edit.draw:
        if (overlaps(drawn, np.array(box, float)) >= SAME_BOX).any():
            raise StaleError("that box has been drawn already")
        _insert(shown, Mark(0, box, 0, edit.label, is_drawn=True), direction)
    gone = (each for each in marks if each.is_deleted or (each.id in delete and not each.is_drawn))
    return shown + [replace(each, is_deleted=True, label=None) for each in gone]


def found_again(
    marks: Sequence[Mark], found: Sequence[tuple[Box, int]], direction: Direction
) -> list[Mark]:
    """The marks for newly `found` boxes and their lines. Settled ones all stay."""
    shown = [Mark(0, *each) for each in found]
    edges, apart = np.array([box for box, _ in found], float).reshape(-1, 4), []
    for mark in sorted(
        (each for each in marks if not each.is_deleted), key=lambda each: not each.is_settled
    ):
        fits = overlaps(edges, np.array(mark.box, float))
        place = int(fits.argmax()) if len(found) else -1
        if (
            found
            and not shown[place].id
            and (fits[place] >= SAME_BOX if mark.is_settled else found[place][0] == mark.box)
        ):
            shown[place] = replace(mark, line=found[place][1])
        elif mark.is_settled:
            apart.append(mark)
    for mark in apart:
        _insert(shown, mark, direction)
    return shown + [each for each in marks if each.is_deleted]


def _insert(marks: list[Mark], new: Mark, direction: Direction) -> None:
    """Put a mark on its nearest neighbour's line, or on a new one if none is level with it."""
    if not marks:
        marks.append(replace(new, line=1))
        return
    edges = np.array([each.box for each in (*marks, new)])
    edges = edges[:, [1, 0, 3, 2]] if direction.startswith("columns") else edges
    # Both rise in reading order.
    along = (edges[:, 0] + edges[:, 2]) / (-2 if direction == "rtl" else 2)
    across = (edges[:, 1] + edges[:, 3]) / (-2 if direction == "columns-rtl" else 2)
    along, across = along[:-1] - along[-1], across[:-1] - across[-1]
    breadths = edges[:, 3] - edges[:, 1]
    # A line of the next block of text may be just as level, so a little off counts for nothing.
    off_level = (np.abs(across) - 0.4 * np.median(breadths)).clip(0)
    nearest = int((np.abs(along) + 20 * off_level).argmin())
    lines, line = np.array([each.line for each in marks]), marks[nearest].line
    if abs(across[nearest]) > 0.9 * max(np.median(breadths), breadths[-1]):
        line += int(across[nearest] < 0)
        marks[:] = [replace(each, line=each.line + (each.line >= line)) for each in marks]
        place = np.count_nonzero(lines < line)
    else:
        place = np.count_nonzero((lines < line) | ((lines == line) & (along < 0)))
    marks.insert(place, replace(new, line=line))
