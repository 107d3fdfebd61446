"""Glyphs of installed fonts as classes. fonts.toml says which fonts and which characters."""

import logging
import os
import tomllib
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path

import numpy as np
from fontTools.ttLib import TTFont
from matplotlib.font_manager import findSystemFonts
from PIL import Image, ImageDraw, ImageFont

from oneglyph.arrays import Pixels
from oneglyph.errors import TrainingError
from oneglyph.training.synthetic.compounds import Shape

CATALOGUE = tomllib.loads(Path(__file__).with_name("fonts.toml").read_text(encoding="utf-8"))
_EM = 64


@dataclass(frozen=True)
class Glyph:
    """One symbol's ink, cropped, and how it stands in a line."""

    ink: Pixels
    top: float
    """Below the baseline, so mostly negative."""
    before: float = 0.0
    after: float = 0.0
    """The room that it asks for on each side."""


def glyph_shapes(collection: str) -> dict[str, Shape]:
    """Each character of a collection, in Unicode's order, as any of its fonts draws it."""
    fonts_of: dict[str, list[str]] = defaultdict(list)
    for path, characters in typefaces(collection):
        for character in filter(_stands_alone, characters):
            fonts_of[character].append(path)
    return {each: partial(_drawn, each, fonts_of[each]) for each in sorted(fonts_of)}


def typefaces(collection: str) -> list[tuple[str, list[str]]]:
    """Each font of a collection, with those of the collection's characters that it has."""
    found = []
    for entry in CATALOGUE[collection]:
        wanted = set(entry.get("characters", ""))
        for first, last in entry.get("ranges", []):
            wanted |= set(map(chr, range(first, last + 1)))
        for path in map(_installed, entry["fonts"]):
            found.append((path, sorted(filter(_is_drawn, wanted & _characters(path)))))
    return [each for each in found if each[1]]


@lru_cache(20_000)
def glyph(path: str, character: str) -> Glyph:
    sheet, font = Image.new("L", (4 * _EM, 3 * _EM)), _font(path)
    ImageDraw.Draw(sheet).text((_EM, 2 * _EM), character, 255, font, anchor="ls")
    left, top, right, bottom = sheet.getbbox() or (_EM, _EM, _EM + 1, _EM + 1)
    ink = np.asarray(sheet.crop((left, top, right, bottom)))
    return Glyph(ink, top - 2 * _EM, left - _EM, _EM + font.getlength(character) - right)


def _is_drawn(character: str) -> bool:
    """Marks are drawn on a dotted circle."""
    if "CJK" in unicodedata.name(character, ""):
        # JIS X 0208's first level: the brush fonts leave many rarer characters empty.
        return b"\xb0" <= character.encode("euc_jp", "replace")[:1] <= b"\xcf"
    return unicodedata.category(character)[0] in "LNSP"


def _stands_alone(character: str) -> bool:
    """Compatibility forms repeat another character."""
    return unicodedata.normalize("NFKC", character) == character


@cache
def _system_fonts() -> dict[str, str]:
    folder = os.environ.get("ONEGLYPH_FONTS")
    web_fonts = map(str, Path(folder).rglob("*.woff")) if folder else ()
    return {Path(path).name: path for path in sorted([*findSystemFonts(), *web_fonts])}


def _installed(name: str) -> str:
    if name not in _system_fonts():
        raise TrainingError(f"the font {name} is not installed; docs/model-card.md lists them all")
    return _system_fonts()[name]


@cache
def _characters(path: str) -> frozenset[str]:
    logging.getLogger("fontTools").setLevel(logging.ERROR)  # It reports each harmless oddity.
    with TTFont(path, fontNumber=0, lazy=True) as font:
        return frozenset(map(chr, font.getBestCmap()))


@cache
def _font(path: str) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, _EM, layout_engine=ImageFont.Layout.BASIC)


def _drawn(character: str, paths: list[str], rng: np.random.Generator) -> Pixels:
    return glyph(paths[rng.integers(len(paths))], character).ink
