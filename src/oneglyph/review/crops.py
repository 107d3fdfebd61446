"""Lay single symbols out on one sheet, so that they are reviewed like a page."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from oneglyph.arrays import Pixels
from oneglyph.errors import PictureError
from oneglyph.pictures.decoding import Picture, decode, name_of
from oneglyph.pictures.ink import find_ink
from oneglyph.results import Box
from oneglyph.review.marks import Mark

_CELL, _SYMBOL = 96, 72


def sheet_of_crops(pictures: Sequence[Picture]) -> tuple[Pixels, list[Mark], list[str]]:
    """The sheet, a mark for each symbol, and why the other pictures were left out."""
    inks, errors = [], []
    for picture in pictures:
        try:
            ink = find_ink(decode(picture)).pixels
        except PictureError as error:
            errors.append(error.naming(name_of(picture)))
            continue
        left, top, width, height = cv2.boundingRect(ink)
        size = [max(1, round(each * _SYMBOL / max(width, height))) for each in (width, height)]
        ink = cv2.resize(
            ink[top : top + height, left : left + width], size, interpolation=cv2.INTER_AREA
        )
        inks.append((name_of(picture), ink))

    columns = max(8, math.ceil(math.sqrt(len(inks))))
    sheet = np.full(
        (max(1, math.ceil(len(inks) / columns)) * _CELL, columns * _CELL), 255, np.uint8
    )
    marks = []
    for number, (name, ink) in enumerate(inks):
        row, column = divmod(number, columns)
        top, left = (np.array([row, column]) * _CELL + (_CELL - np.array(ink.shape)) // 2).tolist()
        sheet[top : top + len(ink), left : left + ink.shape[1]] = 255 - ink
        box = Box(
            column * _CELL + 8, row * _CELL + 8, (column + 1) * _CELL - 8, (row + 1) * _CELL - 8
        )
        marks.append(Mark(0, box, row + 1, is_drawn=True, name=name))
    return sheet, marks, errors
