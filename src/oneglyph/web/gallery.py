"""The gallery's routes. Labels travel in bodies and queries, since any text is one."""

from dataclasses import asdict, dataclass
from typing import Annotated

from fastapi import APIRouter, Form, Query, Response, UploadFile
from PIL import Image

from oneglyph.errors import GalleryError, MissingError, StaleError
from oneglyph.gallery.labels import LABELS_FILE, labelled_key, read_labels
from oneglyph.gallery.store import Example
from oneglyph.keys.sheets import cut_key
from oneglyph.pictures.decoding import Picture, as_file, decode_draft
from oneglyph.results import Addition, Direction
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
        raise MissingError(f"there is no label {label!r}")
    return Json(list(map(asdict, examples)))


@router.post("/examples", response_model=list[Addition])
async def add_examples(
    work: Work, files: list[UploadFile], label: Annotated[str | None, Form()] = None
) -> Json:
    """Without a label, `fehu.png` and `fehu/2.png` both get `fehu`, as in a key folder."""

    def answer() -> Json:
        pictures = list(map(uploaded, files))
        tables = [read_labels(each, each.name) for each in pictures if each.name == LABELS_FILE]
        pictures = [each for each in pictures if each.name != LABELS_FILE]
        if not pictures:
            raise GalleryError("there are no pictures in the upload")
        labelled: list[tuple[str, Picture]] = [(label or "", each) for each in pictures]
        if not label:
            paths = [(each.name.lstrip("/").split("/"), each) for each in pictures]
            labelled = labelled_key(
                paths, tables[0] if tables else {}, work.gallery.model, "the upload"
            )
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
        raise MissingError(f"there is no example {example}") from error
    image.thumbnail(_THUMBNAIL)
    return Response(as_file(image), media_type="image/png")


@router.get("/picture", response_class=Response)
def label_picture(work: Work, label: str) -> Response:
    """A small PNG of the label's first example."""
    if not (examples := work.gallery.examples(label)):
        raise MissingError(f"there is no label {label!r}")
    return example_picture(work, examples[0].id)


@router.delete("/examples")
def remove(
    work: Work, label: str, example: Annotated[int | None, Query(ge=1, le=2**62)] = None
) -> dict[str, int]:
    """Remove a label, or only its example with that id."""
    return {"removed": work.gallery.remove(label, example=example)}


@router.post("/rename", status_code=204)
def rename(work: Work, renaming: Renaming) -> None:
    """Symbols that were confirmed under the old label get the new one too."""
    work.gallery.rename(renaming.old, renaming.new, merge=renaming.merge)


@router.post("/undo", status_code=204)
def undo(work: Work) -> None:
    """Take back the latest step, if it is a removal or a renaming."""
    if not (step := work.gallery.history.to_undo):
        raise MissingError("there is nothing to undo")
    if step.kind not in ("remove", "rename"):
        raise StaleError(f"the latest step is no removal or renaming, but: {step.description}")
    work.gallery.history.undo(step.id)
