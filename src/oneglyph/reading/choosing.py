"""The key decides which of the finder's proposals are the symbols."""

from collections.abc import Sequence

import numpy as np

from oneglyph.arrays import Floats, sigmoid
from oneglyph.model.judges import Judge
from oneglyph.model.model import Model
from oneglyph.reading.key import Key
from oneglyph.reading.lessons import kinship_of
from oneglyph.reading.matching import Matcher
from oneglyph.reading.page import Proposed
from oneglyph.reading.samples import Samples, evenly

_MOST_KIN, _SHARPNESS = 700, 6.0


def first_matcher(pages: Sequence[Proposed], key: Key) -> Matcher | None:
    """By the symbols that the finder alone would choose."""
    witnesses = [each.samples(each.proposals.likeliest) for each in pages]
    if not witnesses:
        return None
    together = Samples.joined(witnesses)
    examples = key.examples_for(together.embeddings)
    return Matcher(key.model, examples, together) if examples else None


def choice_evidence(page: Proposed, matcher: Matcher, label: Judge) -> Floats:
    """On each proposal: its shape, how well its best label fits, and how its like fare."""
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
    return np.column_stack(
        [
            page.proposals.logits,
            fits,
            *behind,
            *_kin_evidence(page, matcher.model, fits),
            best,
            runs.evidence,
        ]
    ).astype(np.float32)


def _kin_evidence(page: Proposed, model: Model, fits: Floats) -> Floats:
    """A symbol comes again on its page, where it may be clearer. A bad cut seldom does."""
    runs, chances = page.proposals.runs, sigmoid(page.proposals.logits)
    likeliest, samples = page.proposals.likeliest, page.samples(np.arange(len(runs)))
    others = np.union1d(
        likeliest[evenly(len(likeliest), _MOST_KIN // 2)], evenly(len(runs), _MOST_KIN // 2)
    )
    kinship = kinship_of(model, samples, samples[others])
    kinship[
        (runs.firsts[:, None] < runs.lasts[others]) & (runs.lasts[:, None] > runs.firsts[others])
    ] = -1
    nearest = kinship.max(axis=1, where=np.isin(others, likeliest), initial=-1)
    usual = np.median(nearest[likeliest]) if len(likeliest) else 0
    weights = np.exp(_SHARPNESS * (kinship - kinship.max(axis=1, keepdims=True)))
    means = (
        weights @ np.stack([chances[others], fits[others]], axis=1) / weights.sum(axis=1)[:, None]
    )
    return np.array(
        [
            nearest,
            nearest - usual,
            kinship.max(axis=1) - usual,
            np.log(weights.sum(axis=1)),
            *means.T,
        ]
    )
