"""The gallery's SQLite file: made by its first change, and never confused with another."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from oneglyph.errors import GalleryError
from oneglyph.gallery import migration, schema

_WAIT_SECONDS = 60  # For another writer, whose transactions take well under a second.

_log = logging.getLogger(__name__)


class Database:
    """Every transaction is on disk when it ends. Without a path, the file is a temporary one."""

    def __init__(self, path: Path | None) -> None:
        self.path, self.name = path, str(path or "the gallery")
        self.changes = 0
        """How many transactions it has made."""
        self.open_step: int | None = None
        """The step of the history that changes are now recorded under."""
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

    @contextmanager
    def as_it_stands(self) -> Iterator[None]:
        """Several reads that no other writer comes between."""
        with self._lock, self._explained():
            database = self._connect(create=False)
            if not database or database.in_transaction:
                yield
                return
            with database:
                database.execute("BEGIN")
                yield

    def _connect(self, *, create: bool) -> sqlite3.Connection | None:
        """The connection, or None while there is nothing in the file and no change is made."""
        if self._connection:
            return self._connection
        review = migration.review_file_of(self.path)
        if not (create or review or (self.path and self.path.exists())):
            return None
        database = _opened(self.path.resolve().as_uri() if self.path else "")
        try:
            with database:
                database.execute("BEGIN")
                version = self._format_of(database)
            if not (version or create or review):
                return None
            if version < schema.FORMAT_VERSION or review:
                database = self._upgraded(database, review, may_copy=bool(version) and not create)
            database.execute("PRAGMA foreign_keys = ON")
            database.create_function("open_step", 0, lambda: self.open_step)
            self._connection = database
        finally:
            if not self._connection:
                database.close()
        return database

    def _upgraded(
        self, database: sqlite3.Connection, review: Path | None, *, may_copy: bool
    ) -> sqlite3.Connection:
        """In one transaction, so that a kill leaves the old files as they were."""
        try:
            with database:
                database.execute("BEGIN IMMEDIATE")
                migration.upgrade(database, self._format_of(database), review)
        except sqlite3.OperationalError as error:
            if not may_copy:
                raise
            _log.warning("%s has an older format and cannot be changed (%s)", self.name, error)
            with closing(database):
                database.backup(copy := _opened(":memory:"))
            migration.upgrade(copy, copy.execute("PRAGMA user_version").fetchone()[0], review)
            copy.execute("PRAGMA query_only = ON")
            return copy
        if review:
            migration.set_aside(review)
        return database

    def _format_of(self, database: sqlite3.Connection) -> int:
        """0 for an empty file, as a kill during creation leaves. Any other file is refused."""
        owner, version, changes = (
            database.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version", "schema_version")
        )
        # SQLite also takes a file of one byte for empty.
        if (owner, version, changes) == (0, 0, 0) and not (self.path and self.path.stat().st_size):
            return 0
        if owner != schema.APPLICATION_ID:
            raise GalleryError(f"{self.name} is not a gallery")
        if version > schema.FORMAT_VERSION:
            raise GalleryError(f"{self.name} has format {version}: it needs a newer oneglyph")
        return int(version)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
                raise GalleryError(f"{self.name} is not a gallery") from error
            raise GalleryError(f"{self.name}: {error}") from error


def _opened(uri: str) -> sqlite3.Connection:
    database = sqlite3.connect(
        uri, _WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
    )
    try:
        # The default journal keeps it one file. With EXTRA, commits outlast power cuts.
        for setting in ("synchronous = EXTRA", "secure_delete = ON"):
            database.execute(f"PRAGMA {setting}")
    except sqlite3.Error:
        database.close()
        raise
    return database
