"""The gallery's SQLite file: the original pictures, and embeddings as a cache."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oneglyph.errors import GalleryError

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"1GLY")

_WAIT_SECONDS = 60  # For another writer, whose transactions take well under a second.
_SCHEMA = (
    """CREATE TABLE examples (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        label TEXT NOT NULL,
        digest BLOB NOT NULL,
        name TEXT NOT NULL,
        UNIQUE (label, digest))""",
    # Apart from the rest, so that opening a gallery does not read its pictures.
    """CREATE TABLE pictures (
        example INTEGER PRIMARY KEY REFERENCES examples ON DELETE CASCADE,
        content BLOB NOT NULL)""",
    """CREATE TABLE embeddings (
        example INTEGER PRIMARY KEY REFERENCES examples ON DELETE CASCADE,
        model TEXT NOT NULL,
        vector BLOB NOT NULL)""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


@dataclass(frozen=True)
class Example:
    id: int
    label: str
    name: str
    """The name of the file that it came from; empty if there was none."""


@dataclass(frozen=True)
class NewExample:
    label: str
    name: str
    content: bytes
    digest: bytes
    vector: bytes


class Store:
    """Every change is one transaction, on disk when its method returns.

    The file is created by the first change. Without a path it is a temporary one.
    """

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.name = str(path or "the gallery")
        self._uri = path.resolve().as_uri() if path else ""
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.RLock()
        self.version()  # Refuses a file that is not ours.

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()

    def version(self) -> int | None:
        """Changes when someone else has changed the file."""
        return next((row[0] for row in self._select("PRAGMA data_version")), None)

    def counts(self) -> dict[str, int]:
        return dict(self._select("SELECT label, count(*) FROM examples GROUP BY label"))

    def examples(self, label: str) -> list[Example]:
        query = "SELECT id, label, name FROM examples WHERE label = ? ORDER BY id"
        return [Example(*row) for row in self._select(query, label)]

    def content(self, example: int) -> bytes | None:
        query = "SELECT content FROM pictures WHERE example = ?"
        return next((row[0] for row in self._select(query, example)), None)

    def vectors(self, model: str) -> list[tuple[int, str, bytes | None]]:
        """Each example's id, label and embedding, if it has one from that model."""
        return self._select(
            "SELECT id, label, vector FROM examples NOT INDEXED"
            " LEFT JOIN embeddings ON example = id AND model = ? ORDER BY id",
            model,
        )

    def cache(self, model: str, vectors: list[tuple[int, bytes]]) -> None:
        with self._transaction() as database:
            database.executemany(
                "INSERT OR REPLACE INTO embeddings SELECT id, ?, ? FROM examples WHERE id = ?",
                ((model, vector, example) for example, vector in vectors),
            )

    def add(self, model: str, examples: list[NewExample]) -> list[bool]:
        """For each example, whether it was new to its label."""
        added = []
        with self._transaction() as database:
            for each in examples:
                known = "SELECT 1 FROM examples WHERE label = ? AND digest = ?"
                added.append(not database.execute(known, (each.label, each.digest)).fetchone())
                if added[-1]:
                    number = database.execute(
                        "INSERT INTO examples (label, digest, name) VALUES (?, ?, ?)",
                        (each.label, each.digest, each.name),
                    ).lastrowid
                    database.execute("INSERT INTO pictures VALUES (?, ?)", (number, each.content))
                    database.execute(
                        "INSERT INTO embeddings VALUES (?, ?, ?)", (number, model, each.vector)
                    )
        return added

    def rename(self, old: str, new: str, *, merge: bool) -> None:
        self._require(old)
        with self._transaction() as database:
            if old == new:
                return
            if not merge and self.examples(new):
                raise GalleryError(f"the label {new!r} exists; ask to merge the two")
            database.execute("UPDATE OR IGNORE examples SET label = ? WHERE label = ?", (new, old))
            # What is left are pictures that the new label has already.
            database.execute("DELETE FROM examples WHERE label = ?", (old,))

    def remove(self, label: str, example: int | None) -> int:
        self._require(label)
        with self._transaction() as database:
            removed = database.execute(
                "DELETE FROM examples WHERE label = ? AND id = coalesce(?, id)", (label, example)
            ).rowcount
            if not removed:
                raise GalleryError(f"the label {label!r} has no example {example}")
            return removed

    def _require(self, label: str) -> None:
        if not self.examples(label):
            raise GalleryError(f"{self.name} has no label {label!r}")

    def _select(self, query: str, *values: object) -> list[Any]:
        with self._lock, self._explained():
            database = self._connect(create=False)
            return database.execute(query, values).fetchall() if database else []

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explained():
            database = self._connect(create=True)
            assert database
            with database:
                database.execute("BEGIN IMMEDIATE")
                yield database

    def _connect(self, *, create: bool) -> sqlite3.Connection | None:
        """The connection, or None while there is no gallery in the file and none is asked for."""
        if self._connection or not (create or (self.path and self.path.exists())):
            return self._connection
        database = sqlite3.connect(
            self._uri, _WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )
        try:
            # The default journal keeps a gallery one file. With EXTRA, commits outlast power cuts.
            for setting in ("synchronous = EXTRA", "foreign_keys = ON", "secure_delete = ON"):
                database.execute(f"PRAGMA {setting}")
            with database:
                database.execute("BEGIN IMMEDIATE" if create else "BEGIN")
                is_ready = self._holds_gallery(database)
                if create and not is_ready:
                    for statement in _SCHEMA:
                        database.execute(statement)
            if is_ready or create:
                self._connection = database
        finally:
            if not self._connection:
                database.close()
        return self._connection

    def _holds_gallery(self, database: sqlite3.Connection) -> bool:
        """False for an empty file, as a kill during creation leaves. Any other file is refused."""
        owner, version, changes = (
            database.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version", "schema_version")
        )
        # SQLite also takes a file of one byte for empty.
        if (owner, version, changes) == (0, 0, 0) and not (self.path and self.path.stat().st_size):
            return False
        if owner != APPLICATION_ID:
            raise GalleryError(f"{self.name} is not a gallery")
        if version > FORMAT_VERSION:
            raise GalleryError(
                f"{self.name} has gallery format {version}: it needs a newer oneglyph"
            )
        return True

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
                raise GalleryError(f"{self.name} is not a gallery") from error
            raise GalleryError(f"{self.name}: {error}") from error
