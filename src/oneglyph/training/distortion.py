"""Distort a whole batch at once, each picture differently."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from oneglyph.arrays import Floats
from oneglyph.training.recipe import DistortionSettings

AFFINE_DRAWS = 14
"""Uniform numbers behind one affine map: seven amounts, and whether each is applied."""

_ELASTIC_GRID = 5  # Coarse enough to bend strokes without breaking them.


def affine_maps(draws: Floats, settings: DistortionSettings) -> Floats:
    """Turn uniform numbers [pictures, AFFINE_DRAWS] into sampling maps [pictures, 2, 3]."""
    amounts, applied = 2 * draws[:, :7] - 1, draws[:, 7:] < settings.chance
    # Sampling coordinates run from -1 to 1, so a share of the frame counts twice.
    limits = np.repeat(
        [np.radians(settings.rotation), settings.shear, settings.scale, 2 * settings.shift],
        [1, 2, 2, 2],
    )
    angle, shear_x, shear_y, scale_x, scale_y, shift_x, shift_y = (amounts * applied * limits).T
    one = np.ones_like(angle)

    def matrices(*entries: Floats) -> Floats:
        return np.stack(entries, axis=1).reshape(-1, 2, 2)

    linear = (
        matrices(np.cos(angle), -np.sin(angle), np.sin(angle), np.cos(angle))
        @ matrices(one, shear_x, shear_y, one)
        @ matrices(1 / (1 + scale_x), 0 * one, 0 * one, 1 / (1 + scale_y))
    )
    shift = np.stack([shift_x, shift_y], axis=1)[:, :, None]
    return np.concatenate([linear, shift], axis=2)


def distort(
    ink: Tensor, maps: Floats, settings: DistortionSettings, rng: np.random.Generator
) -> Tensor:
    """Resample [pictures, 1, size, size] through `maps`, bend it and vary its pen."""
    count, _, size, _ = ink.shape

    def on_device(values: Floats) -> Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=ink.device)

    def smooth(coarse: Floats) -> Tensor:
        """Enlarge [pictures, channels, n, n] to the picture's size, one axis at a time."""
        knots = on_device(np.eye(coarse.shape[-1]))[None]
        enlarge = functional.interpolate(knots, size, mode="linear", align_corners=True)[0]
        return enlarge.T @ on_device(coarse) @ enlarge

    grid = functional.affine_grid(on_device(maps), list(ink.shape), align_corners=False)
    if settings.elastic:
        field = rng.normal(0, 2 * settings.elastic, (count, 2, _ELASTIC_GRID, _ELASTIC_GRID))
        grid = grid + smooth(field).permute(0, 2, 3, 1)
    ink = functional.grid_sample(ink, grid, align_corners=False)
    if not settings.pen:
        return ink

    varied = rng.random((count, 1, 1, 1)) < settings.pen
    # Pixels to add on each side of a stroke, varying along it like a brush. Scans are mostly
    # bolder than Omniglot's pen, so the range leans that way.
    boldness = rng.uniform(-0.5, 1.1, (count, 1, 1, 1))
    growth = smooth(varied * size / 32 * (boldness + rng.normal(0, 0.25, (count, 1, 3, 3))))
    ink = ink ** (1 - 3 * growth.clamp(max=0))
    for ring in range(max(1, round(size / 32 * 1.1))):
        ink = torch.lerp(ink, _dilated(ink), (growth - ring).clamp(0, 1))
    ink = ink * smooth(1 - varied * rng.uniform(0, 0.5, (count, 1, 4, 4)) ** 1.5)
    # Preparation brings the strongest ink to 1, so training pictures must have that too.
    return ink / ink.amax(dim=(2, 3), keepdim=True).clamp(min=0.1)


def _dilated(ink: Tensor) -> Tensor:
    """A 3x3 maximum. On one channel this is several times faster than `max_pool2d`."""
    padded = functional.pad(ink, [1, 1, 1, 1])
    rows = padded[..., :-2, :].maximum(padded[..., 1:-1, :]).maximum(padded[..., 2:, :])
    return rows[..., :-2].maximum(rows[..., 1:-1]).maximum(rows[..., 2:])
