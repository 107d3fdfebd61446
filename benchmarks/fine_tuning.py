"""Fine-tune on every other class of a set, and measure on the rest.

Usage: python benchmarks/fine_tuning.py DATA
"""

import sys
import tempfile
import time
from pathlib import Path

from oneglyph import Dataset, evaluate, train

if __name__ == "__main__":
    print("| Set | Error before | After | Cut by | Training |\n|---|---|---|---|---|")
    for name in ("kuzushiji-kanji", "hieroglyphs"):
        dataset = Dataset.load(Path(sys.argv[1], "scripts", name))
        half = dataset.characters[::2]
        started = time.perf_counter()
        with tempfile.TemporaryDirectory() as scratch:
            tuned = train(dataset.where(half.__contains__), Path(scratch, "tuned.onnx"))
        seconds = time.perf_counter() - started
        rest = dataset.where(dataset.characters[1::2].__contains__)
        before, after = (1 - evaluate(rest, model=each).accuracy.value for each in ("glyph", tuned))
        cut = 1 - after / before
        print(f"| {name} | {before:.1%} | {after:.1%} | {cut:.0%} | {seconds:.0f} s |", flush=True)
