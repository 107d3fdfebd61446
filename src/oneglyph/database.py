"""A SQLite file of oneglyph's own: made by its first change, and never confused with another."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oneglyph.errors import GalleryError

_WAIT_SECONDS = 60  # For another writer, whose transactions take well under a second.


@dataclass(frozen=True)
class Format:
    kind: str
    application_id: int
    version: int
    schema: tuple[str, ...]


class Database:
    """Every transaction is on disk when it ends. Without a path, the file is a temporary one."""

    def __init__(self, path: Path | None, file_format: Format) -> None:
        self.path, self._format = path, file_format
        self.name = str(path or f"the {file_format.kind}")
        self.changes = 0
        """How many transactions it has made."""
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
        return next((row[0] for row in self.select("PRAGMA data_version")), None)

    def select(self, query: str, *values: object) -> list[Any]:
        with self._lock, self._explained():
            database = self._connect(create=False)
            return database.execute(query, values).fetchall() if database else []

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explained():
            database = self._connect(create=True)
            assert database
            with database:
                database.execute("BEGIN IMMEDIATE")
                yield database
            self.changes += 1

    def _connect(self, *, create: bool) -> sqlite3.Connection | None:
        """The connection, or None while there is nothing in the file and no change is made."""
        if self._connection or not (create or (self.path and self.path.exists())):
            return self._connection
        database = sqlite3.connect(
            self._uri, _WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )
        try:
            # The default journal keeps it one file. With EXTRA, commits outlast power cuts.
            for setting in ("synchronous = EXTRA", "foreign_keys = ON", "secure_delete = ON"):
                database.execute(f"PRAGMA {setting}")
            with database:
                database.execute("BEGIN IMMEDIATE" if create else "BEGIN")
                is_ready = self._is_ready(database)
                if create and not is_ready:
                    for statement in self._format.schema:
                        database.execute(statement)
                    database.execute(f"PRAGMA application_id = {self._format.application_id}")
                    database.execute(f"PRAGMA user_version = {self._format.version}")
            if is_ready or create:
                self._connection = database
        finally:
            if not self._connection:
                database.close()
        return self._connection

    def _is_ready(self, database: sqlite3.Connection) -> bool:
        """False for an empty file, as a kill during creation leaves. Any other file is refused."""
        owner, version, changes = (
            database.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version", "schema_version")
        )
        # SQLite also takes a file of one byte for empty.
        if (owner, version, changes) == (0, 0, 0) and not (self.path and self.path.stat().st_size):
            return False
        if owner != self._format.application_id:
            raise GalleryError(f"{self.name} is not a {self._format.kind}")
        if version > self._format.version:
            raise GalleryError(f"{self.name} has format {version}: it needs a newer oneglyph")
        return True

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
                raise GalleryError(f"{self.name} is not a {self._format.kind}") from error
            raise GalleryError(f"{self.name}: {error}") from error
