import itertools
import shutil
import tempfile
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image
from symbols import draw, write, write_classes
from variations import saved

from oneglyph import Gallery
from oneglyph.errors import BlankPictureError, GalleryError, PictureError

BLANK = np.full((40, 40), 255, np.uint8)
RING = np.where(np.abs(np.hypot(*np.indices((80, 80)) - 40) - 25) < 2, 0, 255).astype(np.uint8)


def test_another_hand_gets_the_right_label(gallery):
    result = gallery.classify(draw(3, hand=1))
    assert (result.label, result.reason, result.error) == ("s3", None, None)
    assert result.probability == result.candidates[0].probability > 0.5
    scores = [each.score for each in result.candidates]
    assert len(scores) == 3
    assert scores == sorted(scores, reverse=True)


def test_a_stranger_is_unknown_unless_the_key_is_closed(gallery):
    assert (gallery.classify(RING).label, gallery.classify(RING).reason) == (None, "unknown")
    closed = gallery.classify(RING, closed=True, top=99)
    assert closed.label == closed.candidates[0].label
    assert sum(each.probability for each in closed.candidates) == pytest.approx(1)


def test_a_key_of_one_label_can_still_say_unknown(model):
    gallery = Gallery(model=model)
    gallery.add("only", draw(1))
    assert [each.label for each in gallery.classify_many([draw(1, 1), RING])] == ["only", None]


def test_one_bad_picture_does_not_stop_the_rest(gallery):
    results = gallery.classify_many([draw(0), "gone.png", BLANK, b"junk", draw(1)])
    assert [each.label for each in results] == ["s0", None, None, None, "s1"]
    assert results[1].error.startswith("gone.png: No such file")
    assert (results[2].reason, results[2].error) == ("blank", None)
    with pytest.raises(PictureError, match=r"gone\.png"):
        gallery.classify("gone.png")


def test_results_stream_from_an_endless_source(gallery):
    results = gallery.classify_each(draw(number % 8) for number in itertools.count())
    assert [each.label for each in itertools.islice(results, 80)] == [
        f"s{n % 8}" for n in range(80)
    ]


def test_a_label_may_have_two_shapes(gallery):
    gallery.add("s0", draw(50))
    assert [gallery.classify(draw(symbol, 1)).label for symbol in (0, 50)] == ["s0", "s0"]


def test_subfolders_are_labels_in_one_unicode_form(tmp_path, model):
    for number, label in enumerate(["é", unicodedata.normalize("NFD", "é"), "a", "A", "v1.2"]):
        write(tmp_path / label / f"{number}.png", draw(number))
    write(tmp_path / "b.c.PNG", draw(9))
    labels = Gallery.from_folder(tmp_path, model=model).labels
    assert labels == {"A": 1, "a": 1, "b.c": 1, "v1.2": 1, "é": 2}


def test_a_key_does_not_silently_lose_a_label(tmp_path, model):
    write_classes(tmp_path, [1, 2], hands=1)
    write(tmp_path / "s1" / "blank.png", BLANK)
    assert [each.label for each in Gallery.from_folder(tmp_path, model=model).left_out] == ["s1"]
    (tmp_path / "lost.png").write_text("junk")
    with pytest.raises(GalleryError, match=r"'lost' has no example.*lost\.png"):
        Gallery.from_folder(tmp_path, model=model)


def test_the_same_picture_twice_changes_nothing(gallery, key):
    for again in (key / "s1.png", draw(1), Image.fromarray(draw(1)), saved(draw(1), "BMP")):
        assert not gallery.add("s1", again).added
    assert len(gallery) == 8


def test_an_example_like_another_labels_is_pointed_out(gallery):
    assert gallery.add("twin", draw(2)).resembles == "s2"
    assert gallery.add("s3", draw(3, 1)).resembles is None
    assert gallery.add("new", RING).resembles is None


def test_unusable_examples_are_refused(gallery):
    with pytest.raises(BlankPictureError):
        gallery.add("x", BLANK)
    with pytest.raises(GalleryError, match="some text"):
        gallery.add("", draw(1))
    outcomes = gallery.add_many([("x", b"junk"), ("y", RING), ("bad\udcff", RING)])
    assert [(each.added, bool(each.error)) for each in outcomes] == [
        (False, True),
        (True, False),
        (False, True),
    ]


def test_rename_merges_only_when_asked(gallery):
    gallery.rename("s1", "one")
    gallery.rename("one", "one")
    assert gallery.classify(draw(1, 1)).label == "one"
    with pytest.raises(GalleryError, match="exists"):
        gallery.rename("one", "s2")
    gallery.add("s2", draw(1))
    gallery.rename("one", "s2", merge=True)
    assert (gallery.labels["s2"], "one" in gallery.labels) == (2, False)


def test_remove_a_label_or_one_example(gallery):
    gallery.add("s1", draw(1, 1))
    first, second = gallery.examples("s1")
    assert gallery.remove("s1", example=first.id) == 1
    assert gallery.examples("s1") == [second]
    with pytest.raises(GalleryError, match="no example"):
        gallery.remove("s2", example=second.id)
    assert gallery.remove("s1") == 1
    assert gallery.classify(draw(1), closed=True).label != "s1"
    with pytest.raises(GalleryError, match="no label 's1'"):
        gallery.remove("s1")


@given(st.lists(st.text(min_size=1), min_size=1, max_size=5))
@example(["/", "..", "=", "+", "<b>", "🙂", "a", "A", "CON", " ", ".x", "\0", "007", "é" * 300])
@example(["__MACOSX", "label (1)", "oneglyph-labels.json", "a/../../b", "x.png", "C:\\x"])
def test_any_label_survives_the_store_and_the_export(model, labels):
    labels = {unicodedata.normalize("NFC", label.strip() or label) for label in labels}
    with tempfile.TemporaryDirectory() as scratch:
        path, folder = Path(scratch, "g"), Path(scratch, "out")
        with Gallery.open(path, model=model) as gallery:
            gallery.add_many((label, draw(number)) for number, label in enumerate(labels))
        with Gallery.open(path, model=model) as gallery:
            assert gallery.export(folder) == len(labels)
        assert set(Gallery.from_folder(folder, model=model).labels) == labels
        assert set(Path(scratch).iterdir()) == {path, folder}
        names = [each.name.casefold() for each in folder.iterdir()]
        assert len(set(names)) == len(names)


def test_export_gives_back_the_original_files_and_overwrites_nothing(tmp_path, model):
    files = [write(tmp_path / str(hand) / "same name.jpg", draw(1, hand)) for hand in range(2)]
    gallery = Gallery(model=model)
    webp = saved(draw(2), "WEBP")
    gallery.add_many(("x", each) for each in [*files, webp])
    gallery.export(tmp_path / "out")
    exported = {path.read_bytes(): path.suffix for path in (tmp_path / "out" / "x").iterdir()}
    assert exported == {files[0].read_bytes(): ".jpg", files[1].read_bytes(): ".jpg", webp: ".webp"}
    with pytest.raises(GalleryError, match="not an empty folder"):
        gallery.export(tmp_path / "out")


def test_threads_can_share_a_gallery(gallery):
    def work(symbol):
        gallery.add(f"s{symbol}", draw(symbol))
        return gallery.classify(draw(symbol)).label

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8, 40))) == [f"s{symbol}" for symbol in range(8, 40)]


def test_a_source_may_reuse_one_buffer(gallery):
    def frames():
        buffer = draw(0)
        for symbol in range(8):
            buffer[:] = draw(symbol)
            yield buffer

    assert [each.label for each in gallery.classify_many(frames())] == [f"s{n}" for n in range(8)]


def test_one_picture_is_not_taken_for_many(gallery):
    for one in ("a.png", draw(1), np.dstack([draw(1)] * 3), Image.fromarray(draw(1))):
        with pytest.raises(PictureError, match="this is one"):
            gallery.classify_many(one)
    assert [each.label for each in gallery.classify_many(np.stack([draw(1)] * 2))] == ["s1"] * 2


def test_duplicates_are_known_by_their_pixels_and_shape(gallery):
    assert not gallery.add("s1", np.dstack([draw(1)] * 3)).added
    assert gallery.add("s1", draw(1).reshape(40, 160)).added


def test_a_key_one_folder_too_high_is_refused(tmp_path, key, model):
    shutil.copytree(key, tmp_path / "unzipped" / "key")
    with pytest.raises(GalleryError, match="one subfolder 'key'"):
        Gallery.from_folder(tmp_path / "unzipped", model=model)
    assert len(Gallery.from_folder(write_classes(tmp_path / "one", [1]), model=model)) == 4


def test_a_drawing_in_an_unreadable_format_is_mentioned(tmp_path, model, caplog):
    write(tmp_path / "a.png", draw(1))
    (tmp_path / "b.svg").touch()
    assert Gallery.from_folder(tmp_path, model=model).labels == {"a": 1}
    assert "b.svg" in caplog.text
