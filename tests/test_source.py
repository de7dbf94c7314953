"""The rules for the source that import-linter cannot state."""

import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = [path.name for path in (ROOT / "src/netwright").iterdir() if path.is_symlink()]


def matches(pattern, folders):
    files = (file for folder in folders for file in (ROOT / folder).rglob("*.py"))
    return [(match, file) for file in files for match in re.findall(pattern, file.read_text(encoding="utf-8"))]


def test_no_two_classes_share_a_name():
    counts = Counter(name for name, _ in matches(r"(?m)^class (\w+)", LAYERS))
    assert len(counts) > 100
    assert [name for name, count in counts.items() if count > 1] == []


def test_the_product_does_not_use_the_evaluator_of_onnx():
    assert matches(r"(?:import|from) onnx\.reference|from onnx import .*\breference\b", LAYERS) == []


def test_layers_are_imported_through_netwright():
    """A bare import from the root would make a second copy of every op class."""
    bare = rf"(?m)^ *(?:from|import) ({'|'.join(LAYERS)})(?:\.|$| import | as )"
    assert matches(bare, [*LAYERS, "tests", "bench", "docs", "examples"]) == []
