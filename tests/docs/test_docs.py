"""The docs are true: the references are current, and what the pages show is what happens."""

import subprocess
import sys

import pytest

from tests.docs.pages import ROOT, Reader, blocks
from tests.helpers import unregistering

NOT_RUN = {"accelerator.md", "extending.md", "performance.md"}
"""The first two have test files of their own, and the last shows benchmarks."""
PAGES = [ROOT / "README.md", *sorted(page for page in ROOT.glob("docs/*.md") if page.name not in NOT_RUN)]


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


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_the_page_shows_what_happens(page, scratch):
    Reader(page).follow()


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
