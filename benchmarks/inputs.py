"""Make the files that the speed benchmarks read, once.

Usage: python benchmarks/inputs.py DATA FOLDER
"""

import itertools
import os
import shutil
import sys
import zipfile
from pathlib import Path

import cv2
import numpy as np
from composed import compose, photographed, turned
from PIL import Image

from oneglyph import Gallery

EXAMPLES = Path(__file__).parent.parent / "examples"
A4 = (3508, 2480)


def linked(folder, files, count):
    """A folder of `count` files, in subfolders of a thousand."""
    for number, file in zip(range(count), itertools.cycle(files)):
        (folder / str(number // 1000)).mkdir(parents=True, exist_ok=True)
        os.link(file, folder / str(number // 1000) / f"{number}{file.suffix}")


def write_photos(folder):
    folder.mkdir()
    for number, path in enumerate(sorted((EXAMPLES / "scans").iterdir()) * 3):
        large = cv2.resize(cv2.imread(str(path)), (4000, 3000), interpolation=cv2.INTER_CUBIC)
        grain = np.random.default_rng(number).integers(0, 8, large.shape, np.uint8)
        cv2.imwrite(str(folder / f"{number}.jpg"), cv2.add(large, grain))


def write_page(folder, alphabet):
    """An A4 page at 300 dpi with 1,000 symbols of a test alphabet, and its key."""
    (folder / "page-key").mkdir()
    inks, rng = {}, np.random.default_rng(0)
    for character in sorted(alphabet.iterdir()):
        first, *others = sorted(character.iterdir())
        shutil.copy(first, folder / "page-key" / f"{character.name}.png")
        inks[character.name] = [255 - cv2.imread(str(each), 0) for each in others]
    page, truth = compose(inks, rng, lines=40, per_line=25, gap=0.25, words=True)
    page = turned(page, 1)
    scale = min(np.divide(A4, page.shape))
    page = cv2.resize(page, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    page = np.pad(page, [(0, rest) for rest in np.subtract(A4, page.shape)], constant_values=255)
    Image.fromarray(photographed(page, rng)).save(folder / "page.jpg", quality=85)
    (folder / "truth.tsv").write_text("".join(f"page.jpg\t{' '.join(line)}\n" for line in truth))


def write_large_key(path, files):
    def examples():
        for number in range(100_000):
            turn, place = divmod(number, len(files))
            yield (
                f"{turn}-{place // 2}",
                np.rot90(Image.open(files[place]), turn)[:: 1 if turn < 4 else -1],
            )

    with Gallery.open(path) as gallery:
        assert sum(each.added for each in gallery.add_each(examples())) == 100_000


def main(data, folder):
    if (folder / "complete").exists():
        return
    folder.mkdir(parents=True)
    zipfile.ZipFile(data / "omniglot/images_evaluation.zip").extractall(folder / "drawings")
    files = sorted((folder / "drawings").rglob("*.png"))
    linked(folder / "many", files, 10 * len(files))
    write_photos(folder / "photos")
    write_page(folder, next((folder / "drawings").rglob("Glagolitic")))
    for count in (10, 100):
        linked(folder / f"{count}-pages", [folder / "page.jpg"], count)
    for name, key in (("small", EXAMPLES / "key"), ("page", folder / "page-key")):
        with Gallery.open(folder / f"{name}.gallery") as gallery:
            gallery.add_many((path.stem, path) for path in key.iterdir())
    with Gallery.open(folder / "digits.gallery") as gallery:
        gallery.add_many(
            (digit, min((data / "scripts/mnist" / digit).iterdir())) for digit in "0123456789"
        )
    shutil.copy(data / "pages/opencv-digits/digits.png", folder)
    write_large_key(folder / "large.gallery", files)
    (folder / "complete").touch()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
