"""The pages under review and their marks, in the gallery's file."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from oneglyph.errors import MissingError
from oneglyph.gallery.gallery import Gallery
from oneglyph.gallery.history import Kind
from oneglyph.gallery.store import NewExample, put_example
from oneglyph.results import Box, Direction
from oneglyph.review.marks import Mark

_PAGES = "SELECT id, name, number, direction, revision FROM pages WHERE name IS NOT NULL"
_CLOSEST_PLACES = 1e-3


@dataclass(frozen=True)
class StoredPage:
    id: int
    name: str
    number: int
    direction: Direction
    revision: int = 0
    """Rises whenever something is decided about one of its symbols."""


class PageStore:
    def __init__(self, gallery: Gallery) -> None:
        self._file, self._model_key = gallery.store, gallery.model_key

    def pages(self) -> list[StoredPage]:
        return [StoredPage(*row) for row in self._file.select(f"{_PAGES} ORDER BY id")]

    def page(self, page: int) -> StoredPage:
        if not (rows := self._file.select(f"{_PAGES} AND id = ?", page)):
            raise MissingError(f"there is no page {page}")
        return StoredPage(*rows[0])

    def twin_of(self, page: StoredPage, digest: bytes) -> StoredPage | None:
        """The same page of the same file, if it has been added before."""
        query = f"{_PAGES} AND digest = ? AND name = ? AND number = ? AND direction = ?"
        rows = self._file.select(query, digest, page.name, page.number, page.direction)
        return StoredPage(*rows[0]) if rows else None

    def picture(self, page: int) -> bytes:
        with self._file.as_it_stands():
            query = "SELECT content FROM page_pictures WHERE page = ?"
            return bytes(self._file.select(query, self.page(page).id)[0][0])

    def with_marks(self, page: int) -> tuple[StoredPage, list[Mark]]:
        query = (
            "SELECT id, box, line, label, is_drawn, is_deleted, name, revision"
            " FROM marks WHERE page = ? ORDER BY place, id"
        )
        with self._file.as_it_stands():
            stored, rows = self.page(page), self._file.select(query, page)
        return stored, [
            Mark(id, Box(*json.loads(box)), line, label, bool(drawn), bool(deleted), *rest)
            for id, box, line, label, drawn, deleted, *rest in rows
        ]

    def add(
        self, page: StoredPage, digest: bytes, picture: bytes, marks: Sequence[Mark]
    ) -> StoredPage:
        with self._file.history.step("add page", f"add {title_of(page)}") as database:
            if twin := self.twin_of(page, digest):
                return twin
            added = "INSERT INTO pages VALUES (NULL, ?, ?, ?, ?, 0)"
            number = database.execute(
                added, (page.name, page.number, page.direction, digest)
            ).lastrowid
            assert number
            database.execute("INSERT INTO page_pictures VALUES (?, ?)", (number, picture))
            _save(database, number, marks)
        return replace(page, id=number)

    def remove(self, page: int) -> None:
        with self._file.history.step(
            "remove page", f"remove {title_of(self.page(page))}", page=page
        ) as database:
            database.execute("UPDATE pages SET name = NULL WHERE id = ?", (page,))

    def change(
        self,
        page: int,
        kind: Kind,
        description: str,
        changed: Callable[[list[Mark]], list[Mark]],
        examples_of: Callable[[list[Mark]], list[NewExample | None]],
    ) -> None:
        """Change the marks as they are at this moment, and their examples with them, in one step.

        `examples_of` gets the marks that were newly confirmed, and may pass over any.
        """
        with self._file.history.step(
            kind, f"{description} on {title_of(self.page(page))}", page=page
        ) as database:
            before = self.with_marks(page)[1]
            after = _save(database, page, changed(before))
            old, new = ({each.id: each.label for each in marks} for marks in (before, after))
            withdrawn = {
                mark: label for mark, label in old.items() if label and new.get(mark) != label
            }
            taught = {label for label in set(withdrawn.values()) if self._file.examples(label)}
            for mark in withdrawn:
                _unlink(database, mark)
            # A label that has just lost its last example gets one from its remaining symbols.
            orphaned = {label for label in taught if not self._file.examples(label)}
            confirmed = [each for each in after if each.label and each.label != old.get(each.id)]
            remaining = [
                next((each for each in after if each.label == label), None) for label in orphaned
            ]
            for marks in (confirmed, *([each] for each in remaining if each)):
                self._link(database, marks, examples_of(marks))

    def _link(
        self, database: sqlite3.Connection, marks: list[Mark], examples: list[NewExample | None]
    ) -> None:
        for mark, example in zip(marks, examples, strict=True):
            if example:
                number, _ = put_example(database, self._model_key, example, is_cut=True)
                database.execute("UPDATE marks SET example = ? WHERE id = ?", (number, mark.id))


def title_of(page: StoredPage) -> str:
    return f"{page.name}, page {page.number}" if page.number > 1 else page.name


def _save(database: sqlite3.Connection, page: int, marks: Sequence[Mark]) -> list[Mark]:
    """Write what has changed. Returns the marks with an id for each new one."""
    query = "SELECT id, place, line, label, is_deleted FROM marks WHERE page = ?"
    stored = {row[0]: row[1:] for row in database.execute(query, (page,))}
    shown = [each for each in marks if not each.is_deleted]
    places = iter(_places([stored[each.id][0] if each.id else None for each in shown]))
    saved = []
    for mark in marks:
        place = stored[mark.id][0] if mark.is_deleted else next(places)
        state = place, mark.line, mark.label, mark.is_deleted
        if not mark.id:
            added = "INSERT INTO marks VALUES (NULL, ?, ?, ?, ?, ?, NULL, ?, ?, ?, 0)"
            row = page, *state, json.dumps(mark.box), mark.is_drawn, mark.name
            mark = replace(mark, id=database.execute(added, row).lastrowid or 0)
        elif stored.pop(mark.id) != state:
            updated = "UPDATE marks SET place = ?, line = ?, label = ?, is_deleted = ? WHERE id = ?"
            database.execute(updated, (*state, mark.id))
        saved.append(mark)
    gone = "UPDATE marks SET page = NULL, label = NULL WHERE id = ?"
    database.executemany(gone, ((each,) for each in stored))
    return saved


def _places(known: list[float | None]) -> list[float]:
    """Rising numbers that keep the known ones, so that a new box changes no other row."""
    count, kept = len(known), [n for n, each in enumerate(known) if each is not None]
    values = [each for each in known if each is not None]
    if kept:
        ends = values[0] - kept[0] - 1, values[-1] + count - kept[-1]
        places = np.interp(np.arange(count), [-1, *kept, count], [ends[0], *values, ends[1]])
        if (np.diff(places) > _CLOSEST_PLACES).all():
            return list(places.tolist())
    return list(map(float, range(count)))


def _unlink(database: sqlite3.Connection, mark: int) -> None:
    """Its example goes too, unless the user added that as well or another symbol shares it."""
    (example,) = database.execute("SELECT example FROM marks WHERE id = ?", (mark,)).fetchone()
    database.execute("UPDATE marks SET example = NULL WHERE id = ?", (mark,))
    database.execute(
        "UPDATE examples SET label = NULL WHERE id = :id AND is_cut"
        " AND NOT EXISTS (SELECT 1 FROM marks WHERE example = :id AND page IS NOT NULL)",
        {"id": example},
    )
