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
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8765,
    token: Annotated[
        str | None,
        typer.Option(envvar="ONEGLYPH_TOKEN", help="By default one is made up."),
    ] = None,
    no_token: Annotated[
        bool, typer.Option("--no-token", help="Let every account on this machine use the server.")
    ] = False,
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
        needs_token=not no_token,
        model=model,
        on_ready=lambda url: print(url, flush=True),
    )
