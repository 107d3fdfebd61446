"""Put ink on a ground, and photograph or scan that. Tones run from 0 for black to 1 for white."""

import cv2
import numpy as np

from oneglyph.arrays import Floats, Pixels


def field(shape: tuple[int, ...], along: float, down: float, rng: np.random.Generator) -> Floats:
    """Noise with a deviation near 1, which changes over about that many pixels."""
    cells = int(shape[0] / max(1, down)) + 2, int(shape[1] / max(1, along)) + 2
    coarse = rng.standard_normal(cells, dtype=np.float32)
    return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)


def beyond_a_line(shape: tuple[int, ...], softness: float, rng: np.random.Generator) -> Floats:
    """From 0 on one side of a random line to 1 on the other."""
    angle = rng.uniform(0, 7) if rng.random() < 0.5 else np.pi / 2 * rng.integers(4)
    down, across = (np.arange(n, dtype=np.float32) - n * rng.uniform(0.2, 0.8) for n in shape)
    distance = down[:, None] * float(np.sin(angle)) + across * float(np.cos(angle))
    return np.asarray((0.5 + distance / softness).clip(0, 1), np.float32)


def worn(ink: Pixels, size: float, rng: np.random.Generator) -> Floats:
    """From 0 to 1. Some is ragged, with broken hairlines, as a scan in black and white has it."""
    cover = ink.astype(np.float32) / 255
    if rng.random() < 0.6:
        return cover
    grain = field(ink.shape, size / 14, size / 14, rng) * rng.uniform(0, 0.3)
    cover *= 1 + grain + rng.uniform(0, 0.2) * field(ink.shape, size, size, rng)
    return np.asarray(
        ((cover - rng.uniform(0.25, 0.5)) * rng.uniform(2, 8) + 0.5).clip(0, 1) * (ink > 0),
        np.float32,
    )


def on_paper(ink: Floats, behind: Floats | None, size: float, rng: np.random.Generator) -> Floats:
    """`behind` is the writing on the other side, which may show through."""
    shape = ink.shape
    if rng.random() < 0.3:
        return 1 - ink
    strength = rng.uniform(0.5, 0.95) if rng.random() < 0.7 else rng.uniform(0.12, 0.5)
    if rng.random() < 0.5:
        reach = size * rng.uniform(0.2, 3)
        ink = ink * (0.85 + rng.uniform(0, 0.22) * field(shape, reach, reach, rng)).clip(0.3, 1)
    if strength > 0.4 and rng.random() < 0.15:
        ink = ink * (
            1 - rng.uniform(0.4, 0.78) * beyond_a_line(shape, size * rng.uniform(0.02, 1), rng)
        )
    if behind is not None and rng.random() < 0.5:
        blurred = cv2.GaussianBlur(behind, (0, 0), size * rng.uniform(0.025, 0.08))
        ink = np.maximum(ink, blurred * rng.uniform(0.05, 0.27))
    roughness = strength * (rng.uniform(0.04, 0.13) if rng.random() < 0.2 else rng.uniform(0, 0.03))
    along, down = size / 12 * np.exp(rng.uniform(0, 2.5, 2) * rng.integers(2, size=2))
    ground = 1 + roughness * (
        field(shape, along, down, rng) * 0.7 + field(shape, size, size, rng) * 0.7
    )
    return np.asarray(rng.uniform(0.55, 0.97) * ground * (1 - strength * ink), np.float32)


def captured(tones: Floats, size: float, rng: np.random.Generator) -> Pixels:
    """Through uneven light, a lens, a sensor and perhaps JPEG."""
    shape = tones.shape
    if rng.random() < 0.2:
        softness = size * 10 ** rng.uniform(-1.3, 0.8)
        tones = tones * (1 - rng.uniform(0.1, 0.55) * beyond_a_line(shape, softness, rng))
    if rng.random() < 0.4:
        soft: Pixels = cv2.GaussianBlur(tones, (0, 0), size * rng.uniform(0.015, 0.045))
        tones = soft if rng.random() < 0.8 else 2 * tones - soft
    if rng.random() < 0.5:
        level = float(tones.std()) * rng.uniform(0.02, 0.25) + rng.uniform(0, 0.008)
        tones = tones + level * rng.standard_normal(shape, dtype=np.float32)
    grey = (255 * tones).clip(0, 255).astype(np.uint8)
    if rng.random() < 0.25:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 90))]
        return np.asarray(cv2.imdecode(cv2.imencode(".jpg", grey, quality)[1], 0))
    return grey


def coarsened(grey: Pixels, factor: float) -> Pixels:
    """As if it had been taken with `factor` times the pixels each way, and enlarged."""
    small = [max(1, round(length * factor)) for length in grey.shape[::-1]]
    coarse = cv2.resize(grey, small, interpolation=cv2.INTER_AREA)
    return cv2.resize(coarse, grey.shape[::-1], interpolation=cv2.INTER_CUBIC)
