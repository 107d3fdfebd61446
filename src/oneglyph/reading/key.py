"""A gallery's examples, fitted to a document whose writing is narrower, wider or slanted."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from oneglyph.arrays import Flags, Floats, Indices, Pixels
from oneglyph.errors import GalleryError, PictureError
from oneglyph.gallery.gallery import Gallery
from oneglyph.pictures.decoding import decode
from oneglyph.pictures.grey import grey_of, resized, transformed
from oneglyph.pictures.ink import SymbolInk, find_ink, plain_ink
from oneglyph.reading.samples import Samples, evenly, likeness

_MOST_LABELS, _MOST_EXAMPLES, _MOST_OF_A_LABEL = 1000, 2000, 24
_SAMPLE, _PROBES = 150, 30  # Symbols of the document and examples, on which each fit is tried.
_STRETCHES = tuple(2 ** (step / 3) for step in range(-4, 5))
_SHEARS = (-0.4, -0.2, 0.0, 0.2, 0.4)
_FEWEST_TO_FIT = 8
_WORTH_FITTING = 0.03  # In mean likeness.

Fit = tuple[float, float]
"""How much wider the examples are made, and how much further they lean to the left."""
_AS_THEY_ARE: Fit = (1.0, 0.0)


@dataclass(frozen=True)
class Examples:
    """The examples come label by label, and each in the same number of versions."""

    labels: list[str]
    counts: Indices
    samples: Samples
    """Sizes are in the pixels of each one's picture."""
    is_plain: Flags
    """Whether that version shows all that is dark in its picture, against the network's advice."""

    @property
    def versions(self) -> int:
        return len(self.samples) // int(self.counts.sum())


@dataclass(frozen=True, eq=False)
class _Ink:
    pixels: Pixels
    scale: float
    drop: float
    """How far below its picture's middle it lies."""


class Key:
    """It follows the gallery's changes. Each example is measured and fitted only once."""

    def __init__(self, gallery: Gallery) -> None:
        self.gallery, self.model = gallery, gallery.model
        self._revision: object = None
        self._ids: dict[str, list[int]] = {}
        self._inks: dict[int, tuple[_Ink, ...]] = {}
        self._samples: dict[tuple[_Ink, Fit], Samples] = {}

    def examples_for(self, symbols: Floats, *, fitted: bool = True) -> Examples | None:
        """For a document with those embeddings. None if the gallery has nothing to offer."""
        symbols = symbols[evenly(len(symbols), 20 * _SAMPLE)]
        if not len(symbols) or not (usable := self._usable(symbols)):
            return None
        inks = [self._inks[example] for each in usable.values() for example in each]
        found, plain = [each[0] for each in inks], [each[-1] for each in inks]
        versions = [self._measured(found, _AS_THEY_ARE), self._measured(plain, _AS_THEY_ARE)]
        # The examples also stay as they are, since some may come from this very document.
        if (
            fitted
            and (fit := self._fit(symbols[evenly(len(symbols), _SAMPLE)], found)) != _AS_THEY_ARE
        ):
            versions.append(self._measured(found, fit))
        rows = np.arange(len(inks) * len(versions)).reshape(len(versions), -1).T
        is_plain = np.outer([len(each) > 1 for each in inks], np.arange(len(versions)) == 1)
        counts = np.array(list(map(len, usable.values())))
        return Examples(
            list(usable), counts, Samples.joined(versions)[rows.ravel()], is_plain.ravel()
        )

    def _usable(self, symbols: Floats) -> dict[str, list[int]]:
        if (revision := self.gallery.revision) != self._revision:
            self._revision, self._ids = revision, {label: [] for label in self.gallery.labels}
        labels = list(self._ids)
        if len(labels) > _MOST_LABELS:  # Few of a huge key's labels occur in one document.
            index = self.gallery.snapshot()
            ranked = dict.fromkeys(index.shortlist(symbols).labels.T.ravel().tolist())
            labels = [index.labels[each] for each in list(ranked)[:_MOST_LABELS]]
        most, usable = min(_MOST_OF_A_LABEL, _MOST_EXAMPLES // max(1, len(labels))), {}
        for label in labels:
            ids = self._ids.get(label) or [each.id for each in self.gallery.examples(label)]
            self._ids[label] = ids
            # The latest examples are the likeliest to be from this document.
            ids = ids if len(ids) <= most else ids[: most // 2] + ids[-(most // 2) :]
            if found := [each for each in ids if self._ink(each)]:
                usable[label] = found
        return usable

    def _ink(self, example: int) -> tuple[_Ink, ...]:
        if example not in self._inks:
            self._inks[example] = ()
            # It may have been removed since, or be one that the gallery reports as unusable.
            with contextlib.suppress(GalleryError, PictureError):
                self._inks[example] = _readings(decode(self.gallery.picture(example)))
        return self._inks[example]

    def _measured(self, wanted: Sequence[_Ink], fit: Fit) -> Samples:
        inks = [each for each in wanted if (each, fit) not in self._samples]
        growth = 1 / min(1, fit[0])  # Never fewer pixels.
        linear = growth * np.array([fit, (0, 1)])
        pixels = (
            each.pixels if fit == _AS_THEY_ARE else transformed(each.pixels, linear)
            for each in inks
        )
        samples = Samples.of(pixels, self.model)
        units, drops = np.reshape([(growth / each.scale, each.drop) for each in inks], (-1, 2)).T
        samples = samples.placed(units, drops, samples.settings)
        samples.shapes[:, 0] -= np.log(fit[0])  # So that all versions have one size.
        self._samples.update(((each, fit), samples[n : n + 1]) for n, each in enumerate(inks))
        return Samples.joined([self._samples[each, fit] for each in wanted])

    def _fit(self, symbols: Floats, inks: list[_Ink]) -> Fit:
        if len(symbols) < _FEWEST_TO_FIT:
            return _AS_THEY_ARE
        scores = likeness(self.model, symbols, self._measured(inks, _AS_THEY_ARE).embeddings)
        uses = np.bincount(np.argsort(-scores, axis=1)[:, :2].ravel(), minlength=len(inks))
        probes = [inks[each] for each in np.argsort(-uses, kind="stable")[:_PROBES]]

        def quality(fit: Fit) -> float:
            embeddings = self._measured(probes, fit).embeddings
            return float(likeness(self.model, symbols, embeddings).max(axis=1).mean())

        stretch = _climb(_STRETCHES, 1.0, lambda each: quality((each, 0.0)))
        fit = stretch, _climb(_SHEARS, 0.0, lambda each: quality((stretch, each)))
        return fit if quality(fit) > quality(_AS_THEY_ARE) + _WORTH_FITTING else _AS_THEY_ARE


def _readings(pixels: Pixels) -> tuple[_Ink, ...]:
    """An example's ink and, if that may be wrong, all that is dark in its picture.

    A tight crop of a box, a tile or a stem line looks like a frame, a negative or a rule. Only
    the document can tell.
    """
    readings = [found := find_ink(pixels)]
    if not found.top and round(len(pixels) / found.scale) == len(found.pixels):
        plain = plain_ink(grey_of(resized(pixels, found.pixels.shape[:2])))
        near = cv2.dilate(found.pixels, np.ones((3, 3), np.uint8))
        is_clean = np.mean((plain > 40) & (plain < 180)) < 0.3
        if is_clean and cv2.subtract(plain, near).sum() > 0.1 * plain.sum():
            readings.append(SymbolInk(plain, found.scale, 0, found.belief))
    return tuple(
        _Ink(each.pixels, each.scale, each.extent[2] - len(pixels) / 2) for each in readings
    )


def _climb(steps: Sequence[float], start: float, height: Callable[[float], float]) -> float:
    """The nearest peak from `start`."""
    place = steps.index(start)
    while True:
        around = range(max(0, place - 1), min(len(steps), place + 2))
        best = max(around, key=lambda n: (height(steps[n]), n == place))
        if best == place:
            return steps[place]
        place = best
