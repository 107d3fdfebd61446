"""Time and peak memory of recognition and of the gallery. Run it on an idle machine.

Usage: python benchmarks/speed.py OMNIGLOT SCRATCH_FOLDER
"""

import itertools
import os
import statistics
import subprocess
import sys
import time
import zipfile
from pathlib import Path

EXAMPLES = Path(__file__).parent.parent / "examples"
COMMAND = [Path(sys.executable).with_name("oneglyph")]

DECODE = """
import sys; from pathlib import Path; from PIL import Image
for path in Path(sys.argv[1]).rglob("*.*"): Image.open(path).load()
"""
PHOTOS = """
import sys, cv2, numpy as np; from pathlib import Path
for number, path in enumerate(sorted(Path(sys.argv[1]).iterdir()) * 3):
    large = cv2.resize(cv2.imread(str(path)), (4000, 3000), interpolation=cv2.INTER_CUBIC)
    grain = np.random.default_rng(number).integers(0, 8, large.shape, np.uint8)
    cv2.imwrite(f"{sys.argv[2]}/{number}.jpg", cv2.add(large, grain))
"""
LARGE_GALLERY = """
import sys, numpy as np; from pathlib import Path; from PIL import Image
from oneglyph import Gallery
files = sorted(Path(sys.argv[2]).rglob("*.png"))
def examples():
    for number in range(100_000):
        turn, place = divmod(number, len(files))
        picture = np.rot90(Image.open(files[place]), turn)[:: 1 if turn < 4 else -1]
        yield f"{turn}-{place // 2}", picture
gallery = Gallery.open(sys.argv[1])
assert sum(each.added for each in gallery.add_each(examples())) == 100_000
"""
WARM = """
import sys, time, statistics; from pathlib import Path; from oneglyph import Gallery
gallery = (Gallery.from_folder if Path(sys.argv[1]).is_dir() else Gallery.open)(sys.argv[1])
times = []
for path in sorted(Path(sys.argv[2]).rglob("*.png"))[:300]:
    started = time.perf_counter(); gallery.classify(path)
    times.append(time.perf_counter() - started)
print(f"{1000 * statistics.median(times):.1f} ms")
"""


def python(program, *arguments):
    return [sys.executable, "-c", program, *arguments]


def report(name, command, *, count=1, repeats=3):
    """The median of whole-process runs. This process stays small: children inherit its peak."""
    times, peaks = [], []
    for _ in range(repeats):
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, name
        times.append(time.perf_counter() - started)
        peaks.append(usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
    seconds = statistics.median(times)
    rate = f"{count / seconds:,.0f}" if count > 1 else ""
    print(f"| {name} | {seconds:.2f} s | {rate} | {max(peaks):.0f} MB |", flush=True)


def report_warm(name, key, queries):
    median = subprocess.check_output(python(WARM, key, queries), text=True).strip()
    print(f"| {name} | {median} | | |", flush=True)


def linked(folder, files, count):
    """A folder of `count` pictures, in subfolders of a thousand."""
    if not folder.exists():
        for number, file in zip(range(count), itertools.cycle(files)):
            (folder / str(number // 1000)).mkdir(parents=True, exist_ok=True)
            os.link(file, folder / str(number // 1000) / f"{number}.png")
    return folder


def main(omniglot, scratch):
    drawings, photos, large = (scratch / each for each in ("drawings", "photos", "large.gallery"))
    if not drawings.exists():
        zipfile.ZipFile(omniglot / "images_evaluation.zip").extractall(drawings)
        photos.mkdir()
        subprocess.run(python(PHOTOS, EXAMPLES / "scans", photos), check=True)
    files, key = sorted(drawings.rglob("*.png")), EXAMPLES / "key"

    def classify(key, pictures):
        return [*COMMAND, "classify", key, pictures, "--format", "jsonl"]

    print("| Job | Time | Files a second | Peak memory |\n|---|---|---|---|")
    report("`classify`, one picture", classify(key, files[0]), repeats=9)
    report("`verify`", [*COMMAND, "verify", *files[:2]], repeats=9)
    report_warm("`Gallery.classify` in a warm process", key, drawings)
    for name, folder in [("Omniglot files", drawings), ("12-megapixel JPEGs", photos)]:
        count = len(list(folder.rglob("*.*")))
        report(f"`classify`, {count:,} {name}", classify(key, folder), count=count)
        report("Pillow only decoding those, one core", python(DECODE, folder), count=count)
    for count in (10_000, 100_000):
        folder = linked(scratch / str(count), files, count)
        report(f"`classify`, {count:,} queries", classify(key, folder), count=count, repeats=1)
    if not large.exists():
        build = python(LARGE_GALLERY, large, drawings)
        report("`Gallery.add_each`, 100,000 examples", build, count=100_000, repeats=1)
    report("`classify`, one picture, 100,000 examples", classify(large, files[0]))
    report_warm("Later queries against those", large, drawings)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
