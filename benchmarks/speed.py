"""Time and peak memory of each feature through each interface. Run it on an idle machine.

Usage: python benchmarks/speed.py DATA FOLDER [PART_OF_A_ROW_NAME]

FOLDER gets the inputs. The command line is timed from start to exit; Python and HTTP are timed in
a process that has already loaded the key and answered once.
"""

import itertools
import shutil
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import httpx
from processes import ONEGLYPH, run, serving

DECODE = """
import sys; from pathlib import Path; from PIL import Image
for path in Path(sys.argv[1]).rglob("*.*"): Image.open(path).load()
"""
WARM = """
import statistics, sys, time; from oneglyph import *; from oneglyph.pictures.folders import *
key, inputs, repeats = sys.argv[1], sys.argv[2], int(sys.argv[3])
gallery, files, times = Gallery.open(key), list(find_pictures([inputs])), []
gallery.model.embed(sys.argv[4:]), len(gallery) and gallery.classify(sys.argv[4])
for _ in range(repeats):
    started = time.perf_counter(); {}; times.append(time.perf_counter() - started)
print(statistics.median(times))
"""
# The call in Python, and the arguments and the route that do the same.
FEATURES = {
    "classify": (
        "sum(1 for _ in gallery.classify_each(files))",
        "classify {key} {inputs} --format jsonl",
        "classify",
    ),
    "verify": ("gallery.model.verify(inputs, inputs)", "verify {inputs} {inputs}", "verify"),
    "gallery add": (
        "gallery.add_many((each.split('/')[-1][:4], each) for each in files)",
        "gallery add {key} {inputs} --format jsonl",
        "gallery/examples",
    ),
    "transcribe": (
        "transcribe(inputs, gallery)",
        "transcribe {key} {inputs} --format jsonl",
        "transcribe",
    ),
    "evaluate": ("evaluate(inputs)", "evaluate {inputs}", None),
}


def cell(seconds, megabytes):
    duration = f"{seconds:.2f} s" if seconds >= 0.1 else f"{1000 * seconds:.1f} ms"
    return f"{duration}, {megabytes:.0f} MB"


def command_line(command, repeats):
    times, peaks, _ = zip(*(run(*command) for _ in range(repeats)), strict=True)
    return cell(statistics.median(times), max(peaks))


def http(route, key, inputs, repeats):
    paths = [inputs] if inputs.is_file() else sorted(inputs.rglob("*.*"))
    fields = ["a", "b"] if route == "verify" else ["files"]

    def requests():
        remaining = iter(paths)
        while batch := list(itertools.islice(remaining, 200)):
            yield [
                (field, (f"{path.name[:4]}/{path.name}", path.read_bytes()))
                for path in batch
                for field in fields
            ]

    with (
        serving(key) as server,
        httpx.Client(base_url=server.address, timeout=None, trust_env=False) as client,
    ):
        client.post("api/classify", files={"files": paths[0].read_bytes()})
        times = []
        for _ in range(repeats):
            started = time.perf_counter()
            for files in requests():
                client.post(f"api/{route}", files=files).raise_for_status()
            times.append(time.perf_counter() - started)
    return cell(statistics.median(times), server.megabytes)


def main(data, folder, only=""):
    run(sys.executable, Path(__file__).with_name("inputs.py"), data, folder)
    drawings, photos = folder / "drawings/images_evaluation", folder / "photos"
    one, new = min(drawings.rglob("*.png")), folder / "new"
    small, large, page_key = (folder / f"{name}.gallery" for name in ("small", "large", "page"))

    def fresh(key):
        if key is not None:
            return key
        shutil.rmtree(new, ignore_errors=True)
        new.mkdir()
        return new / "new.gallery"

    def row(feature, name, key, inputs, repeats=1, *, only_cli=False):
        if only not in f"{feature}, {name}":
            return
        call, arguments, route = FEATURES[feature]
        words = [word.format(key=fresh(key), inputs=inputs) for word in arguments.split()]
        cells = ["", command_line([ONEGLYPH, *words], min(repeats, 9)), ""]
        if not only_cli:
            _, megabytes, seconds = run(
                sys.executable, "-c", WARM.format(call), fresh(key), inputs, repeats, one
            )
            cells[0] = cell(float(seconds), megabytes)
            if route:  # Uploading would raise this process's peak, which its children inherit.
                with ProcessPoolExecutor(1) as apart:
                    cells[2] = apart.submit(http, route, fresh(key), inputs, repeats).result()
        print(f"| `{feature}`, {name} | {' | '.join(cells)} |", flush=True)

    def floor(inputs):
        if only in "classify, Pillow":
            decoding = command_line([sys.executable, "-c", DECODE, inputs], 3)
            print(f"| Pillow only decoding those, one core | | {decoding} | |", flush=True)

    print("| Job | Python | Command line | HTTP |\n|---|---|---|---|")
    row("classify", "one small PNG", small, one, 300)
    row("classify", "the same against 100,000 examples", large, one, 100)
    row("classify", "13,180 small PNGs", small, drawings, 3)
    floor(drawings)
    row("classify", "131,800 small PNGs", small, folder / "many", only_cli=True)
    row("classify", "21 JPEGs of 12 megapixels", small, photos, 3)
    floor(photos)
    row("verify", "small PNGs", small, one, 300)
    row("verify", "JPEGs of 12 megapixels", small, photos / "0.jpg", 5)
    row("gallery add", "900 small PNGs", None, drawings / "Glagolitic")
    row("gallery add", "13,180 small PNGs", None, drawings)
    row("transcribe", "A4 at 300 dpi, 1,000 symbols", page_key, folder / "page.jpg", 3)
    row("transcribe", "10 such pages", page_key, folder / "10-pages", only_cli=True)
    row("transcribe", "100 such pages", page_key, folder / "100-pages", only_cli=True)
    row("transcribe", "5,000 digits on one sheet", folder / "digits.gallery", folder / "digits.png")
    row("evaluate", "900 pictures", small, drawings / "Glagolitic")
    row("evaluate", "13,180 pictures", small, drawings)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
