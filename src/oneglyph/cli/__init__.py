"""The command line: parse, call, show. Each command imports what it needs, to start quickly."""

import atexit
import gc
import io
import logging
import os
import sys

import typer

from oneglyph.cli import gallery, pages, recognition, research, serve
from oneglyph.cli.output import tell
from oneglyph.errors import OneglyphError

app = typer.Typer(
    help="One-shot symbol recognition: show it one picture of each symbol and it reads the rest.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(recognition.classify)
app.command()(recognition.verify)
app.command()(pages.transcribe)
app.command()(serve.serve)
app.add_typer(gallery.app, name="gallery")
app.command()(research.train)
app.command()(research.train_part)
app.command()(research.evaluate)
app.command()(research.search)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


def main() -> None:
    # NumPy's own threads would only compete with ours: its matrices here are small.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing makes many objects that never go, and looking them over takes a tenth of a start.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    log = logging.getLogger("oneglyph")
    log.addHandler(_Messages())
    log.setLevel(logging.INFO)
    try:
        app(prog_name="oneglyph")
    except (OneglyphError, OSError) as error:
        tell(f"oneglyph: {error}")
        sys.exit(2)
