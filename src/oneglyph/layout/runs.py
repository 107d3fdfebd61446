"""Every run of neighbouring pieces that could be one symbol, and the best way through them."""

from dataclasses import dataclass

import numpy as np

from oneglyph.arrays import Floats, Indices, side_by_side
from oneglyph.layout.pieces import Pieces

_MOST_PIECES, _MOST_ANYWHERE = 24, 4  # Longer runs than that start and end between two seeds.
_DROPPING = 0.7  # A user sees an extra symbol at once, but may never notice a missing one.
_LONGEST = 3.5  # In symbol sizes.


@dataclass(frozen=True)
class Runs:
    """Pieces from `firsts` up to `lasts`, in the order of `firsts`."""

    firsts: Indices
    lasts: Indices
    boxes: Floats
    evidence: Floats
    """[runs, features]: what speaks for and against each, for the judges."""

    def __len__(self) -> int:
        return len(self.firsts)

    def of(self, chosen: Indices) -> "Runs":
        return Runs(*(each[chosen] for each in vars(self).values()))


def runs_of(pieces: Pieces, lines: Indices, sizes: Floats) -> Runs:
    """The pieces are in their lines' order. `lines` and `sizes` are those of each one's line."""
    seams, count = _seams(pieces, lines, sizes), len(pieces)
    is_parted = seams[:, _OTHER_SEED] > 0
    usual_gaps = np.quantile(
        seams[is_parted & (seams[:, _LINE_END] == 0), 0].tolist() or [0], [0.2, 0.5]
    )
    usual_mass = float(np.average(pieces.masses, weights=pieces.masses))
    boldest = pieces.boldest(pieces.contrasts)
    found = []
    firsts, boxes = np.arange(count), pieces.boxes
    for length in range(1, _MOST_PIECES + 1):
        goes_on = firsts + length <= count
        firsts, boxes = firsts[goes_on], boxes[goes_on]
        last = firsts + length - 1
        boxes = np.hstack(
            [
                np.minimum(boxes, pieces.boxes[last])[:, :2],
                np.maximum(boxes, pieces.boxes[last])[:, 2:],
            ]
        )
        is_one_seed = (pieces.seeds[firsts] == pieces.seeds[last]).all(axis=1)
        is_short = boxes[:, 2] - boxes[:, 0] < _LONGEST * sizes[firsts]
        goes_on = (lines[firsts] == lines[last]) & (is_short | is_one_seed)
        firsts, boxes = firsts[goes_on], boxes[goes_on]
        is_kept = (length <= _MOST_ANYWHERE) | (is_parted[firsts] & is_parted[firsts + length])
        if is_kept.any():
            members = firsts[is_kept, None] + np.arange(length)
            evidence = _evidence(
                pieces, members, boxes[is_kept], seams, sizes[members[:, 0]], usual_mass
            )
            contrasts = pieces.contrasts[members].max(axis=1)
            evidence = np.column_stack([evidence, contrasts, (contrasts - boldest).clip(max=0)])
            evidence = np.hstack(
                [evidence, np.tile(usual_gaps, (len(members), 1))], dtype=np.float32
            )
            found.append((members[:, 0], members[:, -1] + 1, boxes[is_kept], evidence))
    runs = Runs(*map(np.concatenate, zip(*found, strict=True)))
    return runs.of(np.argsort(runs.firsts, kind="stable"))


def best_way(runs: Runs, chances: Floats, dirt: Floats, weights: Floats) -> Indices:
    """The runs that explain most ink rightly. Any piece may be left out, if it is likely `dirt`."""
    totals = np.append(0, np.cumsum(weights))
    gains = (chances * (totals[runs.lasts] - totals[runs.firsts])).tolist()
    firsts, lasts, count = runs.firsts.tolist(), runs.lasts.tolist(), len(weights)
    worth, came_by, run = [0.0] + [-1.0] * count, [-1] * (count + 1), 0
    for piece, dropped in enumerate((_DROPPING * dirt * weights).tolist()):
        if worth[piece] + dropped > worth[piece + 1]:
            worth[piece + 1], came_by[piece + 1] = worth[piece] + dropped, -1
        while run < len(firsts) and firsts[run] == piece:
            if worth[piece] + gains[run] > worth[lasts[run]]:
                worth[lasts[run]], came_by[lasts[run]] = worth[piece] + gains[run], run
            run += 1
    chosen, end = [], count
    while end:
        chosen.append(step := came_by[end])
        end = end - 1 if step < 0 else firsts[step]
    return np.array([each for each in chosen[::-1] if each >= 0], np.int64)


def overlaps(first: Floats, second: Floats) -> Floats:
    """Of boxes [..., 4]: the intersection over the union."""
    sides = np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(
        first[..., :2], second[..., :2]
    )
    shared = sides.clip(0).prod(axis=-1)
    areas = sum((each[..., 2:] - each[..., :2]).prod(axis=-1) for each in (first, second))
    shares: Floats = shared / (areas - shared + 1e-6)
    return shares


_OTHER_SEED, _LINE_END = 4, 5


def _seams(pieces: Pieces, lines: Indices, sizes: Floats) -> Floats:
    """[pieces + 1, 6]: how clearly each piece is parted from the one before it."""
    room = 2 * (np.ptp(pieces.boxes) + 1) * np.cumsum(np.append(0, np.diff(lines) != 0))
    ends = np.maximum.accumulate(pieces.boxes[:, 2] + room)[:-1]
    starts = np.minimum.accumulate((pieces.boxes[:, 0] + room)[::-1])[::-1][1:]
    before, after = pieces.symbol_boxes[:-1], pieces.symbol_boxes[1:]
    shift = (after - before)[:, ::2].mean(axis=1) / sizes[1:]
    seams = side_by_side(
        ((starts - ends) / sizes[1:]).clip(-1, 1.5),
        np.abs(shift).clip(max=2),
        1 - overlaps(before, after),
        pieces.blobs[1:] != pieces.blobs[:-1],
        (pieces.seeds[1:] != pieces.seeds[:-1]).any(axis=1),
        0,
    )
    line_end = np.array([1.5, 2, 1, 1, 1, 1], np.float32)
    seams[lines[1:] != lines[:-1]] = line_end
    return np.vstack([line_end, seams, line_end])


def _evidence(
    pieces: Pieces, members: Indices, boxes: Floats, seams: Floats, sizes: Floats, usual_mass: float
) -> Floats:
    masses = pieces.masses[members]
    shares = masses / masses.sum(axis=1, keepdims=True)
    centres, extents = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
    fits = overlaps(boxes[:, None], pieces.symbol_boxes[members])
    misses = np.abs(boxes[:, None] - pieces.symbol_boxes[members]) / sizes[:, None, None]
    seeds = pieces.seeds[members]
    is_new_seed = seams[members, _OTHER_SEED]
    is_new_seed[:, 0] = 1
    off_seed = np.abs(seeds[..., :2] - centres[:, None]).sum(axis=2) / sizes[:, None]
    inner = seams[members[:, 1:], :_LINE_END].max(axis=1, initial=-1)
    own = side_by_side(
        *np.log(extents.T / sizes + 0.05),
        np.log(masses.sum(axis=1) / usual_mass + 0.01),
        np.log(masses.sum(axis=1) / sizes**2 + 0.002),
        np.log(shares.min(axis=1) + 0.01),
        np.log(shares[:, 0] + 0.01),
        np.log(shares[:, -1] + 0.01),
        ((centres[:, 1] - (shares * pieces.middles[members]).sum(axis=1)) / sizes).clip(-2, 2),
        np.log((shares * pieces.sizes[members]).sum(axis=1) / sizes),
        (shares * fits).sum(axis=1),
        fits.min(axis=1),
        *(shares[..., None] * misses).sum(axis=1).clip(max=2).T,
        (shares * pieces.beliefs[members]).sum(axis=1),
        pieces.beliefs[members].min(axis=1),
        seeds[..., 2].max(axis=1),
        ((seeds[..., 2] * is_new_seed).sum(axis=1) - seeds[..., 2].max(axis=1)).clip(max=2),
        off_seed.min(axis=1).clip(max=2),
        np.log(members.shape[1]),
    )
    return np.hstack([own, inner, seams[members[:, 0]], seams[members[:, -1] + 1]])
