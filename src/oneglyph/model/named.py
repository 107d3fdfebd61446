"""The models that have a name: `glyph` is shipped, and `photo` is made when first asked for."""

import importlib.util
import logging
import os
import sys
from pathlib import Path

from oneglyph.errors import ModelError
from oneglyph.files import cache_folder

SHIPPED = Path(__file__).with_name("glyph.onnx")
# Give it another number when training/photo.py changes what it writes.
_PHOTO_FILE = "photo-1.onnx"

_log = logging.getLogger(__name__)


def model_path(model: str | os.PathLike[str]) -> Path:
    if model == "photo":
        return _photo_model()
    return SHIPPED if model == "glyph" else Path(model)


def _photo_model() -> Path:
    import subprocess

    path = cache_folder() / _PHOTO_FILE
    if path.exists():
        return path
    if not all(map(importlib.util.find_spec, ("torch", "onnxscript", "transformers"))):
        raise ModelError(
            "its first use needs the 'photo' extra: "
            "run pip install '.[photo]' in oneglyph's source folder"
        )
    _log.info("downloading DINOv2-small (88 MB) and converting it, once, to %s", path)
    # In a process of its own, so that recognition never holds torch in memory.
    command = [sys.executable, "-P", "-m", "oneglyph.training.photo", str(path)]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode:
        cause = (result.stderr.strip().splitlines() or ["the converter was stopped"])[-1]
        raise ModelError(f"cannot download or convert DINOv2-small: {cause}")
    return path
