import logging
import re
import unicodedata

import matplotlib
import numpy as np
import pytest
import torch
from symbols import draw, write, write_classes

from oneglyph import Dataset, Gallery, Model, train, transcribe
from oneglyph.errors import DataError, ModelError, TrainingError
from oneglyph.pictures.preparation import Preparation
from oneglyph.training.export import imported
from oneglyph.training.recipe import Recipe
from oneglyph.training.synthetic import fonts
from oneglyph.training.synthetic.hands import bent
from oneglyph.training.synthetic.sources import synthetic_set

SMALL_BATCHES = {"sampling": {"classes": 6, "drawings": 2}}


def test_a_models_network_comes_back_from_its_file(model):
    prepared = np.stack([model.spec.preparation.apply(draw(n)) for n in range(3)])
    with torch.no_grad():
        again = imported(model)(torch.tensor(prepared[:, None] / 255, dtype=torch.float32))
    # The file also rounds the values between its layers.
    assert np.linalg.norm(again.numpy() - model.embed_prepared(prepared), axis=1).max() < 0.08


def test_a_folder_fine_tunes_the_shipped_model_even_with_one_picture_a_class(cli, model, tmp_path):
    folder = write_classes(tmp_path / "classes", range(300, 312), hands=1)
    said = cli("train", folder, "--out", tmp_path / "m.onnx", "--steps", 3).stderr
    assert said.count("distorted copies") == said.count("% before") == 1
    before, after = map(float, re.search(r"([\d.]+)% before, ([\d.]+)% after", said).groups())
    tuned = Model.load(tmp_path / "m.onnx")
    assert before > 80
    assert (tuned.content == model.content) == ("made it worse" in said)
    assert after >= before or "made it worse" in said
    assert tuned.verify(draw(1), draw(1, 1)).same


def test_a_model_that_got_worse_is_not_handed_back(model, tmp_path, caplog):
    classes, rng = tmp_path / "classes", np.random.default_rng(0)
    for symbol, hand in np.ndindex(60, 3):  # Loosely written, so that there is something to lose.
        write(classes / f"s{symbol}/{hand}.png", 255 - bent(255 - draw(symbol), 3, rng))
    harmful = Recipe.load("fine-tune").changed(SMALL_BATCHES | {"optimiser": {"muon_rate": 5.0}})
    with caplog.at_level(logging.INFO, "oneglyph"):
        train(classes, tmp_path / "m.onnx", recipe=harmful, steps=10)
    assert "made it worse" in caplog.text
    assert (tmp_path / "m.onnx").read_bytes() == model.content


def test_fine_tuning_improves_any_model_and_remembers_its_pictures(classes, tiny_recipe, tmp_path):
    folder = write_classes(tmp_path / "more", range(400, 480))
    start = train(classes, tmp_path / "start.onnx", recipe=tiny_recipe, steps=1)
    tuned = train(folder, tmp_path / "m.onnx", model=start, steps=30)
    assert tuned.spec.preparation == start.spec.preparation
    assert tuned.spec.training["accuracy_before"] < 1
    assert tuned.spec.trained_pictures.startswith(start.spec.trained_pictures)
    assert len(tuned.spec.trained_pictures) > len(start.spec.trained_pictures)


def test_what_cannot_be_fine_tuned_is_explained(classes, tiny_model_file, tmp_path):
    with pytest.raises(DataError, match="4 or more classes"):
        train(write_classes(tmp_path / "few", range(3)), tmp_path / "m.onnx")
    with pytest.raises(TrainingError, match="needs a recipe that fine-tunes"):
        train(classes, tmp_path / "m.onnx", recipe="quick", model=tiny_model_file)


@pytest.mark.parametrize("source", ["worn", "joined"])
def test_synthetic_pictures_of_a_class_look_alike(classes, model, source):
    def drawn(seed):
        return synthetic_set(source, 200, Dataset.load(classes), Preparation(40), seed=seed)

    data = drawn(0)
    assert np.array_equal(data.pictures, drawn(0).pictures)
    embeddings = model.embed_prepared(data.pictures)
    same = data.picture_classes[:, None] == data.picture_classes
    scores = embeddings @ embeddings.T
    assert 0.95 > scores[same].mean() > scores[~same].mean() + 0.3


def test_a_recipe_with_fonts_and_clutter_trains(classes, tiny_recipe, tmp_path, monkeypatch):
    bundled = f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans.ttf"
    monkeypatch.setattr(fonts, "_system_fonts", lambda: {"a.ttf": bundled})
    monkeypatch.setitem(fonts.CATALOGUE, "latin", [{"characters": "abcdefgh", "fonts": ["a.ttf"]}])
    synthetic = {"pictures": 300, "shares": {"latin": 0.2, "marked": 0.2, "clutter": 0.2}}
    recipe = Recipe.load(tiny_recipe).changed({"synthetic": synthetic})
    model = train(classes, tmp_path / "m.onnx", recipe=recipe, steps=200)
    noise = synthetic_set("clutter", 30, Dataset.load(classes), Preparation(16), seed=5).pictures
    embeddings = model.embed(map(draw, range(8))), model.embed_prepared(noise)
    symbol, static = (np.linalg.norm(each, axis=1).mean() for each in embeddings)
    assert static < 0.9 * symbol
    monkeypatch.setitem(fonts.CATALOGUE, "latin", [{"characters": "a", "fonts": ["gone.ttf"]}])
    with pytest.raises(TrainingError, match=r"gone\.ttf is not installed"):
        train(classes, tmp_path / "m.onnx", recipe=recipe)


def test_no_font_entry_reaches_a_test_or_validation_script():
    banned = "ETHIOPIC GLAGOLITIC GURMUKHI KANNADA MALAYALAM MEETEI BENGALI CYRILLIC TIBETAN"
    banned += " AVESTAN MONGOLIAN ORIYA SYLOTI SYRIAC"
    for entry in (each for entries in fonts.CATALOGUE.values() for each in entries):
        ranges = entry.get("ranges", [])
        codes = [code for first, last in ranges for code in range(first, last + 1)]
        names = {unicodedata.name(chr(code), "?").split()[0] for code in codes}
        assert not names & set(banned.split()), entry["fonts"][0]


def test_noise_is_never_a_confident_match(model, gallery):
    rng = np.random.default_rng(0)
    for side in (16, 28, 64, 105, 300, 900):
        for first, second in (rng.random((2, side, side)), rng.random((2, side, side)) > 0.5):
            assert not model.verify(first, second).same
            assert gallery.classify(first).label is None


def test_the_photo_model_tells_groceries_apart(real_data, tmp_path):
    products = ["Banana", "Kiwi", "Leek", "Oatly-Oat-Milk"]
    photos = {name: sorted((real_data / "photos/grocery" / name).iterdir()) for name in products}
    gallery = Gallery(model="photo")
    gallery.add_many((name, files[0]) for name, files in photos.items())
    answers = gallery.classify_many([files[1] for files in photos.values()], closed=True)
    assert [each.label for each in answers] == products
    with pytest.raises(ModelError, match="cannot read pages"):
        transcribe(write(tmp_path / "p.png", draw(0)), gallery)
