import csv
import io
import json
import os
import pty
import signal
import subprocess
import sys
import zipfile

import pytest
from symbols import draw, write
from variations import saved

from oneglyph import Gallery


def rows(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_classify_answers_the_rest_when_a_file_is_bad(cli, key, tmp_path):
    good = write(tmp_path / "deep" / "er" / "ᚠ.PNG", draw(2, 1))
    (tmp_path / "bad.png").write_text("junk")
    bad, answered = rows(cli("classify", key, tmp_path, "--format", "jsonl", "--top", 2, status=1))
    assert list(answered) == ["path", "label", "probability", "reason", "error", "candidates"]
    assert answered == Gallery.from_folder(key).classify(good, top=2).to_json()
    assert answered["label"] == "s2"
    assert (bad["label"], bad["candidates"]) == (None, [])
    assert "bad.png: not a picture" in bad["error"]


@pytest.fixture(scope="module")
def many_files(tmp_path_factory):
    """Enough for worker processes to be started."""
    folder, contents = tmp_path_factory.mktemp("many"), [saved(draw(n, 1)) for n in range(7)]
    for number in range(2100):
        (folder / f"{number}.png").write_bytes(contents[number % 7] if number != 1500 else b"junk")
    return folder


def test_thousands_of_files_get_the_same_answers_in_order(cli, gallery, key, many_files):
    answers = rows(cli("classify", key, many_files, "--format", "jsonl", status=1))
    assert "1500.png: not a picture" in answers.pop(1500)["error"]
    expected = [(str(many_files / f"{n}.png"), f"s{n % 7}") for n in range(2100) if n != 1500]
    assert [(each["path"], each["label"]) for each in answers] == expected
    alone = gallery.classify(many_files / "2099.png").probability
    assert answers[-1]["probability"] == pytest.approx(alone, abs=1e-3)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_worker_outlives_the_command(key, many_files, how):
    command = [sys.executable, "-m", "oneglyph", "classify", key, *[many_files] * 20]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(how)
        # The workers share its pipes, which close only when all have gone.
        assert b"Traceback" not in process.communicate(timeout=60)[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["classify", "missing", "a.png"], "no such folder or gallery file"),
        (["classify", "empty", "a.png"], "no pictures in this folder"),
        (["classify", "a.png", "a.png"], "not a gallery"),
        (["classify", ".", "empty"], "no pictures in empty"),
        (["classify", ".", "a.png", "--model", "nope"], "nope: No such file"),
        (["gallery", "list", "missing"], "no such gallery file"),
        (["gallery", "add", "missing/g", "a.png"], "missing/g"),
        (["evaluate", "empty"], "one per class"),
        (["evaluate", "empty", "--protocol", "nope"], "no protocol 'nope'"),
    ],
)
def test_a_wrong_call_gets_one_line(cli, tmp_path, arguments, message):
    (tmp_path / "empty").mkdir()
    write(tmp_path / "a.png", draw(1))
    result = cli(*arguments, status=2, cwd=tmp_path)
    assert (result.stdout, len(result.stderr.splitlines())) == ("", 1)
    assert message in result.stderr


def test_verify(cli, key):
    (row,) = rows(cli("verify", key / "s1.png", key / "s1.png", "--format", "jsonl"))
    assert (row["same"], row["score"]) == (True, 1)
    assert "different" in cli("verify", key / "s1.png", key / "s2.png").stdout
    assert "gone.png" in cli("verify", key / "s1.png", "gone.png", status=1).stderr


def test_labels_stay_text_in_every_format(cli, tmp_path, model):
    labels = ["=1+1", "@x", "[bold]<b>🙂", "\x1b[2J\nx", 'a,"b"']
    Gallery.open(tmp_path / "g", model=model).add_many(
        (label, draw(number)) for number, label in enumerate(labels)
    )
    for number in range(len(labels)):
        write(tmp_path / "scans" / f"{number}.png", draw(number))
    command = ["classify", tmp_path / "g", tmp_path / "scans", "--format"]

    assert [row["label"] for row in rows(cli(*command, "jsonl"))] == labels
    table = list(csv.DictReader(io.StringIO(cli(*command, "csv").stdout)))
    assert [row["label"] for row in table] == ["'=1+1", "'@x", *labels[2:]]
    assert [row["label_1"] for row in table] == [row["label"] for row in table]
    shown = cli(*command, "table").stdout
    assert len(shown.splitlines()) == 1 + len(labels)
    assert "[bold]<b>🙂" in shown
    assert "\\x1b[2J\\nx" in shown


def test_a_terminal_gets_a_progress_bar_and_a_pipe_only_results(key, classes):
    terminal, its_other_end = pty.openpty()
    process = subprocess.Popen(
        [sys.executable, "-m", "oneglyph", "classify", key, classes, "--format", "jsonl"],
        stdout=subprocess.PIPE,
        stderr=its_other_end,
        env=os.environ | {"TERM": "xterm"},
    )
    assert len([json.loads(line) for line in process.communicate()[0].splitlines()]) == 120
    assert b"classifying" in os.read(terminal, 4096)


def test_a_gallery_from_start_to_export(cli, key, tmp_path):
    path = tmp_path / "runes.gallery"
    assert "8 added" in cli("gallery", "add", path, key).stderr
    assert "8 there already" in cli("gallery", "add", path, key).stderr
    assert "just like an example of 's1'" in (
        cli("gallery", "add", path, key / "s1.png", "--label", "/").stdout
    )
    cli("gallery", "rename", path, "s0", "..")
    cli("gallery", "remove", path, "s7")
    listed = rows(cli("gallery", "list", path, "--format", "jsonl"))
    assert {row["label"] for row in listed} == {"/", "..", *(f"s{n}" for n in range(1, 7))}
    cli("gallery", "export", path, tmp_path / "out")
    (row,) = rows(cli("classify", tmp_path / "out", key / "s0.png", "--format", "jsonl"))
    assert row["label"] == ".."


def test_evaluate_gives_an_interval(cli, classes):
    (row,) = rows(cli("evaluate", classes, "--way", 5, "--shot", 2, "--format", "jsonl"))
    assert (row["protocol"], row["task"], row["trials"]) == ("episodes", "5-way 2-shot", 10_000)
    assert 0.9 < row["interval"][0] <= row["accuracy"] <= row["interval"][1]


def test_train_then_classify_with_that_model(cli, classes, tiny_recipe, key, tmp_path):
    out = tmp_path / "new" / "mine.onnx"
    result = cli("train", classes, "--out", out, "--recipe", tiny_recipe, "--steps", 12)
    assert (result.stdout, "step 12/12" in result.stderr) == ("", True)
    (row,) = rows(cli("classify", key, key / "s4.png", "--model", out, "--format", "jsonl"))
    assert row["label"] == "s4"


def test_the_official_trials_through_classify(cli, real_data, tmp_path):
    zipfile.ZipFile(real_data / "omniglot" / "all_runs.zip").extractall(tmp_path)
    right = 0
    for run in sorted(tmp_path.iterdir()):
        truth = dict(line.split() for line in (run / "class_labels.txt").read_text().splitlines())
        command = ["classify", run / "training", *truth, "--closed", "--format", "jsonl"]
        for row in rows(cli(*command, cwd=tmp_path)):
            right += truth[row["path"]] == f"{run.name}/training/{row['label']}.png"
    (row,) = rows(cli("evaluate", real_data / "omniglot", "--format", "jsonl"))
    assert right / 400 == row["accuracy"] >= 0.985
