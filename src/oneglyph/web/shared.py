"""What all routes use: the server's state, uploads and answers."""

import asyncio
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Path, Request, UploadFile
from fastapi.responses import JSONResponse

from oneglyph.gallery.gallery import Gallery
from oneglyph.pictures.decoding import NamedBytes
from oneglyph.review.review import Review

T = TypeVar("T")


@dataclass(frozen=True)
class Workplace:
    """Each kind of work waits in a queue of its own, so that long work holds up no other."""

    gallery: Gallery
    review: Review
    # More threads would only fight over the interpreter.
    quick: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(2))
    bulk: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(2))
    pages: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(2))
    uploads: set[asyncio.Task[None]] = field(default_factory=set)
    """Those that are still being read."""

    def without_path(self, error: Exception) -> str:
        """Where the gallery lies on the server is none of a client's business."""
        return str(error).replace(self.gallery.name, "the gallery")

    def queue_for(self, files: list[UploadFile]) -> CapacityLimiter:
        is_quick = len(files) < 20 and sum(each.size or 0 for each in files) < 1_000_000
        return self.quick if is_quick else self.bulk


class Json(JSONResponse):
    """In ASCII, since text from a request need not be valid Unicode."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content, separators=(",", ":")).encode()


async def _workplace(request: Request) -> Workplace:
    workplace: Workplace = request.app.state.workplace
    return workplace


Work = Annotated[Workplace, Depends(_workplace)]
Id = Annotated[int, Path(ge=1, le=2**62)]


async def in_queue(queue: CapacityLimiter, work: Callable[[], T]) -> T:
    return await to_thread.run_sync(work, limiter=queue)


def uploaded(file: UploadFile) -> NamedBytes:
    """The file's name is only ever text. Nothing opens it as a path."""
    name = (file.filename or "").encode(errors="replace").decode()
    # Browsers and curl escape these three in a file's name, and nothing else.
    name = re.sub("%(22|0D|0A)", lambda match: chr(int(match[1], 16)), name)
    return NamedBytes(file.file.read(), name)
