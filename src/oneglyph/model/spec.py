"""What a model file says about itself, in its ONNX metadata. docs/formats.md describes it."""

import base64
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from oneglyph.errors import ModelError
from oneglyph.model.calibration import Calibration
from oneglyph.model.scoring import Head
from oneglyph.pictures.preparation import Preparation

FORMAT_VERSION = 1
DIGEST_BYTES = 6

_SPEC_KEY, _DIGESTS_KEY = "oneglyph", "oneglyph.trained_pictures"


@dataclass(frozen=True)
class ModelSpec:
    preparation: Preparation
    head: Head
    calibration: Calibration
    training: dict[str, Any]
    """The recipe, seed, data and learning curve. Recognition does not depend on it."""
    trained_pictures: bytes
    """The digests of the training pictures, one after the other."""

    def trained_on(self, digests: Iterable[bytes]) -> list[bool]:
        """For each picture's digest, whether the model trained on that picture."""
        starts = range(0, len(self.trained_pictures), DIGEST_BYTES)
        known = {self.trained_pictures[start : start + DIGEST_BYTES] for start in starts}
        return [digest in known for digest in digests]

    def to_metadata(self) -> dict[str, str]:
        table = {"format": FORMAT_VERSION, **asdict(self)}
        digests = base64.b64encode(table.pop("trained_pictures")).decode()
        return {_SPEC_KEY: json.dumps(table), _DIGESTS_KEY: digests}

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str]) -> "ModelSpec":
        if _SPEC_KEY not in metadata:
            raise ModelError("an ONNX file, but not one that oneglyph wrote")
        try:
            table = json.loads(metadata[_SPEC_KEY])
            if table["format"] > FORMAT_VERSION:
                raise ModelError(f"model format {table['format']} needs a newer oneglyph")
            fitted = table["calibration"]
            return cls(
                Preparation(**table["preparation"]),
                Head(table["head"]["kind"], tuple(table["head"]["weights"])),
                Calibration(**{**fitted, "known_weights": tuple(fitted["known_weights"])}),
                table["training"],
                base64.b64decode(metadata[_DIGESTS_KEY]),
            )
        except (KeyError, TypeError, ValueError) as error:
            raise ModelError(f"the model's metadata is damaged ({error!r})") from error
