"""`transcribe`."""

import itertools
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oneglyph.cli.options import (
    BoxesOption,
    ClosedOption,
    DirectionOption,
    KeyArgument,
    ModelOption,
    TopOption,
    open_key,
)
from oneglyph.cli.output import Format, printable, show, summary, tell, tracked
from oneglyph.errors import OneglyphError, PictureError
from oneglyph.files import check_writable, replacing
from oneglyph.pictures.folders import find_pictures
from oneglyph.results import Box, Page
from oneglyph.tables import Row, flattened

if TYPE_CHECKING:
    from oneglyph.arrays import Pixels
    from oneglyph.gallery.gallery import Gallery

_OWN_PICTURES = ".oneglyph.png"
_ORIENTATION = 274  # The EXIF tag.


class PageFormat(StrEnum):
    TEXT = "text"
    TABLE = "table"
    JSONL = "jsonl"
    CSV = "csv"


def transcribe(
    key: KeyArgument,
    pages: Annotated[list[str], typer.Argument(help="Lines, pages, PDFs, or folders of them.")],
    closed: ClosedOption = False,
    direction: DirectionOption = "ltr",
    boxes: BoxesOption = None,
    region: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LEFT,TOP,RIGHT,BOTTOM",
            help="Read only this part of each page, in pixels. May be repeated.",
        ),
    ] = None,
    top: TopOption = 3,
    page_xml: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also write each page as PAGE XML.")
    ] = None,
    overlay: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also draw each page with its boxes.")
    ] = None,
    model: ModelOption = "glyph",
    form: Annotated[
        PageFormat, typer.Option("--format", help="How to print the results.")
    ] = PageFormat.TEXT,
) -> None:
    """Find and label every symbol of a page. An empty KEY folder gives an inventory of them."""
    from oneglyph.pictures.scans import PAGE_SUFFIXES
    from oneglyph.transcription import transcribe_each

    # What an earlier run drew into the same folder is no page.
    files = [
        each
        for each in find_pictures(pages, PAGE_SUFFIXES)
        if each in pages or not each.endswith(_OWN_PICTURES)
    ]
    if not files:
        raise OneglyphError(f"no pages in {', '.join(pages)}")
    regions = list(map(_region, region or ()))
    gallery = open_key(key, model, may_be_empty=True)
    failures, names = len(gallery.left_out), set[str]()

    def read() -> Iterator[Page]:
        nonlocal failures
        each_file = tracked(files, "transcribing", lambda: len(files), fewest=2)
        for page, scan in transcribe_each(
            each_file,
            gallery,
            closed=closed,
            direction=direction,
            boxes=boxes,
            regions=regions,
            top=top,
        ):
            if isinstance(scan.outcome, Exception) or page.error:
                failures += 1
                tell(f"oneglyph: {page.error}")
            elif page_xml or overlay:
                _write_files(page, scan.outcome, gallery, names, page_xml, overlay)
            yield page

    if form is PageFormat.TEXT:
        _show_text(read())
    else:
        rows = (row for page in read() for row in page.to_json())
        show(rows, Format(form), for_csv=lambda row: flattened(row, top), for_table=_summary)
    raise typer.Exit(1 if failures else 0)


def _region(text: str) -> Box:
    try:
        return Box(*map(int, text.split(",")))
    except (TypeError, ValueError):
        raise OneglyphError(
            f"--region takes four whole numbers, as in 0,0,800,600, not {text!r}"
        ) from None


def _show_text(pages: Iterator[Page]) -> None:
    for number, page in enumerate(pages):
        if number:
            print()
        for line in page.lines:
            print(printable(page.text_of(line)), flush=True)


def _summary(row: Row) -> Row:
    place = {name: row[name] for name in ("page", "line", "word")}
    box = row["box"] and ",".join(map(str, row["box"]))
    return {"picture": row["path"]} | place | {"box": box} | summary(row)


def _unused_name(page: Page, picture: str, taken: set[str], xml_folder: Path | None) -> str:
    """Pages of different folders and calls may share a name, also in another case."""
    from oneglyph.formats.page_xml import untouched_picture_of

    def is_free(name: str) -> bool:
        if name.casefold() in taken:
            return False
        if not xml_folder or not (path := xml_folder / f"{name}.xml").exists():
            return True
        if (owner := untouched_picture_of(path.read_bytes())) is None:
            raise OneglyphError(f"{path} is not as oneglyph wrote it, so it is not replaced")
        return owner == picture

    stem = Path(page.path or "").stem[:100] + (f"-{page.number}" if page.number > 1 else "")
    names = itertools.chain([stem], (f"{stem} ({number})" for number in itertools.count(2)))
    name = next(filter(is_free, names))
    taken.add(name.casefold())
    return name


def _shows_page_as_stored(page: Page) -> bool:
    """Whether another program would find the page's pixels where our boxes say, in its file."""
    from oneglyph.pictures.decoding import as_file, open_image

    if page.number > 1:
        return False
    try:
        return bool(open_image(as_file(page.path or "")).getexif().get(_ORIENTATION, 1) == 1)
    except PictureError:  # A PDF.
        return False


def _write_files(
    page: Page,
    pixels: "Pixels",
    gallery: "Gallery",
    taken: set[str],
    xml_folder: Path | None,
    overlay_folder: Path | None,
) -> None:
    from oneglyph.formats.overlay import overlay_png
    from oneglyph.formats.page_xml import page_xml
    from oneglyph.pictures.decoding import as_file, digest

    picture_digest = digest(pixels).hex()[:16]
    name = _unused_name(page, picture_digest, taken, xml_folder)

    def write(path: Path, content: bytes, kind: str, mark: str) -> None:
        check_writable(path, kind, mark)
        with replacing(path) as file:
            file.write(content)

    if xml_folder:
        picture = Path(page.path or "").name
        if not _shows_page_as_stored(page):
            picture = f"{name}{_OWN_PICTURES}"
            write(xml_folder / picture, as_file(pixels), "a picture", "PNG")
        write(
            xml_folder / f"{name}.xml",
            page_xml(page, picture, picture_digest),
            "PAGE XML",
            "oneglyph",
        )
    if overlay_folder:
        write(
            overlay_folder / f"{name}.boxes{_OWN_PICTURES}",
            overlay_png(page, pixels, gallery),
            "a picture",
            "PNG",
        )
