"""One self-contained HTML page of charts, tables and pictures."""

import base64
import html
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from oneglyph.arrays import Pixels
from oneglyph.files import check_writable, replacing
from oneglyph.pictures.decoding import as_file

_MARK = '<meta name="generator" content="oneglyph">'
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1d2430; background: #fff;
       max-width: 58rem; margin: 2rem auto; padding: 0 1rem; }
h2 { margin: 2.2rem 0 .4rem; border-bottom: 1px solid #d8dde6; }
img { max-width: 100%; }
table { border-collapse: collapse; }
th, td { text-align: left; padding: .25rem 1.2rem .25rem 0; border-bottom: 1px solid #edf0f5; }
td img { display: block; width: 96px; border: 1px solid #d8dde6; }
td small { display: block; max-width: 15rem; color: #5b6575; overflow-wrap: anywhere; }
"""

Cell = str | tuple[Pixels, str]
"""Text, or a prepared picture with its caption."""


def check_report_path(path: Path) -> None:
    check_writable(path, "a report", _MARK)


class Page:
    """All text that is given to a page is shown as text."""

    def __init__(self, title: str) -> None:
        self._title = html.escape(title)
        self._parts: list[str] = []

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{html.escape(text)}</h2>")

    def paragraph(self, text: str) -> None:
        self._parts.append(f"<p>{html.escape(text)}</p>")

    def table(self, columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
        head = "".join(f"<th>{html.escape(name)}</th>" for name in columns)
        body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
        self._parts.append(f"<table><tr>{head}</tr>{body}</table>")

    @contextmanager
    def chart(self, title: str, *, size: tuple[float, float] = (8, 3.4)) -> Iterator[Axes]:
        """A section with one chart, which the block draws."""
        figure = Figure(size, layout="constrained")
        axes = figure.subplots()
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        yield axes
        drawing = io.BytesIO()
        figure.savefig(drawing, format="svg", metadata={"Date": None})
        self.heading(title)
        self._parts.append(_image("image/svg+xml", drawing.getvalue(), title))

    def write(self, path: Path) -> None:
        document = (
            f'<!doctype html><html lang="en"><meta charset="utf-8">{_MARK}'
            f"<title>{self._title}</title>"
            '<meta name="viewport" content="width=device-width">'
            f"<style>{_STYLE}</style><h1>{self._title}</h1>{''.join(self._parts)}</html>"
        )
        with replacing(path) as file:
            file.write(document.encode(errors="replace"))


def _cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return f"<td>{html.escape(cell)}</td>"
    ink, caption = cell
    picture = _image("image/png", as_file(255 - ink), caption)
    return f"<td>{picture}<small>{html.escape(caption)}</small></td>"


def _image(media_type: str, content: bytes, description: str) -> str:
    source = f"data:{media_type};base64,{base64.b64encode(content).decode()}"
    return f'<img src="{source}" alt="{html.escape(description)}">'
