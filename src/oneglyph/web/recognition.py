"""Classify, verify and transcribe, in the JSON of the command line."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, UploadFile

from oneglyph.errors import PictureError
from oneglyph.results import Classification, Direction, Symbol, Verification
from oneglyph.transcription import transcribe
from oneglyph.web.shared import Json, Work, in_queue, uploaded

router = APIRouter(prefix="/api", tags=["recognition"])
Top = Annotated[int, Query(ge=1, le=1000)]


@router.post("/classify", response_model=list[Classification])
async def classify(work: Work, files: list[UploadFile], top: Top = 3, closed: bool = False) -> Json:
    """Label pictures of single symbols."""

    def answer() -> Json:
        results = work.gallery.classify_many(map(uploaded, files), top=top, closed=closed)
        return rows_or_error([each.to_json() for each in results])

    return await in_queue(work.queue_for(files), answer)


@router.post("/verify", response_model=Verification)
async def verify(work: Work, a: UploadFile, b: UploadFile) -> Json:
    """Say whether two pictures show the same symbol, if that was as likely as not beforehand."""
    model = work.gallery.model
    result = await in_queue(work.queue_for([a, b]), lambda: model.verify(uploaded(a), uploaded(b)))
    return Json(result.to_json())


@router.post("/transcribe", response_model=list[Symbol], name="transcribe")
async def transcribe_pages(
    work: Work,
    files: list[UploadFile],
    closed: bool = False,
    direction: Direction = "ltr",
    top: Top = 3,
) -> Json:
    """Find and label every symbol of lines, pages or PDFs. Nothing is kept."""

    def answer() -> Json:
        pages = transcribe(
            map(uploaded, files), work.gallery, closed=closed, direction=direction, top=top
        ).pages
        if all(each.error for each in pages):
            raise PictureError(pages[0].error)
        return Json([row for page in pages for row in page.to_json()])

    return await in_queue(work.pages, answer)


def rows_or_error(rows: list[dict[str, Any]]) -> Json:
    """A bad file among good ones gets an `error`; if all are bad, the request is refused."""
    if all(row["error"] for row in rows):
        raise PictureError(rows[0]["error"])
    return Json(rows)
