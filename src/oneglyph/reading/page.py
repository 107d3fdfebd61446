"""One page: which way up it is, what may be its symbols, and what is in boxes that are given."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from oneglyph.arrays import Flags, Floats, Indices, Pixels, sigmoid
from oneglyph.errors import BlankPictureError, PictureError
from oneglyph.layout.layout import Layout, Proposals, lay_out
from oneglyph.layout.runs import Runs, best_way, overlaps
from oneglyph.layout.view import View
from oneglyph.model.judges import shipped_judges
from oneglyph.model.model import Model
from oneglyph.pictures.grey import grey_of, resized
from oneglyph.pictures.ink import find_ink
from oneglyph.reading.key import Key
from oneglyph.reading.samples import Samples, evenly, likeness
from oneglyph.results import Box, Direction

_TURN_SAMPLE, _FEWEST_TO_TURN = 32, 8
_WORTH_TURNING, _GOOD_WHEN_TURNED = 0.15, 0.5  # In likeness to the key.
SAME_BOX = 0.8
_settings = itertools.count(0, 1000)


class GivenBox(NamedTuple):
    box: Box
    line: int


@dataclass(frozen=True)
class Found:
    """Symbols of one page, in reading order."""

    view: View
    boxes: Indices
    lines: Indices
    regions: Indices
    spaces: Floats
    is_inked: Flags
    samples: Samples
    """Of those that are inked."""

    @property
    def given(self) -> list[GivenBox]:
        """As if the user had given them."""
        rows = zip(self.boxes.tolist(), self.lines.tolist(), strict=True)
        return [GivenBox(Box(*box), line) for box, line in rows]


class Proposed:
    """A layout's proposals. Each is measured when it is first asked for."""

    def __init__(self, layout: Layout, proposals: Proposals, model: Model) -> None:
        self.layout, self.proposals, self._model = layout, proposals, model
        self._measured = Samples.of([], model)
        self._places = np.full(len(proposals.runs), -1)
        self.setting = next(_settings)

    @classmethod
    def of(cls, grey: Pixels, view: View, model: Model) -> "Proposed | None":
        if not (layout := lay_out(grey, view)):
            return None
        judges = shipped_judges()
        proposals = Proposals.of(layout, layout.runs(), judges.shape, judges.dirt)
        return cls(layout, proposals, model) if len(proposals.runs) else None

    def ink(self, run: int) -> Pixels:
        return self.layout.ink(self.proposals.runs.firsts[run], self.proposals.runs.lasts[run])

    def samples(self, chosen: Indices) -> Samples:
        if len(new := np.unique(chosen[self._places[chosen] < 0])):
            samples = Samples.of(map(self.ink, new.tolist()), self._model)
            self._places[new] = len(self._measured) + np.arange(len(new))
            self._measured = Samples.joined(
                [self._measured, self._placed(samples, self.proposals.runs.of(new))]
            )
        return self._measured[self._places[chosen]]

    def found(self, chosen: Indices) -> Found:
        """With those runs as the symbols."""
        layout = self.layout
        lines = layout.lines[self.proposals.runs.firsts[chosen]]
        order = np.lexsort((-chosen if layout.view.symbols_run_back else chosen, lines))
        runs, lines = self.proposals.runs.of(chosen[order]), lines[order]
        return Found(
            layout.view,
            layout.page_boxes(runs),
            np.unique(lines, return_inverse=True)[1] + 1,
            layout.line_regions[lines],
            layout.mean_over(runs, layout.pieces.spaces),
            np.ones(len(chosen), bool),
            self.samples(chosen[order]),
        )

    def _placed(self, samples: Samples, runs: Runs) -> Samples:
        layout = self.layout
        lines = layout.lines[runs.firsts]
        sizes = layout.line_sizes[lines]
        drops = (
            runs.boxes[:, 1::2].mean(axis=1) - layout.mean_over(runs, layout.pieces.middles)
        ) / sizes
        settings = self.setting + np.unique(layout.line_sizes, return_inverse=True)[1][lines]
        units = sizes * layout.ink_scale / layout.scale
        return samples.placed(units, drops.clip(-1.5, 1.5) * (not layout.view.in_columns), settings)


class PageReader:
    """Reading a page again, with another key or other boxes, measures only what has changed."""

    def __init__(
        self,
        pixels: Pixels,
        key: Key,
        direction: Direction,
        area: Box | None = None,
        *,
        may_turn: bool = True,
    ) -> None:
        self._pixels, self._model = pixels, key.model
        height, width = pixels.shape[:2]
        if area and (area.left >= width or area.top >= height):
            raise PictureError(
                f"the region {list(area)} does not lie on the page, which is {width} x {height}"
            )
        area = area or Box(0, 0, width, height)
        self.view = View(
            Box(*area[:2], min(area.right, width), min(area.bottom, height)), direction
        )
        grey = grey_of(pixels)
        self.proposed = Proposed.of(grey, self.view, self._model)
        if may_turn and self.proposed and (turns := _turns(self.proposed, key)):
            self.view = replace(self.view, turns=turns)
            self.proposed = Proposed.of(grey, self.view, self._model)
        self._runs: dict[Box, tuple[int, float]] = {}
        self._cut_out: dict[Box, Samples | None] = {}

    def check_inside(self, boxes: Sequence[Box]) -> None:
        height, width = self._pixels.shape[:2]
        for box in boxes:
            if not (
                0 <= box.left < min(width, box.right)
                and 0 <= box.top < min(height, box.bottom)
                and box.right < 2 * width
                and box.bottom < 2 * height
            ):
                raise PictureError(f"the box {list(box)} does not lie on the page")

    def in_boxes(self, given: Sequence[GivenBox]) -> Found:
        """A box that the finder proposes too gets that symbol's own ink. Any other is cut out."""
        boxes, proposed = [each.box for each in given], self.proposed
        self.check_inside(boxes)
        edges, lines = (
            np.array(boxes, int).reshape(-1, 4),
            np.array([each.line for each in given], int),
        )
        runs, fits = self._nearest_runs(boxes)
        regions: Indices = np.zeros(len(boxes), np.int64)
        spaces = np.full(len(boxes), -4.0)
        parts, is_own = [], fits >= SAME_BOX
        if proposed and len(boxes):
            layout, near = proposed.layout, proposed.proposals.runs.of(runs)
            parts.append(proposed.samples(runs[is_own]))
            spaces = np.where(fits > 0, layout.mean_over(near, layout.pieces.spaces), spaces)
            firsts = np.unique(lines, return_index=True, return_inverse=True)
            regions = layout.line_regions[layout.lines[near.firsts]][firsts[1]][firsts[2]]
        others = [n for n in np.flatnonzero(~is_own).tolist() if self._cut(boxes[n])]
        parts.append(self._placed(others, boxes, lines))
        inked = np.concatenate([np.flatnonzero(is_own), others]).astype(int)
        is_inked = np.isin(np.arange(len(boxes)), inked)
        return Found(
            self.view,
            edges,
            lines,
            regions,
            spaces,
            is_inked,
            Samples.joined(parts)[np.argsort(inked)],
        )

    def best(self, logits: Floats, kept: Sequence[Box] = (), dropped: Sequence[Box] = ()) -> Found:
        """The symbols by those logits of the proposals, around the ink that is spoken for.

        A `kept` box is among them if it is one of the proposals.
        """
        if not self.proposed:
            return self.in_boxes([])
        layout, proposals = self.proposed.layout, self.proposed.proposals
        runs, boxes = proposals.runs, [*kept, *dropped]
        nearest, fits = self._nearest_runs(boxes)
        is_taken = layout.pieces_in(
            [box for box, fit in zip(boxes, fits, strict=True) if fit < SAME_BOX]
        )
        for run in nearest[fits >= SAME_BOX]:
            is_taken[runs.firsts[run] : runs.lasts[run]] = True
        taken_before = np.append(0, np.cumsum(is_taken))
        chances = np.where(
            taken_before[runs.lasts] > taken_before[runs.firsts], -1, sigmoid(logits)
        )
        chances[nearest[: len(kept)][fits[: len(kept)] >= SAME_BOX]] = 2
        return self.proposed.found(best_way(runs, chances, proposals.dirt, layout.weights))

    def picture(self, box: Box) -> Pixels | None:
        """The symbol in a box as an example, at the page's scale; None if it is blank."""
        (run,), (fit,) = self._nearest_runs([box])
        if self.proposed and fit >= SAME_BOX:
            ink, scale = self.proposed.ink(run), 1 / self.proposed.layout.ink_scale
        elif cut := self._ink_in(box):
            ink, scale = cut
        else:
            return None
        ink = resized(ink, (math.ceil(len(ink) * scale), math.ceil(ink.shape[1] * scale)))
        return cv2.bitwise_not(np.pad(ink, 2 + max(ink.shape) // 6))

    def _nearest_runs(self, boxes: Sequence[Box]) -> tuple[Indices, Floats]:
        if self.proposed and (new := [each for each in boxes if each not in self._runs]):
            proposals = self.proposed.proposals
            proposed = self.proposed.layout.page_boxes(proposals.runs).astype(np.float32)
            for box in new:
                near = np.flatnonzero((proposed[:, 1] < box.bottom) & (proposed[:, 3] > box.top))
                if len(near):
                    fits = overlaps(proposed[near], np.array(box, np.float32))
                    best = (fits + 1e-3 * proposals.logits[near]).argmax()
                    self._runs[box] = int(near[best]), float(fits[best])
        runs, fits = np.reshape([self._runs.get(each, (0, 0)) for each in boxes], (-1, 2)).T
        return runs.astype(np.int64), fits

    def _ink_in(self, box: Box) -> tuple[Pixels, float] | None:
        try:
            crop = self._pixels[box.top : box.bottom, box.left : box.right]
            ink = find_ink(np.ascontiguousarray(np.rot90(crop, self.view.turns)))
        except BlankPictureError:
            return None
        left, top, width, height = cv2.boundingRect(ink.pixels)
        return ink.pixels[top : top + height, left : left + width], ink.scale

    def _cut(self, box: Box) -> Samples | None:
        if box not in self._cut_out:
            self._cut_out[box] = None
            if cut := self._ink_in(box):
                sample = Samples.of([cut[0]], self._model)
                self._cut_out[box] = sample.placed(
                    np.array([1 / cut[1]]), np.zeros(1), sample.settings
                )
        return self._cut_out[box]

    def _placed(self, chosen: list[int], boxes: list[Box], lines: Indices) -> Samples:
        """The cut-out boxes among all, measured as the finder's symbols are."""
        if not chosen:
            return Samples.of([], self._model)
        samples = Samples.joined([cut for n in chosen if (cut := self._cut(boxes[n]))])
        seen = self.view.boxes_from_page(np.array(boxes, float))
        size, setting = float(np.median(seen[:, 3] - seen[:, 1])), next(_settings)
        if self.proposed:
            layout = self.proposed.layout
            usual = np.sort(layout.line_sizes[layout.lines])[len(layout.lines) // 2]
            size = usual / layout.scale
            setting = self.proposed.setting + int(np.unique(layout.line_sizes).searchsorted(usual))
        middles = seen[:, 1::2].mean(axis=1)
        around = [
            [m for m in range(max(0, n - 3), min(len(boxes), n + 4)) if lines[m] == lines[n]]
            for n in chosen
        ]
        drops = (middles[chosen] - [np.median(middles[each]) for each in around]) / size
        drops = drops.clip(-1.5, 1.5) * (not self.view.in_columns)
        return samples.placed(np.full(len(chosen), size), drops, np.full(len(chosen), setting))


def _turns(proposed: Proposed, key: Key) -> int:
    """The quarter turns that make the symbols clearly more like the key's, if any do."""
    likeliest = proposed.proposals.likeliest
    sample = likeliest[evenly(len(likeliest), _TURN_SAMPLE)]
    upright = proposed.samples(sample).embeddings
    if len(sample) < _FEWEST_TO_TURN or not (examples := key.examples_for(upright, fitted=False)):
        return 0
    inks = [proposed.ink(each) for each in sample]
    turned = (np.ascontiguousarray(np.rot90(ink, turns)) for turns in (1, 2, 3) for ink in inks)
    embeddings = np.vstack([upright, Samples.of(turned, key.model).embeddings])
    best = likeness(key.model, embeddings, examples.samples.embeddings).max(axis=1).reshape(4, -1)
    turns = int(best.mean(axis=1).argmax())
    gains = best[turns] - best[0]
    is_clear = gains.mean() > max(_WORTH_TURNING, 3 * gains.std() / math.sqrt(len(gains)))
    return turns if is_clear and np.median(best[turns]) > _GOOD_WHEN_TURNED else 0
