"""The review file beside a gallery: its pages and their marks, in SQLite."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from oneglyph.database import Database, Format
from oneglyph.results import Box, Direction
from oneglyph.review.marks import Mark, StaleError

_FORMAT = Format(
    kind="review file",
    application_id=int.from_bytes(b"1GLR"),
    version=1,
    schema=(
        """CREATE TABLE pages (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            name TEXT NOT NULL,
            number INTEGER NOT NULL,
            direction TEXT NOT NULL,
            marks TEXT NOT NULL)""",
        """CREATE TABLE pictures (
            page INTEGER PRIMARY KEY REFERENCES pages ON DELETE CASCADE,
            content BLOB NOT NULL)""",
    ),
)


@dataclass(frozen=True)
class StoredPage:
    id: int
    name: str
    number: int
    direction: Direction


class ReviewStore:
    def __init__(self, path: Path | None) -> None:
        self._database = Database(path, _FORMAT)

    def close(self) -> None:
        self._database.close()

    def pages(self) -> list[StoredPage]:
        rows = self._database.select("SELECT id, name, number, direction FROM pages ORDER BY id")
        return [StoredPage(*row) for row in rows]

    def page(self, page: int) -> StoredPage:
        return StoredPage(
            *self._row("SELECT id, name, number, direction FROM pages WHERE id = ?", page)
        )

    def picture(self, page: int) -> bytes:
        return bytes(self._row("SELECT content FROM pictures WHERE page = ?", page)[0])

    def marks(self, page: int) -> list[Mark]:
        (text,) = self._row("SELECT marks FROM pages WHERE id = ?", page)
        return [Mark(**each | {"box": Box(*each["box"])}) for each in json.loads(text)]

    def add(self, page: StoredPage, picture: bytes, marks: Sequence[Mark]) -> StoredPage:
        with self._database.transaction() as database:
            number = database.execute(
                "INSERT INTO pages VALUES (NULL, ?, ?, ?, ?)",
                (page.name, page.number, page.direction, _as_text(marks)),
            ).lastrowid
            database.execute("INSERT INTO pictures VALUES (?, ?)", (number, picture))
        return replace(page, id=number or 0)

    def save(self, page: int, marks: Sequence[Mark]) -> None:
        with self._database.transaction() as database:
            database.execute("UPDATE pages SET marks = ? WHERE id = ?", (_as_text(marks), page))

    def remove(self, page: int) -> None:
        self.page(page)
        with self._database.transaction() as database:
            database.execute("DELETE FROM pages WHERE id = ?", (page,))

    def _row(self, query: str, page: int) -> tuple[Any, ...]:
        if not (rows := self._database.select(query, page)):
            raise StaleError(f"there is no page {page}")
        return tuple(rows[0])


def _as_text(marks: Sequence[Mark]) -> str:
    return json.dumps([vars(each) for each in marks])
