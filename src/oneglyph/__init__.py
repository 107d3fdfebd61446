"""One-shot symbol recognition: show it one picture of each symbol and it reads the rest."""

import contextlib
import importlib
from typing import TYPE_CHECKING, Any

from oneglyph.errors import OneglyphError, needs_extra
from oneglyph.results import (
    Addition,
    Candidate,
    Classification,
    Estimate,
    Evaluation,
    Page,
    Symbol,
    Transcription,
    Verification,
)

if TYPE_CHECKING:
    from oneglyph.datasets.dataset import Dataset
    from oneglyph.evaluation.evaluate import evaluate
    from oneglyph.evaluation.transcription import symbol_errors
    from oneglyph.gallery.gallery import Gallery
    from oneglyph.keys.sheets import cut_key
    from oneglyph.model.model import Model
    from oneglyph.training.train import train as train
    from oneglyph.transcription import transcribe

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
    "Page",
    "Symbol",
    "Transcription",
    "Verification",
    "cut_key",
    "evaluate",
    "symbol_errors",
    "transcribe",
]

# Imported on first use: the command line starts sooner, and recognition never loads torch.
_MODULES = {
    "Dataset": "datasets.dataset",
    "Gallery": "gallery.gallery",
    "Model": "model.model",
    "evaluate": "evaluation.evaluate",
    "transcribe": "transcription",
    "symbol_errors": "evaluation.transcription",
    "cut_key": "keys.sheets",
    "train": "training.train",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'oneglyph' has no attribute {name!r}")
    with needs_extra("train", "Training") if name == "train" else contextlib.nullcontext():
        return getattr(importlib.import_module(f"oneglyph.{_MODULES[name]}"), name)
