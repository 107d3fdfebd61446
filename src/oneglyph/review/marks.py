"""What the user has decided about a page's symbols, and the edits that change it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from oneglyph.errors import OneglyphError
from oneglyph.results import Box, Direction


class StaleError(OneglyphError):
    """What a request names is no longer there."""


@dataclass(frozen=True)
class Mark:
    """A symbol's box. A page's marks are kept in reading order."""

    id: int
    box: Box
    line: int
    label: str | None = None
    """Set once the user has confirmed it. No reading changes it then."""
    is_drawn: bool = False
    is_deleted: bool = False
    """Kept, so that finding the symbols again does not bring it back."""
    name: str | None = None
    """The file that it came from, on a sheet of crops."""


@dataclass(frozen=True)
class Edit:
    """One step. Joining and splitting delete some boxes and draw others."""

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012 (a misspelt label must not reopen)

    confirm: tuple[int, ...] = ()
    label: str | None = None
    """For the symbols to confirm and the boxes to draw; without one, they are open again."""
    delete: tuple[int, ...] = ()
    draw: tuple[Box, ...] = ()


def edited(marks: Sequence[Mark], edit: Edit, direction: Direction) -> list[Mark]:
    confirm, delete = set(edit.confirm), set(edit.delete)
    if (confirm | delete) - {each.id for each in marks if not each.is_deleted}:
        raise StaleError("that symbol is no longer on the page; reload it")
    shown = [
        replace(each, label=edit.label) if each.id in confirm else each
        for each in marks
        if not each.is_deleted and each.id not in delete
    ]
    for number, box in enumerate(edit.draw, _next_id(marks)):
        _insert(shown, Mark(number, box, 0, edit.label, is_drawn=True), direction)
    gone = (each for each in marks if each.is_deleted or (each.id in delete and not each.is_drawn))
    return shown + [replace(each, is_deleted=True, label=None) for each in gone]


def found_again(
    marks: Sequence[Mark], found: Sequence[tuple[Box, int]], direction: Direction
) -> list[Mark]:
    """Newly `found` boxes and their lines, except where the user has settled something."""
    edges = np.array([box for box, _ in found]).reshape(-1, 4)
    areas, first = np.prod(edges[:, 2:] - edges[:, :2], axis=1), _next_id(marks)
    is_taken, apart = np.zeros(len(found), bool), []
    # Each settled symbol takes the place, in reading order, of the new box that it overlaps most.
    placed: list[tuple[int, Mark]] = []
    for mark in (each for each in marks if each.label or each.is_drawn or each.is_deleted):
        box, area = mark.box, (mark.box.right - mark.box.left) * (mark.box.bottom - mark.box.top)
        sides = np.minimum(edges[:, 2:], box[2:]) - np.maximum(edges[:, :2], box[:2])
        overlap = sides.clip(0).prod(axis=1)
        is_taken |= overlap > 0.6 * (np.maximum if mark.is_deleted else np.minimum)(areas, area)
        if not mark.is_deleted and overlap.any():
            placed.append((place := int(overlap.argmax()), replace(mark, line=found[place][1])))
        elif not mark.is_deleted:
            apart.append(mark)
    placed += [(n, Mark(first + n, *found[n])) for n in np.flatnonzero(~is_taken).tolist()]
    shown = [mark for _, mark in sorted(placed, key=lambda each: each[0])]
    for mark in apart:
        _insert(shown, mark, direction)
    return shown + [each for each in marks if each.is_deleted]


def _next_id(marks: Sequence[Mark]) -> int:
    return 1 + max((each.id for each in marks), default=0)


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
