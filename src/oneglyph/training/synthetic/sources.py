"""Draw the made-up classes that a recipe asks for, and add them to the real ones."""

import contextlib
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TypeAlias, get_args

import numpy as np

from oneglyph.arrays import Pixels
from oneglyph.datasets.dataset import Dataset
from oneglyph.datasets.prepared import PreparedSet
from oneglyph.errors import BlankPictureError, PictureError
from oneglyph.pictures.decoding import decode
from oneglyph.pictures.ink import find_ink
from oneglyph.pictures.preparation import Preparation
from oneglyph.training.recipe import SourceName
from oneglyph.training.synthetic.clutter import clutter, thing
from oneglyph.training.synthetic.compounds import Shape, any_of, joined_family, marked_family
from oneglyph.training.synthetic.fonts import glyph, glyph_shapes, typefaces
from oneglyph.training.synthetic.hands import bent, cropped, filled, rewritten, with_another_pen
from oneglyph.training.synthetic.near_misses import look_alikes, near_miss_family
from oneglyph.training.synthetic.patterns import pattern_alphabet
from oneglyph.training.synthetic.surfaces import scanned

Painter: TypeAlias = Callable[[np.random.Generator], Pixels]
"""A class. Each call gives another picture of it, as a user's file would hold it."""


@dataclass(frozen=True)
class _Style:
    looseness: float
    """Drawings vary already; a font's glyph needs a hand."""
    carved_chance: float = 0.04
    filled_chance: float = 0.0
    is_type: bool = False
    """It keeps its thick and thin strokes, and its solid parts."""


_STYLES = {
    "worn": _Style(0.7),
    "marked": _Style(0.9),
    "joined": _Style(0.7),
    "latin": _Style(2.6),
    "scripts": _Style(2.2),
    "han": _Style(1.5, carved_chance=0.01),
    "pictograms": _Style(1.7, carved_chance=0.65, filled_chance=0.4),
    "more": _Style(0.6, carved_chance=0.02),
    "type": _Style(0.35, carved_chance=0, is_type=True),
    "near-misses": _Style(1.2, carved_chance=0, is_type=True),
}
_FAMILY_DRAWINGS = 6
_MOST_CLUTTER = 3000
_ALIKE_WHEN_FRAMED = frozenset(
    "CIOSUVWXZ0'\u2019`_|\u201d"
)  # To another character of the same font.


def synthetic_set(
    source: SourceName,
    count: int,
    real: Dataset,
    preparation: Preparation,
    *,
    seed: int,
    held_out: bool = False,
) -> PreparedSet:
    """About `count` pictures from one source. Look-alikes share a group.

    `held_out` gives the tenth of a font collection's characters that training never gets.
    """
    rng = np.random.default_rng([seed, get_args(SourceName).index(source)])
    groups: list[list[Painter]] = [[_no_symbol]]  # All clutter is one class.
    if source == "clutter":
        count = min(count, _MOST_CLUTTER)
    else:
        families = _families(source, count, real, rng, held_out=held_out)
        groups = [[partial(_painted, each, _STYLES[source]) for each in one] for one in families]
    classes = list(itertools.chain(*groups))
    drawings = max(2, round(count / len(classes)))
    pictures = [_prepared(each, preparation, rng) for each in classes for _ in range(drawings)]
    return PreparedSet(
        np.stack(pictures),
        names=[],
        digests=[],
        class_sizes=np.full(len(classes), drawings),
        class_groups=np.repeat(np.arange(len(groups)), [len(group) for group in groups]),
        group_names=[f"{source} {number}" for number in range(len(groups))],
    )


def _glyph_groups(source: SourceName, *, held_out: bool) -> list[list[Shape]]:
    glyphs = list(glyph_shapes(source).values())
    if source != "latin":  # It has too few to spare.
        glyphs = [each for place, each in enumerate(glyphs) if (place % 10 == 9) == held_out]
    # Neighbours in Unicode share a script, a radical or a subject.
    size = 64 if source == "scripts" else 256
    starts = np.linspace(0, len(glyphs), 1 + max(1, len(glyphs) // size)).astype(int)
    return [glyphs[start:end] for start, end in itertools.pairwise(starts)]


def _families(
    source: SourceName, count: int, real: Dataset, rng: np.random.Generator, *, held_out: bool
) -> list[list[Shape]]:
    if source in ("worn", "more"):
        return _drawn_alphabets(real)
    if source == "type":
        return [
            [any_of([each]) for each in group]
            for path, characters in typefaces("type")
            for group in look_alikes(
                [glyph(path, each).ink for each in characters if each not in _ALIKE_WHEN_FRAMED]
            )
        ]
    if source not in ("marked", "joined", "near-misses"):
        return _glyph_groups(source, held_out=held_out)
    pools = [list(itertools.chain(*_drawn_alphabets(real)))]
    if source != "joined":  # Ciphers put their marks on Latin letters most of all.
        pools.append(list(glyph_shapes("latin").values()))
    family = {"marked": marked_family, "joined": joined_family}.get(source, near_miss_family)
    wanted = max(1, count // (16 * _FAMILY_DRAWINGS))
    families = [family(pools[number % len(pools)], rng) for number in range(wanted)]
    if source == "near-misses":
        for number in range(0, wanted, 5):
            families[number] = [any_of([each]) for each in pattern_alphabet(16, rng)]
    return families


@lru_cache(1)
def _drawn_alphabets(real: Dataset) -> list[list[Shape]]:
    alphabets: dict[str, list[Shape]] = {group: [] for group in real.groups}
    for character in real.characters:
        inks = []
        for drawing in character.drawings:
            with contextlib.suppress(PictureError):  # Preparing the real pictures reports it.
                inks.append(cropped(find_ink(decode(drawing.source)).pixels).copy())
        if inks:
            alphabets[character.group].append(any_of(inks))
    return list(alphabets.values())


def _no_symbol(rng: np.random.Generator) -> Pixels:
    return thing(rng) if rng.random() < 0.4 else clutter(rng)


def _painted(shape: Shape, style: _Style, rng: np.random.Generator) -> Pixels:
    ink = bent(shape(rng), style.looseness * rng.uniform(0.5, 1.3), rng)
    if style.is_type:
        ink = rewritten(ink, rng, is_type=True)[5:-5, 5:-5]
    elif not style.filled_chance:
        ink = with_another_pen(ink, rng)
    elif rng.random() < style.filled_chance:
        ink = filled(ink)
    return scanned(ink, rng, carved_chance=style.carved_chance)


def _prepared(paint: Painter, preparation: Preparation, rng: np.random.Generator) -> Pixels:
    for _ in range(1000):
        # It may be worn away altogether, or be a glyph that one of its fonts leaves empty.
        with contextlib.suppress(BlankPictureError):
            return preparation.apply(paint(rng))
    return preparation.apply(paint(rng))
