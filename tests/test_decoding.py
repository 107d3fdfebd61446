import os
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from symbols import draw
from variations import FORMS, saved, transparent

from oneglyph.errors import PictureError
from oneglyph.pictures import decoding
from oneglyph.pictures.decoding import decode
from oneglyph.pictures.folders import find_pictures

GREY = draw(1)


def with_eraser_trace():
    canvas = transparent(GREY, (0, 0, 0))
    canvas[2:10, 5:70] = 255
    return canvas


def on_a_card():
    """Opaque paper inside a transparent margin."""
    return np.pad(np.dstack([GREY] * 3 + [np.full_like(GREY, 255)]), ((9, 9), (9, 9), (0, 0)))


IN_MEMORY = {
    "PIL": Image.fromarray(GREY),
    "PIL LA": Image.fromarray(transparent(GREY, (0, 0, 0))).convert("LA"),
    "bool": GREY > 127,
    "bool, true for ink": GREY < 127,
    "uint16": GREY.astype(np.uint16) * 4 + 100,
    "int64": GREY.astype(np.int64),
    "float 0 to 1": GREY / 255,
    "float -1 to 1": GREY.astype(np.float32) / 127.5 - 1,
    "one channel": GREY[..., None],
    "RGB": np.dstack([GREY] * 3),
    "Fortran order": np.asfortranarray(np.dstack([GREY] * 3)),
    "opaque RGBA": np.dstack([GREY] * 3 + [np.full_like(GREY, 255)]),
    "float RGBA": transparent(GREY, (255, 255, 255)) / 255,
    "half-transparent ink": transparent(GREY, (0, 90, 200)) // 2,
    "eraser trace": with_eraser_trace(),
    "card": on_a_card(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_saved_form_gives_the_same_symbol(model, form):
    assert model.verify(GREY, FORMS[form](GREY)).score > 0.99


@pytest.mark.parametrize("kind", IN_MEMORY)
def test_every_form_in_memory_gives_the_same_symbol(model, kind):
    assert model.verify(GREY, IN_MEMORY[kind]).score > 0.98


def test_every_valid_real_file_is_read(real_data, gallery):
    files = [path for path in (real_data / "formats").glob("*/*") if path.suffix != ".txt"]
    results = gallery.classify_many(find_pictures([real_data / "formats"]))
    assert len(results) == len(files) > 100
    assert [result.error for result in results if result.error] == []


def test_all_exif_orientations_come_upright(real_data):
    first, *others = map(decode, sorted(real_data.glob("formats/exif-orientation/*.jpg")))
    assert len(others) == 7
    for pixels in others:
        assert np.abs(pixels.astype(int) - first).mean() < 10


@pytest.mark.parametrize("form", FORMS)
def test_a_cut_off_file_is_an_error(form):
    content = FORMS[form](draw(1, side=300))
    with pytest.raises(PictureError, match=r"damaged|cut off"):
        decode(content[: len(content) // 2])


@given(st.sampled_from(["PNG", "JPEG", "GIF", "BMP", "WEBP"]), st.integers(0), st.integers(0, 255))
def test_a_corrupted_file_is_read_or_refused(file_format, place, value):
    content = bytearray(saved(GREY, file_format))
    content[place % len(content)] = value
    try:
        pixels = decode(bytes(content))
    except PictureError:
        return
    assert pixels.dtype == np.uint8


@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        (b"", "empty"),
        (b"just some notes", "not a picture"),
        ("no-such-file.png", "No such file"),
        (np.zeros((3, 40, 40)), "1 to 4 channels"),
        (np.zeros((0, 4)), "no pixels"),
        (np.full((9, 9), np.nan), "NaN"),
        (17, "not int"),
    ],
)
def test_bad_input_names_its_cause(picture, cause):
    with pytest.raises(PictureError, match=cause):
        decode(picture)


def png_header(side):
    """A file that claims a size and holds no pixels, so only an early refusal can name the size."""
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    start = b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + struct.pack(">I", zlib.crc32(header))
    return start + b"\0\0\0\0IDAT"


@pytest.mark.parametrize("side", [11_000, 50_000])
def test_too_many_pixels_are_refused_before_decoding(side):
    with pytest.raises(PictureError, match=r"too large.*120,000,000"):
        decode(png_header(side))


def test_the_limits_admit_a_600_dpi_a3_scan():
    pixels = 7016 * 9921
    assert pixels < decoding.MAX_PIXELS
    assert pixels * 8 < decoding.MAX_BYTES


def test_too_large_a_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.tif").open("wb") as file:
        file.truncate(decoding.MAX_BYTES + 1)
    with pytest.raises(PictureError, match="too large"):
        decode(tmp_path / "huge.tif")


def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe.png")
    with pytest.raises(PictureError, match="not a file"):
        decode(tmp_path / "pipe.png")


def test_folders_are_searched_without_their_clutter(tmp_path):
    wanted = ["2.png", "10.JPG", "руны/ᚠ.HEIC"]
    clutter = ["Thumbs.db", "notes.txt", "._2.png", ".git/a.png", "__MACOSX/a.png", "png"]
    for name in wanted + clutter:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "руны" / "loop").symlink_to(tmp_path)
    assert list(find_pictures([tmp_path])) == [str(tmp_path / name) for name in wanted]


def test_a_hot_pixel_does_not_hide_a_deep_picture(model):
    deep = 400 + 5 * GREY.astype(np.uint16)
    deep[3, 3] = 65535
    assert model.verify(GREY, deep).score > 0.99


def test_a_broken_link_and_an_impossible_name_get_error_rows(gallery, tmp_path):
    (tmp_path / "self.png").symlink_to(tmp_path / "self.png")
    results = gallery.classify_many(find_pictures([tmp_path, "x" * 5000, "a\0b"]))
    assert [bool(each.error) for each in results] == [True] * 3
