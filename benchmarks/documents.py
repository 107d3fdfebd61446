"""Symbol errors on real documents, split into missed, extra and wrong, with overlays to look at.

Usage: python benchmarks/documents.py SET... [--examples 5] [--open] [--overlays FOLDER]

A set is a folder with pages/, key/LABEL/*, truth.tsv and perhaps direction.txt.
"""

import argparse
import re
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from oneglyph import Gallery
from oneglyph.formats.overlay import overlay_png
from oneglyph.transcription import transcribe_each


def named(label):
    """`U+0041` names a character."""
    return re.sub(r"U\+([0-9A-F]{4,6})[_+-]?", lambda match: chr(int(match[1], 16)), label)


def key_of(folder, examples):
    key = Gallery()
    key.add_many(
        (named(label.name), picture)
        for label in sorted((folder / "key").iterdir())
        for picture in sorted(label.iterdir())[:examples]
    )
    return key


def mistakes(truth, read, *, closed):
    """The (true, read) pairs that differ in the best alignment; None is a gap.

    `?` is a symbol with no example. With `closed`, anything matches it.
    """
    differs = np.array(truth, object)[:, None] != np.array(read, object)
    differs &= ~(closed & (np.array(truth) == "?"))[:, None]
    places = np.arange(len(read) + 1)
    table = [places]
    for row in differs:
        steps = np.append(table[-1][0] + 1, np.minimum(table[-1][1:] + 1, table[-1][:-1] + row))
        table.append(np.minimum.accumulate(steps - places) + places)
    found, i, j = [], len(truth), len(read)
    while i or j:
        if i and j and table[i][j] == table[i - 1][j - 1] + differs[i - 1, j - 1]:
            i, j = i - 1, j - 1
            found += [(truth[i], read[j])] * int(differs[i, j])
        elif i and table[i][j] == table[i - 1][j] + 1:
            found.append((truth[i := i - 1], None))
        else:
            found.append((None, read[j := j - 1]))
    return found


def score(folder, examples=1, *, closed=True, overlays=None):
    """How often each mistake was made, and the number of true symbols."""
    truth, read, key = defaultdict(list), defaultdict(list), key_of(folder, examples)
    for row in (folder / "truth.tsv").read_text("utf-8").splitlines():
        name, labels = row.split("\t")
        truth[name] += map(named, labels.split())
    stated = folder / "direction.txt"
    direction = stated.read_text().strip() if stated.exists() else "ltr"
    for page, scan in transcribe_each(folder / "pages", key, closed=closed, direction=direction):
        read[name := Path(page.path).name] += [each.label or "?" for each in page.symbols]
        if overlays and not page.error:
            picture = overlay_png(page, scan.pixels(), key)
            Path(overlays, f"{folder.name}-{Path(name).stem}.png").write_bytes(picture)
    made = Counter(
        each for name in truth for each in mistakes(truth[name], read[name], closed=closed)
    )
    return made, sum(map(len, truth.values()))


def error_rate(folder, examples=1, *, closed=True):
    made, symbols = score(folder, examples, closed=closed)
    return min(100, 100 * made.total() / symbols)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--examples", type=int, default=1)
    parser.add_argument("--open", action="store_true")
    parser.add_argument("--overlays", type=Path)
    given, rates = parser.parse_args(), []
    if given.overlays:
        given.overlays.mkdir(parents=True, exist_ok=True)
    print(
        "| Set | Errors | Missed | Extra | Wrong | Commonest, as true>read |\n" + "|---" * 6 + "|"
    )
    for folder in filter(Path.is_dir, given.sets):
        made, symbols = score(
            folder, given.examples, closed=not given.open, overlays=given.overlays
        )
        missed, extra = (sum(n for pair, n in made.items() if not pair[side]) for side in (1, 0))
        counts = made.total(), missed, extra, made.total() - missed - extra
        rates.append(min(100, 100 * made.total() / symbols))
        shares = " | ".join(f"{100 * each / symbols:.1f}" for each in counts)
        common = ", ".join(f"{a or ''}>{b or ''} {n}" for (a, b), n in made.most_common(7))
        print(f"| {folder.name} | {shares} | {common} |", flush=True)
    print(f"| Mean | {np.mean(rates):.1f} | | | | |")


if __name__ == "__main__":
    main()
