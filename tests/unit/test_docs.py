"""The docs are true: the tables of ops and passes are current, and their code runs."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["ops.md", "passes.md"])
def test_the_generated_tables_are_current(page):
    current = runpy.run_path(str(ROOT / "docs/generate.py"))["PAGES"][page]()
    assert (ROOT / "docs" / page).read_text(encoding="utf-8") == current, "run python docs/generate.py"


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
