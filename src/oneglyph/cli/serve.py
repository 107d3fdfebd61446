"""`serve`."""

from pathlib import Path
from typing import Annotated

import typer

from oneglyph.cli.options import ModelOption
from oneglyph.errors import needs_extra


def serve(
    gallery: Annotated[
        Path | None,
        typer.Argument(help="A gallery file, new or not. By default, one in your data folder."),
    ] = None,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Beyond loopback, a token is needed.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8765,
    token: Annotated[
        str | None,
        typer.Option(envvar="ONEGLYPH_TOKEN", help="By default one is made up where it is needed."),
    ] = None,
    model: ModelOption = "glyph",
) -> None:
    """Draw, review and correct in the browser, and offer the HTTP API."""
    with needs_extra("web", "The server"):
        from oneglyph.web.server import run

    run(
        gallery,
        host=host,
        port=port,
        token=token,
        model=model,
        on_ready=lambda url: print(url, flush=True),
    )
