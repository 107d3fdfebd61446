"""Renaming and removing in a gallery, with undo."""

import threading
from collections import deque
from collections.abc import Callable

from oneglyph.gallery.gallery import Gallery
from oneglyph.gallery.intake import checked_label
from oneglyph.pictures.decoding import NamedBytes
from oneglyph.review.marks import StaleError
from oneglyph.review.review import Review

_UNDO_STEPS = 50


class GalleryEdits:
    def __init__(self, gallery: Gallery, review: Review) -> None:
        self._gallery, self._review, self._lock = gallery, review, threading.Lock()
        self._undoings: deque[Callable[[], object]] = deque(maxlen=_UNDO_STEPS)

    def rename(self, old: str, new: str, *, merge: bool) -> None:
        old, new = checked_label(old), checked_label(new)
        with self._lock:
            moving, staying = self._pictures(old), set(self._pictures(new))
            self._gallery.rename(old, new, merge=merge)
            marks = self._review.relabel(old, new)

            def undo() -> None:
                if not staying and set(self._pictures(new)) == set(moving):
                    self._gallery.rename(new, old, merge=True)  # Which keeps the ids.
                self._gallery.add_many((old, each) for each in moving)
                # By their content, since other undoings give examples new ids.
                moved = set(moving) - staying
                for example in self._gallery.examples(new):
                    if self._gallery.picture(example.id) in moved:
                        self._gallery.remove(new, example=example.id)
                self._review.relabel(new, old, marks)

            if old != new:
                self._undoings.append(undo)

    def remove(self, label: str, example: int | None) -> int:
        with self._lock:
            going = self._pictures(label, example)
            count = self._gallery.remove(label, example=example)
            self._undoings.append(lambda: self._gallery.add_many((label, each) for each in going))
            return count

    def undo(self) -> None:
        with self._lock:
            if not self._undoings:
                raise StaleError("there is nothing to undo")
            self._undoings.pop()()

    def _pictures(self, label: str, only: int | None = None) -> list[NamedBytes]:
        examples = (each for each in self._gallery.examples(label) if only in (None, each.id))
        return [NamedBytes(self._gallery.picture(each.id), each.name) for each in examples]
