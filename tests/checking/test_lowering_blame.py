"""`--verify-numerics` names the guilty pass below the graph level, also if the check itself needs that pass."""

from pathlib import Path

import pytest
from xdsl.dialects import arith
from xdsl.dialects.builtin import FloatAttr
from xdsl.ir import SSAValue

import netwright as nw
from netwright.checking import Miscompiled, NumericsVerifier, second_opinion, verify_numerics
from netwright.checking.baseline import Baseline
from netwright.checking.second_opinion import InterpretedProgram
from netwright.codegen.python import scalars
from netwright.dialects import new_context
from netwright.ir.functions import entry_points
from netwright.rewrite.pass_manager import flatten, run_passes
from netwright.runtime.cpus import this_target
from netwright.text.parser import parse_module
from netwright.transforms import parse_pipeline, pass_named

LIT = Path(__file__).parents[1] / "lit"
NATIVE = f"lower{{places={this_target()},host}}"
GRAPH = """func.func @main(%x: tensor<2x3xf32>, %w: tensor<3x4xf32>) -> tensor<2x4xf32> {
  %product = nn.matmul %x, %w
  %y = nn.erf %product
  %three = nn.constant 3.0 : tensor<f32>
  %z = nn.add %y, %three
  return %z : tensor<2x4xf32>
}"""
PASSES = [step.name for step in flatten(parse_pipeline(NATIVE))]


def plant(monkeypatch, name, change):
    """The pass does its work, and then `change` to each op."""
    kind = pass_named(name)
    right = kind.apply

    def apply(self, context, module):
        right(self, context, module)
        for op in list(module.walk()):
            change(op)

    monkeypatch.setattr(kind, "apply", apply)


def three_becomes_four(op):
    if isinstance(op, arith.ConstantOp) and isinstance(op.value, FloatAttr) and op.value.value.data == 3:
        op.properties["value"] = FloatAttr(4, op.value.type)


def graph():
    return parse_module(new_context(), GRAPH)


@pytest.mark.parametrize("name", PASSES[PASSES.index("convert-nn-to-linalg") :])
def test_each_pass_is_blamed_for_its_own_fault(monkeypatch, name):
    plant(monkeypatch, name, three_becomes_four)
    module = graph()
    with pytest.raises(Miscompiled) as caught:
        run_passes(module, parse_pipeline(NATIVE), observers=[NumericsVerifier(module, locates=False)])
    assert caught.value.step.name == name
    assert "unless" not in caught.value.message


@pytest.mark.parametrize("name", ["lower-affine", "lift-cf-to-scf"])
def test_a_pass_does_not_judge_itself(monkeypatch, name):
    module = nw.load(LIT / f"transforms/lower/{name.replace('-', '_')}.mlir")

    def store_a_constant(op):
        if op.name == "memref.store":
            op.parent.insert_op_before(five := arith.ConstantOp.from_int_and_width(5, op.value.type), op)
            op.operands[0] = SSAValue.get(five)

    plant(monkeypatch, name, store_a_constant)
    with pytest.raises(Miscompiled, match=f"pass '{name}' changed"):
        verify_numerics(module, "lower")


def test_a_fault_beyond_the_pipeline_is_reported(monkeypatch):
    plant(monkeypatch, "bufferize", three_becomes_four)
    verifier = NumericsVerifier(module := graph())
    run_passes(module, parse_pipeline("convert-nn-to-linalg"), observers=[verifier])
    assert "the IR is right as it stands, but not after 'bufferize'" in verifier.summary()


def test_without_a_second_opinion_all_suspects_are_named(monkeypatch):
    plant(monkeypatch, "bufferize", three_becomes_four)
    monkeypatch.setattr(second_opinion, "_MOST_STEPS", 1)
    with pytest.raises(Miscompiled, match=r"'convert-nn-to-linalg' .* unless the fault is in 'bufferize'"):
        verify_numerics(graph(), "lower")


def test_a_fault_of_the_code_generator_is_suspected(monkeypatch):
    monkeypatch.setitem(scalars._UFUNCS, "arith.addf", "subtract")
    with pytest.raises(Miscompiled, match="unless the fault is in the code generator"):
        verify_numerics(graph(), "convert-nn-to-linalg,bufferize")


@pytest.mark.parametrize("name", ["control", "kernels"])
def test_the_interpreter_of_loops_agrees_with_the_graph(name):
    module = nw.load(LIT / f"lowering/{name}.mlir")
    baselines = [Baseline(module, entry=function.sym_name.data, sizes=[2]) for function in entry_points(module)]
    for pipeline in ("convert-nn-to-linalg", "lower"):
        run_passes(module, parse_pipeline(pipeline))
        for baseline in baselines:
            baseline.check(InterpretedProgram(module, baseline.name))
