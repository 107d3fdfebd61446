"""A gallery's examples, fitted to a page whose writing is narrower, wider or slanted otherwise."""

import contextlib
import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np

from oneglyph.arrays import Floats, Pixels
from oneglyph.errors import GalleryError, PictureError
from oneglyph.gallery.gallery import Gallery
from oneglyph.gallery.index import Index
from oneglyph.pages.pieces import transformed
from oneglyph.pictures.decoding import decode
from oneglyph.pictures.ink import find_ink

_MOST_LABELS = 1000  # Later ones are used as they are.
_MOST_EXAMPLES = 1500
_PROBES = 100  # Labels on which each fit is tried.
_STRETCHES = tuple(2 ** (step / 3) for step in range(-4, 5))
_SHEARS = (-0.4, -0.2, 0.0, 0.2, 0.4)
_FEWEST_TO_FIT = 8  # Symbols on the page.
_WORTH_FITTING = 0.012  # In mean score.

Fit = tuple[float, float]
"""How much wider the examples are made, and how much further they lean to the left."""
_AS_THEY_ARE: Fit = (1.0, 0.0)


class _Example(NamedTuple):
    ink: Pixels
    shape: tuple[float, float, float]
    looseness: float


class PageKey:
    """It is empty until `refreshed`. Each example is measured and fitted only once."""

    def __init__(self, gallery: Gallery) -> None:
        self._gallery, self._model = gallery, gallery.model
        self.labels: list[str] = []
        self.shapes = np.empty((0, 3))
        """Each label's log width, log height, and how far below its picture's middle it lies."""
        self.looseness = 1.0
        """A usual symbol's size over that of its usual blob: well over 1 for a dotted script."""
        self._revision: object = None
        self._examples: list[list[int]] = []
        self._measured: dict[int, _Example] = {}
        self._embedded: dict[tuple[int, Fit], Floats] = {}
        self._fitted: dict[Fit, Index] = {}

    def refreshed(self) -> Self:
        """With the gallery as it is now."""
        if (revision := self._gallery.revision) == self._revision:
            return self
        self._fitted = {_AS_THEY_ARE: self._gallery.snapshot()}
        self.labels = self._fitted[_AS_THEY_ARE].labels
        most = max(1, _MOST_EXAMPLES // max(1, len(self.labels)))
        self._examples = [self._usable(label, most) for label in self.labels[:_MOST_LABELS]]
        self.shapes = np.full((len(self.labels), 3), np.nan)
        for number, examples in enumerate(self._examples):
            if examples:
                self.shapes[number] = np.median([self._measured[n].shape for n in examples], axis=0)
        firsts = [self._measured[each[0]].looseness for each in self._examples if each]
        self.looseness = float(np.median(firsts)) if firsts else 1.0
        self._revision = revision
        return self

    def fitted_to(self, symbols: Floats) -> Index:
        """The index for a page, given the embeddings of a sample of its symbols."""
        probes = [examples[0] for examples in self._examples[:_PROBES] if examples]
        if len(symbols) < _FEWEST_TO_FIT or not probes:
            return self._fitted[_AS_THEY_ARE]

        def likeness(fit: Fit) -> float:
            scores = self._model.spec.head.scores(symbols, self._embed(probes, fit))
            return float(scores.max(axis=1).mean())

        stretch = _climb(_STRETCHES, 1.0, lambda each: likeness((each, 0.0)))
        fit = stretch, _climb(_SHEARS, 0.0, lambda each: likeness((stretch, each)))
        if likeness(fit) < likeness(_AS_THEY_ARE) + _WORTH_FITTING:
            fit = _AS_THEY_ARE
        if fit not in self._fitted:
            # The examples also stay as they are, since some may come from this very document.
            self._fitted[fit] = index = self._fitted[_AS_THEY_ARE].copy()
            labels = [self.labels[n] for n, examples in enumerate(self._examples) for _ in examples]
            index.append(labels, self._embed(list(itertools.chain(*self._examples)), fit))
        return self._fitted[fit]

    def _usable(self, label: str, most: int) -> list[int]:
        examples = [each.id for each in self._gallery.examples(label)[:most]]
        for example in (each for each in examples if each not in self._measured):
            # It may have been removed since, or be one that the gallery reports as unusable.
            with contextlib.suppress(GalleryError, PictureError):
                self._measured[example] = _measured(decode(self._gallery.picture(example)))
        return [each for each in examples if each in self._measured]

    def _embed(self, examples: list[int], fit: Fit) -> Floats:
        stretch, shear = fit
        linear = np.array([[stretch, shear], [0, 1]]) / min(1, stretch)  # Never fewer pixels.
        new = [(each, fit) for each in examples if (each, fit) not in self._embedded]
        inks = (transformed(self._measured[each].ink, linear) for each, _ in new)
        self._embedded.update(zip(new, self._model.embed_inks(inks), strict=True))
        return np.array([self._embedded[each, fit] for each in examples])


def _measured(pixels: Pixels) -> _Example:
    ink = find_ink(pixels)
    left, top, width, height = cv2.boundingRect(ink)
    scale = pixels.shape[0] / len(ink)
    shape = math.log(width * scale), math.log(height * scale), (top + height / 2) / len(ink) - 0.5
    *_, widths, heights, areas = cv2.connectedComponentsWithStats(ink)[2][1:].T
    usual_blob = np.quantile(widths + heights, 0.5, weights=areas, method="inverted_cdf")
    inside = ink[top : top + height, left : left + width]
    return _Example(inside, shape, float((width + height) / usual_blob))


def _climb(steps: Sequence[float], start: float, height: Callable[[float], float]) -> float:
    """The nearest peak from `start`."""
    place = steps.index(start)
    while True:
        best = max(
            range(max(0, place - 1), min(len(steps), place + 2)),
            key=lambda n: (height(steps[n]), n == place),
        )
        if best == place:
            return steps[place]
        place = best
