"""Pages put together from single symbols, so that their true transcription is known."""

import cv2
import numpy as np


def compose(inks, rng, *, lines=6, per_line=40, gap=0.1, stretch=1.0, words=False):
    """A grey page and its lines' labels, from `{label: [ink, ...]}` where 255 is ink.

    Inks keep their height within their pictures. `gap` is the usual one, in symbol heights; at
    0.1 about a quarter of the symbols touch their neighbour.
    """
    labels = sorted(inks)
    # As in a language, a few symbols are common and many are rare.
    chances = 1 / (rng.permutation(len(labels)) + 5)
    size = np.median([cv2.boundingRect(each[0])[3] for each in inks.values()])
    tallest = max(len(ink) for each in inks.values() for ink in each)
    pitch, margin = max(int(1.9 * size), int(0.9 * tallest)), tallest + int(size)
    placed, truth = [], []
    for line in range(lines):
        truth.append(rng.choice(labels, per_line, p=chances / chances.sum()).tolist())
        right = margin
        for place, label in enumerate(truth[-1]):
            ink = inks[label][rng.integers(len(inks[label]))]
            width = max(1, round(ink.shape[1] * stretch))
            ink = cv2.resize(ink, (width, len(ink)), interpolation=cv2.INTER_AREA)
            # Symbols are spaced by their bodies, so flourishes may hang over their neighbours.
            middle = len(ink) // 2
            body = ink[max(0, middle - int(size / 2)) : middle + int(size / 2)]
            start, _, length, _ = cv2.boundingRect(body if body.max() > 127 else ink)
            space = max(-0.06, rng.normal(gap, 0.1)) + (0.9 if words and place % 5 == 0 else 0)
            left = max(0, int(right + space * size) - start)
            placed.append(
                (margin + line * pitch - middle + int(rng.normal(0, size / 30)), left, ink)
            )
            right = left + start + length
    width = max(left + ink.shape[1] for _, left, ink in placed) + margin
    page = np.zeros((2 * margin + (lines - 1) * pitch, width), np.uint8)
    for top, left, ink in placed:
        window = page[top : top + len(ink), left : left + ink.shape[1]]
        np.maximum(window, ink, out=window)
    return 255 - page, truth


def turned(page, degrees):
    page = np.pad(page, int(max(page.shape) * abs(np.radians(degrees)) / 2), constant_values=255)
    turn = cv2.getRotationMatrix2D(np.divide(page.shape[::-1], 2), degrees, 1)
    return cv2.warpAffine(page, turn, page.shape[::-1], borderValue=255)


def photographed(page, rng):
    """In brown ink on cream, under a shadow, with grain and the other side showing through."""
    ink = 1 - page.astype(np.float32) / 255
    behind = cv2.GaussianBlur(np.roll(ink[:, ::-1], 17, axis=0), (0, 0), 1.5)
    across = np.linspace(-1, 1, page.shape[1], dtype=np.float32)
    light = (1 - 0.75 * ink) * (1 - 0.16 * behind) * (0.8 + 0.2 * np.tanh(8 * across))
    grain = 3 * rng.standard_normal((*page.shape, 1), dtype=np.float32)
    return (light[..., None] * np.float32([240, 228, 200]) + grain).clip(0, 255).astype(np.uint8)
