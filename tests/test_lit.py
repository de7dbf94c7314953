"""Runs tests/lit under the real lit, once, and reports each file as a test of its own."""

import json
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.warm import warm_commands

SUITE = Path(__file__).parent / "lit"
FILES = sorted(
    path.relative_to(SUITE).as_posix()
    for path in SUITE.rglob("*")
    if path.suffix in (".mlir", ".onnxtxt", ".test") and "Inputs" not in path.parts
)


@pytest.fixture(scope="session")
def results(request, tmp_path_factory):
    files = [SUITE / item.callspec.params["file"] for item in request.session.items if item.originalname == "test_lit"]
    scratch = tmp_path_factory.mktemp("lit")
    report = scratch / "report.json"
    lit = Path(sysconfig.get_path("scripts")) / "lit"
    with warm_commands() as warm:
        command = [lit, "-v", "-o", report, f"-Dscratch={scratch}", f"-Dwarm={warm}", *files]
        process = subprocess.run(command, capture_output=True, text=True)
    assert report.exists(), process.stdout + process.stderr
    return {test["name"].partition(" :: ")[2]: test for test in json.loads(report.read_text())["tests"]}


@pytest.mark.parametrize("file", FILES)
def test_lit(file, results):
    if results[file]["code"] != "PASS":
        pytest.fail(results[file]["output"], pytrace=False)


def test_a_warm_command_fails_as_a_cold_one_does():
    with warm_commands() as warm:
        cold, forked = (
            subprocess.run([f"{folder}/netwright-opt"], input="%0 = nn.nothing", capture_output=True, text=True)
            for folder in (sysconfig.get_path("scripts"), warm)
        )
        mismatch = subprocess.run([f"{warm}/filecheck", SUITE / "transforms/fuse/fuse_fc.mlir"], input=b"other text")
    assert (forked.returncode, forked.stdout, forked.stderr) == (1, cold.stdout, cold.stderr)
    assert mismatch.returncode == 1
