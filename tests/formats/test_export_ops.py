"""Every op of `nn`, exported and run by ONNX Runtime. The functions are those that test the lowerings."""

from functools import cache
from pathlib import Path

import pytest

import netwright as nw
from netwright.checking import Baseline
from netwright.checking.programs import arrays_in
from netwright.compiler.factory import isolate
from netwright.dialects.nn import NN
from netwright.formats.onnx.exporter import export
from netwright.ir.functions import entry_points
from netwright.testing import assert_close
from tests import oracle

LIT = Path(__file__).parents[1] / "lit"
FILES = {path.stem: path for path in [LIT / "transforms/lower/convert_nn_to_linalg.mlir", *LIT.glob("lowering/*.mlir")]}
NEWER_OPSETS = [16, 17, 18, 26]


@cache
def graphs(file):
    module = nw.load(FILES[file])
    return {f.sym_name.data: isolate(module, f.sym_name.data) for f in entry_points(module)}


def names_in(module):
    return {op.name for op in module.walk()}


def exports(module):
    """In opset 13 or else the first that the refusal allows, and in one that has the fused ops."""
    for opset in (13, *NEWER_OPSETS):
        try:
            yield export(module, opset).whole()
            break
        except nw.NetwrightError as error:
            if opset == NEWER_OPSETS[-1] or f"opset {opset}" not in error.message:
                raise
    # ONNX Runtime has no kernels for these from opset 22 on.
    if opset < 24 and names_in(module).isdisjoint({"nn.roi_align", "nn.random"}):
        yield export(module, 24).whole()


@pytest.mark.parametrize("file", FILES)
def test_the_numbers_stay(file):
    for name, module in graphs(file).items():
        if "nn.print" in names_in(module):
            with pytest.raises(nw.NetwrightError, match=r"ONNX has no form of 'nn\.print'"):
                export(module)
            continue
        baseline = Baseline(module, sizes=(1, 3))
        for model in exports(module):
            baseline.check(nw.load(model))
            session = oracle.session(model)
            for sample in baseline.samples:
                outputs = [array for value in session.run(None, sample.inputs) for array in arrays_in(value)]
                for got, wanted in zip(outputs, sample.expected.outputs, strict=True):
                    if "nn.random" in names_in(module):
                        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
                    else:
                        assert_close(got, wanted, f"a result of @{name} in opset {model.opset_import[0].version}")


def test_every_op_is_among_them():
    tested = {name for file in FILES for module in graphs(file).values() for name in names_in(module)}
    assert {op.name for op in NN.operations} - tested == {"nn.opaque"}
