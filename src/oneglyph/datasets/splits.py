"""Which classes train a model, which choose its settings, and which test it."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from oneglyph.datasets.dataset import Character, Dataset, Drawing
from oneglyph.errors import DataError

SplitName: TypeAlias = Literal["background", "koch", "minimal-1", "minimal-2", "vinyals"]

# The alphabets of the 400 official trials, and the other ten of Omniglot's evaluation set.
TEST_ALPHABETS = frozenset(
    {"Atlantean", "Ge_ez", "Glagolitic", "Gurmukhi", "Kannada", "Malayalam", "Manipuri"}
    | {"Old_Church_Slavonic_(Cyrillic)", "Tengwar", "Tibetan"}
)
VALIDATION_ALPHABETS = frozenset(
    {"Angelic", "Atemayar_Qelisayer", "Aurek-Besh", "Avesta", "Keble", "Mongolian", "Oriya"}
    | {"Sylheti", "Syriac_(Serto)", "ULOG"}
)
_MINIMAL_ALPHABETS = {
    "minimal-1": {"Balinese", "Early_Aramaic", "Greek", "Korean", "Latin"},
    "minimal-2": {"Greek", "Japanese_(katakana)", "Latin", "Sanskrit", "Tagalog"},
}
_VINYALS_VALIDATION = {"Armenian", "Bengali", "Early_Aramaic", "Hebrew", "Mkhedruli_(Georgian)"}
_KOCH_TRAINING_DRAWINGS, _KOCH_HELD_OUT_DRAWINGS = 12, 4


@dataclass(frozen=True)
class Split:
    training: Dataset
    validation: Dataset


def split_for_training(dataset: Dataset, name: SplitName) -> Split:
    """Split Omniglot by name. Of any other data set, hold out a fifth of the classes."""
    if dataset.omniglot_folder is None:
        if name not in ("background", "koch"):
            raise DataError(f"the split '{name}' is Omniglot's, and {dataset.name} is not Omniglot")
        return _hold_out_classes(dataset)
    if name == "vinyals":
        training = dataset.where(
            lambda each: each.group not in _VINYALS_VALIDATION and not is_vinyals_test(each)
        )
        return Split(training, alphabets(dataset, _VINYALS_VALIDATION))

    validation = alphabets(dataset, VALIDATION_ALPHABETS)
    if name in _MINIMAL_ALPHABETS:
        return Split(alphabets(dataset, _MINIMAL_ALPHABETS[name]), validation)
    background = dataset.where(lambda each: each.group not in TEST_ALPHABETS | VALIDATION_ALPHABETS)
    if not background.characters:
        raise DataError(f"{dataset.omniglot_folder}: images_background is missing")
    if name == "background":
        return Split(background, validation)
    return Split(
        background.with_drawings(lambda each: _shuffled(each)[:_KOCH_TRAINING_DRAWINGS]),
        validation.with_drawings(lambda each: _shuffled(each)[-_KOCH_HELD_OUT_DRAWINGS:]),
    )


def alphabets(dataset: Dataset, names: Collection[str]) -> Dataset:
    """Those alphabets of Omniglot, all of which must be there."""
    if missing := sorted(set(names) - set(dataset.groups)):
        raise DataError(
            f"{dataset.name} lacks the alphabet {missing[0]}: "
            "this needs Omniglot's images_background and images_evaluation"
        )
    return dataset.where(lambda each: each.group in names)


def is_vinyals_test(character: Character) -> bool:
    """Vinyals et al. test on the evaluation set from Gurmukhi's 42nd character on."""
    is_evaluation = character.group in TEST_ALPHABETS | VALIDATION_ALPHABETS
    return is_evaluation and (character.group, character.name) >= ("Gurmukhi", "character42")


def _shuffled(character: Character) -> list[Drawing]:
    """One fixed random order for all classes. Files sort by drawer, so this picks drawers."""
    order = np.random.default_rng(0).permutation(len(character.drawings))
    return [character.drawings[place] for place in order]


def _hold_out_classes(dataset: Dataset) -> Split:
    count = len(dataset.characters)
    if count < 4:
        raise DataError(
            f"{dataset.name}: training needs 4 or more classes, to hold some out; it has {count}. "
            "For so few, put all the pictures in the key instead"
        )
    # Classes with a second picture come first, since only they can be asked about.
    order = [dataset.characters[place] for place in np.random.default_rng(0).permutation(count)]
    order.sort(key=lambda each: len(each.drawings) < 2)
    held_out = {(each.group, each.name) for each in order[: min(max(3, count // 5), count // 2)]}
    return Split(
        dataset.where(lambda each: (each.group, each.name) not in held_out),
        dataset.where(lambda each: (each.group, each.name) in held_out),
    )
