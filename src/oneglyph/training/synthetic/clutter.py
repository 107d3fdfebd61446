"""Pictures that show no symbol: stand-ins for photographs, and noise."""

import cv2
import numpy as np

from oneglyph.arrays import Floats, Pixels
from oneglyph.training.synthetic.hands import smooth_noise


def clutter(rng: np.random.Generator) -> Pixels:
    side = int(rng.integers(40, 160))
    picture = (_heap, _clouds, _static)[rng.choice(3, p=[0.6, 0.25, 0.15])](side, rng)
    picture = picture[: int(side * rng.uniform(0.6, 1))]
    picture = picture.T if rng.random() < 0.3 else picture
    grey = (picture - picture.min()) * (255 / max(float(np.ptp(picture)), 1e-6))
    return np.ascontiguousarray(grey, np.uint8)


def thing(rng: np.random.Generator) -> Pixels:
    """A fruit or a package, cut out on white: one lump, with shading and perhaps a print."""
    side = 96
    lump = np.zeros((side, side), np.uint8)
    for _ in range(rng.choice([1, 1, 2, 3])):
        box = (
            rng.normal(side / 2, 7, 2).tolist(),
            rng.uniform(28, 84, 2).tolist(),
            rng.uniform(0, 180),
        )
        if is_package := rng.random() < 0.35:
            cv2.fillConvexPoly(lump, cv2.boxPoints((*box[:2], 0)).astype(np.int32), (255,))
            break
        cv2.ellipse(lump, box, (255,), cv2.FILLED, cv2.LINE_AA)
    bulge = np.sqrt(cv2.distanceTransform(lump, cv2.DIST_L2, 3))
    bulge = cv2.GaussianBlur(bulge / bulge.max(), (0, 0), 3)
    light = np.roll(bulge, rng.integers(-14, 15, 2), (0, 1)) ** rng.uniform(1, 4)
    print_on_it = _heap(side, rng) * rng.uniform(0.1, 0.25) if is_package else 0
    surface = rng.uniform(0.15, 0.6) + rng.uniform(0.15, 0.4) * light + print_on_it
    surface += rng.uniform(0.02, 0.08) * _clouds(side, rng)
    return np.asarray(255 - lump * (1 - surface.clip(0, 1)), np.uint8)


def _heap(side: int, rng: np.random.Generator) -> Floats:
    """Things of all sizes that hide each other, whose statistics are close to a photograph's."""
    picture = np.zeros((side, side), np.float32)
    sizes = side * rng.uniform(0.03, 0.12) / rng.uniform(0.01, 1, int(rng.integers(40, 200))) ** 0.5
    square_share, angle = rng.random(), rng.uniform(-20, 20)
    for size in np.sort(sizes)[::-1]:
        box = (rng.uniform(0, side, 2).tolist(), (size * rng.uniform(0.3, 2, 2)).tolist(), angle)
        if rng.random() < square_share:
            cv2.fillConvexPoly(picture, cv2.boxPoints(box).astype(np.int32), (rng.normal(),))
        else:
            cv2.ellipse(picture, (*box[:2], rng.uniform(0, 180)), (rng.normal(),), cv2.FILLED)
    return cv2.GaussianBlur(picture, (0, 0), 0.7) + rng.uniform(0.1, 1) * _clouds(side, rng)


def _clouds(side: int, rng: np.random.Generator) -> Floats:
    fading = rng.uniform(0.55, 1)
    layers = [fading**octave * smooth_noise(rng, 3 * 2**octave, side) for octave in range(5)]
    clouds: Floats = np.sum(layers, axis=0) / 2
    return clouds


def _static(side: int, rng: np.random.Generator) -> Floats:
    noise = smooth_noise(rng, int(rng.integers(14, side + 1)), side)
    return (noise > rng.uniform(-1.3, 1.3)).astype(np.float32) if rng.random() < 0.6 else noise
