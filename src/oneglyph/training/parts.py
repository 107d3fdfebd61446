"""Train the parts that find symbols, which ship beside the `glyph` model."""

from pathlib import Path
from typing import Literal

from oneglyph.datasets.dataset import Dataset
from oneglyph.datasets.splits import split_for_training
from oneglyph.model.model import Model
from oneglyph.training.judges.train import DOCUMENTS, train_judges
from oneglyph.training.segmenters.finder import FinderLessons
from oneglyph.training.segmenters.ink import InkLessons
from oneglyph.training.segmenters.train import train_segmenter
from oneglyph.training.synthetic.alphabets import Library


def train_part(
    part: Literal["ink", "finder", "judges"],
    data: str | Path,
    out: Path,
    *,
    more: str | Path | None = None,
    seed: int = 0,
    steps: int | None = None,
) -> None:
    split = split_for_training(Dataset.load(data), "background")
    further = [Dataset.load(more)] if more else []
    if part == "judges":  # They must see how the networks fare on classes that are new to them.
        library = Library([split.validation, *further])
        train_judges(library, Model.load(), out, seed=seed, documents=steps or DOCUMENTS)
    else:
        lessons = FinderLessons if part == "finder" else InkLessons
        train_segmenter(lessons(Library([split.training, *further])), out, seed=seed, steps=steps)
