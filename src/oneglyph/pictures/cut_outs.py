"""Tell a photographed thing on a plain ground from a filled symbol, which has its silhouette."""

import cv2
import numpy as np

from oneglyph.arrays import Floats, Pixels
from oneglyph.pictures.paper import rim_of

_SMALLEST = 64  # Pixels. In a smaller JPEG, most colours are artefacts.
_SIDE = 32
_BULK = np.ones((15, 15), np.uint8)  # About half of the shape's extent: no letter is that bold.
_MOST_INKS = 6
_OFF_PIGMENT = 4.5  # Of 255. Uneven ink in a JPEG stays below it.


def is_cut_out(pixels: Pixels, ink: Pixels) -> bool:
    """Whether `ink` is one lump, with more colours than a few flat inks or one uneven ink give."""
    if pixels.ndim == 2:
        return False
    left, top, width, height = cv2.boundingRect(ink)
    if max(width, height) < _SMALLEST or 3 * min(width, height) < _SMALLEST:
        return False
    window = np.s_[top : top + height, left : left + width]
    filled = cv2.compare(_small(ink[window]), 64, cv2.CMP_GT)  # type: ignore[call-overload]
    bulk = cv2.morphologyEx(filled, cv2.MORPH_OPEN, _BULK, borderValue=0)
    if cv2.countNonZero(bulk) <= 0.6 * cv2.countNonZero(filled):
        return False
    rim = rim_of(pixels)
    ground = np.median(rim, axis=0)
    if np.quantile(np.abs(rim - ground), 0.75) > 4:  # Paper and stone are never that even.
        return False
    inside = cv2.erode(filled, np.ones((7, 7), np.uint8), borderValue=0)
    colours = _small(pixels[window])[inside > 0]
    counts = np.unique(colours // 8 @ [1024, 32, 1], return_counts=True)[1]
    if np.sort(counts)[-_MOST_INKS:].sum() > 0.7 * len(colours):
        return False
    # Chalk and crayon cover the ground in part, while a dye dims it.
    dimmed = 255 * (np.sqrt(colours / 255) - np.sqrt(ground / 255))
    return min(_off_line(colours - ground), _off_line(dimmed)) > _OFF_PIGMENT


def _small(pixels: Pixels) -> Pixels:
    return cv2.resize(pixels, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)


def _off_line(changes: Floats) -> float:
    """How far colours usually are from the best line through the ground's."""
    across = np.linalg.eigh(changes.T @ changes)[1][:, :2]
    return float(np.median(np.linalg.norm(changes @ across, axis=1)))
