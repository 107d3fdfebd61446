"""The key decides which of the finder's proposals are the symbols."""

from collections.abc import Sequence

import numpy as np

from oneglyph.arrays import Floats
from oneglyph.model.judges import Judge
from oneglyph.reading.key import Key
from oneglyph.reading.matching import Matcher
from oneglyph.reading.page import Proposed
from oneglyph.reading.samples import Samples


def first_matcher(pages: Sequence[Proposed], key: Key) -> Matcher | None:
    """By the symbols that the finder alone would choose."""
    witnesses = [each.samples(each.proposals.likeliest) for each in pages]
    if not witnesses:
        return None
    together = Samples.joined(witnesses)
    examples = key.examples_for(together.embeddings)
    return Matcher(key.model, examples, together) if examples else None


def choice_evidence(page: Proposed, matcher: Matcher, label: Judge) -> Floats:
    """On each proposal: its shape, and how well its best label fits."""
    runs = page.proposals.runs
    matches = matcher.match(page.samples(np.arange(len(runs))))
    logits = label(matches.evidence)
    best = matches.evidence[np.arange(len(runs)), logits.argmax(axis=1)]
    fits = logits.max(axis=1).clip(-10, 10)
    # What its rivals for the same ink have, piece by piece.
    rivals = np.full((2, len(page.layout.pieces)), -10, np.float32)
    own, lengths = np.stack([fits, best[:, 0] * 5]), runs.lasts - runs.firsts
    pieces = np.repeat(runs.lasts - np.cumsum(lengths), lengths) + np.arange(lengths.sum())
    for row, values in zip(rivals, own, strict=True):
        np.maximum.at(row, pieces, np.repeat(values, lengths))
    behind = [
        each - page.layout.mean_over(runs, other) for each, other in zip(own, rivals, strict=True)
    ]
    return np.column_stack([page.proposals.logits, fits, *behind, best, runs.evidence]).astype(
        np.float32
    )
