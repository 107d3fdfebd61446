"""One file and one history, whoever works on it and however that ends."""

import json
import os
import random
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from symbols import draw, write
from variations import saved
from workers import Team, stored

from oneglyph import Gallery, evaluate
from oneglyph.errors import GalleryError
from oneglyph.review.marks import Edit
from oneglyph.review.review import Review

TESTS = Path(__file__).parent
RELEASED = TESTS / "released/01eaa49"


def python(*arguments, **options):
    paths = os.pathsep.join(map(str, [TESTS, TESTS.parent / "benchmarks"]))
    command = [sys.executable, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": paths, "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(command, env=environment, capture_output=True, text=True, **options)


def disk_full_at(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("seed", range(3))
def test_two_clients_and_the_command_line_agree_with_a_plain_model(tmp_path, model, seed):
    path = tmp_path / "g"
    Gallery.open(path, model=model).history.forget()
    team = Team(path, model, random.Random(seed))
    for _ in range(150):
        team.act()
        assert stored(path) == team.now.stored()
    assert {"edit", "rename", "undo", "page", "StaleError"} <= team.outcomes.keys()
    history = Gallery.open(path, model=model).history
    for expected in reversed(team.past):
        history.undo(history.to_undo.id)
        assert stored(path) == expected.stored()
    assert (history.to_undo, stored(path)) == (None, ({}, {}))


def test_200_kills_leave_a_file_that_agrees_with_itself(tmp_path):
    result = python(TESTS / "workers.py", tmp_path, 200)
    assert result.returncode == 0, result.stderr
    assert int(result.stdout) > 5  # Kills that came in the middle of a write.


def test_an_undo_on_a_full_disk_fails_and_can_be_repeated(cli, gallery_file):
    cli("gallery", "remove", gallery_file, "s0")
    listed = cli("gallery", "history", gallery_file).stdout
    assert listed.splitlines()[1:] == ["1     add 8 examples", "2     remove 's0'"]
    cli("gallery", "undo", gallery_file, 2, status=2, preexec_fn=disk_full_at(2000))
    assert "s0" not in stored(gallery_file)[1]
    assert "undone: remove 's0'" in cli("gallery", "undo", gallery_file, 2).stderr
    assert stored(gallery_file)[1]["s0"] == 1


def test_a_large_addition_is_one_step(gallery, monkeypatch):
    monkeypatch.setattr("oneglyph.gallery.intake._CHUNK_PICTURES", 2)
    gallery.add_many(("new", draw(n)) for n in range(20, 27))
    assert gallery.history.undo(gallery.history.to_undo.id).description == "add 7 examples of 'new'"
    assert len(gallery) == 8


def test_forgetting_erases_removed_pictures(cli, gallery_file, key):
    cli("gallery", "remove", gallery_file, "s0")
    secret = (key / "s0.png").read_bytes()[50:150]
    assert secret in gallery_file.read_bytes()
    cli("gallery", "forget", gallery_file)
    assert secret not in gallery_file.read_bytes()
    assert (len(gallery := Gallery.open(gallery_file)), gallery.history.steps()) == (7, [])


@pytest.fixture
def released(tmp_path):
    for each in RELEASED.glob("runes.*"):
        shutil.copyfile(each, tmp_path / each.name)
    return tmp_path / "runes.gallery"


def assert_whole(path):
    expected = json.loads((RELEASED / "expected.json").read_text("utf-8"))
    with Gallery.open(path) as gallery:
        store = Review(gallery).store
        assert gallery.labels == expected["labels"]
        for page, wanted in zip(store.pages(), expected["pages"], strict=True):
            marks = [each for each in store.with_marks(page.id)[1] if not each.is_deleted]
            confirmed = [
                {"label": each.label, "box": list(each.box)} for each in marks if each.label
            ]
            assert wanted == {
                "name": page.name,
                "direction": page.direction,
                "symbols": len(marks),
                "confirmed": confirmed,
            }
    stored(path)


def test_released_files_become_one_and_stay_linked(released):
    assert_whole(released)
    assert sorted(each.name for each in released.parent.iterdir()) == [
        "runes.gallery",
        "runes.gallery.review.imported",
    ]
    review = Review(gallery := Gallery.open(released))
    thorn = next(each for each in review.read(1).marks if each.label == "þorn")
    review.edit(1, Edit(confirm=(thorn.id,), label="thurisaz"))
    assert ("þorn" in gallery.labels, gallery.labels["thurisaz"]) == (False, 2)


@pytest.mark.parametrize("moment", ["DROP TABLE", "INSERT INTO marks", "COMMIT", "set aside"])
def test_a_kill_during_the_migration_loses_nothing(released, moment):
    program = f"""
import os, signal
from oneglyph import Gallery
from oneglyph.gallery import migration
kill, upgrade = lambda *_: os.kill(os.getpid(), signal.SIGKILL), migration.upgrade
def traced(database, *others):
    database.set_trace_callback(lambda statement: statement.startswith({moment!r}) and kill())
    upgrade(database, *others)
migration.upgrade, migration.set_aside = traced, kill
Gallery.open({str(released)!r})
"""
    assert python("-c", program).returncode == -9
    assert_whole(released)


def test_a_released_gallery_that_cannot_be_changed_is_still_read(cli, released):
    before = released.read_bytes()
    assert "raido" in cli("gallery", "list", released, preexec_fn=disk_full_at(2000)).stdout
    assert released.read_bytes() == before
    assert_whole(released)


def test_pages_that_were_reviewed_before_any_example_are_kept(released):
    released.unlink()
    assert len(Review(Gallery.open(released)).store.pages()) == 3


def test_a_released_model_keeps_its_accuracy(omniglot):
    assert (
        evaluate(omniglot, model=RELEASED / "instant.onnx").accuracy.value >= 0.935
    )  # It had 94.5%.


def test_an_export_that_broke_off_is_no_key(cli, gallery_file, tmp_path):
    Gallery.open(gallery_file).add("z", saved(draw(9, side=200), "BMP"))
    cli(
        "gallery", "export", gallery_file, tmp_path / "key", status=2, preexec_fn=disk_full_at(9000)
    )
    with pytest.raises(GalleryError, match="did not finish"):
        Gallery.from_folder(tmp_path / "key")


def test_an_unzipped_key_is_refused_by_every_command(cli, key, tmp_path):
    shutil.copytree(key, (folder := tmp_path / "unzipped") / "key")
    picture = write(folder / "preview.png", draw(9))
    write(folder / "key/s8.png", draw(8))
    write(folder / "docs/chart.png", draw(10))
    for command in (["classify", folder, picture], ["gallery", "add", tmp_path / "g", folder]):
        assert "name that subfolder" in cli(*command, status=2).stderr


def test_odd_names_in_a_key_folder_give_their_labels(tmp_path, model):
    for symbol, name in enumerate([".", "slash", "star", "a "]):
        write(tmp_path / f"{name}.png", draw(symbol))
    (tmp_path / "oneglyph-labels.json").write_text('{"slash": "/", "star.png": "*"}')
    (gallery := Gallery.from_folder(tmp_path, model=model)).add("7" * 4301, draw(9))
    assert set(gallery.labels) == {".", "/", "*", "a", "7" * 4301}
