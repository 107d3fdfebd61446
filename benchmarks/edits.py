"""What one correction costs in a short document and in a long one.

Usage: python benchmarks/edits.py
"""

import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from oneglyph import Gallery
from oneglyph.review.marks import Edit
from oneglyph.review.review import Review

EXAMPLES = Path(__file__).parent.parent / "examples"


def milliseconds(path, pages):
    """To save a confirmation, and then to read the page again."""
    gallery = Gallery.open(path)
    gallery.add_many((each.stem, each) for each in (EXAMPLES / "key").iterdir())
    review = Review(gallery)
    (page,) = review.add_pages(EXAMPLES / "page.jpg", "ltr")
    read, picture = review.read(page.id), review.store.picture(page.id)
    symbols = list(zip(read.marks, read.page.symbols, strict=True))
    done = [replace(mark, id=0, label=symbol.text) for mark, symbol in symbols]
    for number in range(2, pages + 1):
        review.store.add(replace(page, number=number), b"", picture, done)
    saving, reading = [], []
    for mark, symbol in symbols[:40]:
        started = time.perf_counter()
        review.edit(page.id, Edit(confirm=(mark.id,), label=symbol.text))
        saving.append((saved := time.perf_counter()) - started)
        review.read(page.id)
        reading.append(time.perf_counter() - saved)
    return [1000 * statistics.median(each) for each in (saving, reading)]


if __name__ == "__main__":
    print("| Pages | Saving | Reading again |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for pages in (2, 200):
            saving, reading = milliseconds(Path(scratch, str(pages)), pages)
            print(f"| {pages} | {saving:.1f} ms | {reading:.1f} ms |")
