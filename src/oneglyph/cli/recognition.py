"""`classify` and `verify`."""

from collections.abc import Iterator
from typing import Annotated

import typer

import oneglyph
from oneglyph.cli.options import (
    ClosedOption,
    FormatOption,
    KeyArgument,
    ModelOption,
    TopOption,
    open_key,
)
from oneglyph.cli.output import Format, show, summary, tell, tracked
from oneglyph.errors import OneglyphError, PictureError
from oneglyph.pictures.folders import find_pictures
from oneglyph.tables import Row, flattened


def classify(
    key: KeyArgument,
    paths: Annotated[list[str], typer.Argument(help="Pictures, or folders to search for them.")],
    top: TopOption = 3,
    closed: ClosedOption = False,
    model: ModelOption = "glyph",
    form: FormatOption = Format.TABLE,
) -> None:
    """Label pictures from the examples in KEY."""
    from oneglyph.pictures.workers import prepared_if_many

    if next(find_pictures(paths), None) is None:
        raise OneglyphError(f"no pictures in {', '.join(paths)}")
    gallery = open_key(key, model)
    failures = len(gallery.left_out)

    def rows() -> Iterator[Row]:
        nonlocal failures
        pictures = prepared_if_many(find_pictures(paths), gallery.model.spec.preparation)
        results = gallery.classify_each(pictures, top=top, closed=closed)
        for result in tracked(results, "classifying", lambda: sum(1 for _ in find_pictures(paths))):
            failures += result.error is not None
            yield result.to_json()

    show(
        rows(),
        form,
        for_csv=lambda row: flattened(row, top),
        for_table=lambda row: {"picture": row["path"]} | summary(row),
    )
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
    if result.note:
        tell(f"oneglyph: one of the pictures is in doubt: {result.note}")
    show([result.to_json()], form, for_table=_verdict)


def _verdict(row: Row) -> Row:
    return {
        "answer": row["reason"] or ("same" if row["same"] else "different"),
        "probability of same": f"{row['probability']:.0%}",
        "score": row["score"],
    }
