"""From colour to the grey that networks see, and from that to ink: the same for keys and pages."""

import cv2
import numpy as np

from oneglyph.arrays import Floats, Pixels

_COLOUR_SAMPLE = 20_000


def grey_of(pixels: Pixels) -> Pixels:
    """The mixture of the channels in which edges show best, so that no ink's colour hides it."""
    if pixels.ndim == 2:
        return pixels
    rows = pixels[:: 1 + pixels.size // 3 // _COLOUR_SAMPLE].astype(np.float32)
    step = 1 + pixels.shape[1] // 400
    changes = (rows[:, step:] - rows[:, :-step]).reshape(-1, 3)
    # The constant leaves a picture without edges its brightness.
    weights = np.linalg.eigh(changes.T @ changes + np.float32(1))[1][:, -1]
    weights = weights * np.sign(weights.sum() or 1) / np.abs(weights).sum()
    return cv2.transform(pixels, np.array([[*weights, -255 * weights.clip(max=0).sum()]]))


def resized(pixels: Pixels, shape: tuple[int, int]) -> Pixels:
    """To that height and width."""
    # Halving has a fast path, which averaging by any other factor lacks.
    while pixels.shape[0] >= 2 * shape[0] and pixels.shape[1] >= 2 * shape[1]:
        height, width = pixels.shape[0] // 2, pixels.shape[1] // 2
        pixels = cv2.resize(
            pixels[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA
        )
    factor = max(pixels.shape[0] / shape[0], pixels.shape[1] / shape[1])
    method = cv2.INTER_CUBIC if factor < 1 else cv2.INTER_LINEAR if factor < 1.3 else cv2.INTER_AREA
    return cv2.resize(pixels, shape[::-1], interpolation=method)


def transformed(ink: Pixels, linear: Pixels) -> Pixels:
    """Through a map [2, 2] of x and y, on a sheet that holds all of it."""
    height, width = ink.shape
    corners = np.array([(-1, -1), (width, -1), (-1, height), (width, height)]) @ linear.T
    size = np.ceil(np.ptp(corners, axis=0)).astype(int).tolist()
    return cv2.warpAffine(ink, np.column_stack([linear, -corners.min(axis=0)]), size)


def stretch_of(grey: Pixels, *, least: float) -> tuple[float, float]:
    """The gain and offset that spread the tones from 0 to 1.

    A range under `least` is not stretched in full, so that bare paper still looks bare.
    """
    low, high = cv2.minMaxLoc(grey)[:2]
    gain = 1 / max(high - low, least)
    return gain, 1 - high * gain


def stretched(grey: Pixels, *, least: float) -> tuple[Floats, float, float]:
    gain, offset = stretch_of(grey, least=least)
    return grey * np.float32(gain) + np.float32(offset), gain, offset


def ink_of(grey: Pixels, tones: Floats, retouch: Floats | None = None) -> Pixels:
    """0 for paper and 255 for ink, by a network's gain and offset [2, ...] for each place.

    They are smooth, so they hold at any resolution. A negative gain is dark ink on light paper.
    """
    gain, offset = (cv2.resize(each, grey.shape[::-1]) for each in tones)
    if retouch is not None:
        offset += cv2.resize(retouch, grey.shape[::-1])
    ink: Pixels = cv2.add(gain * grey, offset, dtype=cv2.CV_8U)
    return ink


def for_raw_grey(tones: Floats, gain: float, offset: float) -> Floats:
    """A network's tones, which are for `stretched` grey, as `ink_of` takes them."""
    raw = tones * np.float32(255)
    raw[1] += raw[0] * offset
    raw[0] *= gain
    return raw
