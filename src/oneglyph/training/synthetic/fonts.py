"""Glyphs of installed fonts as classes. fonts.toml says which fonts and which characters."""

import logging
import tomllib
import unicodedata
from collections import defaultdict
from functools import cache, partial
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


def glyph_shapes(collection: str) -> dict[str, Shape]:
    """Each character of a collection, in Unicode's order, as any of its fonts draws it."""
    fonts_of: dict[str, list[str]] = defaultdict(list)
    for entry in CATALOGUE[collection]:
        wanted = set(entry.get("characters", ""))
        for first, last in entry.get("ranges", []):
            wanted |= set(map(chr, range(first, last + 1)))
        for path in map(_installed, entry["fonts"]):
            for character in wanted & _characters(path):
                if _stands_alone(character):
                    fonts_of[character].append(path)
    return {each: partial(_drawn, each, fonts_of[each]) for each in sorted(fonts_of)}


def _stands_alone(character: str) -> bool:
    """Marks are drawn on a dotted circle, and compatibility forms repeat another character."""
    if "CJK" in unicodedata.name(character, ""):
        # JIS X 0208's first level: the brush fonts leave many rarer characters empty.
        return b"\xb0" <= character.encode("euc_jp", "replace")[:1] <= b"\xcf"
    is_visible = unicodedata.category(character)[0] in "LNSP"
    return is_visible and unicodedata.normalize("NFKC", character) == character


@cache
def _system_fonts() -> dict[str, str]:
    return {Path(path).name: path for path in sorted(findSystemFonts())}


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
    sheet = Image.new("L", (3 * _EM, 3 * _EM))
    font = _font(paths[rng.integers(len(paths))])
    ImageDraw.Draw(sheet).text((1.5 * _EM, 1.5 * _EM), character, 255, font, anchor="mm")
    return np.asarray(sheet)
