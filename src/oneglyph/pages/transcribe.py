"""From a key and pages to a transcription."""

import os
from collections.abc import Iterable, Iterator
from typing import get_args

from oneglyph.errors import GalleryError, OneglyphError, PictureError
from oneglyph.gallery.gallery import Gallery
from oneglyph.pages.boxes import BoxFile
from oneglyph.pages.groups import Groups
from oneglyph.pages.key import PageKey
from oneglyph.pages.scans import Scan, scans_of
from oneglyph.pages.sheet import Sheet, check_reads_pages
from oneglyph.pictures.decoding import Picture, is_one_picture
from oneglyph.results import Direction, Page, Transcription


def transcribe(
    pages: Picture | Iterable[Picture],
    gallery: Gallery,
    *,
    closed: bool = False,
    direction: Direction = "ltr",
    boxes: str | os.PathLike[str] | None = None,
    top: int = 3,
) -> Transcription:
    """Find and label every symbol of a line, a page, a PDF, a folder, or a list of such.

    An unreadable page gets an `error` and the others go on; if it was all there is, it raises.
    """
    read = transcribe_each(pages, gallery, closed=closed, direction=direction, boxes=boxes, top=top)
    result = Transcription(tuple(page for page, _ in read))
    if is_one_picture(pages) and len(result.pages) == 1 and (error := result.pages[0].error):
        raise PictureError(error)
    return result


def transcribe_each(
    pages: Picture | Iterable[Picture],
    gallery: Gallery,
    *,
    closed: bool = False,
    direction: Direction = "ltr",
    boxes: str | os.PathLike[str] | None = None,
    top: int = 3,
) -> Iterator[tuple[Page, Scan]]:
    """Each page with its pixels, one at a time, in memory that does not grow with their number."""
    if direction not in get_args(Direction):
        raise OneglyphError(
            f"no direction '{direction}': there are {', '.join(get_args(Direction))}"
        )
    if top < 1:
        raise GalleryError("top must be 1 or more")
    given = None if boxes is None else BoxFile(boxes)
    check_reads_pages(gallery.model)
    key, groups = PageKey(gallery).refreshed(), Groups(gallery.model)
    for scan in scans_of([pages] if is_one_picture(pages) else pages):  # type: ignore[list-item,arg-type]
        try:
            sheet = Sheet(scan, gallery.model, direction)
            page = sheet.read(
                key, groups, boxes=given.of(scan) if given else None, top=top, closed=closed
            )
        except PictureError as error:
            page = Page(scan.path, scan.number, error=scan.explain(error))
        yield page, scan
    if given:
        given.report_unused()
