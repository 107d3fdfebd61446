"""Take the paper out of a picture: its colour, its shadows, and whether it is light or dark."""

import cv2
import numpy as np

from oneglyph.arrays import Pixels
from oneglyph.pictures.surround import without_surround

_THUMBNAIL = (32, 32)
_DARKEST_PAPER = 96


def darkness(pixels: Pixels) -> Pixels:
    """How far each pixel is from the paper beneath it, as uint8, whatever the colours."""
    grey = without_surround(_best_grey(pixels))
    low, high, _, _ = cv2.minMaxLoc(grey)
    if _is_black_and_white(grey, low, high):
        is_light_ink = _is_dark_ground(grey < (low + high) / 2)
        return cv2.absdiff(grey, np.full_like(grey, low if is_light_ink else high))
    if _has_light_ink(grey):
        grey = cv2.bitwise_not(grey)
    return below(_paper(grey), grey)


def _best_grey(pixels: Pixels) -> Pixels:
    """Brightness, or one colour channel if the ink shows much better there, as yellow does."""
    if pixels.ndim == 2:
        return pixels
    small = _thumbnail(pixels)
    detail = cv2.meanStdDev(cv2.Laplacian(small, cv2.CV_32F))[1].ravel()
    if detail.max() > 1.3 * np.median(detail):
        return cv2.extractChannel(pixels, int(detail.argmax()))
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def _thumbnail(pixels: Pixels) -> Pixels:
    return cv2.resize(pixels, _THUMBNAIL, interpolation=cv2.INTER_AREA)


def rim_of(image: Pixels) -> Pixels:
    """The outermost pixels, in order around the picture."""
    return np.concatenate([image[0], image[:, -1], image[-1, ::-1], image[::-1, 0]])


def _is_black_and_white(grey: Pixels, low: float, high: float) -> bool:
    """Whether there are only two tones and the edges between them, so no shadow and no grain."""
    if low > 0.25 * high or high - low < 128:
        return False
    slack = (high - low) / 16
    between = cv2.inRange(grey, low + slack, high - slack)
    if cv2.countNonZero(between) == 0:
        return True
    in_patches = cv2.countNonZero(cv2.erode(between, np.ones((5, 5), np.uint8)))
    return bool(in_patches == 0 and cv2.countNonZero(between) < 0.5 * grey.size)


def _is_dark_ground(dark: Pixels) -> bool:
    """Whether the dark part of a two-tone picture is the ground."""
    area = np.count_nonzero(dark) / dark.size
    if area < 0.35:
        return False
    rim = rim_of(dark).mean()
    if rim > 0.9:
        return True
    # A tight crop, then. Light that opens to one side only is the gap in an E or a U.
    light_sides = sum(not side.all() for side in (dark[0], dark[-1], dark[:, 0], dark[:, -1]))
    if light_sides == 1 and area < 0.73:
        return False
    # The ground tends to be larger, to hold more of the rim, and to be cut into pieces by the
    # symbol. The weights were fitted on bold symbols, and lean towards dark ink.
    dark_pieces, light_pieces = (
        cv2.connectedComponents(part.astype(np.uint8))[0] - 1 for part in (dark, ~dark)
    )
    return bool(5.5 * area + 9 * rim + 2 * np.log2(dark_pieces / light_pieces) > 8.7)


def _has_light_ink(grey: Pixels) -> bool:
    small = _thumbnail(grey)
    padded = cv2.copyMakeBorder(small, 7, 7, 7, 7, cv2.BORDER_REPLICATE)
    # A median follows a shadow's edge but not a stroke.
    median = cv2.medianBlur(padded, 15)[7:-7, 7:-7]
    rim = rim_of(median)
    low, high, _, _ = cv2.minMaxLoc(cv2.blur(grey, (3, 3)))
    # Under uneven light, ink is the tone that the rim does not have.
    under, above = int(rim.min()) - low, high - int(rim.max())
    if np.ptp(rim) > 0.25 * (high - low) and abs(above - under) > 0.12 * (high - low):
        return above > under

    lighter, darker = (cv2.norm(cv2.subtract(*pair)) for pair in ((small, median), (median, small)))
    _, light = cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU)
    gap = cv2.mean(grey, light)[0] - cv2.mean(grey, cv2.bitwise_not(light))[0]
    # Bold ink would outvote the paper in the median, but it shows as a second tone.
    if gap > 0.5 * (high - low) and max(lighter, darker) > 0.15 * gap * len(small):
        return _is_dark_ground(light == 0)
    return lighter > darker


def _paper(grey: Pixels) -> Pixels:
    """What the picture would be without its dark ink."""
    side = max(grey.shape)
    # Shadows come in from outside: if the rim is even, all is, and a filled shape is no shadow.
    rim = _closed(rim_of(grey)[None], side // 6)
    contrast = int(rim.max()) - int(grey.min())
    if np.ptp(rim) <= 0.1 * contrast:
        return np.full_like(grey, np.median(rim))

    # The narrower filter follows the shadow of a pen or a finger; the wider spares bold ink.
    narrow, paper = (_closed(grey, width, extend=True) for width in (side // 4, side * 2 // 3))
    if rim_of(cv2.subtract(paper, narrow)).max() > 0.15 * contrast:
        paper = narrow
    # Both take anything along the rim for shadow. It is ink if it is as dark as the other ink.
    bright_paper = _closed(grey, side // 2)
    ink, along_rim = int(below(paper, grey).max()), int(below(bright_paper, paper).max())
    has_shadow = np.ptp(bright_paper) > 0.5 * along_rim / 255 * int(bright_paper.max())
    is_ink = 0.8 * ink < along_rim < 1.2 * ink or (along_rim > 170 and ink < 0.3 * along_rim)
    return bright_paper if is_ink and not has_shadow else paper


def _closed(grey: Pixels, width: int, *, extend: bool = False) -> Pixels:
    """Fill in everything dark that is narrower than `width`; `extend` continues the rim."""
    margin = width // 2 if extend else 0
    padded = cv2.copyMakeBorder(grey, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
    closed = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, np.ones((width | 1, width | 1), np.uint8))
    return closed[margin : margin + grey.shape[0], margin : margin + grey.shape[1]]


def below(paper: Pixels, grey: Pixels) -> Pixels:
    """The share of the paper's light that is missing. A shadow dims ink and paper alike."""
    # The floor keeps the noise of a nearly black area from counting as ink.
    floor = np.full_like(paper, _DARKEST_PAPER)
    return cv2.divide(cv2.subtract(paper, grey), cv2.max(paper, floor), scale=255)
