"""Turn clean ink into a picture as users bring them. Preparation then has to find it again."""

import cv2
import numpy as np

from oneglyph.arrays import Floats, Pixels
from oneglyph.training.synthetic.hands import SIDE, filled, smooth_noise
from oneglyph.training.synthetic.paper import captured, coarsened, field, on_paper, worn


def scanned(ink: Pixels, rng: np.random.Generator, *, carved_chance: float) -> Pixels:
    """Dark ink on a light ground, on one of several surfaces."""
    if rng.random() < carved_chance:
        return _carved(ink, rng)
    if rng.random() < 0.1:
        ink = _with_neighbour(ink, rng)
    surfaces = (_clean, _small, _thresholded, _on_paper)
    return surfaces[rng.choice(4, p=[0.36, 0.24, 0.22, 0.18])](ink, rng)


def _clean(ink: Pixels, rng: np.random.Generator) -> Pixels:
    return cv2.bitwise_not(ink)


def _small(ink: Pixels, rng: np.random.Generator) -> Pixels:
    side = int(rng.integers(22, 48))
    small = cv2.resize(ink, (side, side), interpolation=cv2.INTER_AREA)
    if rng.random() < 0.25:
        small = cv2.threshold(small, small.max() * rng.uniform(0.25, 0.5), 255, 0)[1]
    return cv2.bitwise_not(cv2.convertScaleAbs(small, alpha=rng.uniform(1, 1.6)))


def _thresholded(ink: Pixels, rng: np.random.Generator) -> Pixels:
    """A scan made black and white: ragged edges, broken hairlines and specks."""
    soft = cv2.GaussianBlur(ink, (0, 0), 0.8).astype(np.float32) / 255
    soft *= 1 + rng.uniform(0, 0.3) * smooth_noise(rng, 10)
    soft += rng.uniform(0.02, 0.17) * smooth_noise(rng, int(rng.integers(25, 60)))
    picture: Pixels = (soft < rng.uniform(0.3, 0.5)).view(np.uint8) * np.uint8(255)
    return picture


def _on_paper(ink: Pixels, rng: np.random.Generator) -> Pixels:
    size = 0.6 * SIDE
    grey = captured(on_paper(worn(ink, size, rng), None, size, rng), size, rng)
    return coarsened(grey, rng.uniform(0.3, 1))


def _carved(ink: Pixels, rng: np.random.Generator) -> Pixels:
    dark = relief(filled(ink) if rng.random() < 0.8 else ink, rng)
    return _photographed((dark + rng.uniform(0, 0.3) / 255 * ink) * rng.uniform(40, 110), rng)


def relief(shape: Pixels, rng: np.random.Generator) -> Floats:
    """How dark a hollow is, up to 1, when lit from the side and with what is left of its paint."""
    if rng.random() < 0.5:
        shape = cv2.dilate(shape, np.ones((3, 3), np.uint8))
    hollow = cv2.GaussianBlur(shape, (0, 0), rng.uniform(0.7, 1.4)).astype(np.float32) / 255
    slope_x, slope_y = (cv2.Sobel(hollow, cv2.CV_32F, *axis) / 3 for axis in ((1, 0), (0, 1)))
    angle = rng.uniform(0, 2 * np.pi)
    shadow = (float(np.cos(angle)) * slope_x + float(np.sin(angle)) * slope_y).clip(-0.2, 1)
    paint = rng.uniform(0, 1) + rng.uniform(0.05, 0.35) * field(shape.shape, 11, 11, rng)
    dark = hollow * (paint + 0.12 * field(shape.shape, 3, 3, rng)).clip(0, 1)
    dark += rng.uniform(0.1, 0.7) * shadow
    dark += rng.uniform(0.05, 0.5) * cv2.magnitude(slope_x, slope_y)
    return np.asarray(dark / max(0.1, float(dark.max())), np.float32)


def _photographed(dark: Floats, rng: np.random.Generator) -> Pixels:
    """Take `dark` grey levels from a ground that is unevenly lit and grainy."""
    ground = rng.uniform(175, 235) + rng.uniform(0, 4) * smooth_noise(rng, 3)
    ground += rng.uniform(0.5, 3) * smooth_noise(rng, 14) + rng.uniform(1, 5) * smooth_noise(
        rng, 50
    )
    side = int(rng.integers(48, SIDE))
    picture = (ground - dark).clip(0, 255).astype(np.uint8)
    return cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA)


def _with_neighbour(ink: Pixels, rng: np.random.Generator) -> Pixels:
    """A sliver of the next symbol, as a crop that is a little too wide has it."""
    left, _, width, _ = cv2.boundingRect(ink)
    sliver = np.roll(ink[::-1, left : left + int(rng.integers(2, 7))], rng.integers(-8, 9), axis=0)
    count, gap = sliver.shape[1], int(rng.integers(0, 6))
    start = left + width + gap if rng.random() < 0.5 else left - gap - count
    if not 0 <= start <= SIDE - count:
        return ink
    crowded = ink.copy()
    crowded[:, start : start + count] = sliver if start > left else sliver[:, ::-1]
    return crowded
