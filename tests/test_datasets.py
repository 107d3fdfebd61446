import functools
import hashlib
import http.server
import shutil
import threading
import zipfile
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import prepared_sets

from oneglyph import Dataset
from oneglyph.datasets import download
from oneglyph.datasets.official import official_runs
from oneglyph.datasets.pairs import draw_pairs
from oneglyph.datasets.prepared import PreparedSet
from oneglyph.datasets.splits import TEST_ALPHABETS, alphabets, is_vinyals_test, split_for_training
from oneglyph.errors import DataError
from oneglyph.pictures.decoding import decode, digest
from oneglyph.pictures.preparation import Preparation


def names(dataset):
    return {f"{each.group}/{each.name}" for each in dataset.characters}


def test_omniglot_reads_alike_zipped_and_unpacked(small_omniglot, tmp_path):
    for archive in small_omniglot.iterdir():
        zipfile.ZipFile(archive).extractall(tmp_path)
    for part in (lambda data: data, official_runs):
        zipped, unpacked = (
            PreparedSet.of(part(Dataset.load(folder)), Preparation(16), to_measure=False)
            for folder in (small_omniglot, tmp_path)
        )
        assert zipped.names == unpacked.names
        assert np.array_equal(zipped.pictures, unpacked.pictures)


@pytest.fixture
def upstream(small_omniglot, tmp_path, monkeypatch):
    """A server on loopback in upstream's place. Gives its folder and the paths asked for."""
    served, asked = shutil.copytree(small_omniglot, tmp_path / "served"), []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *details):
            asked.append(self.path)

    server = http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=served))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    sums = {
        each.name: f"md5:{hashlib.md5(each.read_bytes()).hexdigest()}" for each in served.iterdir()
    }
    monkeypatch.setattr(download, "UPSTREAM", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setattr(download, "CHECKSUMS", sums)
    monkeypatch.setenv("ONEGLYPH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)
    yield served, asked
    server.shutdown()
    server.server_close()


def test_omniglot_is_downloaded_once(upstream):
    assert len(Dataset.load("omniglot").groups) == len(Dataset.load("omniglot").groups) == 23
    assert len(upstream[1]) == 3


def test_a_wrong_download_is_not_kept(upstream, tmp_path):
    (upstream[0] / "all_runs.zip").write_text("something else")
    with pytest.raises(DataError, match=r"cannot download all_runs\.zip.*MD5"):
        Dataset.load("omniglot")
    assert not list(tmp_path.glob("cache/*/all_runs.zip"))


@pytest.mark.parametrize(
    ("split", "groups", "pictures"),
    [
        ("background", 30, 19_280),
        ("koch", 30, 964 * 12),
        ("minimal-1", 5, 2720),
        ("minimal-2", 5, 3120),
    ],
)
def test_no_test_alphabet_reaches_training(omniglot, split, groups, pictures):
    parts = split_for_training(omniglot, split)
    training, validation = set(parts.training.groups), set(parts.validation.groups)
    assert (len(training), len(validation)) == (groups, 10)
    assert not (training | validation) & TEST_ALPHABETS
    assert not training & validation
    assert sum(len(each.drawings) for each in parts.training.characters) == pictures


def test_the_official_trials_come_from_the_test_alphabets(omniglot, model):
    def digests(dataset):
        return {
            digest(decode(one.source))[:6] for each in dataset.characters for one in each.drawings
        }

    test_pictures = digests(alphabets(omniglot, TEST_ALPHABETS))
    assert digests(official_runs(omniglot)) <= test_pictures
    assert not any(model.spec.trained_on(test_pictures))
    assert all(model.spec.trained_on(digests(alphabets(omniglot, ["Greek"]))))


def test_kochs_split_validates_on_other_drawers(omniglot):
    parts = split_for_training(omniglot, "koch")
    training, validation = (
        {one.name[-6:-4] for each in part.characters for one in each.drawings}
        for part in (parts.training, parts.validation)
    )
    assert (len(training), len(validation), training & validation) == (12, 4, set())


def test_the_other_splits_match_their_published_lists(omniglot, real_data):
    parts = split_for_training(omniglot, "vinyals")
    ours = {
        "train": parts.training,
        "val": parts.validation,
        "test": omniglot.where(is_vinyals_test),
    }
    for name, dataset in ours.items():
        lines = (real_data / "omniglot" / "vinyals" / f"{name}.txt").read_text().split()
        assert names(dataset) == {line.rpartition("/")[0] for line in lines}
    for number in (1, 2):
        listed = zipfile.ZipFile(real_data / "omniglot" / f"images_background_small{number}.zip")
        published = {name.split("/")[1] for name in listed.namelist() if name.endswith(".png")}
        assert set(split_for_training(omniglot, f"minimal-{number}").training.groups) == published


def test_other_data_holds_out_whole_classes(classes):
    parts = split_for_training(Dataset.load(classes), "background")
    assert (len(names(parts.training)), len(names(parts.validation))) == (24, 6)
    assert not names(parts.training) & names(parts.validation)


@given(prepared_sets(), st.integers(1, 50), st.integers(0, 99))
def test_pairs_are_balanced_and_stay_in_one_alphabet(data, per_group, seed):
    groups = len(data.group_names)
    pairs = draw_pairs(data, 2 * per_group * groups, np.random.default_rng(seed))
    first, second = data.picture_classes[pairs.pictures.T]
    assert np.array_equal(first == second, pairs.same)
    assert np.array_equal(data.class_groups[first], data.class_groups[second])
    assert (pairs.pictures[:, 0] != pairs.pictures[:, 1]).all()
    shares = Counter(zip(data.class_groups[first], pairs.same, strict=True))
    assert list(shares.values()) == [per_group] * 2 * groups


@given(prepared_sets())
def test_every_drawing_is_as_likely_to_be_drawn(data):
    largest = data.class_sizes.argmax()
    drawn = data.draw_distinct(np.full(3000, largest), 2, np.random.default_rng(0))
    for column in (drawn - data.class_starts[largest]).T:
        assert np.bincount(column) / 3000 == pytest.approx(1 / data.class_sizes[largest], abs=0.04)
