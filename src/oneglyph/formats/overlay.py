"""A page drawn with its boxes and labels."""

import functools
import statistics

from PIL import Image, ImageDraw, ImageFont, ImageOps

from oneglyph.arrays import Pixels
from oneglyph.gallery.gallery import Gallery
from oneglyph.pictures.decoding import as_file
from oneglyph.results import Page, Symbol

_SURE = 0.8
_BLUE, _AMBER, _RED = "#0b62b5", "#b86200", "#c4162a"
_SMALLEST_BOX = 44  # Pages with smaller symbols are enlarged, to make room for the labels.
_MOST_PIXELS = 40_000_000


def overlay_png(page: Page, pixels: Pixels, gallery: Gallery) -> bytes:
    boxes = [each.box for each in page.symbols]
    sizes = [max(box.right - box.left, box.bottom - box.top) for box in boxes]
    size = statistics.median(sizes or [_SMALLEST_BOX])
    scale = max(1.0, min(_SMALLEST_BOX / size, (_MOST_PIXELS / (page.width * page.height)) ** 0.5))
    image = Image.fromarray(pixels).convert("RGB")
    image = image.resize((round(page.width * scale), round(page.height * scale)))
    pen, height = ImageDraw.Draw(image), min(60, max(11, round(0.22 * size * scale)))
    caption = functools.cache(functools.partial(_caption, gallery, height))
    for number, symbol in enumerate(page.symbols):
        left, top, right, bottom = (round(edge * scale) for edge in symbol.box)
        pen.rectangle((left, top, right, bottom), outline=_colour(symbol), width=1 + height // 20)
        mask = caption(symbol.text)
        # Long labels go above and below in turn, so that they do not cover each other.
        is_below = number % 2 and mask.width > 1.5 * size * scale
        y = min(bottom + 1, image.height - mask.height) if is_below else max(0, top - mask.height)
        image.paste(ImageOps.colorize(mask, "white", _colour(symbol)), (left, y))
    return as_file(image)


def _caption(gallery: Gallery, height: int, text: str) -> Image.Image:
    """The label as a mask. No font has every script, so beyond ASCII it is the label's example."""
    if not text.isascii() and (examples := gallery.examples(text)):
        symbol = gallery.model.spec.preparation.read(gallery.picture(examples[0].id))[0]
        return Image.fromarray(symbol).resize((2 * height, 2 * height))
    font, text = ImageFont.load_default(height), text[:20].encode("unicode_escape").decode()
    mask = Image.new("L", (round(font.getlength(text)) + 1, round(1.25 * height)))
    ImageDraw.Draw(mask).text((0, 0), text, 255, font)
    return mask


def _colour(symbol: Symbol) -> str:
    if symbol.probability is None:
        return _RED
    return _BLUE if symbol.probability >= _SURE else _AMBER
