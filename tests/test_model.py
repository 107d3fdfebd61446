import json

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from symbols import draw

from oneglyph import Model
from oneglyph.errors import ModelError, PictureError
from oneglyph.model.named import SHIPPED
from oneglyph.model.scoring import Head, pool_examples


def test_verify_tells_same_from_different(model):
    same, different = model.verify(draw(1), draw(1, 1)), model.verify(draw(1), draw(2))
    assert (same.same, different.same) == (True, False)
    assert same.probability > 0.9 > 0.5 > different.probability


def test_verify_on_blank_and_unreadable_pictures(model):
    blank = np.zeros((9, 9), np.uint8)
    assert (model.verify(blank, blank).same, model.verify(blank, draw(1)).reason) == (
        False,
        "blank",
    )
    with pytest.raises(PictureError, match=r"gone\.png"):
        model.verify(blank, "gone.png")


@given(st.integers(0, 99), st.integers(0, 99), st.integers(0, 40))
def test_a_score_depends_on_neither_order_nor_company(model, first, second, company):
    a, b, others = draw(first), draw(second, 1), [draw(each) for each in range(company)]
    alone = model.verify(a, b).score
    assert model.verify(b, a).score == pytest.approx(alone, abs=1e-5)
    scores = model.scores([*others, a], [b, *others])
    assert scores.shape == (company + 1, company + 1)
    assert scores[-1, 0] == pytest.approx(alone, abs=1e-5)


def test_weighted_l1_matches_its_formula():
    rng = np.random.default_rng(0)
    queries, examples, alpha = rng.random((3, 4096)), rng.random((70, 4096)), rng.normal(size=4096)
    expected = [[np.sum(alpha * np.abs(q - e)) for e in examples] for q in queries]
    assert np.allclose(
        Head("weighted-l1", tuple(alpha)).scores(queries, examples), expected, atol=1e-3
    )


@given(st.lists(st.lists(st.floats(-50, 50), min_size=1, max_size=5), min_size=1, max_size=5))
def test_pooling_lies_between_the_mean_and_the_best(labels):
    pooled = pool_examples(np.concatenate(labels), np.array([len(each) for each in labels]), 16)
    for score, own in zip(pooled, labels, strict=True):
        assert np.mean(own) - 1e-6 <= score <= max(own) + 1e-6


def test_other_files_are_refused_as_models(tmp_path):
    path = tmp_path / "model.onnx"
    with pytest.raises(ModelError, match="No such file"):
        Model.load(path)
    path.write_text("notes")
    with pytest.raises(ModelError, match="not a model file"):
        Model.load(str(path))

    foreign = onnx.load(SHIPPED)
    onnx.helper.set_model_props(foreign, {})
    onnx.save(foreign, path)
    with pytest.raises(ModelError, match="not one that oneglyph wrote"):
        Model.load(path)
    onnx.helper.set_model_props(foreign, {"oneglyph": json.dumps({"format": 2})})
    onnx.save(foreign, path)
    with pytest.raises(ModelError, match="needs a newer oneglyph"):
        Model.load(path)
