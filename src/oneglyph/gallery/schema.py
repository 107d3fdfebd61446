"""The tables of a gallery file. docs/formats.md describes them.

An action deletes no row: it empties the row's first tracked column, which undoing fills again. So
ids are never used twice, and the history holds no pictures.
"""

FORMAT_VERSION = 2
APPLICATION_ID = int.from_bytes(b"1GLY")

TRACKED = {
    "examples": ("label", "is_cut"),
    "pages": ("name",),
    "marks": ("page", "place", "line", "label", "is_deleted", "example"),
}
"""The columns that actions change, and whose changes the history records."""

EXAMPLES = """CREATE TABLE {name} (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    label TEXT,
    digest BLOB NOT NULL,
    name TEXT NOT NULL,
    is_cut INTEGER NOT NULL DEFAULT 0,
    UNIQUE (label, digest))"""

# Apart from the rest, so that opening a gallery does not read its pictures.
SINCE_FORMAT_1 = (
    """CREATE TABLE pictures (
        example INTEGER PRIMARY KEY REFERENCES examples ON DELETE CASCADE,
        content BLOB NOT NULL)""",
    """CREATE TABLE embeddings (
        example INTEGER PRIMARY KEY REFERENCES examples ON DELETE CASCADE,
        model TEXT NOT NULL,
        vector BLOB NOT NULL)""",
)

SINCE_FORMAT_2 = (
    """CREATE TABLE pages (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT,
        number INTEGER NOT NULL,
        direction TEXT NOT NULL,
        digest BLOB NOT NULL,
        revision INTEGER NOT NULL DEFAULT 0)""",
    """CREATE TABLE page_pictures (
        page INTEGER PRIMARY KEY REFERENCES pages ON DELETE CASCADE,
        content BLOB NOT NULL)""",
    """CREATE TABLE marks (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        page INTEGER REFERENCES pages ON DELETE CASCADE,
        place REAL,
        line INTEGER,
        label TEXT,
        is_deleted INTEGER,
        example INTEGER REFERENCES examples ON DELETE SET NULL,
        box TEXT NOT NULL,
        is_drawn INTEGER NOT NULL,
        name TEXT,
        revision INTEGER NOT NULL DEFAULT 0)""",
    """CREATE TABLE steps (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        kind TEXT NOT NULL,
        description TEXT NOT NULL,
        page INTEGER,
        is_undone INTEGER NOT NULL DEFAULT 0)""",
    """CREATE TABLE changes (
        id INTEGER PRIMARY KEY,
        step INTEGER NOT NULL REFERENCES steps ON DELETE CASCADE,
        source TEXT NOT NULL,
        row INTEGER NOT NULL,
        before TEXT,
        after TEXT NOT NULL)""",
    "CREATE TABLE imported (digest BLOB PRIMARY KEY)",
    "CREATE INDEX pages_by_digest ON pages (digest)",
    "CREATE INDEX marks_by_page ON marks (page, place)",
    "CREATE INDEX marks_by_label ON marks (label) WHERE label IS NOT NULL",
    "CREATE INDEX marks_by_example ON marks (example) WHERE example IS NOT NULL",
    "CREATE INDEX steps_by_state ON steps (is_undone, id)",
    "CREATE INDEX changes_by_step ON changes (step)",
    # Whoever changes what was decided about a symbol, edits made without seeing that are stale.
    """CREATE TRIGGER mark_decided AFTER UPDATE OF page, label, is_deleted ON marks
        WHEN (old.page, old.label, old.is_deleted) IS NOT (new.page, new.label, new.is_deleted)
        BEGIN
            UPDATE pages SET revision = revision + 1 WHERE id = coalesce(new.page, old.page);
            UPDATE marks SET revision = (
                SELECT revision FROM pages WHERE id = coalesce(new.page, old.page))
                WHERE id = new.id;
        END""",
)


def recorders() -> list[str]:
    """Triggers that put each change of a tracked column into the open step, if there is one."""
    triggers = []
    for table, columns in TRACKED.items():
        old, new = (
            f"json_array({', '.join(f'{row}.{each}' for each in columns)})"
            for row in ("old", "new")
        )
        for name, event, before in (
            ("added", "INSERT", "NULL"),
            ("changed", f"UPDATE OF {', '.join(columns)}", old),
        ):
            triggers.append(
                f"""CREATE TEMP TRIGGER IF NOT EXISTS {table}_{name} AFTER {event} ON {table}
                WHEN open_step() AND {before} IS NOT {new} BEGIN
                    INSERT INTO changes
                        VALUES (NULL, open_step(), '{table}', new.id, {before}, {new});
                END"""
            )
    return triggers
