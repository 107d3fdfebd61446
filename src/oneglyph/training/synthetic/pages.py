"""Made-up pages, of which every pixel's meaning is known."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from oneglyph.arrays import Floats, Indices, Pixels
from oneglyph.training.synthetic.alphabets import Library
from oneglyph.training.synthetic.blemishes import among_writing, ornament, stroke, wander
from oneglyph.training.synthetic.clutter import clutter
from oneglyph.training.synthetic.paper import captured, coarsened, field, on_paper, worn
from oneglyph.training.synthetic.typesetting import Scribe, Written, stamped


@dataclass(frozen=True)
class ComposedPage:
    grey: Pixels
    ink: Pixels
    """Of the writing alone, from 0 to 255."""
    other_ink: Pixels
    owners: Indices
    """Each pixel's place in `symbols`, from 1."""
    symbols: list[Written]


def compose_page(
    scribe: Scribe,
    library: Library,
    shape: tuple[int, int],
    size: float,
    rng: np.random.Generator,
    *,
    is_whole: bool = False,
) -> ComposedPage:
    height, width = shape
    # On each side, the writing either runs off the page or leaves a margin.
    margins = np.where(rng.random(4) < 0.35, rng.uniform(0.02, 0.38, 4), -0.05) * [
        width,
        height,
        width,
        height,
    ]
    margins = margins.clip(min=size) if is_whole else margins
    left, top, right, bottom = margins * [1, 1, -1, -1] + [0, 0, width, height]
    symbols = scribe.lines((left, top, right - size, bottom - size), size)
    # The other side is written on in other places, and perhaps in another size.
    behind = cv2.resize(
        stamped(symbols, height, width)[0],
        None,
        fx=(zoom := rng.choice([1, 1, 0.6])),
        fy=zoom,
        interpolation=cv2.INTER_AREA,
    )
    behind = np.roll(
        np.tile(behind, (2, 2))[:height, :width][:, ::-1], rng.integers(height), axis=0
    )
    symbols = symbols if is_whole else _thinned_out(symbols, rng)
    other = among_writing(shape, symbols, size, rng)
    kept = np.ones(shape, np.uint8)
    if symbols and rng.random() < 0.22:
        symbols, cut_off, kept = _strips(symbols, shape, scribe.breadth, rng)
        other = np.maximum(other, stamped(cut_off, height, width)[0]) * kept
    ink, owners = stamped(symbols, height, width)
    ink *= kept

    outside = _outside(symbols, shape, size, rng)
    decoration = rng.choice(["none", "ornament", "frame", "desk"], p=[0.45, 0.25, 0.08, 0.22])
    if decoration == "ornament" or (decoration == "desk" and rng.random() < 0.4):
        other = np.maximum(other, ornament(shape, size, library, rng) * outside)
    if not kept.all():
        other *= kept
    elif decoration == "frame" or (decoration == "ornament" and rng.random() < 0.6):
        for outline in cv2.findContours(1 - outside, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
            stroke(
                other, np.concatenate([outline[:, 0], outline[0]]), size * rng.uniform(0.04, 0.2)
            )

    cover = worn(np.maximum(ink, other), size, rng)
    tones = on_paper(cover, behind.astype(np.float32) / 255, size, rng)
    tones = _with_effects(tones, cover, symbols, size, rng)
    if decoration == "desk":
        tones = np.where(outside, _desk(shape, cover, rng), tones)
    grey = captured(tones, size, rng)
    if size > 12 and rng.random() < 0.15:
        grey = coarsened(grey, rng.uniform(9 / size, max(0.8, 9 / size)))
    if not kept.all() and rng.random() < 0.7:  # A line that was cut out gets a plain margin.
        grey = np.where(kept, grey, np.uint8(np.median(grey[kept > 0])))
    visible = (255 * cover).astype(np.uint8)
    is_writing = (ink > 0) & (ink >= other // 2)
    return ComposedPage(
        grey, visible * is_writing, visible * ~is_writing, owners * is_writing, symbols
    )


def _thinned_out(symbols: list[Written], rng: np.random.Generator) -> list[Written]:
    """Some pages hold nothing, or just a word or a few."""
    if not symbols or rng.random() > 0.18:
        return symbols
    starts = rng.integers(len(symbols), size=rng.integers(0, 5))
    wanted = {n for start in starts for n in range(start, start + rng.integers(1, 6))}
    return [
        replace(each, starts_word=each.starts_word or n - 1 not in wanted)
        for n, each in enumerate(symbols)
        if n in wanted
    ]


def _strips(
    symbols: list[Written], shape: tuple[int, int], breadth: float, rng: np.random.Generator
) -> tuple[list[Written], list[Written], Pixels]:
    """Cut lines out: their symbols, the others that reach in, and what is left of the page."""
    kept, chosen, free_from = np.zeros(shape, np.uint8), set(), 0.0
    for line in sorted({each.line for each in symbols}):
        own = [each for each in symbols if each.line == line]
        middles = [each.middle for each in own]
        above, below = own[0].size * breadth * rng.uniform(0.55, 1.3, 2)
        top, bottom = min(middles) - above, max(middles) + below
        if top >= free_from and bottom < shape[0] + below and np.ptp(middles) < own[0].size:
            kept[int(top) : int(bottom)] = 1
            chosen.add(line)
            free_from = bottom + 12
    if not chosen:
        return symbols, [], 1 - kept

    def is_shown(symbol: Written) -> bool:
        rows = kept[max(0, symbol.top) : max(0, symbol.box[3]), 0]
        is_level = 0 <= symbol.middle < shape[0] and kept[int(symbol.middle), 0]
        return symbol.line in chosen or bool(is_level and rows.sum() > 0.9 * len(symbol.ink))

    return (
        [each for each in symbols if is_shown(each)],
        [each for each in symbols if not is_shown(each)],
        kept,
    )


def _outside(
    symbols: list[Written], shape: tuple[int, int], size: float, rng: np.random.Generator
) -> Pixels:
    """1 in the margins, at some distance from the writing."""
    inside = np.zeros(shape, np.uint8)
    if symbols:
        boxes = np.array([each.box for each in symbols], np.float32)
        corners = boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 2)
        centre, sides, angle = cv2.minAreaRect(corners)
        sides = (np.array(sides) + size * rng.uniform(0.4, 3.5, 2)).tolist()
        cv2.fillConvexPoly(inside, cv2.boxPoints((centre, sides, angle)).astype(np.int32), (1,))
        if rng.random() < 0.5:
            curve = wander(corners[rng.integers(len(corners))], rng.uniform(0, 7), 300, 1, rng)
            stroke(inside, curve, 3 * size, 1)
    return 1 - inside


def _desk(shape: tuple[int, int], cover: Floats, rng: np.random.Generator) -> Floats:
    along, down = 10 ** rng.uniform(0.2, 2, 2)
    texture = field(shape, along, down, rng) * rng.uniform(0, 0.1)
    if rng.random() < 0.3:
        texture = (cv2.resize(clutter(rng), shape[::-1]) / np.float32(255) - 0.5) * rng.uniform(
            0.3, 1
        )
    return np.asarray((rng.uniform(0, 0.85) + texture) * (1 - 0.6 * cover), np.float32)


def _with_effects(
    tones: Floats, cover: Floats, symbols: list[Written], size: float, rng: np.random.Generator
) -> Floats:
    """Highlighter, light on dark, and writing over a picture."""
    effect = rng.choice(
        ["none", "marker", "panels", "negative", "picture"], p=[0.75, 0.06, 0.05, 0.09, 0.05]
    )
    if effect == "negative":
        return 1 - tones
    if effect == "picture":
        picture = cv2.resize(clutter(rng), tones.shape[::-1]) / np.float32(255)
        rim = cv2.dilate(cover, np.ones((2 * int(size / 16) + 3,) * 2, np.uint8))
        fill = rng.integers(2)
        if rng.random() < 0.5:
            return np.asarray((picture * (1 - rim) + rim * (1 - fill)) * (1 - cover) + cover * fill)
        return np.asarray(np.abs(fill - (1 - 0.5 * picture) * (1 - cover)))
    for first in rng.integers(len(symbols), size=4) if symbols and effect != "none" else ():
        run = [
            each.box
            for each in symbols[first : first + rng.integers(3, 20)]
            if each.line == symbols[first].line
        ]
        left, top = np.maximum(np.min(run, axis=0)[:2] - int(size * rng.uniform(0.05, 0.3)), 0)
        right, bottom = np.maximum(np.max(run, axis=0)[2:] + int(size * rng.uniform(0.05, 0.3)), 0)
        window = np.s_[top:bottom, left:right]
        marked = (1 - cover[window]) * rng.uniform(0.45, 0.9) * float(tones.max())
        tones[window] = (
            np.minimum(marked, tones[window]) if effect == "marker" else 0.1 + 0.85 * cover[window]
        )
    return tones
