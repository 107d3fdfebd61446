"""Render a PDF's pages, each finely enough for whatever is written on it."""

import io
import math
import threading
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pypdfium2
from PIL import Image
from pypdfium2 import raw

from oneglyph.arrays import Pixels
from oneglyph.errors import PictureError

_USUAL_SCALE = 300 / 72
_MOST_PIXELS = 36_000_000  # A4 at 600 dpi.
_pdfium_lock = threading.RLock()  # PDFium must not be entered by two threads.


def pdf_readers(content: bytes) -> Iterator[Callable[[], Pixels]]:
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
    with _pdfium_lock:
        page = document[place]
        try:
            area = math.prod(page.get_size())
            shown = list(filter(_is_shown, page.get_objects()))
            images = [each for each in shown if each.type == raw.FPDF_PAGEOBJ_IMAGE]
            scans = [(each, covered) for each in images if (covered := _area(each)) > area / 20]
            for image, _ in scans:
                _check_whole(image)
            scales = [math.sqrt(math.prod(each.get_px_size()) / covered) for each, covered in scans]
            # Only a scan that is all there is sets the resolution: one layer of several, or a
            # background behind text, is often far too coarse.
            is_one_scan = len(shown) == 1 and any(covered > area / 2 for _, covered in scans)
            scale = scales[0] if is_one_scan else max([_USUAL_SCALE, *scales])
            scale = min(scale, math.sqrt(_MOST_PIXELS / area))
            # Sizes are rounded up, so a hair less keeps the scan's own.
            bitmap = page.render(scale * (1 - 1e-6), rev_byteorder=True)
            pixels = np.array(bitmap.to_numpy()[..., :3])
            bitmap.close()
            return pixels
        finally:
            page.close()


def _is_shown(item: Any) -> bool:
    """Forms only hold other objects, and OCR leaves its text invisible."""
    if item.type == raw.FPDF_PAGEOBJ_TEXT:
        return bool(raw.FPDFTextObj_GetTextRenderMode(item) != raw.FPDF_TEXTRENDERMODE_INVISIBLE)
    return bool(item.type != raw.FPDF_PAGEOBJ_FORM)


def _area(item: Any) -> float:
    """On the page, through all the forms that hold it."""
    a, b, c, d, _, _ = item.get_matrix().get()
    return float(abs(a * d - b * c) * (_area(item.container) if item.container else 1))


def _check_whole(image: Any) -> None:
    """PDFium paints what it can of a damaged scan, and says nothing."""
    bits, filters = image.get_metadata().bits_per_pixel, image.get_filters()
    if not bits:
        raise PictureError("its scan is damaged")
    if filters[-1:] == ["DCTDecode"]:
        jpeg = Image.open(io.BytesIO(image.get_data(decode_simple=True)), formats=["JPEG"])
        jpeg.draft(None, (1, 1))
        jpeg.load()
    elif filters == ["FlateDecode"]:
        width, height = image.get_px_size()
        stream, expected = zlib.decompressobj(), min(width * height * bits // 8, 4 * _MOST_PIXELS)
        if len(stream.decompress(bytes(image.get_data()), expected)) < expected and not stream.eof:
            raise PictureError("its scan is cut off")
