"""From a key and pages to a transcription."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import get_args

from oneglyph.errors import GalleryError, OneglyphError, PictureError
from oneglyph.formats.boxes import BoxFile
from oneglyph.gallery.gallery import Gallery
from oneglyph.pictures.decoding import Picture, is_one_picture
from oneglyph.pictures.scans import Scan, scans_of
from oneglyph.reading.document import Document
from oneglyph.reading.key import Key
from oneglyph.reading.page import Found, PageReader
from oneglyph.results import Box, Direction, Page, Transcription

# Pages are read together until they have this many symbols, or this many pixels are held.
_TOGETHER_SYMBOLS, _TOGETHER_BYTES = 800, 30_000_000

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Waiting:
    scan: Scan
    page: Page
    """Without symbols so far."""
    parts: list[PageReader]
    given: Found | None = None

    @property
    def load(self) -> float:
        """Its share of what may wait together."""
        symbols = sum(
            len(each.proposed.proposals.likeliest) for each in self.parts if each.proposed
        )
        held = 0 if isinstance(self.scan.outcome, PictureError) else self.scan.outcome.nbytes
        return max(symbols / _TOGETHER_SYMBOLS, held / _TOGETHER_BYTES, 0.01)


def transcribe(
    pages: Picture | Iterable[Picture],
    gallery: Gallery,
    *,
    closed: bool = False,
    direction: Direction = "ltr",
    boxes: str | os.PathLike[str] | None = None,
    regions: Sequence[tuple[int, int, int, int]] = (),
    top: int = 3,
) -> Transcription:
    """Find and label every symbol of a line, a page, a PDF, a folder, or a list of such.

    With `regions` (left, top, right, bottom), only those parts of each page are read, in turn.
    An unreadable page gets an `error` and the others go on; if it was all there is, it raises.
    """
    read = transcribe_each(
        pages, gallery, closed=closed, direction=direction, boxes=boxes, regions=regions, top=top
    )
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
    regions: Sequence[tuple[int, int, int, int]] = (),
    top: int = 3,
) -> Iterator[tuple[Page, Scan]]:
    """Each page with its pixels, in memory that does not grow with the number of pages."""
    if direction not in get_args(Direction):
        raise OneglyphError(
            f"no direction '{direction}': there are {', '.join(get_args(Direction))}"
        )
    if top < 1:
        raise GalleryError("top must be 1 or more")
    areas = [_area(each) for each in regions]
    if areas and boxes is not None:
        raise OneglyphError("give regions or boxes, not both")
    given, key = None if boxes is None else BoxFile(boxes), Key(gallery)
    document, waiting = Document(key, top=top, closed=closed), list[_Waiting]()
    for scan in scans_of([pages] if is_one_picture(pages) else pages):  # type: ignore[list-item,arg-type]
        try:
            waiting.append(_opened(scan, key, direction, areas, given))
        except PictureError as error:
            waiting.append(
                _Waiting(scan, Page(scan.path, scan.number, error=scan.explain(error)), [])
            )
        if sum(each.load for each in waiting) >= 1:
            yield from _read(waiting, document)
            waiting = []
    yield from _read(waiting, document)
    if given:
        given.report_unused()


def _area(region: Sequence[int]) -> Box:
    if len(region) != 4 or not (0 <= region[0] < region[2] and 0 <= region[1] < region[3]):
        raise OneglyphError(
            f"the region {list(region)} must be left, top, right and bottom in pixels, "
            "with right beyond left and bottom below top"
        )
    return Box(*map(int, region))


def _opened(
    scan: Scan, key: Key, direction: Direction, areas: list[Box], given: BoxFile | None
) -> _Waiting:
    pixels = scan.pixels()
    page = Page(scan.path, scan.number, pixels.shape[1], len(pixels), direction=direction)
    if not given:
        wanted: Sequence[Box | None] = areas if areas else [None]
        return _Waiting(scan, page, [PageReader(pixels, key, direction, each) for each in wanted])
    boxes, reader = given.of(scan), PageReader(pixels, key, direction, may_turn=False)
    return _Waiting(scan, page, [reader], reader.in_boxes(boxes))


def _read(waiting: list[_Waiting], document: Document) -> Iterator[tuple[Page, Scan]]:
    searched = iter(
        document.find([part for each in waiting if not each.given for part in each.parts])
    )
    found = [
        [each.given] if each.given else [next(searched) for _ in each.parts] for each in waiting
    ]
    answers = document.label([part for parts in found for part in parts]) if any(found) else []
    for each, parts in zip(waiting, found, strict=True):
        count = sum(len(part.lines) for part in parts)
        if parts and not count:
            _log.warning("%s", each.scan.explain(PictureError("no writing was found")))
        yield document.page(each.page, parts, answers[:count]) if parts else each.page, each.scan
        answers = answers[count:]
