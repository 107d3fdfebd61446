import ast
import subprocess
import sys
from pathlib import Path

import oneglyph
from oneglyph.model.judges import SHIPPED_JUDGES

SOURCE = Path(oneglyph.__file__).parent
LAYERS = [
    *("arrays", "errors", "files", "runtime", "results", "tables", "pictures", "model"),
    *("gallery", "layout", "reading", "formats", "keys", "transcription", "review"),
    *("datasets", "evaluation", "training", "web", "cli", "__main__"),
]


def imports():
    """Each (layer, imported module) in the package, less its front page."""
    for path in set(SOURCE.rglob("*.py")) - {SOURCE / "__init__.py"}:
        layer = path.relative_to(SOURCE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((layer, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield layer, node.module


def test_imports_point_one_way():
    for layer, module in imports():
        if module.startswith("oneglyph."):
            assert LAYERS.index(module.split(".")[1]) <= LAYERS.index(layer), (layer, module)


def test_only_training_imports_torch():
    assert {layer for layer, module in imports() if module.split(".")[0] == "torch"} == {"training"}


def test_recognition_loads_no_torch_and_opens_no_socket(key, classes):
    program = f"""
import os, sys
events = []
sys.addaudithook(lambda event, _: event.startswith("socket.") and events.append(event))
import oneglyph, oneglyph.cli
oneglyph.Gallery.from_folder({str(key)!r}).classify({str(key / "s0.png")!r})
oneglyph.evaluate({str(classes)!r})
assert "torch" not in sys.modules and not events
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_shipped_models_are_small_and_hold_no_paths():
    contents = [each.read_bytes() for each in (*SOURCE.rglob("*.onnx"), SHIPPED_JUDGES)]
    assert len(contents) == 4
    assert sum(map(len, contents)) <= 12_000_000
    for content in contents:
        assert b"site-packages" not in content
        assert b".py" + b'"' not in content
