"""The loop of reading, correcting and reading again."""

import math
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import numpy as np

from oneglyph.arrays import Pixels
from oneglyph.errors import PictureError, StaleError
from oneglyph.gallery.gallery import Gallery
from oneglyph.gallery.intake import take_in
from oneglyph.gallery.labels import new_label
from oneglyph.gallery.store import NewExample
from oneglyph.pictures.decoding import NamedBytes, Picture, as_file, decode, digest
from oneglyph.pictures.scans import scans_of
from oneglyph.reading.document import Document, check_reads_pages
from oneglyph.reading.key import Key
from oneglyph.reading.page import GivenBox, PageReader
from oneglyph.results import Direction, Page
from oneglyph.review.crops import sheet_of_crops
from oneglyph.review.marks import Edit, Mark, edited, found_again
from oneglyph.review.store import PageStore, StoredPage
from oneglyph.review.urgency import urgencies

_EXAMPLES_PER_EDIT = 5  # A whole group of unknowns would only add more of the same.


@dataclass(frozen=True)
class ReviewedPage:
    stored: StoredPage
    page: Page
    marks: list[Mark]
    """One for each of the page's symbols."""
    urgencies: list[float]
    """For each symbol; the user does best to look at the most urgent."""


class Review:
    """Each change is on disk when its method returns. It is safe to share between threads, and
    several may work on one file."""

    def __init__(self, gallery: Gallery) -> None:
        self._gallery, self.store = gallery, PageStore(gallery)
        self._lock = threading.RLock()
        self._key = Key(gallery)
        # Only one, since a page's ink takes much memory.
        self._open: tuple[int, PageReader] | None = None

    def check_model(self) -> None:
        check_reads_pages(self._gallery.model)

    def add_pages(self, picture: Picture, direction: Direction) -> Iterator[StoredPage | str]:
        """Each page of a file as it has been read, or why it could not be.

        One that is there already stays as it is, so adding a file again only completes it.
        """
        for scan in scans_of([picture]):
            try:
                page = StoredPage(0, scan.path or "page", scan.number, direction)
                added: StoredPage | str = self._add(page, scan.pixels())
            except PictureError as error:
                added = scan.explain(error)
            yield added

    def add_crops(self, pictures: Sequence[Picture]) -> Iterator[StoredPage | str]:
        pixels, marks, errors = sheet_of_crops(pictures)
        yield from errors
        if marks:
            yield self._add(StoredPage(0, f"{len(marks)} single symbols", 1, "ltr"), pixels, marks)

    def pixels(self, page: int) -> Pixels:
        return decode(self.store.picture(page))

    def read(self, page: int) -> ReviewedPage:
        """With the gallery as it is now. What the user confirmed stays as it is."""
        return self.read_together([page])[0]

    def read_together(self, pages: Sequence[int]) -> list[ReviewedPage]:
        """Each as it reads alone, but a group of unknowns has one number on all."""
        grouping = Document(self._key)
        return [self._read(page, grouping) for page in pages]

    def edit(self, page: int, edit: Edit) -> None:
        if edit.label is not None:
            edit = replace(edit, label=(label := new_label(edit.label)))
            history = self._gallery.history
            if edit.step is not None and (step := history.renaming_of(label, after=edit.step)):
                raise StaleError(f"that label has changed elsewhere: {step.description}")
        with self._lock:
            stored = self.store.page(page)
            reader = self._reader(stored)
            reader.check_inside(edit.draw)
            self.store.change(
                page,
                "edit",
                edit.description,
                lambda marks: edited(marks, edit, stored.direction),
                lambda marks: self._examples(marks, stored, reader),
            )

    def find_again(self, page: int) -> None:
        """Search for the symbols with the gallery as it is now, around those that are settled."""
        with self._lock:
            stored = self.store.page(page)
            reader, document = self._reader(stored), Document(self._key)
            (logits,) = document.weigh([reader])

            def around(marks: list[Mark]) -> list[Mark]:
                kept = [each.box for each in marks if each.is_settled and not each.is_deleted]
                found = reader.best(logits, kept, [each.box for each in marks if each.is_deleted])
                return found_again(marks, found.given, stored.direction)

            self.store.change(page, "search", "find the symbols again", around, lambda _: [])

    def _read(self, page: int, grouping: Document) -> ReviewedPage:
        with self._lock:
            stored, marks = self.store.with_marks(page)
            marks = [each for each in marks if not each.is_deleted]
            found = self._reader(stored).in_boxes(_boxes(marks))
            confirmed = {n: each.label for n, each in enumerate(marks) if each.label}
            answers = Document(self._key, top=4).label([found], confirmed)
            for place, label in confirmed.items():
                answers[place] = replace(answers[place], label=label, probability=1.0, reason=None)
            _, _, width, height = found.view.area
            empty = Page(stored.name, stored.number, width, height, direction=stored.direction)
            read = grouping.page(empty, [found], answers)
        named = zip(read.symbols, marks, strict=True)
        symbols = tuple(
            replace(each, path=mark.name) if mark.name else each for each, mark in named
        )
        doubts = np.array([1 - (each.probability or 0) for each in symbols])
        urgent, inked = np.zeros(len(symbols)), found.is_inked
        urgent[inked] = urgencies(doubts[inked], found.samples.embeddings, self._key.model.spec)
        return ReviewedPage(stored, replace(read, symbols=symbols), marks, urgent.tolist())

    def _add(self, page: StoredPage, pixels: Pixels, marks: list[Mark] | None = None) -> StoredPage:
        fingerprint = digest(pixels)
        if twin := self.store.twin_of(page, fingerprint):
            return twin
        with self._lock:
            reader = PageReader(pixels, self._key, page.direction)
            if marks is None:
                marks = found_again([], Document(self._key).find([reader])[0].given, page.direction)
            page = self.store.add(page, fingerprint, as_file(pixels), marks)
            self._open = page.id, reader
            return page

    def _reader(self, page: StoredPage) -> PageReader:
        if self._open is None or self._open[0] != page.id:
            self.check_model()
            self._open = page.id, PageReader(self.pixels(page.id), self._key, page.direction)
        return self._open[1]

    def _examples(
        self, marks: list[Mark], page: StoredPage, reader: PageReader
    ) -> list[NewExample | None]:
        examples: list[NewExample | None] = [None] * len(marks)
        for place in range(0, len(marks), max(1, math.ceil(len(marks) / _EXAMPLES_PER_EDIT))):
            if (picture := reader.picture((mark := marks[place]).box)) is not None:
                name = f"{PurePosixPath(page.name).stem[:50]}-{page.id}-{mark.id}.png"
                labelled = [(str(mark.label), NamedBytes(as_file(picture), name))]
                examples[place] = next(take_in(self._gallery.model, labelled))[0].example
        return examples


def _boxes(marks: Sequence[Mark]) -> list[GivenBox]:
    """With the lines numbered without gaps."""
    numbers = {line: n for n, line in enumerate(dict.fromkeys(each.line for each in marks), 1)}
    return [GivenBox(each.box, numbers[each.line]) for each in marks]
