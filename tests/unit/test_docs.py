"""The docs are true: the table of ops is current, and their code runs."""

import re
import runpy
from pathlib import Path

import pytest

from netwright.transforms.registry import PASSES

ROOT = Path(__file__).parents[2]


def test_the_table_of_ops_is_current():
    generator = runpy.run_path(str(ROOT / "docs/generate_ops.py"))
    assert generator["PAGE"].read_text(encoding="utf-8") == generator["page"](), "run python docs/generate_ops.py"


def test_every_pass_is_documented():
    text = (ROOT / "docs/passes.md").read_text(encoding="utf-8")
    assert [name for name in PASSES if f"`{name}" not in text] == []


@pytest.mark.parametrize(
    "page", ["README.md", "docs/passes.md", "docs/compiled.md", "docs/export.md", "docs/checking.md"]
)
def test_the_python_runs(page, tmp_path, monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    assert blocks
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    Path("page.py").write_text("\n".join(blocks), encoding="utf-8")
    runpy.run_path("page.py")
