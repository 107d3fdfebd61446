"""Training the parts that find symbols, on one font and a few made-up drawings."""

import json

import matplotlib
import numpy as np
import pytest

from oneglyph import Dataset
from oneglyph.model.judges import shipped_judges
from oneglyph.runtime import session_of
from oneglyph.training.judges.fitting import fit_choice
from oneglyph.training.parts import train_part
from oneglyph.training.segmenters import train
from oneglyph.training.segmenters.finder import FinderLessons
from oneglyph.training.segmenters.ink import InkLessons
from oneglyph.training.synthetic import fonts
from oneglyph.training.synthetic.alphabets import Library


@pytest.fixture(autouse=True)
def one_font(monkeypatch):
    bundled = f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans.ttf"
    monkeypatch.setattr(fonts, "_system_fonts", lambda: {"a.ttf": bundled})
    for collection in fonts.CATALOGUE:
        monkeypatch.setitem(
            fonts.CATALOGUE, collection, [{"ranges": [[33, 126]], "fonts": ["a.ttf"]}]
        )


@pytest.mark.parametrize("seed", range(12))
def test_a_composed_page_knows_whose_each_pixel_is(classes, seed):
    (page,) = FinderLessons(Library([Dataset.load(classes)])).compose(np.random.default_rng(seed))
    assert page.owners[page.ink > 0].all()
    for number in np.unique(page.owners[page.owners > 0]):
        left, top, right, bottom = page.symbols[number - 1].box
        rows, columns = np.nonzero(page.owners == number)
        assert left <= columns.min() <= columns.max() < right
        assert top <= rows.min() <= rows.max() < bottom


@pytest.mark.parametrize(
    ("part", "lessons", "side"), [("finder", FinderLessons, 80), ("ink", InkLessons, 48)]
)
def test_a_segmenter_learns_and_is_exported(
    classes, tmp_path, monkeypatch, caplog, part, lessons, side
):
    caplog.set_level("INFO", "oneglyph")
    monkeypatch.setattr(train, "_REPORT_STEPS", 15)
    monkeypatch.setattr(lessons, "batch", 3)
    train_part(part, classes, out := tmp_path / "part.onnx", steps=45)
    reports = [
        each.partition(": ")[2].split(", ") for each in caplog.messages if "step" in each[:5]
    ]
    first, _, last = (sum(float(each.split()[1]) for each in report) for report in reports)
    assert last < first
    grey = np.ones((1, 1, 48, side), np.float32)
    assert session_of(out.read_bytes()).run(None, {"grey": grey})[1].shape == (1, 2, 12, side // 4)
    assert list(tmp_path.iterdir()) == [out]


def test_the_judges_that_are_fitted_now_take_the_evidence_that_the_shipped_ones_do(
    classes, tmp_path
):
    train_part("judges", classes, out := tmp_path / "judges.json", steps=8)
    fitted = {name: np.shape(each) for name, each in json.loads(out.read_text()).items()}
    assert fitted == {name: each.weights.shape for name, each in vars(shipped_judges()).items()}


def test_a_judge_finds_the_evidence_that_counts():
    evidence = np.random.default_rng(0).normal(5, 3, (4, 3000, 3, 2)).astype(np.float32)
    right = evidence[..., 0].argmax(axis=2)
    judge = fit_choice(
        "test",
        [
            (each, np.zeros((3000, 3)), truth + 1)
            for each, truth in zip(evidence, right, strict=True)
        ],
    )
    assert (judge(evidence).argmax(axis=2) == right).mean() > 0.95
