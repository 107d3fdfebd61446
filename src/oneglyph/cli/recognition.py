"""`classify` and `verify`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

import oneglyph
from oneglyph.cli.options import FormatOption, ModelOption
from oneglyph.cli.output import Format, Row, show, tell, tracked
from oneglyph.errors import GalleryError, OneglyphError, PictureError
from oneglyph.pictures.folders import find_pictures


def classify(
    key: Annotated[str, typer.Argument(help="The examples: a folder or a gallery file.")],
    paths: Annotated[list[str], typer.Argument(help="Pictures, or folders to search for them.")],
    top: Annotated[int, typer.Option(min=1, max=1000, help="How many candidates to give.")] = 3,
    closed: Annotated[
        bool, typer.Option("--closed", help="Every picture has a label: never answer unknown.")
    ] = False,
    model: ModelOption = "glyph",
    form: FormatOption = Format.TABLE,
) -> None:
    """Label pictures from the examples in KEY."""
    if not Path(key).exists():
        raise GalleryError(f"{key}: no such folder or gallery file")
    if next(find_pictures(paths), None) is None:
        raise OneglyphError(f"no pictures in {', '.join(paths)}")
    load = oneglyph.Gallery.from_folder if Path(key).is_dir() else oneglyph.Gallery.open
    gallery = load(key, model=model)
    failures = len(gallery.left_out)

    def rows() -> Iterator[Row]:
        nonlocal failures
        results = gallery.classify_each(find_pictures(paths), top=top, closed=closed)
        for result in tracked(results, "classifying", lambda: sum(1 for _ in find_pictures(paths))):
            failures += result.error is not None
            yield result.to_json()

    show(rows(), form, for_csv=lambda row: _with_candidate_columns(row, top), for_table=_summary)
    raise typer.Exit(1 if failures else 0)


def verify(
    first: Annotated[str, typer.Argument(metavar="A", help="A picture.")],
    second: Annotated[str, typer.Argument(metavar="B", help="Another.")],
    model: ModelOption = "glyph",
    form: FormatOption = Format.TABLE,
) -> None:
    """Say whether two pictures show the same symbol.

    The probability assumes that same and different were equally likely beforehand.
    """
    try:
        result = oneglyph.Model.load(model).verify(first, second)
    except PictureError as error:
        tell(f"oneglyph: {error}")
        raise typer.Exit(1) from error
    show([result.to_json()], form, for_table=_verdict)


def _with_candidate_columns(row: Row, top: int) -> Row:
    candidates = row.pop("candidates")
    for place in range(top):
        candidate = candidates[place] if place < len(candidates) else {}
        for name in ("label", "probability", "score"):
            row[f"{name}_{place + 1}"] = candidate.get(name)
    return row


def _summary(row: Row) -> Row:
    is_labelled = row["label"] is not None
    others = row["candidates"][1 if is_labelled else 0 :]
    notes = ", ".join(f"{each['label']} {each['probability']:.0%}" for each in others)
    return {
        "picture": row["path"],
        "label": row["label"] if is_labelled else f"({row['reason'] or 'error'})",
        "probability": f"{row['probability']:.0%}" if is_labelled else None,
        "other candidates": row["error"].removeprefix(f"{row['path']}: ")
        if row["error"]
        else notes,
    }


def _verdict(row: Row) -> Row:
    return {
        "answer": row["reason"] or ("same" if row["same"] else "different"),
        "probability of same": f"{row['probability']:.0%}",
        "score": row["score"],
    }
