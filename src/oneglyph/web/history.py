"""The routes of the history."""

from dataclasses import asdict, dataclass
from typing import Annotated

from fastapi import APIRouter, Body

from oneglyph.gallery.history import Step
from oneglyph.web.shared import Json, Work

router = APIRouter(prefix="/api/history", tags=["history"])
StepId = Annotated[int, Body(embed=True)]


@dataclass(frozen=True)
class NextSteps:
    undo: Step | None
    redo: Step | None


@router.get("", response_model=NextSteps)
def next_steps(work: Work) -> Json:
    """The steps that can be undone and redone now."""
    return Json(asdict(NextSteps(work.gallery.history.to_undo, work.gallery.history.to_redo)))


@router.post("/undo", response_model=Step)
def undo(work: Work, step: StepId) -> Json:
    """Take that step back, unless another has been made since."""
    return Json(asdict(work.gallery.history.undo(step)))


@router.post("/redo", response_model=Step)
def redo(work: Work, step: StepId) -> Json:
    return Json(asdict(work.gallery.history.redo(step)))
