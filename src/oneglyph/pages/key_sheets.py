"""Cut a key from a sheet of symbols whose labels are given in reading order."""

import itertools
from collections.abc import Sequence

from oneglyph.arrays import Pixels
from oneglyph.errors import GalleryError, PictureError
from oneglyph.gallery.gallery import Gallery
from oneglyph.model.model import Model
from oneglyph.pages.key import PageKey
from oneglyph.pages.scans import scans_of
from oneglyph.pages.sheet import Sheet
from oneglyph.pictures.decoding import Picture, name_of
from oneglyph.results import Direction


def cut_key(
    picture: Picture,
    labels: Sequence[str],
    model: Model | str = "glyph",
    *,
    direction: Direction = "ltr",
) -> list[tuple[str, Pixels]]:
    """Pairs for `Gallery.add_many`. There is a label for each symbol, or for each line."""
    model, name = Model.load(model), name_of(picture) or "the sheet"
    empty_key = PageKey(Gallery(model=model)).refreshed()
    lines: list[list[Pixels]] = []
    for scan in scans_of([picture]):
        try:
            sheet = Sheet(scan, model, direction)
            boxes = sheet.find_boxes(empty_key)
        except PictureError as error:
            raise PictureError(scan.explain(error)) from error
        found = zip(boxes, sheet.pictures(boxes, range(len(boxes))), strict=True)
        for _, line in itertools.groupby(found, lambda each: each[0].line):
            lines.append([pixels for _, pixels in line if pixels is not None])
    symbols = [each for line in lines for each in line]
    if labels and len(labels) == len(symbols):
        return list(zip(labels, symbols, strict=True))
    if labels and len(labels) == len(lines):
        return [(label, each) for label, line in zip(labels, lines, strict=True) for each in line]
    counts = " + ".join(str(len(line)) for line in lines[:40]) or "0"
    raise GalleryError(
        f"{name} has {len(symbols)} symbols in {len(lines)} line(s) ({counts}), but there are "
        f"{len(labels)} labels; give one for each symbol, or one for each line"
    )
