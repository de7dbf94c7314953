"""Runs tests/lit under the real lit, once, and reports each file as a test of its own."""

import json
import subprocess
import sysconfig
from pathlib import Path

import pytest

SUITE = Path(__file__).parent / "lit"
FILES = sorted(
    path.relative_to(SUITE).as_posix()
    for path in SUITE.rglob("*")
    if path.suffix in (".mlir", ".onnxtxt", ".test") and "Inputs" not in path.parts
)


@pytest.fixture(scope="session")
def results(request, tmp_path_factory):
    selected = [item.callspec.params["file"] for item in request.session.items if item.originalname == "test_lit"]
    scratch = tmp_path_factory.mktemp("lit")
    report = scratch / "report.json"
    lit = Path(sysconfig.get_path("scripts")) / "lit"
    command = [lit, "-v", "-o", report, f"-Dscratch={scratch}", *(SUITE / file for file in selected)]
    process = subprocess.run(command, capture_output=True, text=True)
    assert report.exists(), process.stdout + process.stderr
    return {test["name"].partition(" :: ")[2]: test for test in json.loads(report.read_text())["tests"]}


@pytest.mark.parametrize("file", FILES)
def test_lit(file, results):
    if results[file]["code"] != "PASS":
        pytest.fail(results[file]["output"], pytrace=False)
