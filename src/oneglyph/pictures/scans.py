"""The pages in what the user hands over: pictures, folders, multi-page TIFFs and PDFs."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import cv2
from PIL import ImageFile

from oneglyph.arrays import Pixels
from oneglyph.errors import PictureError
from oneglyph.pictures.decoding import (
    Picture,
    as_file,
    decode,
    decode_frame,
    explained,
    name_of,
    open_image,
)
from oneglyph.pictures.folders import PICTURE_SUFFIXES, find_pictures
from oneglyph.pictures.grey import grey_of, resized

PAGE_SUFFIXES = PICTURE_SUFFIXES | {".pdf"}

_SUBFILE_TYPE, _THUMBNAIL_OR_MASK = 254, 0b101


@dataclass(frozen=True)
class Scan:
    path: str | None
    number: int
    """Its place in its file, from 1."""
    outcome: Pixels | PictureError

    def pixels(self) -> Pixels:
        if isinstance(self.outcome, PictureError):
            raise self.outcome
        return self.outcome

    def explain(self, error: PictureError) -> str:
        """The message, with the page that it is about."""
        return PictureError(f"page {self.number}: {error}" if self.number > 1 else error).naming(
            self.path
        )


def scans_of(pictures: Iterable[Picture]) -> Iterator[Scan]:
    """Decode one page at a time. A page or a file that cannot be read gives its error."""
    for picture in pictures:
        is_path = isinstance(picture, str | os.PathLike)
        for file in find_pictures([str(name_of(picture))], PAGE_SUFFIXES) if is_path else [picture]:
            number = 0
            try:
                for number, read in enumerate(_readers(file), 1):
                    yield Scan(name_of(file), number, _outcome(read))
            except PictureError as error:
                yield Scan(name_of(file), number + 1, PictureError(str(error)))


def _outcome(read: Callable[[], Pixels]) -> Pixels | PictureError:
    try:
        with explained():
            return read()
    except PictureError as error:
        return PictureError(str(error))


def _readers(picture: Picture) -> Iterator[Callable[[], Pixels]]:
    if not isinstance(picture, str | os.PathLike | bytes):
        yield partial(decode, picture)
        return
    content = as_file(picture)
    if content[:1024].lstrip(b"\xef\xbb\xbf\r\n\t ").startswith(b"%PDF-"):
        from oneglyph.pictures.pdf import pdf_readers

        yield from pdf_readers(content)
        return
    with explained():
        image = open_image(content)
        # In other formats, further frames are previews or animation.
        if image.format == "TIFF":
            yield from _tiff_readers(image, content)
        else:
            yield partial(decode, content)


def _tiff_readers(image: ImageFile.ImageFile, content: bytes) -> Iterator[Callable[[], Pixels]]:
    sizes: list[tuple[int, int]] = []
    for frame in itertools.count():
        try:
            image.seek(frame)
        except EOFError:
            break
        is_marked = image.getexif().get(_SUBFILE_TYPE, 0) & _THUMBNAIL_OR_MASK
        if not is_marked and not (sizes and _is_thumbnail(image, content, sizes[-1])):
            sizes.append(image.size)
            yield partial(decode_frame, image, content)
    if not sizes:  # A reduced copy is all that it holds.
        yield partial(decode, content)


def _is_thumbnail(image: ImageFile.ImageFile, content: bytes, before: tuple[int, int]) -> bool:
    """Whether it only shows the frame before it again, much smaller. Not all are marked so."""
    if any(2 * own > other for own, other in zip(image.size, before, strict=True)):
        return False
    (previous := open_image(content)).seek(image.tell() - 1)
    own, other = (
        resized(grey_of(decode_frame(each, content)), (24, 24)) for each in (image, previous)
    )
    return bool(cv2.matchTemplate(own, other, cv2.TM_CCOEFF_NORMED)[0, 0] > 0.95)
