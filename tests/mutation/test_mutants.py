"""A short campaign, and proof that it sees faults."""

import os
import subprocess
import sys
from random import Random

import pytest

from netwright.codegen.python import scalars
from netwright.dialects import nn
from tests.mutation.corpus import ROOT
from tests.mutation.property import check_file

MAGNITUDE = """func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = nn.abs %x
  return %y : tensor<3xf32>
}"""


@pytest.mark.exhaustive
def test_mutants_are_refused_or_work(tmp_path):
    """In a process of its own, which has a memory cap and may crash."""
    command = [sys.executable, "-m", "tests.mutation", "--count", "93", "--own-files", "--out", tmp_path]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    refused, _, compiled, ran, agreed, _ = map(int, done.stdout.split()[-6:])
    assert min(refused, compiled, ran, agreed) > 0


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "model.mlir").write_text(MAGNITUDE)
    assert check_file(path, Random(0)) == "agreed"
    return path


def test_a_back_end_that_differs_is_found(file, monkeypatch):
    monkeypatch.setitem(scalars._UFUNCS, "math.absf", "negative")
    with pytest.raises(AssertionError, match="numpy differs"):
        check_file(file, Random(0))


def test_a_fault_of_ours_in_the_parser_does_not_pass_for_a_refusal(file, monkeypatch):
    # `rank` is ours, and fails on the op.
    monkeypatch.setattr(nn.AbsOp, "infer", lambda op, x: type(x).rank.fget(op))
    with pytest.raises(AttributeError):
        check_file(file, Random(0))
