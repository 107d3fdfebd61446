"""Bring a new or an older gallery to today's format, with the review file that lay beside it."""

import contextlib
import hashlib
import json
import logging
import re
import sqlite3
from pathlib import Path

from oneglyph.errors import GalleryError, PictureError
from oneglyph.gallery import schema
from oneglyph.pictures.decoding import decode, digest
from oneglyph.pictures.folders import normalise

_REVIEW_ID = int.from_bytes(b"1GLR")
_CUT_EXAMPLE = re.compile(r"(.*)-([0-9]{1,9})-([0-9]{1,9})\.png", re.DOTALL)

_log = logging.getLogger(__name__)


def review_file_of(gallery: Path | None) -> Path | None:
    review = gallery and gallery.with_name(f"{gallery.name}.review")
    return review if review and review.is_file() and review.stat().st_size else None


def upgrade(database: sqlite3.Connection, version: int, review: Path | None) -> None:
    if version == 0:
        statements = [schema.EXAMPLES.format(name="examples"), *schema.SINCE_FORMAT_1]
    else:  # Labels may be empty now, which SQLite cannot alter in place.
        statements = [
            schema.EXAMPLES.format(name="upgraded"),
            "INSERT INTO upgraded SELECT id, label, digest, name, 0 FROM examples",
            "DELETE FROM sqlite_sequence WHERE name = 'upgraded'",
            "UPDATE sqlite_sequence SET name = 'upgraded' WHERE name = 'examples'",
            "DROP TABLE examples",
            "ALTER TABLE upgraded RENAME TO examples",
        ]
    if version < schema.FORMAT_VERSION:
        for statement in (*statements, *schema.SINCE_FORMAT_2):
            database.execute(statement)
        database.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
        database.execute(f"PRAGMA user_version = {schema.FORMAT_VERSION}")
    if review and review.exists():  # Another program may just have taken it in.
        try:
            _take_in(database, review)
        except (OSError, ValueError, KeyError, PictureError) as error:
            raise GalleryError(f"{review} cannot be read ({error}); mend or move it") from error


def set_aside(review: Path) -> None:
    """It is kept, in case the user wants to go back. If this fails, `imported` still knows it."""
    aside = review.with_name(f"{review.name}.imported")
    with contextlib.suppress(OSError):
        if not aside.exists():
            review.rename(aside)
            _log.info(
                "the gallery now holds the pages of %s; %s may be deleted", review, aside.name
            )


def _take_in(database: sqlite3.Connection, review: Path) -> None:
    with contextlib.closing(
        sqlite3.connect(f"{review.resolve().as_uri()}?mode=rw", uri=True)
    ) as old:
        try:
            marks = [
                old.execute(f"PRAGMA {each}").fetchone()[0]
                for each in ("application_id", "user_version")
            ]
            if marks != [_REVIEW_ID, 1]:
                raise ValueError("it is no review file")
            rows = old.execute(
                "SELECT id, name, number, direction, marks FROM pages ORDER BY id"
            ).fetchall()
            known = hashlib.sha256(json.dumps(rows).encode()).digest()
            if not database.execute("INSERT OR IGNORE INTO imported VALUES (?)", (known,)).rowcount:
                return
        except sqlite3.DatabaseError as error:
            if database.in_transaction or error.sqlite_errorcode == sqlite3.SQLITE_NOTADB:
                raise ValueError(error) from error
            raise
        # Format 1 linked an example to its symbol by its name alone: STEM-PAGE-MARK.png.
        examples = {
            (int(match[2]), int(match[3]), match[1]): example
            for example, name in database.execute("SELECT id, name FROM examples")
            if (match := _CUT_EXAMPLE.fullmatch(name))
        }
        for old_id, *page, text in rows:
            (picture,) = old.execute(
                "SELECT content FROM pictures WHERE page = ?", (old_id,)
            ).fetchone()
            added = "INSERT INTO pages (name, number, direction, digest) VALUES (?, ?, ?, ?)"
            new_id = database.execute(added, (*page, digest(decode(picture)))).lastrowid
            database.execute("INSERT INTO page_pictures VALUES (?, ?)", (new_id, picture))
            for place, mark in enumerate(json.loads(text)):
                stem = normalise(Path(page[0]).stem[:50])
                example = examples.get((old_id, mark["id"], stem)) if mark["label"] else None
                database.execute("UPDATE examples SET is_cut = 1 WHERE id = ?", (example,))
                database.execute(
                    "INSERT INTO marks VALUES (NULL, :page, :place, :line, :label, :is_deleted,"
                    " :example, :box, :is_drawn, :name, 0)",
                    mark
                    | {
                        "page": new_id,
                        "place": place,
                        "example": example,
                        "box": json.dumps(mark["box"]),
                    },
                )
