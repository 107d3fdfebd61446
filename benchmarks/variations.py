"""The ways in which people save a symbol (forms) and in which it can look (looks).

Each takes a clean picture, uint8 with black ink on white, and returns a file's bytes.
"""

import io

import cv2
import numpy as np
import pillow_heif
from PIL import Image

pillow_heif.register_heif_opener()

_EXIF_ORIENTATION = 0x0112


def saved(image, file_format="PNG", **options):
    if isinstance(image, np.ndarray):
        is_float = image.dtype.kind == "f"
        image = Image.fromarray(image.clip(0, 255).round().astype(np.uint8) if is_float else image)
    file = io.BytesIO()
    image.save(file, file_format, **options)
    return file.getvalue()


def transparent(grey, colour):
    return np.dstack([np.full((*grey.shape, 3), colour, np.uint8), 255 - grey])


def turned_by_exif(grey):
    exif = Image.Exif()
    exif[_EXIF_ORIENTATION] = 6
    return saved(np.rot90(grey).copy(), "JPEG", quality=90, exif=exif)


def deep(grey, low, high):
    return (low + grey / 255 * (high - low)).astype(np.uint16)


def in_mode(grey, mode):
    return Image.fromarray(grey).convert(mode, dither=Image.Dither.NONE)


FORMS = {
    "JPEG, quality 75": lambda grey: saved(grey, "JPEG"),
    "JPEG, CMYK": lambda grey: saved(in_mode(grey, "CMYK"), "JPEG"),
    "JPEG, EXIF rotation": turned_by_exif,
    "PNG, palette": lambda grey: saved(in_mode(grey, "RGB").quantize(16)),
    "PNG, 16-bit": lambda grey: saved(deep(grey, 0, 65535)),
    "PNG, black on transparent": lambda grey: saved(transparent(grey, (0, 0, 0))),
    "PNG, white on transparent": lambda grey: saved(transparent(grey, (255, 255, 255))),
    "PNG, yellow on transparent": lambda grey: saved(transparent(grey, (255, 230, 0))),
    "TIFF, 1-bit, Group 4": lambda grey: saved(in_mode(grey, "1"), "TIFF", compression="group4"),
    "TIFF, 12 bits in 16, LZW": lambda grey: saved(
        deep(grey, 300, 4000), "TIFF", compression="tiff_lzw"
    ),
    "TIFF, RGB, 10 bits in 16": lambda grey: cv2.imencode(
        ".tif", np.dstack([deep(grey, 0, 1023)] * 3)
    )[1].tobytes(),
    "WebP": lambda grey: saved(grey, "WEBP"),
    "GIF": lambda grey: saved(grey, "GIF"),
    "BMP": lambda grey: saved(grey, "BMP"),
    "AVIF": lambda grey: saved(grey, "AVIF", speed=10),
    "HEIC": lambda grey: saved(
        in_mode(grey, "RGB"), "HEIF", quality=70, enc_params={"preset": "ultrafast"}
    ),
}


def coloured(grey, ink, paper):
    share = grey[..., None] / 255
    return share * np.array(paper) + (1 - share) * np.array(ink)


def noisy(pixels, deviation, rng):
    return pixels + rng.normal(0, deviation, pixels.shape[:2])[..., None]


def shadow(grey, softness, rng):
    """The light, [height, width, 1], when half of it is gone beyond a line across the picture."""
    rows, columns = np.indices(grey.shape)
    angle = rng.uniform(0, 2 * np.pi)
    across = (rows / grey.shape[0] - 0.5) * np.sin(angle)
    across += (columns / grey.shape[1] - 0.5) * np.cos(angle) + rng.uniform(-0.2, 0.2)
    return 0.75 + 0.25 * np.tanh(across / softness)[..., None]


def resized(grey, side):
    factor = side / max(grey.shape)
    method = cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR
    size = [max(1, round(length * factor)) for length in grey.shape[::-1]]
    return cv2.resize(grey, size, interpolation=method)


def tight(grey):
    left, top, width, height = cv2.boundingRect((grey < 128).astype(np.uint8))
    return grey[top : top + height, left : left + width]


def pen_width(grey):
    ink = (grey < 128).astype(np.uint8)
    outlines, _ = cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    return 2 * ink.sum() / sum(cv2.arcLength(each, closed=True) + 4 for each in outlines)


def with_pen(grey, factor):
    """Strokes `factor` times as wide."""
    large = resized(np.pad(grey, 4, constant_values=255), 400)
    width = round(abs(factor - 1) * pen_width(large)) | 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
    if factor > 1:
        return resized(cv2.erode(large, disc), 200)
    # Each stroke in proportion: taking the same off all would erase the hairlines.
    depth = cv2.distanceTransform((large < 128).astype(np.uint8), cv2.DIST_L2, 5)
    is_core = depth > (1 - factor) * cv2.dilate(depth, disc)
    return resized(np.where(is_core, 0, 255).astype(np.uint8), 200)


def speckled(grey, rng):
    """Twelve black specks, up to half as wide as the pen."""
    large = resized(np.pad(grey, max(grey.shape) // 5, constant_values=255), 300)
    radius = pen_width(large) / 4
    for x, y in rng.integers(0, large.shape[::-1], (12, 2)).tolist():
        cv2.circle(large, (x, y), round(rng.uniform(0.4, 1) * radius), 0, cv2.FILLED)
    return large


def in_large_frame(grey, rng):
    frame = np.full((1500, 2000), 255, np.uint8)
    top, left = rng.integers(0, 1300, 2)
    frame[top : top + grey.shape[0], left : left + grey.shape[1]] = grey
    return frame


def phone_photo(grey, rng):
    large = resized(np.pad(grey, max(grey.shape) // 2, constant_values=255), 600)
    lit = coloured(large, (40, 50, 110), (215, 205, 185)) * shadow(large, 0.1, rng)
    return saved(noisy(lit, 5, rng), "JPEG", quality=85)


def with_margin(grey):
    return resized(np.pad(grey, max(grey.shape) // 4, constant_values=255), 200)


def half_faded(grey):
    """The right half of the ink at a third of its strength."""
    middle = int(np.median(np.nonzero(grey < 128)[1]))
    return np.hstack([grey[:, :middle], 170 + grey[:, middle:] // 3])


def dusty_pencil(grey, rng):
    large = 190 + with_margin(grey) // 5
    for y, x in rng.integers(0, large.shape, (3, 2)):
        large[y : y + 2, x : x + 2] = 0
    return large


def ruled(grey):
    large = with_margin(grey)
    large[len(large) // 6 :: len(large) // 3] = np.minimum(
        large[len(large) // 6 :: len(large) // 3], 200
    )
    return large


def on_a_desk(grey, rng):
    sheet = Image.fromarray(np.pad(20 + with_margin(grey) // 8 * 7, 40, constant_values=70))
    return np.array(sheet.rotate(rng.uniform(-3, 3), Image.Resampling.BILINEAR, fillcolor=70))


_BROWN, _CREAM = (70, 45, 25), (235, 220, 185)

LOOKS = {
    "light on dark": lambda grey, rng: saved(255 - grey),
    "chalk on a green board": lambda grey, rng: saved(
        noisy(coloured(grey, (230, 230, 220), (40, 75, 55)), 5, rng)
    ),
    "yellow ink": lambda grey, rng: saved(coloured(grey, (250, 225, 30), (255, 255, 255))),
    "red on equally bright green": lambda grey, rng: saved(
        coloured(grey, (220, 60, 60), (50, 145, 70))
    ),
    "faint ink": lambda grey, rng: saved(noisy(coloured(grey, [205] * 3, [235] * 3), 2, rng)),
    "tinted paper": lambda grey, rng: saved(coloured(grey, _BROWN, _CREAM)),
    "noisy paper": lambda grey, rng: saved(noisy(coloured(grey, _BROWN, _CREAM), 18, rng)),
    "soft shadow": lambda grey, rng: saved(coloured(grey, _BROWN, _CREAM) * shadow(grey, 0.3, rng)),
    "hard shadow": lambda grey, rng: saved(
        coloured(grey, _BROWN, _CREAM) * shadow(grey, 0.02, rng)
    ),
    "faint ink in a shadow": lambda grey, rng: saved(
        noisy(coloured(grey, [165] * 3, [235] * 3) * shadow(grey, 0.08, rng), 2, rng)
    ),
    "stray specks": lambda grey, rng: saved(speckled(grey, rng)),
    "half the ink faded": lambda grey, rng: saved(half_faded(grey)),
    "pencil and black dust": lambda grey, rng: saved(dusty_pencil(grey, rng)),
    "pale ruled lines": lambda grey, rng: saved(ruled(grey)),
    "a scanner's black edge": lambda grey, rng: saved(np.pad(with_margin(grey), ((5, 0), (3, 0)))),
    "a sheet on a desk": lambda grey, rng: saved(on_a_desk(grey, rng)),
    "tight crop": lambda grey, rng: saved(tight(grey)),
    "tight crop, tinted": lambda grey, rng: saved(coloured(tight(grey), _BROWN, _CREAM)),
    "tight crop, light on dark": lambda grey, rng: saved(255 - tight(grey)),
    "small in a large frame": lambda grey, rng: saved(in_large_frame(grey, rng), "BMP"),
    "pen 1.6 times as thick": lambda grey, rng: saved(with_pen(grey, 1.6)),
    "pen 0.6 times as thick": lambda grey, rng: saved(with_pen(grey, 0.6)),
    "20 pixels": lambda grey, rng: saved(resized(np.pad(tight(grey), 2, constant_values=255), 20)),
    "4,000 pixels": lambda grey, rng: saved(resized(grey, 4000), "BMP"),
    "phone photo": phone_photo,
}
