"""Each stage of finding and reading, alone, on data that is built by hand."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from symbols import draw, page_of

from oneglyph.layout.finder import CELL, DETAIL, SYMBOL_SIZE, Map, Sight
from oneglyph.layout.lines import chained, skew_of
from oneglyph.layout.pieces import pieces_in
from oneglyph.layout.runs import Runs, best_way
from oneglyph.layout.scale import survey
from oneglyph.layout.view import View
from oneglyph.reading.groups import Groups
from oneglyph.reading.samples import Samples
from oneglyph.reading.words import separator_for
from oneglyph.results import Box


@given(
    st.integers(0, 3),
    st.sampled_from(["ltr", "columns-rtl"]),
    st.integers(3, 16),
    st.integers(2, 8),
)
def test_a_view_finds_its_way_back_to_the_page(turns, direction, x, y):
    page, view = np.zeros((12, 20), np.uint8), View(Box(3, 2, 17, 9), direction, turns)
    page[y, x] = 1
    ((row, column),) = np.argwhere(view.of(page))
    seen = np.array([[column, row, column + 1, row + 1]], float)
    assert view.boxes_to_page(seen).tolist() == [[x, y, x + 1, y + 1]]
    assert view.boxes_from_page(view.boxes_to_page(seen)).tolist() == seen.tolist()


@pytest.mark.parametrize("scale", [0.3, 1, 4])
@pytest.mark.parametrize("is_light", [False, True])
def test_the_survey_finds_the_size_and_the_polarity(scale, is_light):
    page = cv2.resize(
        page_of([[*range(8)]] * 3), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA
    )
    with ThreadPoolExecutor(1) as pool:
        writing = survey(255 - page if is_light else page, pool)
    assert (writing.size, writing.is_light) == (pytest.approx(45 * scale, rel=0.3), is_light)


def test_a_blob_is_cut_between_the_centres_that_its_cells_point_to():
    grey, maps = (
        np.zeros((32 * DETAIL, 64 * DETAIL), np.uint8),
        np.zeros((len(Map), 16, 32), np.float32),
    )
    grey[14 * DETAIL : 18 * DETAIL, 12 * DETAIL : 52 * DETAIL] = 255
    columns = (np.arange(32) + 0.5) * CELL
    maps[[Map.WRITING, Map.CENTRE, Map.JOINT]] = np.reshape([5, -9, -9], (3, 1, 1))
    maps[Map.CENTRE, 8, [10, 20]] = 2
    maps[Map.ALONG] = (np.where(columns < 30, 21, 41) - columns) / SYMBOL_SIZE
    tones = np.stack([np.ones((8, 16), np.float32), np.zeros((8, 16), np.float32)])
    pieces = pieces_in(Sight(maps, tones, grey), 0, 0, 1)
    assert pieces.boxes.tolist() == [[12, 14, 30, 18], [30, 14, 52, 18]]
    assert pieces.blobs[0] == pieces.blobs[1]


def test_lines_are_followed_where_they_fan_out():
    x = np.tile(np.arange(30) * 25.0, 5)
    lines = np.repeat(np.arange(5), 30)
    y = 30 * lines + x * (0.1 + 0.04 * (lines - 2))
    assert skew_of(x, 30 * lines + 0.1 * x, np.ones(150)) == pytest.approx(0.1, abs=0.005)
    found = chained(x, y - 0.1 * x, np.full(150, 20), np.ones(150))
    assert [lines[each].tolist() for each in found] == [[n] * 30 for n in range(5)]


@given(st.integers(0, 999))
def test_the_best_way_is_the_best_of_all(seed):
    rng, spans = np.random.default_rng(seed), [(a, b) for a in range(4) for b in range(a + 1, 5)]
    chances, dirt, weights = rng.random(len(spans)), rng.random(4), rng.random(4)

    def worth(chosen):
        covered = [piece for run in chosen for piece in range(*spans[run])]
        gains = sum(chances[run] * weights[slice(*spans[run])].sum() for run in chosen)
        return (
            -1
            if len(set(covered)) < len(covered)
            else gains + 0.7 * np.delete(dirt * weights, covered).sum()
        )

    everything = (
        each for count in range(5) for each in itertools.combinations(range(len(spans)), count)
    )
    runs = Runs(*np.array(spans).T, None, None)
    assert worth(best_way(runs, chances, dirt, weights)) == pytest.approx(
        max(map(worth, everything))
    )


def test_a_sample_does_not_depend_on_its_company_and_shows_its_marks(model):
    dotted = np.pad(255 - draw(1), ((20, 0), (0, 0)))
    cv2.circle(dotted, (40, 8), 4, 255, cv2.FILLED)
    alone, among = (
        Samples.of([dotted], model),
        Samples.of([255 - draw(1), dotted, dotted[::-1].copy()], model),
    )
    assert np.allclose(alone.details[0], among.details[1], atol=1e-6)
    assert (among.marks[:, :2] > 0.5).tolist() == [[False, False], [True, False], [False, True]]


def test_groups_keep_their_numbers_from_call_to_call(model):
    groups = Groups(model, lambda evidence, *_: evidence[:, 2] - 0.99)
    first, later = (
        Samples.of([255 - draw(n) for n in each], model) for each in ([5, 7, 7], [9, 5, 7])
    )
    assert (groups.assign(first), groups.assign(later)) == ([2, 1, 1], [3, 2, 1])


def test_letters_are_written_together_and_names_apart():
    assert (separator_for(["a", "q\u0307", "ch"]), separator_for(["a", "fehu", "uruz"])) == (
        "",
        " ",
    )
