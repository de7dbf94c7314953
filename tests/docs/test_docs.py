"""The docs are true: the references are current, and what the pages show is what happens."""

import subprocess
import sys

import pytest

from tests.unit.helpers import unregistering
from tests.unit.pages import ROOT, Reader

FOLLOWED = {
    "README.md": None,
    "docs/tutorial.md": None,
    "docs/checking.md": None,
    "docs/compiled.md": ["python", "console"],
    "docs/export.md": ["python", "console"],
    "docs/ir.md": ["mlir", "console"],
    "docs/onnx.md": ["python", "console"],
    "docs/tracing.md": ["python", "console"],
    "docs/training.md": None,
    "docs/viewer.md": ["console"],
}
"""The kinds of block that run on each page; None is all."""


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    with unregistering():
        yield tmp_path


def test_the_references_are_current():
    # A process of its own has none of the passes and rules that other tests register.
    process = subprocess.run([sys.executable, ROOT / "docs/generate.py", "--check"], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr


@pytest.mark.parametrize("page", FOLLOWED)
def test_the_page_shows_what_happens(page, scratch):
    assert Reader(ROOT / page).follow(FOLLOWED[page])


@pytest.mark.parametrize(
    "block",
    [
        "console\n$ echo one\ntwo",
        "console\n$ echo one; echo two\none",
        "console\n$ echo one; echo two\no...o",
        "console\n$ true  # exits with 1",
        "sh\nnetwright-opt missing.mlir | cat",
        'python\nprint(1)\n```\n```text title="output"\n2',
        'text title="a"\none\n```\n```diff title="a"\n-two\n+three',
        "mlir\nfunc.func @f() { nn.nothing }",
    ],
)
def test_a_false_page_fails(block, scratch):
    (page := scratch / "page.md").write_text(f"```{block}\n```\n")
    with pytest.raises(Exception, match=r"in the block at .*page\.md"):
        Reader(page).follow()
