"""How many corrections the review needs to get 99% of a set right, from one example a label.

Usage: python benchmarks/loop.py DATA

A simulated user always looks at the most doubtful symbol, and accepts or corrects it.
"""

import sys
from pathlib import Path

from oneglyph import Dataset, Gallery
from oneglyph.review.marks import Edit
from oneglyph.review.review import Review


def simulate(folder):
    classes, gallery = Dataset.load(folder).characters, Gallery()
    gallery.add_many((each.name, each.drawings[0].source) for each in classes)
    truth = {one.source: each.name for each in classes for one in each.drawings[1:]}
    review = Review(gallery, None)
    *_, page = review.add_crops(list(truth))
    allowed, corrections, accepted, first_pass = len(truth) // 100, 0, 0, None
    while True:
        read = review.read(page.id)
        wrong = sum(each.label != truth[each.path] for each in read.page.symbols)
        first_pass = wrong if first_pass is None else first_pass
        if wrong <= allowed:
            return len(truth), max(0, first_pass - allowed), corrections, accepted
        pairs = zip(read.page.symbols, read.marks, strict=True)
        still_open = [(symbol, mark) for symbol, mark in pairs if mark.label is None]
        symbol, mark = min(still_open, key=lambda each: each[0].probability or 0)
        corrections += symbol.label != truth[symbol.path]
        accepted += symbol.label == truth[symbol.path]
        review.edit(page.id, Edit(confirm=(mark.id,), label=truth[symbol.path]))


if __name__ == "__main__":
    print("| Set | Symbols | One by one | In the loop | Also accepted |\n|---|---|---|---|---|")
    for name in ("cipher-borg", "cipher-copiale", "devanagari"):
        figures = simulate(Path(sys.argv[1], "scripts", name))
        print(f"| {name} | {' | '.join(map(str, figures))} |", flush=True)
