import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from oneglyph.training.recipe import Recipe

ROOT = Path(__file__).parent.parent


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert found
    return found


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for block in blocks(page, "python"):
        exec(block, {})


def test_the_commands_for_transcribing_run(cli, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for block in blocks("docs/transcribing.md", "sh"):
        for command in block.replace("\\\n", "").splitlines():
            assert cli(*shlex.split(command)[1:], cwd=tmp_path).stdout


def test_links_between_the_pages_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
                assert anchor in slugs, (page.name, path, anchor)


def test_the_readme_shows_the_labels_that_the_demo_gives(cli):
    printed = cli("classify", "examples/key", "examples/scans", cwd=ROOT).stdout
    shown, real = (
        [line.split()[:2] for line in text.splitlines()]
        for text in (blocks("README.md", "text")[0], printed)
    )
    assert shown == real


def test_every_recipe_setting_is_documented_with_its_default(tmp_path):
    page = (ROOT / "docs/training.md").read_text()
    documented = re.findall(r"^\| `(\w+\.\w+)` \| `(.*?)` \|", page, re.MULTILINE)
    assert {name: json.loads(default) for name, default in documented} == {
        f"{section}.{key}": value
        for section, settings in Recipe().model_dump().items()
        for key, value in settings.items()
    }
    (tmp_path / "r.toml").write_text(blocks("docs/training.md", "toml")[0])
    assert not Recipe.load(tmp_path / "r.toml").network.se
