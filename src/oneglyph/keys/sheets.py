"""Cut a key from a sheet of symbols whose labels are given in reading order."""

import itertools
from collections.abc import Sequence

from oneglyph.arrays import Pixels
from oneglyph.errors import GalleryError, PictureError
from oneglyph.gallery.gallery import Gallery
from oneglyph.model.model import Model
from oneglyph.pictures.decoding import Picture, name_of
from oneglyph.pictures.scans import scans_of
from oneglyph.reading.document import Document
from oneglyph.reading.key import Key
from oneglyph.reading.page import PageReader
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
    key = Key(Gallery(model=model))
    document, lines = Document(key), list[list[Pixels]]()
    for scan in scans_of([picture]):
        try:
            page = PageReader(scan.pixels(), key, direction)
        except PictureError as error:
            raise PictureError(scan.explain(error)) from error
        for _, line in itertools.groupby(document.find([page])[0].given, lambda each: each.line):
            pictures = (page.picture(each.box) for each in line)
            lines.append([each for each in pictures if each is not None])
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
