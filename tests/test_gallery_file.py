"""Nothing that was acknowledged is lost, and no other file is harmed."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from symbols import draw

from oneglyph import Gallery
from oneglyph.errors import GalleryError


def writer(path, body):
    """A process in which `add(n)` adds symbol n and acknowledges it on standard output."""
    program = f"""
import os, resource, signal
from symbols import draw
from variations import saved
from oneglyph import Gallery, OneglyphError
gallery = Gallery.open({str(path)!r})
def add(number):
    gallery.add(str(number), draw(number))
    print(number, flush=True)
{body}
"""
    root = Path(__file__).parent
    prelude = f"import sys; sys.path += {[str(root), str(root.parent / 'benchmarks')]!r}"
    return subprocess.Popen(
        [sys.executable, "-c", prelude + program], stdout=subprocess.PIPE, text=True
    )


def assert_whole(path, model, labels):
    with Gallery.open(path, model=model) as gallery:
        assert set(gallery.labels) == set(labels)
        assert gallery.classify(draw(int(labels[-1]))).label == labels[-1]
        assert gallery.add("more", draw(9999)).added
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_kill_in_mid_write(tmp_path, model):
    path = tmp_path / "g"
    # The kill comes at the commit, by which time the large pictures have spilled into the file.
    process = writer(
        path,
        """
for number in range(3):
    add(number)
kill = lambda statement: statement == "COMMIT" and os.kill(os.getpid(), signal.SIGKILL)
gallery.store._connection.set_trace_callback(kill)
gallery.add_many((f"large {n}", saved(draw(n, side=1500), "BMP")) for n in range(4))
""",
    )
    acknowledged = process.communicate()[0].split()
    assert process.returncode == -9
    assert path.stat().st_size > 1_000_000
    assert_whole(path, model, acknowledged)


def test_a_full_disk(tmp_path, model):
    # A limit on file size fails writes the way a full disk does, and needs no special rights.
    process = writer(
        tmp_path / "g",
        """
resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))
try:
    for number in range(500):
        add(number)
except OneglyphError:
    assert gallery.classify(draw(number), closed=True).label != str(number)
    sys.exit(7)
""",
    )
    acknowledged = process.communicate()[0].split()
    assert process.returncode == 7
    assert_whole(tmp_path / "g", model, acknowledged)


def test_writers_that_start_at_once(tmp_path, model):
    starts = (0, 100, 200)
    processes = [writer(tmp_path / "g", f"for n in range(30): add({s} + n)") for s in starts]
    acknowledged = [label for each in processes for label in each.communicate()[0].split()]
    assert len(acknowledged) == 90
    assert_whole(tmp_path / "g", model, acknowledged)


def test_an_open_gallery_sees_what_others_change(tmp_path, model):
    first, second = (Gallery.open(tmp_path / "a?b#c.gallery", model=model) for _ in range(2))
    assert (len(first), list(tmp_path.iterdir())) == (0, [])
    first.add("a", draw(1))
    assert second.classify(draw(1)).label == "a"
    first.rename("a", "b")
    assert second.classify(draw(1)).label == "b"
    assert [path.name for path in tmp_path.iterdir()] == ["a?b#c.gallery"]


def foreign_database(path, model):
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE examples (x)")


def newer_gallery(path, model):
    Gallery.open(path, model=model).add("a", draw(1))
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 3")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path, model: path.write_text("my thesis " * 50), "not a gallery"),
        (lambda path, model: path.write_text("x"), "not a gallery"),
        (foreign_database, "not a gallery"),
        (newer_gallery, "needs a newer oneglyph"),
    ],
)
def test_other_files_are_refused_and_untouched(tmp_path, model, make, cause):
    path = tmp_path / "g"
    make(path, model)
    before = path.read_bytes()
    with pytest.raises(GalleryError, match=cause):
        Gallery.open(path, model=model).add("b", draw(2))
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_another_model_embeds_again(tmp_path, model, tiny_model_file, caplog):
    caplog.set_level("INFO", "oneglyph")
    Gallery.open(tmp_path / "g", model=model).add_many((f"s{n}", draw(n)) for n in range(5))
    for each, embeds in [(model, 0), (tiny_model_file, 1), (tiny_model_file, 0), (model, 1)]:
        caplog.clear()
        best = Gallery.open(tmp_path / "g", model=each).classify(draw(3)).candidates[0]
        assert (best.label, best.score) == ("s3", pytest.approx(1, abs=1e-4))
        assert caplog.text.count("embedding 5 examples") == embeds
