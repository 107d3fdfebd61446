import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from symbols import draw
from variations import LOOKS, coloured, noisy, saved, shadow, tight

from oneglyph.errors import BlankPictureError
from oneglyph.pictures.ink import find_ink
from oneglyph.pictures.preparation import Preparation


@pytest.mark.parametrize("look", LOOKS)
def test_every_look_keeps_its_label(gallery, look):
    rng = np.random.default_rng(0)
    pictures = [LOOKS[look](draw(symbol, hand=1), rng) for symbol in range(4)]
    assert [each.label for each in gallery.classify_many(pictures)] == ["s0", "s1", "s2", "s3"]


def blank_pictures():
    rng, white = np.random.default_rng(0), np.full((200, 150), 255, np.uint8)
    paper = coloured(white, (0, 0, 0), (230, 220, 200))
    dusty = white.copy()
    dusty[50, 50] = 0
    return {
        "white": white,
        "black": 0 * white,
        "one pixel": white[:1, :1],
        "transparent": np.zeros((50, 50, 4), np.uint8),
        "dust": dusty,
        "grainy": saved(noisy(paper, 8, rng)),
        "grainy white": saved(noisy(coloured(white, (0, 0, 0), (255, 255, 255)), 8, rng)),
        "grainy JPEG": saved(noisy(paper, 4, rng), "JPEG"),
        "shadow": saved(noisy(paper * shadow(white, 0.2, rng), 2, rng)),
        "large": saved(noisy(cv2.resize(paper, (1500, 2000)), 5, rng), "JPEG"),
    }


@pytest.mark.parametrize(("name", "picture"), blank_pictures().items(), ids=blank_pictures())
def test_empty_paper_is_blank(gallery, name, picture):
    result = gallery.classify(picture, closed=True)
    assert (result.label, result.reason, result.candidates) == (None, "blank", ())


def test_the_grain_of_a_deep_scan_matches_nothing(gallery):
    for seed in range(5):
        grain = np.random.default_rng(seed).normal(3000, 10, (100, 100)).astype(np.uint16)
        assert gallery.classify(grain).label is None


def test_a_dot_stays_and_specks_go():
    grey = np.full((200, 200), 255, np.uint8)
    cv2.line(grey, (100, 70), (100, 160), 0, 8)
    cv2.circle(grey, (100, 46), 6, 0, cv2.FILLED)
    grey[120, 135] = 0
    cv2.circle(grey, (10, 10), 1, 0, cv2.FILLED)
    assert find_ink(grey).extent == pytest.approx((12, 125, 102), abs=4)


def test_a_filled_shape_is_not_taken_for_a_shadow():
    grey = np.full((96, 96), 220, np.uint8)
    cv2.circle(grey, (48, 48), 40, 120, cv2.FILLED)
    ink = find_ink(grey).pixels
    assert (ink[48, 48] > 200, ink[2, 2]) == (True, 0)


def test_a_frame_goes_but_a_tightly_cropped_square_stays(model):
    assert model.verify(np.pad(draw(1), 2), draw(1)).score > 0.95
    square = np.pad(np.full((60, 60), 255, np.uint8), 4)
    assert model.verify(square, np.pad(square, 20, constant_values=255)).same


def test_a_neighbours_scrap_is_left_out(model):
    line = np.hstack([tight(draw(n, side=120))[:40] for n in (2, 3)])
    crop = np.pad(tight(draw(1, side=120)), ((6, 6), (14, 6)), constant_values=255)
    crop[10:50, :8] = line[:, 20:28]
    assert find_ink(crop).extent[0] < crop.shape[1] - 15


@pytest.mark.parametrize("folder", ["scripts/*", "scripts-more/*", "documents/*/key"])
def test_real_symbols_are_not_called_blank(real_data, gallery, folder):
    for each in real_data.glob(folder):
        answers = gallery.classify_many(sorted(each.glob("*/*"))[::7])
        assert sum(one.reason == "blank" for one in answers) <= len(answers) / 100, each.name


def test_a_small_symbol_in_a_huge_frame_keeps_its_detail(model):
    frame = np.full((4000, 3000), 255, np.uint8)
    frame[3000:3080, 200:280] = draw(1)
    assert model.verify(frame, draw(1)).score > 0.95


@pytest.mark.parametrize("letters", ["bdpq", "69", "nu"])
def test_mirrored_and_turned_symbols_stay_different(model, letters):
    def letter(text, font):
        return cv2.putText(np.full((90, 90), 255, np.uint8), text, (20, 60), font, 2, 0, 2)

    examples = [letter(each, cv2.FONT_HERSHEY_SIMPLEX) for each in letters]
    queries = [letter(each, cv2.FONT_HERSHEY_DUPLEX) for each in letters]
    scores = model.scores(queries, examples)
    assert scores.argmax(axis=1).tolist() == list(range(len(letters)))
    assert not model.verify(examples[0], examples[0][::-1, ::-1]).same


@given(st.integers(0, 99), st.integers(0, 60), st.integers(0, 60))
def test_the_place_in_the_frame_hardly_matters(model, symbol, top, left):
    moved = np.pad(draw(symbol), ((top, 3), (left, 9)), constant_values=255)
    assert model.verify(moved, draw(symbol)).score > 0.9


@given(arrays.arrays(np.uint8, st.tuples(st.integers(1, 40), st.sampled_from([1, 2, 7, 40, 700]))))
def test_any_pixels_are_prepared_or_blank(pixels):
    try:
        prepared = Preparation(32).apply(pixels)
    except BlankPictureError:
        return
    assert prepared.shape == (32, 32)


def disc(colours):
    """A filled circle on white, cut from colours [200, 200, 3]."""
    inside = cv2.circle(np.zeros((200, 200), np.uint8), (100, 100), 70, 1, cv2.FILLED)
    return np.where(inside[..., None], colours, 255).astype(np.uint8)


def test_a_thing_cut_out_on_white_is_no_symbol_but_a_filled_shape_is(model):
    light = np.linspace(0.4, 1, 200)[:, None, None]
    fruit = disc(light * np.linspace((250, 60, 20), (190, 200, 40), 200))
    doubted = model.verify(fruit, fruit[:, ::-1])
    assert (doubted.same, "photo" in doubted.note) == (False, True)

    solid, half = disc(np.zeros(3)), disc(np.where(light > 0.7, 0, 255))
    cv2.circle(half, (100, 100), 68, (0, 0, 0), 5)
    assert model.verify(saved(disc(np.array([200, 0, 0])), "JPEG"), solid).same
    assert model.verify(half, solid).score < model.verify(half, half[:, ::-1]).score - 0.2


def test_a_tightly_cropped_pigpen_key_tells_its_letters_apart(model):
    def letter(sides, is_dotted):
        grey = np.full((40, 40), 255, np.uint8)
        for turns in sides:
            np.rot90(grey, turns)[:3] = 0
        return cv2.circle(grey, (20, 20), 3, 0, cv2.FILLED) if is_dotted else grey

    tight = [letter(sides, dot) for sides in ([0, 1], [0, 1, 2], [0, 1, 2, 3]) for dot in (0, 1)]
    scores = model.scores([np.pad(each, 12, constant_values=255) for each in tight], tight)
    assert scores.argmax(axis=1).tolist() == list(range(6))
