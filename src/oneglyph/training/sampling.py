"""What goes into each batch. A batch depends on the seed and its number alone, so runs resume."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oneglyph.arrays import Floats, Indices
from oneglyph.datasets.pairs import draw_pairs
from oneglyph.datasets.prepared import PreparedSet
from oneglyph.training.distortion import AFFINE_DRAWS, affine_maps
from oneglyph.training.recipe import Recipe

_QUARTER_TURN = np.array([[0.0, -1.0], [1.0, 0.0]])
_ORIENTATIONS = np.stack(
    [
        np.linalg.matrix_power(_QUARTER_TURN, turns) @ np.diag([mirror, 1.0])
        for mirror in (1.0, -1.0)
        for turns in range(4)
    ]
)


@dataclass(frozen=True)
class Batch:
    pictures: Indices
    labels: Indices
    """Equal for pictures of one class."""
    maps: Floats
    """[pictures, 2, 3]: the affine map that each picture is sampled through."""


class ClassSampler:
    """A few drawings of each of several classes, in runs from one group, where look-alikes are."""

    def __init__(self, parts: Sequence[PreparedSet], recipe: Recipe) -> None:
        """`parts` are the data's own pictures, then those of each synthetic source."""
        self.data, self._recipe = PreparedSet.joined(parts), recipe
        sizes = np.bincount(self.data.class_groups)
        self._groups = np.split(np.argsort(self.data.class_groups, kind="stable"), sizes.cumsum())
        self._own_groups = len(parts[0].group_names)
        shares = list(recipe.synthetic.shares.values())
        # Within a part, larger groups come up more often.
        self._chances = np.concatenate(
            [
                share * np.bincount(part.class_groups) / len(part.class_groups)
                for part, share in zip(parts, [1 - sum(shares), *shares], strict=True)
            ]
        )
        self.batches_per_epoch = recipe.sampling.steps_per_epoch

    def batch(self, number: int, rng: np.random.Generator) -> Batch:
        settings, data = self._recipe.sampling, self.data
        classes: list[int] = []
        orientations: list[int] = []
        while (missing := settings.classes - len(classes)) > 0:
            group = rng.choice(len(self._chances), p=self._chances)
            run = rng.permutation(self._groups[group])[: min(missing, settings.from_one_group)]
            classes += run.tolist()
            is_upright = group >= self._own_groups and rng.random() < self._recipe.synthetic.upright
            is_turned = settings.turned_classes and not is_upright
            orientations += [int(rng.integers(8)) if is_turned else 0] * len(run)

        # A class with too few drawings repeats them; the distortions still differ.
        drawings = [
            data.class_starts[each]
            + np.resize(rng.permutation(data.class_sizes[each]), settings.drawings)
            for each in classes
        ]
        turned = np.repeat(orientations, settings.drawings)
        maps = affine_maps(rng.random((len(turned), AFFINE_DRAWS)), self._recipe.distortion)
        # A turned or mirrored symbol is another symbol: b is not d.
        labels = np.repeat(classes, settings.drawings) * len(_ORIENTATIONS) + turned
        return Batch(np.concatenate(drawings), labels, _ORIENTATIONS[turned] @ maps)


class PairSampler:
    """Koch's fixed set of pairs and their distorted copies. Pictures 2i and 2i + 1 are a pair."""

    def __init__(self, data: PreparedSet, recipe: Recipe, seed: int) -> None:
        self.data, self._recipe, self._seed = data, recipe, seed
        settings, rng = recipe.sampling, np.random.default_rng(seed)
        self._pairs = draw_pairs(data, settings.pairs, rng).pictures
        self._total = settings.pairs * (1 + settings.distorted_copies)
        self._draws = rng.random((self._total, 2, AFFINE_DRAWS), dtype=np.float32)
        self._draws[: settings.pairs] = 0.5  # The middle of each range: the pairs as they are.
        self._epoch, self._order = -1, np.arange(0)
        self.batches_per_epoch = math.ceil(self._total / settings.batch)

    def batch(self, number: int, rng: np.random.Generator) -> Batch:
        epoch, place = divmod(number, self.batches_per_epoch)
        if epoch != self._epoch:
            self._epoch = epoch
            self._order = np.random.default_rng([self._seed, epoch]).permutation(self._total)
        size = self._recipe.sampling.batch
        copies = self._order.take(np.arange(size) + place * size, mode="wrap")
        pictures = self._pairs[copies % len(self._pairs)].ravel()
        maps = affine_maps(self._draws[copies].reshape(-1, AFFINE_DRAWS), self._recipe.distortion)
        return Batch(pictures, self.data.picture_classes[pictures], maps)
