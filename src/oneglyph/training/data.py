"""The pictures that a recipe trains on, validates on and calibrates on."""

import logging
from dataclasses import dataclass

from oneglyph.datasets.dataset import Dataset
from oneglyph.datasets.prepared import PreparedSet
from oneglyph.datasets.splits import split_for_training
from oneglyph.errors import TrainingError
from oneglyph.training.recipe import Recipe
from oneglyph.training.synthetic.sources import synthetic_set

_CALIBRATION_PICTURES = 3000
_STAND_IN_DRAWINGS = 10

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingData:
    dataset: Dataset
    training: PreparedSet
    validation: PreparedSet
    synthetic: list[PreparedSet]
    """One set for each of the recipe's synthetic sources."""

    @classmethod
    def prepare(
        cls, dataset: Dataset, recipe: Recipe, *, seed: int, more: Dataset | None = None
    ) -> "TrainingData":
        if ("more" in recipe.synthetic.shares) != (more is not None):
            raise TrainingError(
                "further class folders (--more) and the recipe's synthetic share 'more' "
                "need each other"
            )
        split, preparation = split_for_training(dataset, recipe.data.split), recipe.data.preparation
        validation = PreparedSet.of(split.validation, preparation, to_measure=True)
        if (validation.class_sizes > 1).sum() < 2:
            _log.info("too few classes have two pictures, so validation uses distorted copies")
            count = _STAND_IN_DRAWINGS * len(validation.class_sizes)
            validation = synthetic_set("worn", count, split.validation, preparation, seed=0)
        if dataset.omniglot_folder is None:  # Too few classes are held out to fill each group.
            validation = validation.ungrouped()

        shares, synthetic = recipe.synthetic.shares, []
        for source, share in shares.items():
            count = round(recipe.synthetic.pictures * share / sum(shares.values()))
            _log.info("drawing %d pictures of the source '%s'", count, source)
            real = more if more and source == "more" else split.training
            synthetic.append(synthetic_set(source, count, real, preparation, seed=seed))
        training = PreparedSet.of(split.training, preparation, to_measure=False)
        return cls(dataset, training, validation, synthetic)

    def calibration_sets(self, recipe: Recipe) -> list[PreparedSet]:
        """The validation classes, and made-up ones that training did not see."""
        real, count = (
            split_for_training(self.dataset, recipe.data.split).validation,
            _CALIBRATION_PICTURES,
        )
        return [self.validation] + [
            synthetic_set(source, count, real, recipe.data.preparation, seed=0, held_out=True)
            for source in recipe.synthetic.shares
            if source in ("worn", "han", "pictograms")
        ]
