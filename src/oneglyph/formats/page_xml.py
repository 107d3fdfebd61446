"""A page's transcription as PAGE XML (2019-07-15), which eScriptorium and Transkribus import."""

import hashlib
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from oneglyph.results import Line, Page, Symbol

_STAMP = re.compile(rb"<!-- written by oneglyph: picture (\w*), content (\w+) -->\n")
_NAMESPACE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
_NOT_IN_XML = re.compile("[^\t\n\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
# The order of a line's symbols, and of the lines.
_ORDERS = {
    "ltr": ("left-to-right", "top-to-bottom"),
    "rtl": ("right-to-left", "top-to-bottom"),
    "columns-ltr": ("top-to-bottom", "left-to-right"),
    "columns-rtl": ("top-to-bottom", "right-to-left"),
}


def page_xml(page: Page, picture_name: str, picture_digest: str = "") -> bytes:
    root = Element("PcGts", xmlns=_NAMESPACE)
    metadata, now = SubElement(root, "Metadata"), datetime.now(UTC).isoformat(timespec="seconds")
    for name, text in (("Creator", "oneglyph"), ("Created", now), ("LastChange", now)):
        SubElement(metadata, name).text = text
    size = {"imageWidth": str(page.width), "imageHeight": str(page.height)}
    sheet = SubElement(root, "Page", size, imageFilename=_allowed(picture_name))
    words_of = {words[0][0].line: words for words in page.lines}
    for number, region in enumerate(page.regions, 1):
        element = _shape(sheet, "TextRegion", f"r{number}", region.outline)
        element.attrib |= zip(
            ("readingDirection", "textLineOrder"), _ORDERS[page.direction], strict=True
        )
        for line in region.lines:
            _add_line(element, line, words_of[line.number], page)
        _add_text(element, "\n".join(page.text_of(words_of[each.number]) for each in region.lines))
    indent(root)
    body = f"{tostring(root, 'unicode')}\n".encode()
    stamp = f"<!-- written by oneglyph: picture {picture_digest}, content {_digest(body)} -->"
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{stamp}\n'.encode() + body


def untouched_picture_of(content: bytes) -> str | None:
    """The digest of a file's picture, if `page_xml` wrote the file and nobody has changed it."""
    stamp = _STAMP.search(content)
    is_untouched = stamp and stamp[2].decode() == _digest(content[stamp.end() :])
    return stamp[1].decode() if stamp and is_untouched else None


def _digest(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()[:16]


def _add_line(region: Element, place: Line, words: list[list[Symbol]], page: Page) -> None:
    name = f"l{place.number}"
    line = _shape(region, "TextLine", name, place.outline)
    SubElement(line, "Baseline", points=_points(place.baseline))
    for number, members in enumerate(words, 1):
        word = _area(line, "Word", f"{name}w{number}", members)
        for count, symbol in enumerate(members, 1):
            glyph = _area(word, "Glyph", f"{name}w{number}g{count}", [symbol])
            _add_text(glyph, symbol.text, symbol.probability)
        _add_text(word, page.text_of([members]))
    _add_text(line, page.text_of(words))


def _area(parent: Element, tag: str, name: str, symbols: Sequence[Symbol]) -> Element:
    lefts, tops, rights, bottoms = zip(*(each.box for each in symbols), strict=True)
    left, top, right, bottom = min(lefts), min(tops), max(rights) - 1, max(bottoms) - 1
    return _shape(parent, tag, name, [(left, top), (right, top), (right, bottom), (left, bottom)])


def _shape(parent: Element, tag: str, name: str, outline: Sequence[tuple[int, int]]) -> Element:
    element = SubElement(parent, tag, id=name)
    SubElement(element, "Coords", points=_points(outline))
    return element


def _points(points: Sequence[tuple[int, int]]) -> str:
    return " ".join(f"{x},{y}" for x, y in points)


def _add_text(parent: Element, text: str, probability: float | None = None) -> None:
    confidence = {} if probability is None else {"conf": f"{probability:.4f}"}
    SubElement(SubElement(parent, "TextEquiv", confidence), "Unicode").text = _allowed(text)


def _allowed(text: str) -> str:
    """XML cannot hold most control characters in any form, so they are spelt out."""
    return _NOT_IN_XML.sub(lambda match: ascii(match[0])[1:-1], text)
