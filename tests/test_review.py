import numpy as np
import pytest
from symbols import draw, page_of
from variations import saved

from oneglyph import Gallery
from oneglyph.errors import StaleError
from oneglyph.pictures.decoding import NamedBytes
from oneglyph.results import Box
from oneglyph.review.marks import Edit
from oneglyph.review.review import Review

STRANGER = 20
ROWS = [[0, 1, 2, STRANGER, 3], [STRANGER, 4, 5, STRANGER, 6]]


@pytest.fixture
def review(gallery):
    review = Review(gallery)
    list(review.add_pages(page_of(ROWS), "ltr"))
    return review


def labels(review):
    return [each.label for each in review.read(1).page.symbols]


def edit(review, *, confirm=(), delete=(), **others):
    """With places on the page instead of ids."""
    read = review.read(1)
    marks = read.marks
    confirm, delete = (tuple(marks[place].id for place in each) for each in (confirm, delete))
    review.edit(1, Edit(confirm=confirm, delete=delete, revision=read.stored.revision, **others))


def undo(gallery):
    gallery.history.undo(gallery.history.to_undo.id)


def test_a_correction_teaches_the_rest_and_can_be_taken_back(review, gallery):
    before = labels(review)
    edit(review, confirm=[3], label="typo")
    edit(review, confirm=[3], label="new")
    assert [place for place, label in enumerate(labels(review)) if label == "new"] == [3, 5, 8]
    assert "typo" not in gallery.labels
    undo(gallery)
    assert (labels(review).count("typo"), "new" in gallery.labels) == (3, False)
    undo(gallery)
    assert (labels(review), len(gallery)) == (before, 8)


def test_what_is_confirmed_outlasts_any_reading(review, gallery):
    edit(review, confirm=[0], label="s7")
    edit(review, delete=[1])
    gallery.remove("s7")
    review.find_again(1)
    assert labels(review)[:2] == ["s7", "s2"]
    assert len(labels(review)) == 9


def test_a_box_drawn_by_mistake_hides_nothing_from_the_search(review):
    before = labels(review)
    edit(review, draw=(Box(0, 0, 500, 250),))
    edit(review, delete=[[each.is_drawn for each in review.read(1).marks].index(True)])
    review.find_again(1)
    assert labels(review) == before


def test_a_moved_box_keeps_its_label_and_undo_outlasts_another_page(review, gallery):
    edit(review, confirm=[3], label="new")
    edit(review, delete=[3], draw=(Box(318, 38, 402, 122),), label="new")
    assert (review.read(1).marks[3].label, gallery.labels["new"]) == ("new", 1)
    list(review.add_pages(page_of(ROWS[:1]), "ltr"))
    for _ in range(3):
        undo(gallery)
    assert "new" not in gallery.labels


def test_drawn_boxes_take_their_place_in_reading_order(review):
    before, boxes = labels(review), [each.box for each in review.read(1).marks]
    edit(review, delete=[0, 1, 2, 3, 4, 7])
    edit(review, draw=tuple(boxes[place] for place in (7, 2, 4, 0, 3, 1)))
    assert labels(review) == before
    assert [each.line for each in review.read(1).page.symbols] == [1] * 5 + [2] * 5
    edit(review, draw=(Box(0, 0, 9, 9),))
    assert review.read(1).page.symbols[0].reason == "blank"


def test_a_drawn_box_stays_in_its_own_column_of_text(gallery):
    review = Review(gallery)
    list(review.add_pages(page_of([[*range(8), 0, None, None, *range(8), 0]] * 5), "ltr"))
    before = review.read(1).marks[58]
    edit(review, delete=[58], draw=(before.box._replace(top=before.box.top - 9),))
    after = review.read(1).marks[58]
    assert (after.is_drawn, after.line, before.line) == (True, 7, 7)


def test_the_work_survives_a_restart(gallery_file):
    def started():
        return Review(Gallery.open(gallery_file))

    first = started()
    list(first.add_pages(page_of(ROWS), "rtl"))
    edit(first, confirm=[1], label="new")
    assert started().read(1).page.to_json() == first.read(1).page.to_json()
    edit(started(), confirm=[1], label=None)
    assert "new" not in Gallery.open(gallery_file).labels


def test_crops_are_reviewed_on_one_sheet_under_their_own_names(gallery):
    review = Review(gallery)
    crops = [NamedBytes(saved(draw(n, 1, side=60 + 40 * n)), f"{n}.png") for n in range(8)]
    error, page = review.add_crops([NamedBytes(b"", "empty.png"), *crops])
    assert error == "empty.png: the file is empty"
    read = review.read(page.id).page.symbols
    assert [(each.path, each.label) for each in read] == [(f"{n}.png", f"s{n}") for n in range(8)]


def test_renaming_reaches_confirmed_symbols_and_their_examples_follow_corrections(review, gallery):
    edit(review, confirm=[3], label="new ")
    gallery.rename("new", "newer")
    assert review.read(1).marks[3].label == "newer"
    edit(review, confirm=[3], label="other")
    assert {"new", "newer", "other"} & gallery.labels.keys() == {"other"}


def test_an_example_that_two_symbols_share_stays_while_one_is_confirmed(review, gallery):
    (copy,) = review.add_pages(NamedBytes(saved(page_of(ROWS)), "copy.png"), "ltr")
    review.edit(copy.id, Edit(confirm=(review.read(copy.id).marks[3].id,), label="new"))
    edit(review, confirm=[3], label="new")
    edit(review, confirm=[3])
    assert gallery.labels["new"] == 1


def test_ids_are_never_used_again(review, gallery):
    seen = {each.id for each in review.read(1).marks}
    for _ in range(3):
        edit(review, draw=(Box(0, 0, 40, 40),))
        (drawn,) = {each.id for each in review.read(1).marks if each.is_drawn}
        assert drawn not in seen
        seen.add(drawn)
        undo(gallery)


def test_a_box_round_a_faint_symbol_stores_it_and_not_its_neighbour(gallery):
    page = np.full((160, 300), 255, np.uint8)
    page[40:120, 30:110] = draw(0)
    page[40:120, 90:170] = np.minimum(page[40:120, 90:170], 205 + draw(STRANGER) // 5 - 1)
    list((review := Review(gallery)).add_pages(page, "ltr"))
    edit(review, draw=(Box(93, 44, 166, 116),), label="faint")
    assert gallery.classify(draw(STRANGER, 1)).label == "faint"


def test_searching_again_keeps_what_overhangs_a_settled_symbol(real_data, model):
    folders = sorted(
        each for each in (real_data / "scripts/cipher-copiale").iterdir() if each.is_dir()
    )
    (key := Gallery(model=model)).add_many((each.name, min(each.iterdir())) for each in folders)
    review = Review(key)
    list(review.add_pages(min((real_data / "pages/copiale-lines").glob("T2_0000*")), "ltr"))
    before = review.read(1)
    for place in range(0, len(before.marks), 2):
        edit(review, confirm=[place], label=before.page.symbols[place].text)
    edit(review, delete=[5])
    review.find_again(1)
    after = [each.box for each in review.read(1).marks]
    assert before.marks[5].box not in after
    assert len(after) >= len(before.marks) - 1
    assert [each for each in after if each in {m.box for m in before.marks[::2]}] == [
        m.box for m in before.marks[::2]
    ]


def test_a_label_keeps_an_example_while_symbols_are_confirmed_with_it(review, gallery):
    edit(review, confirm=range(10), label="x")
    edit(review, confirm=range(0, 10, 2), label="y")
    assert gallery.labels["x"] == 1


def test_a_stale_edit_neither_doubles_a_box_nor_revives_a_renamed_label(review, gallery):
    first, seen = review.read(1).marks[0].id, gallery.history.to_undo.id
    edit(review, draw=(Box(0, 0, 40, 40),))
    gallery.rename("s0", "zero")
    for stale in (Edit(draw=(Box(0, 0, 41, 40),)), Edit((first,), "s0", step=seen)):
        with pytest.raises(StaleError):
            review.edit(1, stale)
    review.edit(1, Edit((first,), "s0", step=gallery.history.to_undo.id))
