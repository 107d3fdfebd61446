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
    example: int | None = None
    """The gallery's example that the confirmation made."""
    is_drawn: bool = False
    is_deleted: bool = False
    """Kept, so that finding the symbols again does not bring it back."""
    name: str | None = None
    """The file that it came from, on a sheet of crops."""

    @property
    def is_settled(self) -> bool:
        return self.label is not None or self.is_drawn or self.is_deleted


@dataclass(frozen=True)
class Edit:
    """One step. Joining and splitting delete some boxes and draw others."""

    confirm: tuple[int, ...] = ()
    label: str | None = None
    """For the symbols to confirm; without one, they are open again."""
    delete: tuple[int, ...] = ()
    draw: tuple[Box, ...] = ()


def edited(marks: Sequence[Mark], edit: Edit, direction: Direction) -> list[Mark]:
    confirm, delete = set(edit.confirm), set(edit.delete)
    if (confirm | delete) - {each.id for each in marks if not each.is_deleted}:
        raise StaleError("that symbol is no longer on the page; reload it")
    result = []
    for mark in marks:
        if mark.id in delete:
            mark = replace(mark, is_deleted=True, label=None, example=None)
        elif mark.id in confirm and mark.label != edit.label:
            mark = replace(mark, label=edit.label, example=None)
        result.append(mark)
    for box in edit.draw:
        _insert(result, Mark(_next_id(result), box, 0, is_drawn=True), direction)
    return result


def found_again(
    marks: Sequence[Mark], found: Sequence[tuple[Box, int]], direction: Direction
) -> list[Mark]:
    """Newly `found` boxes and their lines, except where the user has settled something."""
    settled, first = [each for each in marks if each.is_settled], _next_id(marks)
    result = [Mark(first + n, box, line) for n, (box, line) in enumerate(found)]
    # The new lines come first, so that the settled symbols find their places among them.
    for mark in settled:
        _insert(result, mark, direction)
    edges = np.array([each.box for each in settled]).reshape(-1, 4)

    def is_taken(box: Box) -> bool:
        overlap = np.minimum(edges[:, 2:], box[2:]) - np.maximum(edges[:, :2], box[:2])
        areas = np.prod(edges[:, 2:] - edges[:, :2], axis=1)
        own = (box.right - box.left) * (box.bottom - box.top)
        return bool((overlap.clip(0).prod(axis=1) > 0.6 * np.minimum(areas, own)).any())

    return [each for each in result if each.is_settled or not is_taken(each.box)]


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
    nearest = int((np.abs(along) + 20 * np.abs(across)).argmin())
    lines, line = np.array([each.line for each in marks]), marks[nearest].line
    breadths = edges[:, 3] - edges[:, 1]
    if abs(across[nearest]) > 0.9 * max(np.median(breadths), breadths[-1]):
        line += int(across[nearest] < 0)
        marks[:] = [replace(each, line=each.line + (each.line >= line)) for each in marks]
        place = np.count_nonzero(lines < line)
    else:
        place = np.count_nonzero((lines < line) | ((lines == line) & (along < 0)))
    marks.insert(place, replace(new, line=line))
