"""One page, from its pixels to its symbols in reading order."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from oneglyph.arrays import Floats, Indices, Pixels
from oneglyph.errors import ModelError, PictureError
from oneglyph.model.model import Model
from oneglyph.pages.boxed import BoxedInk, GivenBox
from oneglyph.pages.groups import Groups
from oneglyph.pages.ink import find_writing
from oneglyph.pages.key import PageKey
from oneglyph.pages.lines import find_lines
from oneglyph.pages.pieces import box_of, drawn
from oneglyph.pages.reading import PageReader
from oneglyph.pages.scans import Scan
from oneglyph.results import Box, Classification, Direction, Page, Symbol

_WORD_GAP = 0.4  # In symbol sizes, beyond the usual gap.


def check_reads_pages(model: Model) -> None:
    if model.spec.preparation.colour:
        raise ModelError("a model for photographs cannot read pages")


class Sheet:
    """Reading it again, with another key or other boxes, embeds only what has changed."""

    def __init__(self, scan: Scan, model: Model, direction: Direction) -> None:
        check_reads_pages(model)
        if isinstance(scan.outcome, PictureError):
            raise scan.outcome
        self._path, self._number, self._direction = scan.path, scan.number, direction
        self._height, self._width = scan.outcome.shape[:2]
        in_columns = direction.startswith("columns")
        self._writing = find_writing(scan.outcome, in_columns=in_columns)
        self._reader = PageReader(model, self._writing.skew, in_columns=in_columns)
        self.embeddings: Floats = np.empty((0, model.width), np.float32)
        """Of the symbols of the latest reading."""
        self._boxed = BoxedInk(self._writing, direction)

    def read(
        self,
        key: PageKey,
        groups: Groups,
        *,
        boxes: Sequence[GivenBox] | None = None,
        top: int = 3,
        closed: bool = False,
        taught: Collection[str] = (),
    ) -> Page:
        """`boxes`, in reading order, replace the search for symbols."""
        if boxes is None:
            placed, answers, embeddings = self._find(key, top, closed)
        else:
            placed, answers, embeddings = self._label(boxes, key, top, closed, taught)
        self.embeddings = embeddings
        unknown = [n for n, answer in enumerate(answers) if answer.reason == "unknown"]
        group_of = dict(zip(unknown, groups.assign(embeddings[unknown]), strict=True))
        symbols = (
            Symbol(
                *(
                    self._path,
                    answer.label,
                    answer.probability,
                    answer.reason,
                    None,
                    answer.candidates,
                ),
                page=self._number,
                line=each.line,
                word=word,
                box=each.box,
                group=group_of.get(n),
            )
            for n, (each, word, answer) in enumerate(
                zip(placed, self._words(placed), answers, strict=True)
            )
        )
        separator = "" if key.labels and all(len(each) == 1 for each in key.labels) else " "
        size = self._width, self._height
        return Page(
            self._path, self._number, *size, tuple(symbols), None, self._direction, separator
        )

    def find_boxes(self, key: PageKey) -> list[GivenBox]:
        return self._find(key, 1, False)[0]

    def pictures(self, boxes: Sequence[GivenBox], wanted: Sequence[int]) -> list[Pixels | None]:
        """The symbols at the `wanted` places, each without its neighbours; None for a blank one."""
        shapes = self._boxed.shapes(boxes) if wanted else []
        inks = (drawn(shapes[n], self._writing.skew) if shapes[n] else None for n in wanted)
        return [None if ink is None else 255 - np.pad(ink, 2 + max(ink.shape) // 6) for ink in inks]

    def check_inside(self, boxes: Iterable[Box]) -> None:
        for box in boxes:
            is_inside = 0 <= box.left < self._width and 0 <= box.top < self._height
            if not (
                is_inside
                and box.left < box.right < 2 * self._width
                and box.top < box.bottom < 2 * self._height
            ):
                raise PictureError(f"the box {list(box)} does not lie on the page")

    def _find(
        self, key: PageKey, top: int, closed: bool
    ) -> tuple[list[GivenBox], list[Classification], Floats]:
        layout = find_lines(self._writing, self._direction, key.looseness)
        if not layout.lines:
            return [], [], np.empty((0, 0), np.float32)
        reading = self._reader.segment(layout, key, top=top, closed=closed)
        lines = np.unique(reading.seen.lines, return_inverse=True)[1] + 1
        order = np.lexsort((np.arange(len(lines)) * (-1 if self._direction == "rtl" else 1), lines))
        placed = [
            GivenBox(box_of(reading.shapes[n], self._writing.factor), int(lines[n])) for n in order
        ]
        return placed, [reading.answers[n] for n in order], reading.seen.embeddings[order]

    def _label(
        self,
        boxes: Sequence[GivenBox],
        key: PageKey,
        top: int,
        closed: bool,
        taught: Collection[str],
    ) -> tuple[list[GivenBox], list[Classification], Floats]:
        self.check_inside(each.box for each in boxes)
        shapes = self._boxed.shapes(boxes)
        inked = [n for n, shape in enumerate(shapes) if shape]
        lines: Indices = np.array([boxes[n].line for n in inked], np.int64)
        reading = self._reader.label(
            [shapes[n] for n in inked], lines, key, top=top, closed=closed, taught=taught
        )
        answers = [Classification(None, reason="blank")] * len(boxes)
        embeddings = np.zeros((len(boxes), reading.seen.embeddings.shape[1]), np.float32)
        embeddings[inked] = reading.seen.embeddings
        for n, answer in zip(inked, reading.answers, strict=True):
            answers[n] = answer
        return list(boxes), answers, embeddings

    def _words(self, placed: Sequence[GivenBox]) -> list[int]:
        """A new word starts after a gap that is clearly wider than the usual one."""
        if len(placed) < 2:
            return [1] * len(placed)
        edges = np.array([each.box for each in placed])
        along = 1 if self._direction.startswith("columns") else 0
        starts, ends = edges[:, along], edges[:, along + 2]
        size = np.median(edges[:, 3 - along] - edges[:, 1 - along])
        gaps = np.maximum(starts[1:] - ends[:-1], starts[:-1] - ends[1:]) / size
        goes_on = np.diff([each.line for each in placed]) == 0
        usual = max(0, np.quantile(gaps[goes_on], 0.4)) if goes_on.any() else 0
        words = [1]
        for gap, is_same_line in zip(gaps.tolist(), goes_on.tolist(), strict=True):
            words.append(words[-1] + (gap > 1.5 * usual + _WORD_GAP) if is_same_line else 1)
        return [int(each) for each in words]
