"""Labelled examples, and classification against them."""

import contextlib
import logging
import os
import threading
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from oneglyph.arrays import Floats
from oneglyph.errors import BlankPictureError, GalleryError, PictureError
from oneglyph.gallery.history import History
from oneglyph.gallery.index import Index
from oneglyph.gallery.intake import Offer, take_in
from oneglyph.gallery.key_folders import labelled_pictures, write_key_folder
from oneglyph.gallery.labels import checked_label, new_label
from oneglyph.gallery.store import Example, Store
from oneglyph.model.model import Embedded, Model
from oneglyph.pictures import preparation
from oneglyph.pictures.decoding import Picture
from oneglyph.pictures.folders import natural_order
from oneglyph.pictures.workers import Prepared
from oneglyph.results import Addition, Classification

_TWINS_NAMED = 5

_log = logging.getLogger(__name__)


class Gallery:
    """Examples of symbols, each with a label. It is safe to share between threads.

    `Gallery()` is empty and temporary; `Gallery.open` keeps its examples in a file.
    """

    def __init__(self, *, model: str | os.PathLike[str] | Model = "glyph") -> None:
        self.model = Model.load(model)
        self.left_out: list[Addition] = []
        """The files that `from_folder` could not use."""
        self.store = Store(None)
        self.model_key = f"{self.model.fingerprint[:16]}.{preparation.REVISION}"
        self._lock = threading.RLock()
        self._index: Index | None = None
        self._indexed: tuple[int | None, int] = None, 0

    @classmethod
    def open(
        cls, path: str | os.PathLike[str], *, model: str | os.PathLike[str] | Model = "glyph"
    ) -> Self:
        """A gallery file. Each change is saved at once; the first one creates the file."""
        if Path(path).is_dir():
            raise GalleryError(f"{path} is a folder, not a gallery file")
        gallery = cls(model=model)
        gallery.store = Store(Path(path))
        return gallery

    @classmethod
    def from_folder(
        cls, folder: str | os.PathLike[str], *, model: str | os.PathLike[str] | Model = "glyph"
    ) -> Self:
        """A temporary gallery from a folder of `label.png` files, or of a subfolder per label.

        An unusable file is logged and left out, unless its label has no other: the label's
        symbols would then be taken for something else, so that is an error.
        """
        gallery = cls(model=model)
        twins: dict[str, None] = {}
        for each in gallery.add_each(labelled_pictures(folder, gallery.model)):
            if each.error:
                gallery.left_out.append(each)
            elif each.resembles:
                twins[" and ".join(map(repr, sorted([each.label, each.resembles])))] = None
        if twins:
            more = f", and {len(twins) - _TWINS_NAMED} more pairs" * (len(twins) > _TWINS_NAMED)
            named = ", ".join(list(twins)[:_TWINS_NAMED])
            _log.warning("these labels have examples that look just alike: %s%s", named, more)
        labels = gallery.store.counts()
        for failure in gallery.left_out:
            if failure.label not in labels:
                raise GalleryError(f"the label {failure.label!r} has no example: {failure.error}")
            _log.warning("left out of the key: %s", failure.error)
        return gallery

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __len__(self) -> int:
        """The number of examples."""
        return sum(self.store.counts().values())

    @property
    def name(self) -> str:
        return self.store.name

    @property
    def history(self) -> History:
        """Every change to the file, to undo and redo."""
        return self.store.history

    @property
    def revision(self) -> tuple[int | None, int]:
        """Differs after any change, also one by another program."""
        return self.store.version(), self.store.changes

    @property
    def labels(self) -> dict[str, int]:
        """Each label, and how many examples it has."""
        return dict(sorted(self.store.counts().items(), key=lambda item: natural_order(item[0])))

    def examples(self, label: str) -> list[Example]:
        """The id and file name of each of a label's examples."""
        return self.store.examples(checked_label(label))

    def picture(self, example: int) -> bytes:
        """The original file of the example with that id."""
        if (content := self.store.content(example)) is None:
            raise GalleryError(f"{self.store.name} has no example {example}")
        return content

    def snapshot(self) -> Index:
        """A copy of the embeddings as they are now, for long work that must not hold up others."""
        with self._lock:
            return self._current_index().copy()

    def add(self, label: str, picture: Picture) -> Addition:
        """Add one example. A blank or unreadable picture raises an exception."""
        (offer,) = next(take_in(self.model, [(label, picture)]))
        if offer.error:
            raise type(offer.error)(offer.error.naming(offer.path))
        return self._add([offer])[0][0]

    def add_many(self, labelled: Iterable[tuple[str, Picture]]) -> list[Addition]:
        """Add (label, picture) pairs. One that cannot be used gets an `error`; the rest go in."""
        return list(self.add_each(labelled))

    def add_each(self, labelled: Iterable[tuple[str, Picture]]) -> Iterator[Addition]:
        """`add_many` as a stream: an example has been saved by the time that it is yielded."""
        step = None
        for offers in take_in(self.model, labelled):
            additions, step = self._add(offers, step)
            yield from additions

    def rename(self, old: str, new: str, *, merge: bool = False) -> None:
        """Rename a label, also on symbols that were confirmed. Joining two takes `merge`."""
        self.store.rename(checked_label(old), new_label(new), merge=merge)

    def remove(self, label: str, *, example: int | None = None) -> int:
        """Remove a label, or only its example with that id. Returns how many examples went."""
        return self.store.remove(checked_label(label), example)

    def export(self, folder: str | os.PathLike[str]) -> int:
        """Write the original pictures to a new folder that `from_folder` reads back."""
        return write_key_folder(self.store, Path(folder))

    def classify(self, picture: Picture, *, top: int = 3, closed: bool = False) -> Classification:
        """Label one picture. An unreadable one raises an exception.

        `closed` says that the picture belongs to some label, so the answer is never "unknown".
        """
        (result,) = self.classify_each([picture], top=top, closed=closed)
        if result.error:
            raise PictureError(result.error)
        return result

    def classify_many(
        self, pictures: Iterable[Picture], *, top: int = 3, closed: bool = False
    ) -> list[Classification]:
        """Label pictures, much faster than one by one. An unreadable one gets an `error`."""
        return list(self.classify_each(pictures, top=top, closed=closed))

    def classify_each(
        self, pictures: Iterable[Picture | Prepared], *, top: int = 3, closed: bool = False
    ) -> Iterator[Classification]:
        """`classify_many` as a stream, whose memory does not grow with the number of pictures."""
        if top < 1:
            raise GalleryError("top must be 1 or more")
        for batch in self.model.embed_batches(pictures):
            yield from self._classify(batch, top, closed)

    def _classify(self, batch: list[Embedded], top: int, closed: bool) -> Iterator[Classification]:
        queries = np.array([each.outcome for each in batch if isinstance(each.outcome, np.ndarray)])
        with self._lock:
            index = self._current_index()
            if not index:
                raise GalleryError(f"{self.store.name} has no examples")
            answers = iter(index.classify(queries, top=top, closed=closed))
        for each in batch:
            if isinstance(each.outcome, BlankPictureError):
                yield Classification(each.path, reason="blank")
            elif isinstance(each.outcome, PictureError):
                yield Classification(each.path, error=each.outcome.naming(each.path))
            else:
                yield replace(next(answers), path=each.path, note=each.note)

    def _add(
        self, offers: list[Offer], step: int | None = None
    ) -> tuple[list[Addition], int | None]:
        examples = [offer.example for offer in offers if offer.example]
        with self._lock:
            index = self._current_index()
            numbers, step = (
                self.store.add(self.model_key, examples, step) if examples else ([], step)
            )
            # The index follows this one change, and is made anew after any other.
            self._indexed = self._indexed[0], self._indexed[1] + bool(examples)
            new = [each for each, number in zip(examples, numbers, strict=True) if number]
            index.append([each.label for each in new], self._matrix(each.vector for each in new))
            resembled = iter(index.twins_of_newest(len(new)))
        additions, outcomes = [], iter(numbers)
        for offer in offers:
            number = None if offer.error else next(outcomes)
            resembles = next(resembled, None) if number else None
            error = offer.error.naming(offer.path) if offer.error else None
            additions.append(
                Addition(offer.path, offer.label, bool(number), resembles, error, number)
            )
        return additions, step

    def _current_index(self) -> Index:
        if self._index is None or self.revision != self._indexed:
            self._index, self._indexed = None, self.revision
            rows = self.store.vectors(self.model_key)
            fresh = self._embed_again([number for number, _, vector in rows if vector is None])
            rows = [row for row in rows if row[2] or row[0] in fresh]
            vectors = self._matrix(vector or fresh[number] for number, _, vector in rows)
            self._index = Index(self.model.spec, [label for _, label, _ in rows], vectors)
        return self._index

    def _embed_again(self, examples: list[int]) -> dict[int, bytes]:
        """Embed the examples that have no embedding from this model."""
        if not examples:
            return {}
        _log.info("embedding %d examples for this model", len(examples))
        batches = self.model.embed_batches(self.store.content(each) or b"" for each in examples)
        outcomes = (each.outcome for batch in batches for each in batch)
        vectors = {}
        for example, outcome in zip(examples, outcomes, strict=True):
            if isinstance(outcome, PictureError):
                _log.warning("example %d is kept, but cannot be used: %s", example, outcome)
            else:
                vectors[example] = outcome.tobytes()
        # It is only a cache: a read-only gallery still works.
        with contextlib.suppress(GalleryError):
            self.store.cache(self.model_key, list(vectors.items()))
            self._indexed = self._indexed[0], self._indexed[1] + 1
        return vectors

    def _matrix(self, vectors: Iterable[bytes]) -> Floats:
        return np.frombuffer(bytearray().join(vectors), np.float32).reshape(-1, self.model.width)
