"""The routes of pages under review."""

import json
from collections.abc import AsyncIterator, Callable
from dataclasses import asdict
from pathlib import PurePosixPath
from typing import Literal
from urllib.parse import quote

from fastapi import APIRouter, Response, UploadFile
from fastapi.responses import StreamingResponse

from oneglyph.pages.overlay import overlay_png
from oneglyph.pages.page_xml import page_xml
from oneglyph.results import Direction
from oneglyph.review.marks import Edit
from oneglyph.review.store import StoredPage
from oneglyph.tables import csv_lines, flattened
from oneglyph.web.shared import Id, Json, Work, in_queue, uploaded

router = APIRouter(prefix="/api/pages", tags=["review"])

_MEDIA_TYPES = {
    "txt": "text/plain",
    "jsonl": "application/jsonl",
    "csv": "text/csv",
    "xml": "application/xml",
    "png": "image/png",
}


@router.get("", response_model=list[StoredPage])
def list_pages(work: Work) -> Json:
    return Json(list(map(asdict, work.review.store.pages())))


@router.post("", response_class=StreamingResponse)
async def add_pages(
    work: Work, files: list[UploadFile], direction: Direction = "ltr", crops: bool = False
) -> StreamingResponse:
    """Read pages and keep them for review. With `crops`, each file is one symbol.

    A line of JSON comes as each page is done: the page, or an `error`.
    """
    work.review.check_model()
    pictures = await in_queue(work.bulk, lambda: list(map(uploaded, files)))
    if crops:
        outcomes = work.review.add_crops(pictures)
    else:
        outcomes = (each for file in pictures for each in work.review.add_pages(file, direction))

    async def lines() -> AsyncIterator[str]:
        while outcome := await in_queue(work.pages, lambda: next(outcomes, None)):
            yield (
                json.dumps({"error": outcome} if isinstance(outcome, str) else asdict(outcome))
                + "\n"
            )

    return StreamingResponse(lines(), media_type=_MEDIA_TYPES["jsonl"])


@router.get("/{page}")
async def read_page(work: Work, page: Id) -> Json:
    """The page, read with the gallery as it is now. Symbols also have `id` and `confirmed`."""
    return await _after(work, page, lambda: None)


@router.post("/{page}/edits")
async def edit_page(work: Work, page: Id, edit: Edit) -> Json:
    """Confirm, delete or draw symbols. Confirmed ones become examples; the rest is read again."""
    return await _after(work, page, lambda: work.review.edit(page, edit))


@router.post("/{page}/search")
async def find_symbols_again(work: Work, page: Id) -> Json:
    return await _after(work, page, lambda: work.review.find_again(page))


@router.post("/{page}/undo")
async def undo_edit(work: Work, page: Id) -> Json:
    return await _after(work, page, lambda: work.review.undo(page))


@router.delete("/{page}", status_code=204)
def remove_page(work: Work, page: Id) -> None:
    """The examples that came from it stay in the gallery."""
    work.review.store.remove(page)


@router.get("/{page}/picture", response_class=Response)
def page_picture(work: Work, page: Id) -> Response:
    return Response(work.review.store.picture(page), media_type="image/png")


@router.get("/{page}/export", response_class=Response)
async def export_page(
    work: Work, page: Id, format: Literal["txt", "jsonl", "csv", "xml", "png"]
) -> Response:
    """As text, JSON Lines, CSV, PAGE XML, or drawn with its boxes."""

    def answer() -> Response:
        read = work.review.read(page).page
        source = PurePosixPath(read.path or "")
        stem = source.stem + (f"-{read.number}" if read.number > 1 else "")
        content: str | bytes
        match format:
            case "txt":
                content = read.text + "\n"
            case "jsonl":
                content = "".join(json.dumps(row) + "\n" for row in read.to_json())
            case "csv":  # The mark at its start tells a spreadsheet that it is UTF-8.
                content = "\ufeff" + "".join(csv_lines(flattened(row, 3) for row in read.to_json()))
            case "xml":
                content = page_xml(read, source.name)
            case "png":
                content, stem = (
                    overlay_png(read, work.review.pixels(page), work.gallery),
                    f"{stem}.boxes",
                )
        name = quote(f"{stem[:100]}.{format}", safe="")
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
        return Response(content, headers=headers, media_type=_MEDIA_TYPES[format])

    return await in_queue(work.pages, answer)


async def _after(work: Work, page: int, change: Callable[[], None]) -> Json:
    def answer() -> Json:
        change()
        read = work.review.read(page)
        symbols = [
            symbol.to_json() | {"id": mark.id, "confirmed": mark.label is not None}
            for symbol, mark in zip(read.page.symbols, read.marks, strict=True)
        ]
        size = {"width": read.page.width, "height": read.page.height}
        return Json(asdict(read.stored) | size | {"can_undo": read.can_undo, "symbols": symbols})

    return await in_queue(work.pages, answer)
