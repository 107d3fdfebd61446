"""The one history of a gallery file: every action is a step that can be undone and redone."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, TypeAlias

from oneglyph.errors import MissingError, StaleError
from oneglyph.gallery import schema
from oneglyph.gallery.database import Database

Kind: TypeAlias = Literal["add", "rename", "remove", "add page", "remove page", "edit", "search"]


@dataclass(frozen=True)
class Step:
    id: int
    kind: Kind
    description: str
    page: int | None
    """The page under review that it changed."""
    is_undone: bool


class History:
    """Steps are undone from the latest back, so that each finds the file as it left it."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def steps(self) -> list[Step]:
        """From the first to the latest. Those that are undone come last."""
        return self._steps("ORDER BY id")

    @property
    def to_undo(self) -> Step | None:
        return next(iter(self._steps("WHERE is_undone = 0 ORDER BY id DESC LIMIT 1")), None)

    @property
    def to_redo(self) -> Step | None:
        return next(iter(self._steps("WHERE is_undone = 1 ORDER BY id LIMIT 1")), None)

    def renaming_of(self, label: str, *, after: int) -> Step | None:
        """A later step that gave that label another name."""
        which = (
            "WHERE id > ? AND kind = 'rename' AND NOT is_undone AND EXISTS (SELECT 1 FROM changes"
            " WHERE step = steps.id AND source = 'examples' AND json_extract(before, '$[0]') = ?)"
        )
        return next(iter(self._steps(which, after, label)), None)

    def undo(self, step: int) -> Step:
        """Take back the latest step. It must be named, in case someone has made another since."""
        return self._replay(step, "undo")

    def redo(self, step: int) -> Step:
        return self._replay(step, "redo")

    def forget(self) -> None:
        """Erase the history, and with it every picture that only undoing could bring back."""
        with self._database.transaction() as database:
            database.execute("DELETE FROM steps")
            for table, (presence, *_) in schema.TRACKED.items():
                database.execute(f"DELETE FROM {table} WHERE {presence} IS NULL")

    @contextmanager
    def step(
        self,
        kind: Kind,
        description: str,
        *,
        page: int | None = None,
        continuing: int | None = None,
    ) -> Iterator[sqlite3.Connection]:
        """One transaction, whose changes are recorded. Without any, it leaves no step.

        It adds to the step `continuing` while that is still the latest.
        """
        with self._database.transaction() as database:
            for trigger in schema.recorders():
                database.execute(trigger)
            if continuing and (latest := self.to_undo) and latest.id == continuing:
                step: int | None = continuing
            else:
                added = "INSERT INTO steps (kind, description, page) VALUES (?, ?, ?)"
                step = database.execute(added, (kind, description, page)).lastrowid
            self._database.open_step = step
            try:
                yield database
            finally:
                self._database.open_step = None
            if database.execute("SELECT 1 FROM changes WHERE step = ?", (step,)).fetchone():
                database.execute("DELETE FROM steps WHERE is_undone = 1")
            else:
                database.execute("DELETE FROM steps WHERE id = ?", (step,))

    def _replay(self, wanted: int, verb: Literal["undo", "redo"]) -> Step:
        is_undoing = verb == "undo"
        with self._database.transaction() as database:
            if not (step := self.to_undo if is_undoing else self.to_redo):
                raise MissingError(f"there is nothing to {verb}")
            if step.id != wanted:
                raise StaleError(
                    f"the next to {verb} is not step {wanted} but {step.id}: {step.description}"
                )
            state, order = ("before", "DESC") if is_undoing else ("after", "ASC")
            query = f"SELECT source, row, {state} FROM changes WHERE step = ? ORDER BY id {order}"
            for table, row, text in database.execute(query, (step.id,)).fetchall():
                values = json.loads(text or "[null]")  # A row that the step added.
                settings = ", ".join(f"{each} = ?" for each in schema.TRACKED[table][: len(values)])
                database.execute(f"UPDATE {table} SET {settings} WHERE id = ?", (*values, row))
            database.execute("UPDATE steps SET is_undone = ? WHERE id = ?", (is_undoing, step.id))
        return step

    def _steps(self, which: str, *values: object) -> list[Step]:
        rows = self._database.select(
            f"SELECT id, kind, description, page, is_undone FROM steps {which}", *values
        )
        return [Step(id, kind, text, page, bool(undone)) for id, kind, text, page, undone in rows]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
