"""A data set in memory, as the network sees it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from oneglyph.arrays import Indices, Pixels
from oneglyph.datasets.dataset import Dataset
from oneglyph.errors import BlankPictureError, DataError, PictureError
from oneglyph.model.spec import DIGEST_BYTES
from oneglyph.pictures.decoding import decode, digest
from oneglyph.pictures.preparation import Preparation

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PreparedSet:
    """Pictures in class order. Classes and groups are numbered from 0 without gaps."""

    pictures: Pixels
    """uint8 [pictures, size, size]"""
    names: list[str]
    digests: list[bytes]
    """A short hash of each picture's pixels, by which a model knows what it trained on."""
    class_sizes: Indices
    class_groups: Indices
    group_names: list[str]

    @classmethod
    def of(cls, dataset: Dataset, preparation: Preparation, *, to_measure: bool) -> "PreparedSet":
        """Decode and prepare every picture. One that cannot be read is logged and left out.

        `to_measure` keeps blank pictures, or missing a symbol would raise the accuracy, and drops
        copies within a class, or a query could be its own example.
        """
        pictures: list[Pixels] = []
        names, digests, sizes, groups = [], [], [], []
        for character in dataset.characters:
            before, seen = len(pictures), set[bytes]()
            for drawing in character.drawings:
                try:
                    pixels = decode(drawing.source)
                    mark = digest(pixels)[:DIGEST_BYTES]
                    if to_measure and mark in seen:
                        continue
                    seen.add(mark)
                    pictures.append(preparation.apply(pixels))
                except PictureError as error:
                    if not (to_measure and isinstance(error, BlankPictureError)):
                        _log.warning("left out %s: %s", drawing.name, error)
                        continue
                    pictures.append(np.zeros((preparation.size, preparation.size), np.uint8))
                names.append(drawing.name)
                digests.append(mark)
            if len(pictures) > before:
                sizes.append(len(pictures) - before)
                groups.append(character.group)
        if not pictures:
            raise DataError(f"{dataset.name}: no picture could be used")
        group_names, class_groups = np.unique(groups, return_inverse=True)
        return cls(
            np.stack(pictures), names, digests, np.array(sizes), class_groups, group_names.tolist()
        )

    @classmethod
    def joined(cls, parts: Sequence["PreparedSet"]) -> "PreparedSet":
        """The parts one after the other, each with its own classes and groups."""
        firsts = np.cumsum([0, *(len(part.group_names) for part in parts)])
        return cls(
            np.concatenate([part.pictures for part in parts]),
            [name for part in parts for name in part.names],
            [mark for part in parts for mark in part.digests],
            np.concatenate([part.class_sizes for part in parts]),
            np.concatenate([part.class_groups + firsts[n] for n, part in enumerate(parts)]),
            [name for part in parts for name in part.group_names],
        )

    @cached_property
    def class_starts(self) -> Indices:
        """The place of each class's first picture."""
        return np.cumsum(self.class_sizes) - self.class_sizes

    @cached_property
    def picture_classes(self) -> Indices:
        return np.repeat(np.arange(len(self.class_sizes)), self.class_sizes)

    def classes_by_group(self, *, min_size: int) -> dict[str, Indices]:
        """Each group's classes that have at least `min_size` pictures, if it has two such."""
        large = self.class_sizes >= min_size
        groups: dict[str, Indices] = {
            name: np.flatnonzero(large & (self.class_groups == number))
            for number, name in enumerate(self.group_names)
        }
        usable = {name: classes for name, classes in groups.items() if len(classes) > 1}
        if not usable:
            raise DataError(f"this needs two classes in one group with {min_size} or more pictures")
        return usable

    def ungrouped(self) -> "PreparedSet":
        """The same classes in one group."""
        return replace(self, class_groups=np.zeros_like(self.class_groups), group_names=["all"])

    def with_turned_classes(self) -> "PreparedSet":
        """Four times the classes: each quarter turn makes a new one."""
        turned = [np.rot90(self.pictures, turns, axes=(1, 2)) for turns in range(4)]
        return replace(
            self,
            pictures=np.concatenate(turned),
            names=[f"{name} turned {angle}" for angle in range(0, 360, 90) for name in self.names],
            digests=self.digests * 4,
            class_sizes=np.tile(self.class_sizes, 4),
            class_groups=np.tile(self.class_groups, 4),
        )

    def draw_distinct(self, classes: Indices, count: int, rng: np.random.Generator) -> Indices:
        """[..., count]: different random pictures of each class, which must have that many."""
        sizes = self.class_sizes[classes]
        drawn = np.empty((*classes.shape, 0), dtype=np.int64)
        for taken in range(count):
            # Draw a rank among the pictures that are left, then step over those already taken.
            place = rng.integers(sizes - taken)
            for earlier in np.moveaxis(np.sort(drawn, axis=-1), -1, 0):
                place += place >= earlier
            drawn = np.concatenate([drawn, place[..., None]], axis=-1)
        pictures: Indices = self.class_starts[classes][..., None] + drawn
        return pictures
