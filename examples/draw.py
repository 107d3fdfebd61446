"""Draw the example pictures: runes by a simulated hand, as a clean key and as messy scans."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

# Each stroke is a line through (x, y) points in a frame of 10 by 10.
STAVE = [(3, 0), (3, 10)]
RUNES = {
    "fehu": [STAVE, [(3, 3), (7, 0)], [(3, 6), (8, 2.5)]],
    "uruz": [[(3, 10), (3, 0), (7.5, 3.5), (7.5, 10)]],
    "thurisaz": [STAVE, [(3, 2.5), (7, 5), (3, 7.5)]],
    "ansuz": [STAVE, [(3, 0), (7, 2.7)], [(3, 3), (7, 5.7)]],
    "raido": [[(3, 10), (3, 0), (7, 2.5), (3, 5), (7.5, 10)]],
    "gebo": [[(1.5, 0), (8.5, 10)], [(8.5, 0), (1.5, 10)]],
    "wunjo": [[(3, 10), (3, 0), (7, 2.5), (3, 5)]],
    "algiz": [[(5, 0), (5, 10)], [(1.5, 0), (5, 4.5), (8.5, 0)]],
    "tiwaz": [[(5, 0), (5, 10)], [(1.5, 3.5), (5, 0), (8.5, 3.5)]],
    "othala": [[(1.5, 10), (8, 3.3), (5, 0), (2, 3.3), (8.5, 10)]],
}
SPIRAL = [[(5 + t * np.cos(2.4 * t), 5 + t * np.sin(2.4 * t)) for t in np.linspace(0.4, 5, 40)]]

# What each scan shows, and the colours of its ink and paper.
SCANS = [
    ("raido", (60, 40, 25), (232, 218, 184)),
    ("algiz", (30, 50, 140), (245, 245, 240)),
    ("fehu", (235, 235, 225), (40, 70, 55)),
    ("othala", (150, 150, 150), (228, 226, 220)),
    ("ansuz", (160, 35, 30), (238, 228, 205)),
    ("wunjo", (25, 25, 25), (205, 195, 175)),
    ("spiral", (60, 40, 25), (232, 218, 184)),
]
SIDE = 120


def ink(strokes, rng, *, unsteady):
    """How much of each pixel the pen covers, from 0 to 1."""
    canvas = np.zeros((4 * SIDE, 4 * SIDE), np.uint8)
    slant = np.eye(2) + rng.normal(0, 0.07 * unsteady, (2, 2))
    width = int(rng.integers(10, 24))
    for stroke in strokes:
        corners = np.array(stroke) + rng.normal(
            0, 0.2 * unsteady / len(stroke) ** 0.5, (len(stroke), 2)
        )
        points = np.concatenate(np.linspace(corners[:-1], corners[1:], 12, axis=1))
        points += 0.1 * unsteady * np.sin(points[:, ::-1] * 0.9 + rng.uniform(0, 6, 2))
        pixels = ((points - 5) @ slant * 0.26 + 2) * SIDE
        cv2.polylines(canvas, [pixels.astype(np.int32)], False, 255, width, cv2.LINE_AA)
    return cv2.resize(canvas, (SIDE, SIDE), interpolation=cv2.INTER_AREA) / 255


def main(folder):
    rng = np.random.default_rng(0)
    for name in ("key", "scans"):
        (folder / name).mkdir(exist_ok=True)
    for name, strokes in RUNES.items():
        grey = 255 * (1 - ink(strokes, rng, unsteady=0.5))
        Image.fromarray(grey.astype(np.uint8)).save(folder / "key" / f"{name}.png")
    for number, (name, pen, paper) in enumerate(SCANS, 1):
        cover = ink(RUNES.get(name, SPIRAL), rng, unsteady=1.3)[..., None]
        light = np.linspace(*rng.permutation([0.75, 1]), SIDE)[:, None]
        scan = (cover * pen + (1 - cover) * paper) * light + rng.normal(0, 4, (SIDE, SIDE, 1))
        picture = Image.fromarray(scan.clip(0, 255).astype(np.uint8))
        picture.save(folder / "scans" / f"{number}.jpg", quality=85)

    sheet = Image.new("RGB", (SIDE * len(RUNES), 2 * SIDE + 10), "white")
    for row, name in enumerate(("key", "scans")):
        for column, path in enumerate(sorted((folder / name).iterdir())):
            sheet.paste(Image.open(path), (column * SIDE, row * (SIDE + 10)))
    sheet.save(folder / "overview.png", optimize=True)


if __name__ == "__main__":
    main(Path(__file__).parent)
