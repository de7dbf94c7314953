"""Every op of `nn`, exported and run by ONNX Runtime. The functions are those that test the lowerings and fusions."""

from functools import cache
from pathlib import Path

import onnx
import pytest
from xdsl.traits import IsTerminator

import netwright as nw
from netwright.backends.building import isolate
from netwright.checking import Baseline
from netwright.dialects import nn
from netwright.frontends.onnx.export import export
from netwright.ir.functions import defined_functions
from netwright.testing import assert_close
from tests import oracle

LIT = Path(__file__).parents[1] / "lit/transforms/lower"
FILES = {path.stem: path for path in [LIT / "nn_to_linalg.mlir", *LIT.glob("rules/*.mlir")]}


@cache
def functions(file):
    module = nw.load(FILES[file])
    return {function.sym_name.data: module for function in defined_functions(module)}
