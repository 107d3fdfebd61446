import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from symbols import draw, write, write_classes, write_small_omniglot

from oneglyph import Dataset, Gallery, Model

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

TINY_RECIPE = """
extends = "quick"
[data]
size = 16
[network]
widths = [8, 16]
embedding = 32
[sampling]
classes = 8
drawings = 2
steps_per_epoch = 10
[schedule]
epochs = 3
validate_every = 1
"""


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("ONEGLYPH_DATA"):
        pytest.skip("needs real data: set ONEGLYPH_DATA as docs/architecture.md describes")
    return Path(os.environ["ONEGLYPH_DATA"])


@pytest.fixture(scope="session")
def omniglot(real_data):
    return Dataset.load(real_data / "omniglot")


@pytest.fixture(scope="session")
def small_omniglot(tmp_path_factory):
    return write_small_omniglot(tmp_path_factory.mktemp("omniglot"))


@pytest.fixture(scope="session")
def model():
    return Model.load()


@pytest.fixture(scope="session")
def key(tmp_path_factory):
    """A flat key with the symbols 0 to 7, labelled s0 to s7."""
    folder = tmp_path_factory.mktemp("key")
    for symbol in range(8):
        write(folder / f"s{symbol}.png", draw(symbol))
    return folder


@pytest.fixture
def gallery(key, model):
    with Gallery.from_folder(key, model=model) as gallery:
        yield gallery


@pytest.fixture(scope="session")
def classes(tmp_path_factory):
    return write_classes(tmp_path_factory.mktemp("classes"), range(100, 130))


@pytest.fixture(scope="session")
def tiny_recipe(tmp_path_factory):
    path = tmp_path_factory.mktemp("recipe") / "tiny.toml"
    path.write_text(TINY_RECIPE)
    return path


@pytest.fixture(scope="session")
def tiny_model_file(tmp_path_factory, classes, tiny_recipe):
    from oneglyph import train

    path = tmp_path_factory.mktemp("model") / "tiny.onnx"
    train(classes, path, recipe=tiny_recipe)
    return path


@pytest.fixture(scope="session")
def cli():
    """Run the real command in a process of its own."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "oneglyph", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run


@pytest.fixture
def gallery_file(tmp_path, key, model):
    with Gallery.open(tmp_path / "key.gallery", model=model) as gallery:
        gallery.add_many((path.stem, path) for path in sorted(key.iterdir()))
    return tmp_path / "key.gallery"


@contextlib.contextmanager
def running_server(*arguments, **options):
    """The address that a real server prints. It must log no error."""
    command = [sys.executable, "-m", "oneglyph", "serve", *map(str, arguments), "--port", "0"]
    with tempfile.TemporaryFile("w+") as log:
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=log, text=True, **options
        ) as server:
            try:
                yield server.stdout.readline().strip()
            finally:
                server.terminate()
        log.seek(0)
        assert "Traceback" not in (said := log.read()), said


@pytest.fixture
def serve():
    with contextlib.ExitStack() as servers:
        yield lambda *given, **options: servers.enter_context(running_server(*given, **options))


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    with running_server(
        tmp_path_factory.mktemp("served") / "empty.gallery", "--no-token"
    ) as address:
        yield address
