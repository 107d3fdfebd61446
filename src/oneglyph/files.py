"""Where oneglyph writes files, and how it does so safely."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from oneglyph.errors import OneglyphError


def cache_folder() -> Path:
    """Where downloads are kept."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("ONEGLYPH_CACHE") or user_cache_path("oneglyph"))


def read_table(path: str | os.PathLike[str]) -> str:
    """A CSV or TSV file's text, without the line in which a spreadsheet names its separator."""
    try:
        return re.sub(r'\A\s*("?sep=."?\n)?', "", Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise OneglyphError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise OneglyphError(f"{path}: not text in UTF-8; save it in that encoding") from error


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write so that a crash leaves the old file or the new one, never half of either."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def check_writable(path: Path, kind: str, mark: str) -> None:
    """Fail now, rather than when the result of long work is to be saved there.

    Only an earlier file of the same `kind`, known by a `mark` near its start, may be replaced.
    """
    if path.is_dir():
        raise OneglyphError(f"{path} is a folder; name a file")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
        if path.exists() and path.stat().st_size:
            with path.open("rb") as file:
                start = file.read(200)
            if mark.encode() not in start:
                raise OneglyphError(f"{path} exists and is not {kind}, so it is not replaced")
    except OSError as error:
        raise OneglyphError(f"cannot write {path}: {error.strerror}") from error
