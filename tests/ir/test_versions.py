"""Op versions, on a dialect that has a history."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest
from xdsl.dialects.builtin import TensorType
from xdsl.ir import Dialect
from xdsl.irdl import irdl_op_definition, operand_def
from xdsl.passes import ModulePass

import netwright as nw
from netwright import ops
from netwright.dialects import new_context, nn
from netwright.ir.checkpoints import Checkpoint
from netwright.ir.params import Float
from netwright.ir.versions import (
    EQ,
    GE,
    LE,
    NE,
    ChangedBehaviour,
    NewAttribute,
    NewOperand,
    incompatibility,
    version_of,
)
from netwright.rewrite.pass_manager import run_passes
from netwright.testing import assert_equal
from netwright.text.parser import parse_module
from netwright.text.printer import PrintOptions, module_text, save_module
from netwright.transforms import is_compatible
from tests.helpers import netwright_opt, normal

T = "tensor<2xf32>"


def percent_to_factor(op):
    op.properties["factor"] = op.PARAMS["factor"].encode(op.factor / 100)


@irdl_op_definition
class ScaleOp(nn.TensorOp):
    """min(x * factor, limit) + bias."""

    name = "history.scale"
    x = operand_def(TensorType)
    bias = operand_def(TensorType)
    factor = Float()
    limit = Float(default=np.inf)
    CHECKPOINTS: ClassVar = (
        Checkpoint("The limit, which was always 6, can be chosen.", NewAttribute("limit", 6.0)),
        Checkpoint("Add a bias.", NewOperand("bias", lambda op: nn.constant_like(0, op.operands[0]))),
        Checkpoint("The factor is plain.", ChangedBehaviour("the factor was in percent", percent_to_factor)),
    )

    def infer(self, x, bias):
        return x

    def evaluate(self, x, bias):
        return np.minimum(x * self.factor, self.limit) + bias


@irdl_op_definition
class RoundOp(nn.UnaryOp):
    name = "history.round"
    CHECKPOINTS: ClassVar = (Checkpoint("Round to even.", ChangedBehaviour("halves went up")),)
    evaluate = staticmethod(np.rint)


def load(text, **options):
    context = new_context()
    context.load_dialect(Dialect("history", [ScaleOp, RoundOp]))
    return nw.load(parse_module(context, text, "old.mlir", **options))


def saved(op, versions, generic_module=False):
    function = f"func.func @main(%x: {T}) -> {T} {{\n%y = {op}\nreturn %y : {T} }}"
    header = f"{{nw.op_versions = {{{versions}}}}}"
    if generic_module:
        return f'"builtin.module"() ({{ {function} }}) {header} : () -> ()'
    return f"builtin.module attributes {header} {{ {function} }}" if versions else function


def scale(operands, generic=False, **params):
    entries = ", ".join(f"{name} = {value}{' : f64' * generic}" for name, value in params.items())
    if generic:
        return f'"history.scale"({", ".join(["%x"] * operands)}) <{{{entries}}}> : ({", ".join([T] * operands)}) -> {T}'
    return f"history.scale {', '.join(['%x'] * operands)} {{{entries}}}"


def result(module):
    return nw.compile(module, "reference").run({"x": [1, 5]})["output0"].tolist()


@pytest.mark.parametrize("generic_module", [False, True])
@pytest.mark.parametrize("generic", [False, True])
@pytest.mark.parametrize(
    ("version", "operands", "params", "expected"),
    [
        (0, 1, {"factor": 200.0}, [2, 6]),
        (1, 1, {"factor": 200.0}, [2, 10]),
        (1, 1, {"factor": 200.0, "limit": 7.0}, [2, 7]),
        (2, 2, {"factor": 200.0}, [3, 15]),
        (3, 2, {"factor": 200.0}, [201, 1005]),
    ],
)
def test_each_version_keeps_its_meaning(version, operands, params, expected, generic, generic_module):
    module = load(saved(scale(operands, generic, **params), f"history.scale = {version}", generic_module))
    assert result(module) == expected
    assert_equal(load(module_text(module, PrintOptions(generic=generic))), module)


def test_text_without_versions_is_version_0():
    module = load(saved(scale(1, factor=200.0), ""))
    assert_equal(module, nw.trace(lambda x: ops.apply(ScaleOp, x, ops.constant(0.0), factor=2, limit=6), T))


def test_text_that_only_looks_like_versions():
    op = scale(1, factor=200.0) + ' attributes {note = "nw.op_versions = {history.scale = 3}"}'
    assert result(load(saved(op, "", generic_module=True) + "\n// nw.op_versions = {history.scale = 3}")) == [2, 6]


@pytest.mark.parametrize("generic", [False, True])
def test_files_record_every_version(tmp_path, generic):
    module = nw.trace(lambda x: ops.apply(ScaleOp, x, normal(500, 2), factor=2), nw.tensor("f32", 500, 2))
    save_module(module, tmp_path / "m.mlir", PrintOptions(generic=generic))
    text = (tmp_path / "m.mlir").read_text()
    assert "nw.op_versions = {history.scale = 3 : i64, nn.constant = 0 : i64}" in text
    assert_equal(load(text, folder=tmp_path), module)


@pytest.mark.parametrize("generic_module", [False, True])
@pytest.mark.parametrize("op", [scale(2, factor=2.0), scale(2, True, factor=2.0), scale(3, factor=2.0, unheard_of=1.0)])
def test_newer_ir_is_refused(op, generic_module):
    with pytest.raises(nw.NetwrightError, match=r"'history.scale' was saved at version 4, .* only up to version 3"):
        load(saved(op, "history.scale = 4", generic_module))


def test_a_change_that_cannot_be_undone():
    assert result(load(saved("history.round %x", "history.round = 1"))) == [1, 5]
    with pytest.raises(nw.NetwrightError, match=r"old.mlir:2:1: .* older IR cannot be upgraded: halves went up"):
        load(saved("history.round %x", "history.round = 0"))


def test_the_present_version_gets_no_defaults():
    with pytest.raises(nw.NetwrightError, match=r"expected the operands \(x, bias\), but got 1"):
        load(saved(scale(1, factor=2.0), "history.scale = 3"))


@pytest.mark.parametrize("versions", ["history.scale = -1", 'history.scale = "3"'])
def test_malformed_versions(versions):
    with pytest.raises(nw.NetwrightError, match="must map names of ops to whole numbers"):
        load(saved(scale(2, factor=2.0), versions))


def test_comparisons():
    assert (version_of(ScaleOp), version_of(nn.Pool2dOp)) == (3, 0)
    holding = [[n for n in (2, 3, 4) if relation(ScaleOp, n).holds()] for relation in (EQ, NE, LE, GE)]
    assert holding == [[3], [2, 4], [3, 4], [2, 3]]


def test_combinations():
    true, false = GE(ScaleOp, 1), EQ(RoundOp, 0)
    for compatible in ([], [[true, true]], [[false], [true]]):
        assert incompatibility(compatible) is None
    assert incompatibility([[true, false], [LE(ScaleOp, 2)]]) == (
        "'history.round' EQ 0, but the op is at version 1, or 'history.scale' LE 2, but the op is at version 3"
    )


def test_the_manager_refuses_before_any_pass_runs():
    ran = []

    @dataclass(frozen=True)
    class Silent(ModulePass):
        name = "silent"

        def apply(self, ctx, op):
            ran.append(self.name)

    class Outdated(Silent):
        name = "outdated"
        COMPATIBLE_WITH: ClassVar = [[LE(ScaleOp, 2)]]

    module = load(saved(scale(1, factor=200.0), ""))
    with pytest.raises(nw.NetwrightError, match=r"'outdated' cannot run: .*'history.scale' LE 2, .* at version 3"):
        run_passes(module, [Silent(), Outdated()])
    run_passes(module, [Silent()])
    assert ran == ["silent"]


def test_the_pool_pass_needs_version_0(monkeypatch):
    name = "adaptive-pool2d-convert-global"
    assert [is_compatible(each) for each in (name, "cse", "no-such-pass")] == [True, True, False]
    monkeypatch.setattr(nn.Pool2dOp, "CHECKPOINTS", (Checkpoint("A change."),))
    assert not is_compatible(name)
    status, _, err = netwright_opt("-p", "optimize", stdin=saved("nn.neg %x", ""))
    assert status == 1
    assert f"pass '{name}' cannot run: it needs 'nn.pool2d' EQ 0, but the op is at version 1" in err
