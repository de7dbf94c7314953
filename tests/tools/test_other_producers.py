"""Every command takes the files of JAX and torch-mlir."""

from pathlib import Path

import numpy as np
import pytest

import netwright as nw
from netwright.testing import assert_close
from netwright.tools import cli, opt

TESTS = Path(__file__).parents[1]


@pytest.mark.parametrize("path", ["formats/stablehlo/samples/jax_mlp.mlir", "mlir/torch/mlp.mlir"])
def test_it_is_compiled_viewed_and_checked(path, tmp_path, capsys):
    source, folder, page = str(TESTS / path), tmp_path / "folder", tmp_path / "page.html"
    x, y = np.load((TESTS / path).with_suffix(".npz")).values()
    assert cli.main(["compile", source, "-o", str(folder)]) == 0
    assert_close(nw.compile(folder).run({"arg0": x})["output0"], y)
    assert cli.main(["view", source, "-p", "fuse-softmax", "-o", str(page)]) == 0
    assert opt.main([source, "-p", "optimize", "--verify-numerics"]) == 0
    printed = capsys.readouterr()
    assert "nn.softmax" in printed.out and "the results agree" in printed.err
