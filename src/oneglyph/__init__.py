"""One-shot symbol recognition: show it one picture of each symbol and it reads the rest."""

import contextlib
import importlib
from typing import TYPE_CHECKING, Any

from oneglyph.errors import OneglyphError, needs_train_extra
from oneglyph.results import Addition, Candidate, Classification, Estimate, Evaluation, Verification

if TYPE_CHECKING:
    from oneglyph.datasets.dataset import Dataset
    from oneglyph.evaluation.evaluate import evaluate
    from oneglyph.gallery.gallery import Gallery
    from oneglyph.model.model import Model
    from oneglyph.training.train import train as train

# `train` is left out, so that `from oneglyph import *` works without the 'train' extra.
__all__ = [
    "Addition",
    "Candidate",
    "Classification",
    "Dataset",
    "Estimate",
    "Evaluation",
    "Gallery",
    "Model",
    "OneglyphError",
    "Verification",
    "evaluate",
]

# Imported on first use: the command line starts sooner, and recognition never loads torch.
_MODULES = {
    "Dataset": "datasets.dataset",
    "Gallery": "gallery.gallery",
    "Model": "model.model",
    "evaluate": "evaluation.evaluate",
    "train": "training.train",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'oneglyph' has no attribute {name!r}")
    with needs_train_extra("Training") if name == "train" else contextlib.nullcontext():
        return getattr(importlib.import_module(f"oneglyph.{_MODULES[name]}"), name)
