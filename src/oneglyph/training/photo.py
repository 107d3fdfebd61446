"""Convert DINOv2-small to a model file. `Model.load("photo")` runs this once, as a program."""

import sys
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from oneglyph.files import replacing
from oneglyph.model.calibration import Calibration
from oneglyph.model.scoring import Head
from oneglyph.model.spec import ModelSpec
from oneglyph.pictures.preparation import Preparation
from oneglyph.training.export import as_file, twin_graph

SOURCE = "facebook/dinov2-small"
_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"  # The calibration below is for this one.
_SIZE = 224
_LEVELS, _COLOUR_WEIGHT = 6, 0.4
_IMAGENET_MEAN, _IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
# `python benchmarks/photos.py DATA` prints these; docs/model-card.md says what they were fitted on.
_CALIBRATION = Calibration(
    sharpness=22.9,
    known_weights=(12.79, -3.25, 2.85, -0.259, -6.14),
    usual_crowding=0.3,
    unknown_threshold=0.664,
    pair_slope=13.4,
    pair_threshold=0.604,
    twin_score=0.853,
)


class _Twin(nn.Module):
    def __init__(self, dinov2: nn.Module) -> None:
        super().__init__()
        self.dinov2 = dinov2

    def forward(self, photos: Tensor) -> Tensor:
        mean, deviation = torch.tensor([_IMAGENET_MEAN, _IMAGENET_DEVIATION])[..., None, None]
        summary = self.dinov2((photos - mean) / deviation).last_hidden_state[:, 0]
        parts = [normalize(summary), _COLOUR_WEIGHT * normalize(_colour_counts(photos).sqrt())]
        return normalize(torch.cat(parts, dim=1))


def _colour_counts(photos: Tensor) -> Tensor:
    """A histogram of the colours near the middle. DINOv2 was trained to overlook colour."""
    levels = (photos[..., ::4, ::4] * (_LEVELS - 1e-3)).floor()
    red, green, blue = (levels.flatten(2)[..., None] == torch.arange(_LEVELS)).float().unbind(1)
    nearness = torch.exp(-torch.linspace(-2, 2, _SIZE // 4).square() / 2)
    red = red * torch.outer(nearness, nearness).flatten()[:, None]
    return ((red[..., None] * green[:, :, None]).flatten(2).mT @ blue).flatten(1)


def convert(out: Path) -> None:
    from transformers import Dinov2Model

    dinov2 = Dinov2Model.from_pretrained(SOURCE, revision=_REVISION, use_safetensors=True)
    preparation = Preparation(_SIZE, centre=False, colour=True)
    spec = ModelSpec(preparation, Head("cosine"), _CALIBRATION, {"source": SOURCE}, b"")
    content = as_file(twin_graph(_Twin(dinov2), preparation), spec.to_metadata())
    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out) as file:
        file.write(content)


if __name__ == "__main__":
    convert(Path(sys.argv[1]))
