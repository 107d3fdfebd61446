"""Arguments and options that several commands share."""

from typing import Annotated

import typer

from oneglyph.cli.output import Format

FormatOption = Annotated[Format, typer.Option("--format", help="How to print the results.")]
ModelOption = Annotated[
    str, typer.Option(metavar="NAME|FILE", help="The shipped model, glyph, or a model file.")
]
