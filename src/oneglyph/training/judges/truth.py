"""A made-up page as the reader lays it out, beside what is really on it."""

from dataclasses import dataclass

import cv2
import numpy as np

from oneglyph.arrays import Flags, Indices, Pixels
from oneglyph.layout.finder import CELL
from oneglyph.layout.layout import Layout
from oneglyph.layout.runs import Runs
from oneglyph.training.synthetic.pages import ComposedPage

_NEARLY_ALL, _MOST = 0.95, 0.7  # Overlaps of ink that count, for any run and for the best one.


@dataclass(frozen=True)
class Truth:
    """The symbols count from 1, and 0 stands for whatever is no writing."""

    shared: Indices
    """[pieces, symbols + 1]: the cells that each piece has of each symbol."""
    classes: Indices
    starts_word: Flags
    lines: Indices
    is_example: Flags
    """The key was cut from it, so it tells nothing about that key."""

    @classmethod
    def of(cls, page: ComposedPage, layout: Layout, classes: int, in_key: set[int]) -> "Truth":
        pieces, reach = layout.pieces, 2 * round(1 / layout.scale) + 1
        ranked: Pixels = page.ink.astype(np.float32) * 65536 + page.owners
        ranked = cv2.dilate(ranked, np.ones((reach, reach), np.uint8))
        rows, columns = (
            ((pieces.cells + 0.5) * CELL / layout.scale)
            .astype(int)
            .clip(0, np.array(ranked.shape) - 1)
            .T
        )
        owners = ranked[rows, columns].astype(np.int64) % 65536
        shared = np.zeros((len(pieces), len(page.symbols) + 1), np.int32)
        np.add.at(shared, (np.repeat(np.arange(len(pieces)), pieces.counts), owners), 1)
        return cls(
            shared,
            np.array([-1, *(each.letter % classes for each in page.symbols)]),
            np.array([False, *(each.starts_word for each in page.symbols)]),
            np.array([-1, *(each.line for each in page.symbols)]),
            np.isin(np.arange(len(page.symbols) + 1), list(in_key)),
        )

    @property
    def is_dirt(self) -> Flags:
        is_dirt: Flags = self.shared.argmax(axis=1) == 0
        return is_dirt

    def owners(self, runs: Runs) -> tuple[Indices, Flags]:
        """Each run's main symbol, and whether the run is that symbol."""
        sums = np.pad(np.cumsum(self.shared, axis=0), ((1, 0), (0, 0)))
        inside = sums[runs.lasts] - sums[runs.firsts]
        owners = inside.argmax(axis=1)
        common = inside.max(axis=1)
        fits = common / (inside.sum(axis=1) + sums[-1, owners] - common)
        best = np.zeros(len(self.classes))
        np.maximum.at(best, owners, fits)
        return owners, (owners > 0) & ((fits > _NEARLY_ALL * best[owners]) & (fits > _MOST))
