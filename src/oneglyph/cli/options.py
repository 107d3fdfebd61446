"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

import oneglyph
from oneglyph.cli.output import Format
from oneglyph.errors import GalleryError
from oneglyph.pictures.folders import is_clutter
from oneglyph.results import Direction

KeyArgument = Annotated[str, typer.Argument(help="The examples: a folder or a gallery file.")]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the results.")]
ModelOption = Annotated[
    str,
    typer.Option(metavar="NAME|FILE", help="glyph for symbols, photo for photographs, or a file."),
]
TopOption = Annotated[int, typer.Option(min=1, max=1000, help="How many candidates to give.")]
ClosedOption = Annotated[
    bool, typer.Option("--closed", help="Every symbol has a label: never answer unknown.")
]
DirectionOption = Annotated[
    Direction, typer.Option(help="How the lines run, or in which order the columns follow.")
]
BoxesOption = Annotated[
    Path | None, typer.Option(metavar="FILE.csv", help="Read these boxes instead of finding any.")
]


def open_key(key: str, model: str, *, may_be_empty: bool = False) -> "oneglyph.Gallery":
    if not key or not Path(key).exists():
        raise GalleryError(f"{key}: no such folder or gallery file")
    if not Path(key).is_dir():
        return oneglyph.Gallery.open(key, model=model)
    if may_be_empty and all(is_clutter(each.name) for each in Path(key).iterdir()):
        return oneglyph.Gallery(model=model)
    return oneglyph.Gallery.from_folder(key, model=model)
