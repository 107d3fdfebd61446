"""The gallery's routes. Labels travel in bodies and queries, since any text is one."""

from dataclasses import asdict, dataclass
from pathlib import PurePosixPath
from typing import Annotated

from fastapi import APIRouter, Form, Query, Response, UploadFile
from PIL import Image

from oneglyph.errors import GalleryError
from oneglyph.gallery.store import Example
from oneglyph.keys.sheets import cut_key
from oneglyph.pictures.decoding import as_file, decode_draft
from oneglyph.results import Addition, Direction
from oneglyph.review.marks import StaleError
from oneglyph.web.recognition import rows_or_error
from oneglyph.web.shared import Id, Json, Work, in_queue, uploaded

router = APIRouter(prefix="/api/gallery", tags=["gallery"])

_THUMBNAIL = (160, 160)


@dataclass(frozen=True)
class Label:
    label: str
    examples: int


@dataclass(frozen=True)
class Renaming:
    old: str
    new: str
    merge: bool = False


@router.get("", response_model=list[Label])
def list_labels(work: Work) -> Json:
    return Json([asdict(Label(*each)) for each in work.gallery.labels.items()])


@router.get("/examples", response_model=list[Example])
def list_examples(work: Work, label: str) -> Json:
    if not (examples := work.gallery.examples(label)):
        raise StaleError(f"there is no label {label!r}")
    return Json(list(map(asdict, examples)))


@router.post("/examples", response_model=list[Addition])
async def add_examples(
    work: Work, files: list[UploadFile], label: Annotated[str | None, Form()] = None
) -> Json:
    """Without a label, `fehu.png` and `fehu/2.png` both get `fehu`, as in a key folder."""

    def own_label(file: UploadFile) -> str:
        path = PurePosixPath((file.filename or "").lstrip("/"))
        return path.parts[0] if len(path.parts) > 1 else path.stem

    def answer() -> Json:
        labelled = ((label or own_label(each), uploaded(each)) for each in files)
        return rows_or_error([each.to_json() for each in work.gallery.add_many(labelled)])

    return await in_queue(work.bulk, answer)


@router.post("/sheet", response_model=list[Addition])
async def add_sheet(
    work: Work, file: UploadFile, labels: Annotated[str, Form()], direction: Direction = "ltr"
) -> Json:
    """Cut examples from a sheet. `labels`, with spaces between, name its symbols or its lines."""

    def answer() -> Json:
        labelled = cut_key(uploaded(file), labels.split(), work.gallery.model, direction=direction)
        return Json([each.to_json() for each in work.gallery.add_many(labelled)])

    return await in_queue(work.pages, answer)


@router.get("/examples/{example}/picture", response_class=Response)
def example_picture(work: Work, example: Id) -> Response:
    """A small PNG."""
    try:
        image = Image.fromarray(decode_draft(work.gallery.picture(example))[0])
    except GalleryError as error:
        raise StaleError(f"there is no example {example}") from error
    image.thumbnail(_THUMBNAIL)
    return Response(as_file(image), media_type="image/png")


@router.get("/picture", response_class=Response)
def label_picture(work: Work, label: str) -> Response:
    """A small PNG of the label's first example."""
    if not (examples := work.gallery.examples(label)):
        raise StaleError(f"there is no label {label!r}")
    return example_picture(work, examples[0].id)


@router.delete("/examples")
def remove(
    work: Work, label: str, example: Annotated[int | None, Query(ge=1, le=2**62)] = None
) -> dict[str, int]:
    """Remove a label, or only its example with that id."""
    return {"removed": work.edits.remove(label, example)}


@router.post("/rename", status_code=204)
def rename(work: Work, renaming: Renaming) -> None:
    """Symbols that were confirmed under the old label get the new one too."""
    work.edits.rename(renaming.old, renaming.new, merge=renaming.merge)


@router.post("/undo", status_code=204)
def undo(work: Work) -> None:
    """Take back the latest removal or renaming since the server started."""
    work.edits.undo()
