import re
import subprocess
import sys

import optuna
import pytest

from oneglyph.errors import OneglyphError, TrainingError
from oneglyph.training.recipe import Recipe
from oneglyph.training.search import search


def trials_in(path):
    return optuna.load_study(study_name="oneglyph", storage=f"sqlite:///{path}").trials


def test_a_search_resumes_and_writes_its_best_recipe(classes, tiny_recipe, tmp_path):
    out, report = tmp_path / "best.toml", tmp_path / "search.html"
    search(classes, out, recipe=tiny_recipe, trials=2, steps=4)
    first = trials_in(tmp_path / "best.sqlite")
    best = search(classes, out, recipe=tiny_recipe, trials=12, steps=4, report=report)

    trials = trials_in(tmp_path / "best.sqlite")
    assert (len(trials), trials[:2]) == (12, first)
    assert len({str(trial.params) for trial in trials}) == 12
    assert best.value == max(each.value for each in trials if each.state.name == "COMPLETE")
    optimiser = Recipe.load(out).optimiser
    assert (optimiser.kind, optimiser.l2) == (best.params["optimiser"], best.params["l2"])
    assert "Which settings mattered" in re.findall("<h2>(.*?)<", report.read_text())
    with pytest.raises(TrainingError, match="whose steps differs"):
        search(classes, out, recipe=tiny_recipe, trials=13, steps=5)


def test_two_processes_share_a_study(classes, tiny_recipe, tmp_path):
    command = [sys.executable, "-m", "oneglyph", "search", classes, "--recipe", tiny_recipe]
    command += ["--trials", "10", "--steps", "20", "--storage", f"sqlite:///{tmp_path}/shared.db"]
    processes = [
        subprocess.Popen([*command, "--out", f"{n}.toml"], cwd=tmp_path, stderr=subprocess.PIPE)
        for n in range(2)
    ]
    logs = [each.communicate()[1].decode() for each in processes]
    assert [each.returncode for each in processes] == [0, 0], logs
    numbers = sorted(int(number) for number in re.findall(r"trial (\d+):", "".join(logs)))
    assert numbers == list(range(len(trials_in(tmp_path / "shared.db"))))
    assert 10 <= len(numbers) <= 11


def test_a_search_keeps_a_file_that_it_did_not_write(classes, tiny_recipe):
    before = tiny_recipe.read_text()
    with pytest.raises(OneglyphError, match="not replaced"):
        search(classes, tiny_recipe, recipe=tiny_recipe, trials=1, steps=1)
    assert tiny_recipe.read_text() == before
