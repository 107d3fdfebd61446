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


def written(lines, rng, *, unsteady, pitch):
    """Lines of runes as one cover. None is a gap between words."""
    cover = np.zeros(((len(lines) + 1) * SIDE, max(map(len, lines)) * pitch + 2 * SIDE))
    for row, line in enumerate(lines):
        for column, name in enumerate(line):
            if name:
                top, left = SIDE // 2 + row * SIDE, SIDE // 2 + column * pitch + rng.integers(8)
                window = cover[top : top + SIDE, left : left + SIDE]
                np.maximum(window, ink(RUNES.get(name, SPIRAL), rng, unsteady=unsteady), out=window)
    return cover


def draw_page(folder, rng):
    """A sheet of the key and a page with its true transcription, also for the web page's offer."""
    sheet = 255 * (1 - written([list(RUNES)[:5], list(RUNES)[5:]], rng, unsteady=0.5, pitch=SIDE))
    lines = [
        [None if place in gaps else rng.choice([*RUNES, *RUNES, "spiral"]) for place in range(17)]
        for gaps in ([4, 11], [6, 12], [3, 9], [5, 10], [4, 8, 13], [7, 11], [3, 12], [5, 10])
    ]
    cover = written(lines, rng, unsteady=1.6, pitch=66)
    turn = cv2.getRotationMatrix2D(np.divide(cover.shape[::-1], 2), 1.5, 1)
    cover = cv2.warpAffine(cover, turn, cover.shape[::-1])[..., None]
    light = np.linspace(1, 0.85, cover.shape[1])[:, None]
    page = (cover * (70, 45, 30) + (1 - cover) * (238, 226, 196)) * light
    static = folder.parent / "src/oneglyph/web/static"
    for place, prefix in ((folder, ""), (static, "example-")):
        Image.fromarray(sheet.astype(np.uint8)).save(place / f"{prefix}sheet.png", optimize=True)
        Image.fromarray(page.astype(np.uint8)).save(place / f"{prefix}page.jpg", quality=60)
    rows = (" ".join(filter(None, line)).replace("spiral", "?") for line in lines)
    (folder / "truth.tsv").write_text("".join(f"page.jpg\t{row}\n" for row in rows))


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
    draw_page(folder, rng)


if __name__ == "__main__":
    main(Path(__file__).parent)
