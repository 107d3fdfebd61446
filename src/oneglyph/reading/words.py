"""Where words end, and how their labels are written together."""

import unicodedata
from collections.abc import Collection

import numpy as np

from oneglyph.arrays import Floats, Indices, side_by_side
from oneglyph.model.judges import Judge


def space_evidence(boxes: Floats, lines: Indices, spaces: Floats) -> Floats:
    """On the gap after each symbol but the last. `boxes` are in the view, and in reading order."""
    starts, ends, heights = boxes[:, 0], boxes[:, 2], boxes[:, 3] - boxes[:, 1]
    size = np.average((ends - starts + 2 * heights) / 3, weights=heights)
    gaps = (np.maximum(starts[1:] - ends[:-1], starts[:-1] - ends[1:]) / size).clip(-1, 4)
    steps = (np.abs(np.diff(starts + ends)) / (2 * size)).clip(max=5)
    seen = np.where(starts[1:] > starts[:-1], spaces[1:], spaces[:-1]).clip(-8, 8)
    goes_on = np.diff(lines) == 0
    goes_on |= not goes_on.any()
    usual_gaps, usual_steps = (
        np.quantile(each[goes_on], [0.25, 0.5, 0.9]) for each in (gaps, steps)
    )
    return side_by_side(
        seen,
        gaps,
        gaps - usual_gaps[1],
        steps - usual_steps[1],
        *(
            np.log(each / size).clip(-2, 1)
            for own in (ends - starts, heights)
            for each in (own[1:], own[:-1])
        ),
        *usual_gaps,
        *(usual_steps - usual_steps[1])[::2],
        float(np.mean(seen[goes_on] > 0)),
        np.log(min(goes_on.sum(), 100)),
    )


def word_numbers(boxes: Floats, lines: Indices, spaces: Floats, judge: Judge) -> list[int]:
    """Each symbol's word within its line, from 1."""
    if len(lines) < 2:
        return [1] * len(lines)
    words, ends_word = [1], judge(space_evidence(boxes, lines, spaces)) > 0
    for is_gap, goes_on in zip(ends_word.tolist(), (np.diff(lines) == 0).tolist(), strict=True):
        words.append(words[-1] + is_gap if goes_on else 1)
    return words


def separator_for(labels: Collection[str]) -> str:
    """Nothing if most labels are letters, with or without marks; a space if they are names."""
    lengths = [
        sum(not unicodedata.category(each).startswith("M") for each in label) for label in labels
    ]
    return "" if 2 * sum(each <= 1 for each in lengths) > len(labels) else " "
