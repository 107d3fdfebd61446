"""The loop of reading, correcting and reading again."""

import math
import threading
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from oneglyph.arrays import Pixels
from oneglyph.errors import PictureError
from oneglyph.gallery.gallery import Gallery
from oneglyph.gallery.intake import checked_label
from oneglyph.pictures.decoding import NamedBytes, Picture, as_file, decode
from oneglyph.pictures.folders import normalise
from oneglyph.pictures.scans import Scan, scans_of
from oneglyph.reading.document import Document, check_reads_pages
from oneglyph.reading.key import Key
from oneglyph.reading.page import GivenBox, PageReader
from oneglyph.results import Direction, Page
from oneglyph.review.crops import sheet_of_crops
from oneglyph.review.marks import Edit, Mark, StaleError, edited, found_again
from oneglyph.review.store import ReviewStore, StoredPage
from oneglyph.review.urgency import urgencies

_EXAMPLES_PER_EDIT = 5  # A whole group of unknowns would only add more of the same.
_UNDO_STEPS = 50


@dataclass(frozen=True)
class ReviewedPage:
    stored: StoredPage
    page: Page
    marks: list[Mark]
    """One for each of the page's symbols."""
    urgencies: list[float]
    """For each symbol; the user does best to look at the most urgent."""
    can_undo: bool


@dataclass
class _OpenPage:
    stored: StoredPage
    reader: PageReader


class Review:
    """Each change is on disk when its method returns. It is safe to share between threads."""

    def __init__(self, gallery: Gallery, path: Path | None) -> None:
        self._gallery, self.store = gallery, ReviewStore(path)
        self._lock = threading.RLock()
        self._key = Key(gallery)
        self._histories: dict[int, deque[list[Mark]]] = defaultdict(
            lambda: deque(maxlen=_UNDO_STEPS)
        )
        self._open: _OpenPage | None = None  # Only one, since a page's ink takes much memory.

    def check_model(self) -> None:
        check_reads_pages(self._gallery.model)

    def add_pages(self, picture: Picture, direction: Direction) -> Iterator[StoredPage | str]:
        """Each page of a file as it has been read, or why it could not be."""
        for scan in scans_of([picture]):
            try:
                with self._lock:
                    reader = PageReader(scan.pixels(), self._key, direction)
                    marks = found_again([], self._find(reader), direction)
                    added: StoredPage | str = self._add(scan, reader, marks, direction)
            except PictureError as error:
                added = scan.explain(error)
            yield added

    def add_crops(self, pictures: Sequence[Picture]) -> Iterator[StoredPage | str]:
        pixels, marks, errors = sheet_of_crops(pictures)
        yield from errors
        if marks:
            scan = Scan(f"{len(marks)} single symbols", 1, pixels)
            yield self._add(
                scan, PageReader(pixels, self._key, "ltr", may_turn=False), marks, "ltr"
            )

    def pixels(self, page: int) -> Pixels:
        return decode(self.store.picture(page))

    def read(self, page: int) -> ReviewedPage:
        """With the gallery as it is now. What the user confirmed stays as it is."""
        with self._lock:
            opened = self._opened(page)
            marks = [each for each in self.store.marks(page) if not each.is_deleted]
            found, document = opened.reader.in_boxes(_boxes(marks)), Document(self._key, top=4)
            confirmed = {n: each.label for n, each in enumerate(marks) if each.label}
            stored, area = opened.stored, found.view.area
            empty = Page(
                stored.name, stored.number, area.right, area.bottom, direction=stored.direction
            )
            read = document.page(empty, [found], document.label([found], confirmed))
            symbols = []
            for symbol, mark in zip(read.symbols, marks, strict=True):
                if mark.label is not None:
                    symbol = replace(
                        symbol, label=mark.label, probability=1.0, reason=None, group=None
                    )
                symbols.append(replace(symbol, path=mark.name or opened.stored.name))
            read = replace(read, symbols=tuple(symbols))
            doubts = np.array([1 - (each.probability or 0) for each in symbols])
            urgent = np.zeros(len(symbols))
            urgent[found.is_inked] = urgencies(
                doubts[found.is_inked], found.samples.embeddings, self._key.model.spec
            )
            return ReviewedPage(
                opened.stored, read, marks, urgent.tolist(), bool(self._histories[page])
            )

    def edit(self, page: int, edit: Edit) -> None:
        if edit.label is not None:
            edit = replace(edit, label=checked_label(edit.label))
        with self._lock:
            opened, marks = self._opened(page), self.store.marks(page)
            opened.reader.check_inside(edit.draw)
            self._change(opened, marks, edited(marks, edit, opened.stored.direction))
            self._histories[page].append(marks)

    def find_again(self, page: int) -> None:
        """Search for the symbols with the gallery as it is now, around those that are settled."""
        with self._lock:
            opened, marks = self._opened(page), self.store.marks(page)
            self.store.save(
                page, found_again(marks, self._find(opened.reader), opened.stored.direction)
            )
            self._histories[page].append(marks)

    def undo(self, page: int) -> None:
        with self._lock:
            opened = self._opened(page)
            if not self._histories[page]:
                raise StaleError("there is nothing to undo")
            self._change(opened, self.store.marks(page), self._histories[page][-1])
            self._histories[page].pop()

    def relabel(
        self, old: str, new: str, only: set[tuple[int, int]] | None = None
    ) -> set[tuple[int, int]]:
        """Follow a label's renaming. Returns the pages and marks, which `only` takes to undo it."""
        changed = set()
        with self._lock:
            for page in self.store.pages():
                marks = self.store.marks(page.id)
                own = {(page.id, each.id) for each in marks if each.label == old}
                own = own if only is None else own & only
                if own:
                    self.store.save(
                        page.id,
                        [
                            replace(each, label=new) if (page.id, each.id) in own else each
                            for each in marks
                        ],
                    )
                changed |= own
                if any(each.label == old for step in self._histories[page.id] for each in step):
                    self._histories[page.id].clear()  # Its steps would bring the old label back.
        return changed

    def _find(self, reader: PageReader) -> list[GivenBox]:
        return Document(self._key).find([reader])[0].given

    def _add(
        self, scan: Scan, reader: PageReader, marks: list[Mark], direction: Direction
    ) -> StoredPage:
        page = StoredPage(0, scan.path or "page", scan.number, direction)
        with self._lock:
            self._open = _OpenPage(self.store.add(page, as_file(scan.pixels()), marks), reader)
            return self._open.stored

    def _opened(self, page: int) -> _OpenPage:
        stored = self.store.page(page)
        if self._open is None or self._open.stored != stored:
            self.check_model()
            self._open = _OpenPage(
                stored, PageReader(self.pixels(page), self._key, stored.direction)
            )
        return self._open

    def _change(self, opened: _OpenPage, before: list[Mark], after: list[Mark]) -> None:
        """Save the marks, and keep the gallery's examples in step with what is confirmed."""
        old, new = ({each.id: each.label for each in marks} for marks in (before, after))
        stem = f"{normalise(Path(opened.stored.name).stem[:50])}-{opened.stored.id}"
        # By their names, which outlast the gallery's renaming and undoing, as ids do not.
        outdated = {
            f"{stem}-{n}.png": label for n, label in old.items() if label and new.get(n) != label
        }
        for label in set(outdated.values()):
            for example in self._gallery.examples(label):
                if outdated.get(example.name) == label:
                    self._gallery.remove(label, example=example.id)

        shown = [each for each in after if not each.is_deleted]
        confirmed = [
            n for n, each in enumerate(shown) if each.label and old.get(each.id) != each.label
        ]
        chosen = confirmed[:: max(1, math.ceil(len(confirmed) / _EXAMPLES_PER_EDIT))]
        pictures = [opened.reader.picture(shown[n].box) for n in chosen]
        self._gallery.add_many(
            (str(shown[n].label), NamedBytes(as_file(picture), f"{stem}-{shown[n].id}.png"))
            for n, picture in zip(chosen, pictures, strict=True)
            if picture is not None
        )
        self.store.save(opened.stored.id, after)


def _boxes(marks: Sequence[Mark]) -> list[GivenBox]:
    """With the lines numbered without gaps."""
    numbers = {line: n for n, line in enumerate(dict.fromkeys(each.line for each in marks), 1)}
    return [GivenBox(each.box, numbers[each.line]) for each in marks]
