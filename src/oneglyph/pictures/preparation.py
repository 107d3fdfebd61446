"""Centre and scale a symbol for the network. Training and recognition both come through here."""

import contextlib
import math
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from oneglyph.arrays import Floats, Pixels
from oneglyph.errors import BlankPictureError
from oneglyph.pictures.decoding import Picture, decode, decode_draft
from oneglyph.pictures.ink import find_ink

# Raise this when a change gives any picture other pixels: galleries then embed theirs again.
REVISION = 4

# The frame spans this many standard deviations of the ink, which holds nearly every symbol whole.
_FRAME_DEVIATIONS = 5.0
_ENOUGH_SIDE = 64


@dataclass(frozen=True)
class Preparation:
    """How a model wants its pictures. It is stored in the model file."""

    size: int
    centre: bool = True
    """Frame the ink. Otherwise the whole picture is scaled, as in the published systems."""
    colour: bool = False
    """For photographs: no ink is looked for, and the result is RGB, [size, size, 3]."""

    def read(self, picture: Picture) -> tuple[Pixels, float]:
        """Decode and prepare. Also gives the chance that the picture shows a symbol at all.

        A large JPEG is decoded in full only if its symbol is small.
        """
        pixels, is_draft = decode_draft(picture)
        if self.colour:
            return self.apply(pixels), 1.0
        if is_draft:
            with contextlib.suppress(BlankPictureError):
                if max((ink := find_ink(pixels)).extent[:2]) >= _ENOUGH_SIDE:
                    return self.frame(ink.pixels), ink.belief
            pixels = decode(picture)
        ink = find_ink(pixels)
        return self.frame(ink.pixels), ink.belief

    def apply(self, pixels: Pixels) -> Pixels:
        """Turn decoded pixels into uint8 [size, size], where 0 is paper and 255 is ink."""
        if not self.colour:
            return self.frame(find_ink(pixels).pixels)
        photo = Image.fromarray(pixels).convert("RGB")
        return np.asarray(photo.resize((self.size, self.size), Image.Resampling.BICUBIC))

    def frame(self, ink: Pixels) -> Pixels:
        """Centre and scale ink that has been found already."""
        if not self.centre:
            return cv2.resize(ink, (self.size, self.size), interpolation=cv2.INTER_AREA)

        left, top, width, height = cv2.boundingRect(ink)
        ink = ink[top : top + height, left : left + width]
        moments = cv2.moments(ink)
        mass = moments["m00"]
        # A pixel has a variance of 1/12 of its own, so a single one still gets a frame.
        variance_x, variance_y = moments["mu20"] / mass + 1 / 12, moments["mu02"] / mass + 1 / 12
        overall = (variance_x + variance_y) / 2
        # Each axis goes half way to square: enough to even out hands, while a bar stays a bar.
        span_x = _FRAME_DEVIATIONS * math.pow(variance_x * overall, 0.25)
        span_y = _FRAME_DEVIATIONS * math.pow(variance_y * overall, 0.25)
        rows = self._area_weights(height, moments["m01"] / mass, span_y)
        columns = self._area_weights(width, moments["m10"] / mass, span_x)
        framed = rows @ ink.astype(np.float32) @ columns.T
        # A hairline fades when it is scaled down; bring it back to full strength.
        return cv2.convertScaleAbs(framed, alpha=255 / max(float(framed.max()), 1.0))

    def _area_weights(self, length: int, centre: float, span: float) -> Floats:
        """[size, length]: how much of each source pixel falls in each pixel of the frame."""
        step = span / self.size
        window = max(step, 1.0)
        targets = (np.arange(self.size, dtype=np.float32) - (self.size - 1) / 2) * step + centre
        weights = targets[:, None] - np.arange(length, dtype=np.float32)
        # In place, and without `clip`, whose checks take longer than the work at this size.
        np.subtract((window + 1) / 2, np.abs(weights, out=weights), out=weights)
        return np.minimum(np.maximum(weights, 0, out=weights), 1, out=weights) / window
