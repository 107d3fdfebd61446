"""The routes of pages under review."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from dataclasses import asdict
from urllib.parse import quote

from fastapi import APIRouter, Response, UploadFile
from fastapi.responses import StreamingResponse

from oneglyph.results import Direction
from oneglyph.review.exports import ExportFormat, export
from oneglyph.review.marks import Edit
from oneglyph.review.store import StoredPage
from oneglyph.web.shared import Id, Json, Work, in_queue, uploaded

router = APIRouter(prefix="/api/pages", tags=["review"])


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

    arrivals = asyncio.Queue[StoredPage | str | Exception | None]()

    async def add_all() -> None:
        """Apart from the answer, so that the whole file is read even if its sender leaves."""
        try:
            while outcome := await in_queue(work.pages, lambda: next(outcomes, None)):
                arrivals.put_nowait(outcome)
        except Exception as error:
            arrivals.put_nowait(error)
        arrivals.put_nowait(None)

    work.uploads.add(task := asyncio.create_task(add_all()))
    task.add_done_callback(work.uploads.discard)
    if isinstance(first := await arrivals.get(), Exception):
        raise first

    async def lines() -> AsyncIterator[str]:
        outcome: StoredPage | str | Exception | None = first
        while outcome:
            if isinstance(outcome, Exception):
                outcome = f"{work.without_path(outcome)}; the remaining pages were not added"
            row = {"error": outcome} if isinstance(outcome, str) else asdict(outcome)
            yield f"{json.dumps(row)}\n"
            outcome = await arrivals.get()

    return StreamingResponse(lines(), media_type="application/jsonl")


@router.get("/{page}")
async def read_page(work: Work, page: Id) -> Json:
    """Read with the gallery as it is now. Symbols also have `id`, `confirmed` and `urgency`."""
    return await _after(work, page, lambda: None)


@router.post("/{page}/edits")
async def edit_page(work: Work, page: Id, edit: Edit) -> Json:
    """Confirm, delete or draw symbols. Confirmed ones become examples; the rest is read again.

    It is refused if it would overwrite what was decided after the `revision` that it names.
    """
    return await _after(work, page, lambda: work.review.edit(page, edit))


@router.post("/{page}/search")
async def find_symbols_again(work: Work, page: Id) -> Json:
    return await _after(work, page, lambda: work.review.find_again(page))


@router.delete("/{page}", status_code=204)
def remove_page(work: Work, page: Id) -> None:
    """The examples that came from it stay in the gallery."""
    work.review.store.remove(page)


@router.get("/{page}/picture", response_class=Response)
def page_picture(work: Work, page: Id) -> Response:
    return Response(work.review.store.picture(page), media_type="image/png")


@router.get("/{page}/export", response_class=Response)
async def export_page(
    work: Work, page: Id, format: ExportFormat, everything: bool = False
) -> Response:
    """As text, JSON Lines, CSV, PAGE XML, or drawn with its boxes; or all pages so."""

    def answer() -> Response:
        pages = [each.id for each in work.review.store.pages()] if everything else []
        name, content = export(work.review, work.gallery, pages or [page], format)
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
        return Response(content, headers=headers, media_type="application/octet-stream")

    return await in_queue(work.pages, answer)


async def _after(work: Work, page: int, change: Callable[[], None]) -> Json:
    def answer() -> Json:
        change()
        latest = work.gallery.history.to_undo
        read = work.review.read(page)
        symbols = [
            symbol.to_json()
            | {"id": mark.id, "confirmed": mark.label is not None, "urgency": round(urgency, 5)}
            for symbol, mark, urgency in zip(
                read.page.symbols, read.marks, read.urgencies, strict=True
            )
        ]
        size = {"width": read.page.width, "height": read.page.height}
        return Json(
            asdict(read.stored) | size | {"step": latest.id if latest else 0, "symbols": symbols}
        )

    return await in_queue(work.pages, answer)
