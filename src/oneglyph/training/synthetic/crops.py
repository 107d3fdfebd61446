"""Made-up pictures of one symbol, as people cut them from a page, with the ink that is its own."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from oneglyph.arrays import Pixels
from oneglyph.training.synthetic.blemishes import specks, stroke
from oneglyph.training.synthetic.clutter import clutter, thing
from oneglyph.training.synthetic.hands import filled, middles
from oneglyph.training.synthetic.paper import captured, coarsened, field, on_paper, worn
from oneglyph.training.synthetic.surfaces import relief
from oneglyph.training.synthetic.typesetting import Written, stamped


@dataclass(frozen=True)
class Crop:
    grey: Pixels
    ink: Pixels
    other_ink: Pixels
    is_symbol: bool = True


def cut_out(
    symbol: Written, neighbours: list[Written], rng: np.random.Generator
) -> tuple[Pixels, Pixels]:
    """A window round a symbol: its own ink, and what reaches in."""
    left, top, right, bottom = symbol.box
    kind = rng.choice(["tight", "close", "line", "loose", "far"], p=[0.24, 0.31, 0.15, 0.2, 0.1])
    reach = max(right - left, bottom - top, symbol.size / 2)
    margins = {
        "tight": rng.integers(-2, 2, 4).clip(-1, rng.integers(2)),
        "close": symbol.size * (rng.uniform(0.03, 0.25) + rng.normal(0, 0.03, 4)).clip(0),
        "line": symbol.size * rng.uniform([0, 0.2, 0, 0.2], [0.15, 0.9, 0.15, 0.9]),
        "loose": reach * rng.uniform(0.1, 0.7, 4),
        "far": reach * rng.uniform(0.3, 1, 4) * rng.uniform(1, 4),
    }[str(kind)].astype(int)
    margins = margins.clip(min=-1 if min(symbol.ink.shape) > 6 else 0)
    left, top, right, bottom = (symbol.box + margins * [-1, -1, 1, 1]).tolist()
    own, others = [symbol], list[Written]()
    for each in neighbours if kind != "far" and (kind != "loose" or rng.random() < 0.2) else ():
        x0, y0, x1, y1 = each.box
        if each is not symbol and x0 < right and x1 > left and y0 < bottom and y1 > top:
            # What is wholly in the picture was meant to be, as the parts of a ligature are.
            is_inside = x0 >= left and x1 <= right and y0 >= top and y1 <= bottom
            (own if is_inside else others).append(each)
    moved = (
        [replace(each, left=each.left - left, top=each.top - top) for each in part]
        for part in (own, others)
    )
    ink, other = (stamped(part, bottom - top, right - left)[0] for part in moved)
    return ink, other


def compose_crop(ink: Pixels, other: Pixels, size: float, rng: np.random.Generator) -> Crop:
    kind = rng.choice(["ink", "solid", "carved", "empty"], p=[0.84, 0.04, 0.08, 0.04])
    if kind == "carved":
        dark = relief(filled(ink) if rng.random() < 0.7 else ink, rng)
        around = relief(other, rng) * rng.random()
        ground = rng.uniform(0.6, 0.9) + rng.uniform(0.003, 0.025) * (
            field(ink.shape, 2, 2, rng) + field(ink.shape, size / 4, size / 4, rng)
        )
        tones = ground - rng.uniform(0.15, 0.5) * np.maximum(dark, around)
        own = (255 * (1.7 * dark - 0.1)).clip(0, 255).astype(np.uint8)
        return Crop(captured(tones.astype(np.float32), size / 2, rng), own, other * (own == 0))
    ink = {"solid": filled(ink), "empty": 0 * ink}.get(str(kind), ink)
    other = other * np.uint8(kind != "empty")
    if size > 40 and rng.random() < 0.3:  # Hairlines, which the network can barely see.
        thin = np.maximum(cv2.erode(ink, np.ones((3, 3), np.uint8)), middles(ink) & ink)
        ink = np.where(field(ink.shape, size / 2, size / 2, rng) > -0.5, thin, ink)
    if rng.random() < 0.12:
        specks(other, int(rng.integers(1, 14)), min(_pen(ink), size / 8) * 0.22, rng)
    if rng.random() < 0.06:
        _rule(other, size, rng)
    cover = worn(np.maximum(ink, other), size, rng)
    behind = (
        np.roll(ink[:, ::-1], rng.integers(len(ink)), axis=0) * np.float32(rng.random() < 0.3) / 255
    )
    tones = on_paper(cover, behind, size, rng)
    if rng.random() < 0.16:  # Papyrus, bark or stone.
        along, down = size / 25 * np.exp(rng.uniform(0, 3, 2) * rng.permutation(2))
        grain = field(ink.shape, along, down, rng) + rng.random() * field(ink.shape, 1.5, 1.5, rng)
        grain += rng.random() * field(ink.shape, size / 3, size / 3, rng)
        flaked = cover * (
            0.8 + rng.uniform(0, 0.3) * field(ink.shape, size / 9, size / 9, rng)
        ).clip(0, 1)
        tones = rng.uniform(0.3, 0.75) * (
            1 - rng.uniform(0.15, 0.7) * (flaked + rng.uniform(0.05, 0.25) * grain)
        )
        is_negative = False
    else:
        is_negative = rng.random() < 0.25
    if rng.random() < 0.3 and (surround := _surround(ink, rng)) is not None:
        tones = np.where(
            surround, rng.choice([0, 1, rng.random(), rng.random() / 2]), tones
        ).astype(np.float32)
        cover, other = np.maximum(cover, surround), np.maximum(other, 255 * surround)
    grey = captured(1 - tones if is_negative else tones, size, rng)
    if rng.random() < 0.3:
        grey = coarsened(grey, min(1, rng.uniform(11, 30) / size))
    visible, is_own = (255 * cover).astype(np.uint8), (ink > 0) & (ink >= other // 2)
    return Crop(grey, visible * is_own, visible * ~is_own)


def no_symbol(rng: np.random.Generator) -> Crop:
    """A photograph or noise."""
    grey = thing(rng) if rng.random() < 0.5 else clutter(rng)
    return Crop(grey, 0 * grey, 0 * grey, is_symbol=False)


def _pen(ink: Pixels) -> float:
    return 2 * float(cv2.distanceTransform(np.pad(ink, 1) // 128, cv2.DIST_L2, 3).max())


def _rule(sheet: Pixels, size: float, rng: np.random.Generator) -> None:
    """Pale ruling, across the whole picture."""
    view = sheet if rng.random() < 0.75 else np.ascontiguousarray(sheet.T)
    tone, step = rng.uniform(25, 100), size * rng.uniform(0.5, 2)
    for y in np.arange(rng.uniform(0, step), len(view), step):
        stroke(view, np.array([(0, y), (view.shape[1], y + rng.normal())]), size / 35, tone)
    sheet[:] = view if view is sheet else view.T


def _surround(ink: Pixels, rng: np.random.Generator) -> Pixels | None:
    """1 for a scanner's edge, a desk or the corners of a turned picture, if there is room."""
    height, width = ink.shape
    left, top, own_width, own_height = cv2.boundingRect(ink)
    room = np.array([left, top, width - left - own_width, height - top - own_height])
    if room.min() < 0.08 * max(ink.shape) or max(own_width, own_height) < 5 * _pen(ink):
        return None
    depth = (
        room
        * rng.uniform(0.05, 0.65)
        * rng.uniform(0.6, 1.2, 4)
        * (rng.random(4) < rng.choice([0.5, 1]))
        - 1
    )
    x0, y0, x1, y1 = depth * [1, 1, -1, -1] + [0, 0, width, height]
    sheet = ((x0 + x1) / 2, (y0 + y1) / 2), (x1 - x0, y1 - y0), rng.normal(0, rng.choice([0, 2, 7]))
    surround = np.ones(ink.shape, np.uint8)
    cv2.fillConvexPoly(surround, cv2.boxPoints(sheet).astype(np.int32), (0,))
    return None if (surround & (ink > 64)).any() else surround
