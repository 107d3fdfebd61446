"""From whatever the user has (a path, bytes, a PIL image, an array) to upright 8-bit pixels."""

import contextlib
import functools
import hashlib
import io
import os
import stat
import warnings
from collections.abc import Iterator
from typing import TypeAlias

import cv2
import numpy as np
from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from oneglyph.arrays import Pixels
from oneglyph.errors import PictureError

Picture: TypeAlias = str | os.PathLike[str] | bytes | Image.Image | Pixels

# A 600 dpi scan of an A3 sheet has 70 million pixels: 560 MB as uncompressed 16-bit RGBA.
MAX_PIXELS = 120_000_000
MAX_BYTES = 800_000_000

# Naming the formats keeps Pillow from handing a user's file to a program such as Ghostscript.
_COMMON_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "PPM")
_OTHER_FORMATS = ("TIFF", "WEBP", "AVIF", "HEIF", "JPEG2000")
_SMALLEST_TO_DRAFT = 1280
_DEEP_MODES = ("I", "F", "I;16", "I;16L", "I;16B", "I;16N")

# MAX_PIXELS is the limit here, and a damaged file gets an error; Pillow warns of both.
warnings.filterwarnings("ignore", module=r"PIL\.TiffImagePlugin")
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class NamedBytes(bytes):
    """A file's content with a name to report, such as an upload's."""

    name: str

    def __new__(cls, content: bytes, name: str) -> "NamedBytes":
        named = super().__new__(cls, content)
        named.name = name
        return named


def name_of(picture: Picture) -> str | None:
    """The picture's path or name, if it has one."""
    if isinstance(picture, NamedBytes):
        return picture.name
    return os.fspath(picture) if isinstance(picture, str | os.PathLike) else None


def file_size(picture: Picture) -> int:
    """0 for a picture that is no file, or whose file cannot be found."""
    if isinstance(picture, bytes):
        return len(picture)
    with contextlib.suppress(OSError, ValueError):
        if isinstance(picture, str | os.PathLike):
            return os.stat(picture).st_size  # noqa: PTH116 (see `_read_file`)
    return 0


def is_one_picture(value: object) -> bool:
    """Tells a picture from a collection of pictures, which an array may also be."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "buif":
        return value.ndim == 2 or (value.ndim == 3 and value.shape[2] <= 4)
    return isinstance(value, str | os.PathLike | bytes | Image.Image)


def decode(picture: Picture) -> Pixels:
    """Return opaque, upright uint8 pixels, [height, width] or [height, width, 3].

    Of a file with several frames, the first is read.
    """
    return _decode(picture, may_reduce=False)[0]


def decode_draft(picture: Picture) -> tuple[Pixels, bool]:
    """As `decode`, but a large JPEG comes at a quarter of its size. Also says whether it did."""
    return _decode(picture, may_reduce=True)


def _decode(picture: Picture, *, may_reduce: bool) -> tuple[Pixels, bool]:
    if isinstance(picture, np.ndarray):
        return _from_array(picture), False
    if not isinstance(picture, str | os.PathLike | bytes | Image.Image):
        kind = type(picture).__name__
        raise PictureError(f"a picture is a path, bytes, a PIL image or a NumPy array, not {kind}")
    with explained():
        if isinstance(picture, Image.Image):
            return _from_image(picture), False
        content = as_file(picture)
        image = open_image(content)
        _check_size(*image.size)
        is_large = may_reduce and min(image.size) >= _SMALLEST_TO_DRAFT
        is_draft = is_large and bool(image.draft(None, (image.width // 4, image.height // 4)))
        return decode_frame(image, content), is_draft


@contextlib.contextmanager
def explained() -> Iterator[None]:
    """Turn whatever a decoder raises into a `PictureError`."""
    try:
        yield
    except PictureError:
        raise
    except Image.DecompressionBombError as error:
        raise PictureError(f"too large: the limit is {MAX_PIXELS:,} pixels") from error
    except Exception as error:  # Pillow's decoders raise many types for a damaged file.
        raise PictureError(f"damaged or cut off ({str(error).strip()})") from error


def digest(pixels: Pixels) -> bytes:
    """Equal for equal pixels, however they were saved."""
    if pixels.ndim == 3 and np.array_equal(pixels[..., :2], pixels[..., 1:]):
        pixels = pixels[..., 0]
    return hashlib.sha256(str(pixels.shape).encode() + pixels.tobytes()).digest()


def as_file(picture: Picture) -> bytes:
    """The picture's own file or, if it was never one, a PNG."""
    if isinstance(picture, bytes):
        return bytes(picture)
    if isinstance(picture, str | os.PathLike):
        return _read_file(picture)
    file = io.BytesIO()
    Image.fromarray(decode(picture)).save(file, "PNG", compress_level=3)
    return file.getvalue()


def usual_suffix(content: bytes) -> str:
    kind = str(open_image(content).format).lower()
    return {"jpeg": ".jpg", "mpo": ".jpg", "jpeg2000": ".jp2", "heif": ".heic"}.get(
        kind, f".{kind}"
    )


def _read_file(path: str | os.PathLike[str]) -> bytes:
    """The bytes of a picture file, within the size limit."""
    # Without pathlib, which would add a tenth to the time for a small picture.
    try:
        status = os.stat(path)  # noqa: PTH116
        if not stat.S_ISREG(status.st_mode):
            raise PictureError("not a file")
        if status.st_size > MAX_BYTES:
            raise PictureError(f"too large: {status.st_size:,} bytes, the limit is {MAX_BYTES:,}")
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            return file.readall()
    except OSError as error:
        raise PictureError(error.strerror) from error
    except ValueError as error:
        raise PictureError("not a valid path") from error


@functools.cache
def _load_other_formats() -> None:
    """Load the rarer decoders, which take as long to import as 200 small pictures to read."""
    import pillow_heif

    pillow_heif.register_heif_opener()
    Image.init()


def open_image(content: bytes) -> ImageFile.ImageFile:
    if not content:
        raise PictureError("the file is empty")
    try:
        return Image.open(io.BytesIO(content), formats=_COMMON_FORMATS)
    except UnidentifiedImageError:
        _load_other_formats()
    try:
        return Image.open(io.BytesIO(content), formats=_OTHER_FORMATS)
    except UnidentifiedImageError:
        raise PictureError("not a picture in a known format, or its header is damaged") from None


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise PictureError(f"too large: {width} x {height} pixels, the limit is {MAX_PIXELS:,}")
    if width * height == 0:
        raise PictureError("the picture has no pixels")


def decode_frame(image: ImageFile.ImageFile, content: bytes) -> Pixels:
    """The frame at which `image`, opened from `content`, stands."""
    _check_size(*image.size)
    if image.mode == "RGB" and image.tile and "RGB;16" in str(image.tile[0].args):
        # Pillow keeps only the high byte of deep colour, and 10 or 12 bits barely reach it.
        flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH
        frames = image.tell(), image.tell() + 1
        is_read, deep = cv2.imdecodemulti(np.frombuffer(content, np.uint8), flags, range=frames)
        if not is_read:
            raise PictureError("damaged or cut off")
        return _from_array(deep[0])
    return _from_image(image)


def _from_image(image: Image.Image) -> Pixels:
    _check_size(*image.size)
    if image.getexif():
        image = ImageOps.exif_transpose(image)
    if image.mode not in _DEEP_MODES:
        if image.has_transparency_data:
            image = image.convert("RGBA")
        elif image.mode not in ("L", "RGB"):
            image = image.convert("L" if image.mode == "1" else "RGB")
    return _from_array(np.asarray(image))


def _from_array(array: Pixels) -> Pixels:
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or not 1 <= channels <= 4 or array.dtype.kind not in "buif":
        raise PictureError(
            "an array must hold numbers as [height, width] or [height, width, 1 to 4 channels], "
            f"not {array.dtype} {list(array.shape)}"
        )
    _check_size(array.shape[1], array.shape[0])
    array = array.reshape(*array.shape[:2], channels)
    colour = _to_bytes(array[..., :3] if channels > 2 else array[..., 0])
    if channels in (1, 3):
        return colour
    alpha = _to_bytes(array[..., -1])
    return colour if alpha.min() == alpha.max() else _without_transparency(colour, alpha)


def _to_bytes(array: Pixels) -> Pixels:
    """Deep pixels come in any range (12 bits in 16, -1 to 1, ...), so stretch what is there."""
    if array.dtype == np.uint8:
        return np.ascontiguousarray(array)
    values = array.astype(np.float32)
    low, high = float(values.min()), float(values.max())
    if not np.isfinite(high - low):
        raise PictureError("the picture holds NaN or infinite values")
    if array.dtype != bool and values.size > 100:
        # A few hot pixels must not squeeze all the others into one tone.
        spare = 3 + values.size // 200_000
        usual_low, usual_high = np.partition(values, [spare, -1 - spare], None)[[spare, -1 - spare]]
        if 0 < usual_high - usual_low < (high - low) / 2:
            low, high = usual_low, usual_high
            values.clip(low, high, out=values)
    values -= low
    values *= 255 / (high - low) if high > low else 0
    return np.rint(values, out=values).astype(np.uint8, order="C")


def _without_transparency(colour: Pixels, alpha: Pixels) -> Pixels:
    """Put a ground behind the picture that shows its ink, whatever the ink's colour."""
    opaque = cv2.compare(alpha, int(alpha.max()) * 0.9, cv2.CMP_GE)  # type: ignore[call-overload]
    # Yellow is far from white in its blue channel alone.
    darkest = colour if colour.ndim == 2 else functools.reduce(cv2.min, cv2.split(colour))
    visible = darkest[opaque > 0]
    outlines, _ = cv2.findContours(opaque, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hull_area = cv2.contourArea(cv2.convexHull(np.concatenate(outlines)))
    has_contrast = int(visible.max()) - int(visible.min()) > 24

    if has_contrast and len(visible) > 0.95 * hull_area:
        # A solid sheet with something drawn on it, cut out or turned: continue its paper.
        paper = np.atleast_1d(np.median(colour[opaque > 0], axis=0)).astype(int)
        sheet = Image.fromarray(colour)
        ground = Image.new(sheet.mode, sheet.size, tuple(paper.tolist()))
        return np.asarray(Image.composite(sheet, ground, Image.fromarray(alpha)))
    if has_contrast and visible.min() < 160:
        # Beside darker ink, white is an eraser's trace or a fill, as it looks on a white page.
        alpha = np.where(darkest > 224, 0, alpha)
    return 255 - alpha
