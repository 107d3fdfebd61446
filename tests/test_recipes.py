import pytest

from oneglyph import train
from oneglyph.errors import TrainingError
from oneglyph.training.recipe import Recipe, built_in_names


@pytest.mark.parametrize("name", built_in_names())
def test_a_recipe_survives_being_written(tmp_path, name):
    (tmp_path / "r.toml").write_text(Recipe.load(name).to_toml())
    assert Recipe.load(tmp_path / "r.toml") == Recipe.load(name)


def test_a_recipe_saved_on_windows_extends_its_neighbour(tmp_path):
    (tmp_path / "a.toml").write_text('extends = "glyph"\n[distortion]\nrotation = 3\n')
    (tmp_path / "b.toml").write_bytes(b'\xef\xbb\xbfextends = "a.toml"\r\n[data]\r\nsize = 40\r\n')
    recipe = Recipe.load(tmp_path / "b.toml")
    assert (recipe.data.size, recipe.distortion.rotation) == (40, 3)
    assert recipe.network == Recipe.load("glyph").network


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[network]\nwidhts = [8]", "unknown key network.widhts"),
        ("[netwrok]", "unknown key netwrok"),
        ("[optimiser]\nrate = -1", "optimiser.rate = -1"),
        ("[optimiser]\nrate = nan", "optimiser.rate = nan"),
        ("[optimiser]\nkind = 'sgd'", "optimiser.kind = 'sgd'.*'momentum'"),
        ("[optimiser]\nl2 = [0.1, 0.2]", "optimiser.l2 needs one value"),
        ("[data]\nsize = '32'", "data.size = '32'"),
        ("[sampling]\nkind = 'pairs'", "needs network.head"),
        ("[network]\nkind = 'koch'\nwidths = [4, 4, 4, 4]", "data.size = 32 is too small"),
        ("", "is empty"),
        ("size 32", "not readable as TOML"),
        ("extends = 'r.toml'", "extends itself"),
        ("extends = 'quik'", "no recipe.*quik.*quick"),
    ],
)
def test_a_wrong_recipe_is_named_before_the_data_is_read(tmp_path, text, message):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(TrainingError, match=message):
        train(tmp_path / "no data", tmp_path / "m.onnx", recipe=tmp_path / "r.toml")
