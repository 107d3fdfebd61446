"""Reviewed pages in the formats of `transcribe`."""

import io
import json
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Literal, TypeAlias

from oneglyph.formats.overlay import overlay_png
from oneglyph.formats.page_xml import page_xml
from oneglyph.gallery.gallery import Gallery
from oneglyph.results import Page, Transcription
from oneglyph.review.review import Review
from oneglyph.tables import csv_lines, flattened

ExportFormat: TypeAlias = Literal["txt", "jsonl", "csv", "xml", "png"]


def export(
    review: Review, gallery: Gallery, pages: Sequence[int], kind: ExportFormat
) -> tuple[str, bytes]:
    """A file's name and content. Where that takes several files, it is a zip."""
    read = [each.page for each in review.read_together(pages)]
    stem = _stem(read[0]) if len(read) == 1 else "pages"
    rows = (row for page in read for row in page.to_json())
    if kind == "txt":
        return f"{stem}.txt", f"{Transcription(tuple(read)).text}\n".encode()
    if kind == "jsonl":
        return f"{stem}.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows).encode()
    if kind == "csv":  # The mark at its start tells a spreadsheet that it is UTF-8.
        return f"{stem}.csv", "".join(csv_lines(flattened(row, 3) for row in rows)).encode(
            "utf-8-sig"
        )

    def files() -> Iterator[tuple[str, bytes]]:
        for place, (number, page) in enumerate(zip(pages, read, strict=True), 1):
            name = _stem(page) if len(read) == 1 else f"{place:03}-{_stem(page)}"
            if kind == "png":
                yield f"{name}.boxes.png", overlay_png(page, review.pixels(number), gallery)
            else:  # With the picture that its boxes are measured in.
                yield f"{name}.xml", page_xml(page, f"{name}.png")
                yield f"{name}.png", review.store.picture(number)

    if kind == "png" and len(read) == 1:
        return next(files())
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, file in files():
            archive.writestr(name, file)
    return f"{stem}.zip", content.getvalue()


def _stem(page: Page) -> str:
    stem = PurePosixPath((page.path or "").replace("\\", "/")).stem[:100]
    return stem + (f"-{page.number}" if page.number > 1 else "")
