"""Tell a photographed thing on a plain ground from a filled symbol, which has its silhouette."""

import cv2
import numpy as np

from oneglyph.arrays import Floats, Pixels
from oneglyph.pictures.paper import rim_of

_SIDE = 64
_SOLID = np.ones((11, 11), np.uint8)  # No stroke is a sixth of the picture wide, bar the boldest.
_MOST_INKS = 6
_OFF_PIGMENT = 4.5  # Of 255. Uneven ink in a JPEG nearly always stays below it.


def is_cut_out(pixels: Pixels, ink: Pixels) -> bool:
    """Whether `ink` is solid, with more colours than a few flat inks or one uneven ink give."""
    if pixels.ndim == 2 or min(pixels.shape[:2]) < _SIDE:
        return False
    filled = cv2.resize(ink, (_SIDE, _SIDE), interpolation=cv2.INTER_NEAREST)
    if cv2.erode(filled, _SOLID).max() < 64:
        return False
    small = cv2.resize(pixels, (_SIDE, _SIDE), interpolation=cv2.INTER_NEAREST)
    ground = small[0, 0]
    is_ground = cv2.inRange(small, ground - 4.0, ground + 4.0)
    if np.count_nonzero(rim_of(is_ground)) < 3 * _SIDE:  # Paper and stone are never that even.
        return False
    colours = small[cv2.erode(filled, np.ones((3, 3), np.uint8)) > 0]
    counts = np.unique(colours // 8 @ [1024, 32, 1], return_counts=True)[1]
    if np.sort(counts)[-_MOST_INKS:].sum() > 0.6 * len(colours):
        return False
    # Chalk and crayon cover the ground in part, while a dye dims it.
    covered = colours - ground.astype(float)
    dimmed = 255 * (np.sqrt(colours / 255) - np.sqrt(ground / 255))
    return min(_off_line(covered), _off_line(dimmed)) > _OFF_PIGMENT


def _off_line(changes: Floats) -> float:
    """How far colours usually are from the best line through the ground's."""
    across = np.linalg.eigh(changes.T @ changes)[1][:, :2]
    return float(np.median(np.linalg.norm(changes @ across, axis=1)))
