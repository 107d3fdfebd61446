"""The pages in what the user hands over: pictures, folders, multi-page TIFFs and PDFs."""

import itertools
import math
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from PIL import Image

from oneglyph.arrays import Pixels
from oneglyph.errors import PictureError
from oneglyph.pictures.decoding import Picture, as_file, decode, explained, name_of, open_image
from oneglyph.pictures.folders import PICTURE_SUFFIXES, find_pictures

PAGE_SUFFIXES = PICTURE_SUFFIXES | {".pdf"}

_PDF_SCALE = 300 / 72
_MOST_PDF_PIXELS = 36_000_000  # A4 at 600 dpi.
_SUBFILE_TYPE, _THUMBNAIL_OR_MASK = 254, 0b101
_pdfium_lock = threading.RLock()  # PDFium must not be entered by two threads.


@dataclass(frozen=True)
class Scan:
    path: str | None
    number: int
    """Its place in its file, from 1."""
    outcome: Pixels | PictureError

    def explain(self, error: PictureError) -> str:
        """The message, with the page that it is about."""
        return PictureError(f"page {self.number}: {error}" if self.number > 1 else error).naming(
            self.path
        )


def scans_of(pictures: Iterable[Picture]) -> Iterator[Scan]:
    """Decode one page at a time. A page or a file that cannot be read gives its error."""
    for picture in pictures:
        is_path = isinstance(picture, str | os.PathLike)
        for file in find_pictures([str(name_of(picture))], PAGE_SUFFIXES) if is_path else [picture]:
            number = 0
            try:
                for number, read in enumerate(_readers(file), 1):
                    yield Scan(name_of(file), number, _outcome(read))
            except PictureError as error:
                yield Scan(name_of(file), number + 1, PictureError(str(error)))


def _outcome(read: Callable[[], Pixels]) -> Pixels | PictureError:
    try:
        with explained():
            return read()
    except PictureError as error:
        return PictureError(str(error))


def _readers(picture: Picture) -> Iterator[Callable[[], Pixels]]:
    if not isinstance(picture, str | os.PathLike | bytes):
        yield partial(decode, picture)
        return
    content = as_file(picture)
    if content[:1024].lstrip(b"\xef\xbb\xbf\r\n\t ").startswith(b"%PDF-"):
        yield from _pdf_readers(content)
        return
    with explained():
        image = open_image(content)
        yield partial(decode, content)
        # In other formats, further frames are previews or animation.
        if image.format == "TIFF":
            yield from _later_tiff_readers(image)


def _later_tiff_readers(image: Image.Image) -> Iterator[Callable[[], Pixels]]:
    for frame in itertools.count(1):
        try:
            image.seek(frame)
        except EOFError:
            return
        if not image.getexif().get(_SUBFILE_TYPE, 0) & _THUMBNAIL_OR_MASK:
            yield partial(decode, image)


def _pdf_readers(content: bytes) -> Iterator[Callable[[], Pixels]]:
    import pypdfium2

    try:
        with _pdfium_lock:
            document = pypdfium2.PdfDocument(content)
            count = len(document)
    except pypdfium2.PdfiumError as error:
        is_locked = "password" in str(error).lower()
        raise PictureError("the PDF needs a password" if is_locked else "damaged PDF") from error
    try:
        yield from (partial(_rendered, document, place) for place in range(count))
    finally:
        with _pdfium_lock:
            document.close()


def _rendered(document: Any, place: int) -> Pixels:
    """At the resolution of the scan that fills the page, if there is one; else at 300 dpi."""
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    with _pdfium_lock:
        page = document[place]
        try:
            area, scale = math.prod(page.get_size()), _PDF_SCALE
            images = list(page.get_objects([FPDF_PAGEOBJ_IMAGE], max_depth=1))
            for image in images:
                left, bottom, right, top = image.get_bounds()
                if (covered := (right - left) * (top - bottom)) > area / 2:
                    own = math.sqrt(math.prod(image.get_px_size()) / covered)
                    # Of several layers, the one that fills the page is often the coarsest.
                    scale = own if len(images) == 1 else max(scale, own)
            scale = min(scale, math.sqrt(_MOST_PDF_PIXELS / area))
            # Sizes are rounded up, so a hair less keeps the scan's own.
            bitmap = page.render(scale * (1 - 1e-6), rev_byteorder=True)
            pixels = np.array(bitmap.to_numpy()[..., :3])
            bitmap.close()
            return pixels
        finally:
            page.close()
