"""How many corrections the review needs to get 99% of a set right, from one example a label.

Usage: python benchmarks/loop.py DATA

A simulated user always looks at the symbol that the page offers next, and accepts its best label or
corrects it.
"""

import operator
import sys
from pathlib import Path

from oneglyph import Dataset, Gallery
from oneglyph.review.marks import Edit
from oneglyph.review.review import Review


def simulate(folder):
    classes, gallery = Dataset.load(folder).characters, Gallery()
    gallery.add_many((each.name, each.drawings[0].source) for each in classes)
    truth = {one.source: each.name for each in classes for one in each.drawings[1:]}
    review = Review(gallery)
    *_, page = review.add_crops(list(truth))
    allowed, corrections, accepted, first_pass = len(truth) // 100, 0, 0, None
    while True:
        read = review.read(page.id)
        best = [each.label or each.candidates[0].label for each in read.page.symbols]
        right = [truth[each.path] for each in read.page.symbols]
        wrong = sum(map(operator.ne, best, right))
        first_pass = wrong if first_pass is None else first_pass
        if wrong <= allowed:
            return len(truth), max(0, first_pass - allowed), corrections, accepted
        place = max(range(len(best)), key=read.urgencies.__getitem__)
        corrections += best[place] != right[place]
        accepted += best[place] == right[place]
        review.edit(page.id, Edit(confirm=(read.marks[place].id,), label=right[place]))


if __name__ == "__main__":
    print("| Set | Symbols | One by one | In the loop | Also accepted |\n|---|---|---|---|---|")
    for name in ("cipher-borg", "cipher-copiale", "devanagari"):
        figures = simulate(Path(sys.argv[1], "scripts", name))
        print(f"| {name} | {' | '.join(map(str, figures))} |", flush=True)
