"""A gallery's examples in its file: the original pictures, and embeddings as a cache."""

import sqlite3
from dataclasses import dataclass
from pathlib import Path

from oneglyph.errors import GalleryError
from oneglyph.gallery.database import Database
from oneglyph.gallery.history import History, counted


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
    """Every change is one transaction, and one step of the history."""

    def __init__(self, path: Path | None) -> None:
        super().__init__(path)
        self.history = History(self)

    def counts(self) -> dict[str, int]:
        return dict(
            self.select(
                "SELECT label, count(*) FROM examples WHERE label IS NOT NULL GROUP BY label"
            )
        )

    def examples(self, label: str) -> list[Example]:
        query = "SELECT id, label, name FROM examples WHERE label = ? ORDER BY id"
        return [Example(*row) for row in self.select(query, label)]

    def content(self, example: int) -> bytes | None:
        query = (
            "SELECT content FROM pictures JOIN examples ON id = example"
            " WHERE id = ? AND label IS NOT NULL"
        )
        return next((row[0] for row in self.select(query, example)), None)

    def vectors(self, model: str) -> list[tuple[int, str, bytes | None]]:
        """Each example's id, label and embedding, if it has one from that model."""
        return self.select(
            "SELECT id, label, vector FROM examples NOT INDEXED"
            " LEFT JOIN embeddings ON example = id AND model = ?"
            " WHERE label IS NOT NULL ORDER BY id",
            model,
        )

    def cache(self, model: str, vectors: list[tuple[int, bytes]]) -> None:
        with self.transaction() as database:
            database.executemany(
                "INSERT OR REPLACE INTO embeddings SELECT id, ?, ? FROM examples WHERE id = ?",
                ((model, vector, example) for example, vector in vectors),
            )

    def add(
        self, model: str, examples: list[NewExample], continuing: int | None
    ) -> tuple[list[int | None], int | None]:
        """Each example's id, or None if its label had that picture already; and the step."""
        with self.history.step("add", "", continuing=continuing) as database:
            outcomes = [put_example(database, model, each, is_cut=False) for each in examples]
            step = self.open_step
            added = (
                "SELECT count(*), min(label), max(label) FROM changes"
                " JOIN examples ON examples.id = row WHERE step = ?"
            )
            count, first, last = database.execute(added, (step,)).fetchone()
            description = f"add {counted(count, 'example')}" + f" of {first!r}" * (first == last)
            database.execute("UPDATE steps SET description = ? WHERE id = ?", (description, step))
        return [number if is_new else None for number, is_new in outcomes], step

    def rename(self, old: str, new: str, *, merge: bool) -> None:
        """Confirmed symbols follow."""
        self._require(old, also_confirmed=True)
        with self.history.step(
            "rename",
            f"{'merge' if merge else 'rename'} {old!r} {'into' if merge else 'to'} {new!r}",
        ) as database:
            self._require(old, also_confirmed=True)
            if old == new:
                return
            if not merge and self._has(new, also_confirmed=True):
                raise GalleryError(f"the label {new!r} exists; ask to merge the two")
            twins = (
                "SELECT kept.id, gone.id, gone.is_cut FROM examples gone JOIN examples kept"
                " ON kept.label = ? AND kept.digest = gone.digest WHERE gone.label = ?"
            )
            for kept, gone, is_cut in database.execute(twins, (new, old)).fetchall():
                database.execute("UPDATE marks SET example = ? WHERE example = ?", (kept, gone))
                database.execute(
                    "UPDATE examples SET is_cut = is_cut AND ? WHERE id = ?", (is_cut, kept)
                )
                database.execute("UPDATE examples SET label = NULL WHERE id = ?", (gone,))
            for table in ("examples", "marks"):
                database.execute(f"UPDATE {table} SET label = ? WHERE label = ?", (new, old))

    def remove(self, label: str, example: int | None) -> int:
        """Confirmed symbols stay so."""
        self._require(label)
        which = "SELECT id FROM examples WHERE label = ? AND id = coalesce(?, id)"
        with self.history.step(
            "remove", f"remove {'an example of ' * bool(example)}{label!r}"
        ) as database:
            database.execute(
                f"UPDATE marks SET example = NULL WHERE example IN ({which})", (label, example)
            )
            removed = database.execute(
                f"UPDATE examples SET label = NULL WHERE id IN ({which})", (label, example)
            ).rowcount
            if not removed:
                raise GalleryError(f"the label {label!r} has no example {example or 'left'}")
            return removed

    def _has(self, label: str, *, also_confirmed: bool) -> bool:
        confirmed = (
            "SELECT 1 FROM marks JOIN pages ON pages.id = page"
            " WHERE label = ? AND pages.name IS NOT NULL LIMIT 1"
        )
        return bool(self.examples(label) or (also_confirmed and self.select(confirmed, label)))

    def _require(self, label: str, *, also_confirmed: bool = False) -> None:
        """Before a transaction too, which would create the file."""
        if not self._has(label, also_confirmed=also_confirmed):
            raise GalleryError(f"{self.name} has no label {label!r}")


def put_example(
    database: sqlite3.Connection, model: str, example: NewExample, *, is_cut: bool
) -> tuple[int, bool]:
    """Its id, and whether it is new. One that `is_cut` from a page goes when its symbol does."""
    known = "SELECT id FROM examples WHERE label = ? AND digest = ?"
    if row := database.execute(known, (example.label, example.digest)).fetchone():
        database.execute("UPDATE examples SET is_cut = is_cut AND ? WHERE id = ?", (is_cut, row[0]))
        return row[0], False
    number = database.execute(
        "INSERT INTO examples VALUES (NULL, ?, ?, ?, ?)",
        (example.label, example.digest, example.name, is_cut),
    ).lastrowid
    assert number
    database.execute("INSERT INTO pictures VALUES (?, ?)", (number, example.content))
    database.execute("INSERT INTO embeddings VALUES (?, ?, ?)", (number, model, example.vector))
    return number, True
