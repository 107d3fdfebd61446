import re
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import prepared_sets
from symbols import write, write_classes

from oneglyph import Dataset, OneglyphError, evaluate
from oneglyph.errors import DataError
from oneglyph.evaluation import intervals
from oneglyph.evaluation.episodes import answer, draw_episodes
from oneglyph.evaluation.protocols import Subject, run_protocol
from oneglyph.evaluation.verification import best_threshold, equal_error_rate, roc_auc
from oneglyph.pictures.preparation import Preparation

PROTOCOLS = [
    "official",
    "validation",
    "all-drawers",
    "episodes",
    "verification",
    "between-alphabets",
]


def measure(protocol, folder, scorer):
    subject = Subject(Preparation(8), scorer)
    return run_protocol(protocol, Dataset.load(folder), subject, way=20, shot=1, seed=0).evaluation


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_constant_model_is_no_better_than_chance(small_omniglot, protocol):
    result = measure(protocol, small_omniglot, lambda data: lambda a, b: np.ones((len(a), len(b))))
    assert result.accuracy.value == (0.5 if protocol == "verification" else 0)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_model_that_knows_the_classes_is_always_right(small_omniglot, protocol):
    def scorer(data):
        return lambda a, b: 1.0 * np.equal.outer(data.picture_classes[a], data.picture_classes[b])

    assert measure(protocol, small_omniglot, scorer).accuracy.value == 1


@given(prepared_sets(), st.integers(2, 9), st.integers(1, 2), st.integers(0, 99))
def test_no_query_is_its_own_example(data, way, shot, seed):
    for episodes in draw_episodes(data, count=10, way=way, shot=shot, seed=seed):
        pictures = np.concatenate([episodes.queries[..., None], episodes.support], axis=2)
        classes = data.picture_classes[pictures]
        assert (classes == classes[..., :1]).all()
        assert len(set(data.class_groups[classes].ravel())) == 1
        for episode, its_classes in zip(pictures, classes, strict=True):
            assert len(set(episode.ravel())) == episode.size
            assert len(set(its_classes[:, 0])) == len(episode) <= way


@given(prepared_sets(), st.sampled_from([1, 200]))
def test_answers_match_a_plain_loop(data, count):
    table = np.random.default_rng(0).random((len(data.pictures),) * 2)
    for episodes in draw_episodes(data, count=count):
        expected = [
            [table[query, support[:, 0]].argmax() == place for place, query in enumerate(queries)]
            for queries, support in zip(episodes.queries, episodes.support, strict=True)
        ]
        assert answer(episodes, lambda a, b: table[np.ix_(a, b)]).right.tolist() == expected


def test_wilsons_interval():
    estimate = intervals.binomial(np.arange(400) < 384)
    assert (estimate.low, estimate.high) == pytest.approx((0.936, 0.9752), abs=1e-4)


def test_repeating_trials_does_not_narrow_the_interval():
    classes = np.arange(40)
    few, many = (
        intervals.mean_of_groups([(np.tile(classes < 30, times), np.tile(classes, times))])
        for times in (1, 100)
    )
    assert few == many
    assert few.low < 0.7 < 0.8 < few.high


def test_verification_figures():
    rng = np.random.default_rng(0)
    same = np.arange(4000) % 2 == 0
    scores = (rng.normal(size=4000) + 2 * same).round(1)
    differences = np.subtract.outer(scores[same], scores[~same])
    assert roc_auc(scores, same) == pytest.approx((np.sign(differences).mean() + 1) / 2)
    assert equal_error_rate(scores, same) == pytest.approx(0.159, abs=0.015)
    assert best_threshold(scores, same) == pytest.approx(1, abs=0.3)


def test_blank_pictures_count_against_a_model(tmp_path, model):
    write_classes(tmp_path, range(4), hands=2)
    assert evaluate(tmp_path, model=model).accuracy.value == 1
    for tone, name in enumerate(["a/0.png", "a/1.png", "b/0.png", "b/1.png"]):
        write(tmp_path / name, np.full((9, 9), tone, np.uint8))
    assert evaluate(tmp_path, model=model).accuracy.value < 0.7


def test_classes_that_a_model_trained_on_are_refused(classes, tiny_model_file, tmp_path):
    moved = shutil.copytree(classes, tmp_path / "renamed")
    with pytest.raises(DataError, match="trained on 24 of these classes"):
        evaluate(moved, model=tiny_model_file)
    others = write_classes(tmp_path / "others", range(200, 210))
    assert evaluate(others, model=tiny_model_file).accuracy.value > 0.5


def test_a_model_is_not_scored_on_the_other_split(small_omniglot, model):
    with pytest.raises(DataError, match="vinyals"):
        evaluate(small_omniglot, model=model, protocol="between-alphabets")


def test_the_shipped_model_transfers_to_mnist(real_data, model):
    assert evaluate(real_data / "scripts" / "mnist", model=model).accuracy.low > 0.703


@pytest.mark.parametrize("protocol", ["all-drawers", "verification"])
def test_a_report_is_one_self_contained_page(small_omniglot, model, tmp_path, protocol):
    evaluate(small_omniglot, model=model, protocol=protocol, report=tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert {"Accuracy by alphabet", "ROC", "Learning curves"} <= set(re.findall("<h2>(.*?)<", page))
    assert set(re.findall(r'(?:src|href)="(\w+)', page)) == {"data"}


def test_a_report_shows_mistakes_with_names_as_text(tmp_path, model):
    data = write_classes(tmp_path / "<i>data", range(3))
    shutil.copytree(data / "s0", data / "<script>")
    evaluate(data, model=model, report=tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert page.count("data:image/png") >= 3
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert "<i>" not in page


def test_a_copy_of_a_picture_is_not_its_example(tmp_path, model):
    for folder in write_classes(tmp_path, range(3), hands=1).iterdir():
        shutil.copy(folder / "0.png", folder / "0 copy.png")
    with pytest.raises(DataError, match="2 or more pictures"):
        evaluate(tmp_path, model=model)


def test_a_report_replaces_only_a_report(classes, model, tmp_path):
    for _ in range(2):
        evaluate(classes, model=model, way=2, report=tmp_path / "r.html")
    (tmp_path / "r.html").write_text("<!doctype html>my own page")
    with pytest.raises(OneglyphError, match="not a report"):
        evaluate(classes, model=model, report=tmp_path / "r.html")
