"""The gallery's SQLite file: the original pictures, and embeddings as a cache."""

from dataclasses import dataclass
from pathlib import Path

from oneglyph.database import Database, Format
from oneglyph.errors import GalleryError

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"1GLY")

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


class Store(Database):
    """Every change is one transaction."""

    def __init__(self, path: Path | None) -> None:
        super().__init__(path, Format("gallery", APPLICATION_ID, FORMAT_VERSION, _SCHEMA))

    def counts(self) -> dict[str, int]:
        return dict(self.select("SELECT label, count(*) FROM examples GROUP BY label"))

    def examples(self, label: str) -> list[Example]:
        query = "SELECT id, label, name FROM examples WHERE label = ? ORDER BY id"
        return [Example(*row) for row in self.select(query, label)]

    def content(self, example: int) -> bytes | None:
        query = "SELECT content FROM pictures WHERE example = ?"
        return next((row[0] for row in self.select(query, example)), None)

    def vectors(self, model: str) -> list[tuple[int, str, bytes | None]]:
        """Each example's id, label and embedding, if it has one from that model."""
        return self.select(
            "SELECT id, label, vector FROM examples NOT INDEXED"
            " LEFT JOIN embeddings ON example = id AND model = ? ORDER BY id",
            model,
        )

    def cache(self, model: str, vectors: list[tuple[int, bytes]]) -> None:
        with self.transaction() as database:
            database.executemany(
                "INSERT OR REPLACE INTO embeddings SELECT id, ?, ? FROM examples WHERE id = ?",
                ((model, vector, example) for example, vector in vectors),
            )

    def add(self, model: str, examples: list[NewExample]) -> list[int | None]:
        """Each example's id, or None if its label had that picture already."""
        added: list[int | None] = []
        with self.transaction() as database:
            for each in examples:
                known = "SELECT 1 FROM examples WHERE label = ? AND digest = ?"
                added.append(None)
                if not database.execute(known, (each.label, each.digest)).fetchone():
                    added[-1] = number = database.execute(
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
        with self.transaction() as database:
            if old == new:
                return
            if not merge and self.examples(new):
                raise GalleryError(f"the label {new!r} exists; ask to merge the two")
            database.execute("UPDATE OR IGNORE examples SET label = ? WHERE label = ?", (new, old))
            # What is left are pictures that the new label has already.
            database.execute("DELETE FROM examples WHERE label = ?", (old,))

    def remove(self, label: str, example: int | None) -> int:
        self._require(label)
        with self.transaction() as database:
            removed = database.execute(
                "DELETE FROM examples WHERE label = ? AND id = coalesce(?, id)", (label, example)
            ).rowcount
            if not removed:
                raise GalleryError(f"the label {label!r} has no example {example}")
            return removed

    def _require(self, label: str) -> None:
        if not self.examples(label):
            raise GalleryError(f"{self.name} has no label {label!r}")
