"""The generator must reach the mistakes that optimisers make, and the comparison must see them."""

from functools import partial

import numpy as np
import onnx
import pytest

import netwright as nw
from netwright.dialects import nn
from netwright.ir.types import spec_of
from netwright.rewrite.driver import apply_patterns
from netwright.rewrite.patterns import constant, ensure, pattern, producer
from tests.fuzz.case import Case
from tests.fuzz.graphs import generate
from tests.fuzz.shrink import shrink
from tests.fuzz.stages import check
from tests.helpers import normal, onnx_model


@pattern
def nearly_one_is_neutral(op: nn.MulOp | nn.DivOp):
    ensure(np.allclose(constant(op.rhs), 1, atol=0.01) and spec_of(op.lhs) == spec_of(op), "not neutral")
    return op.lhs


@pattern
def any_two_transposes_cancel(outer: nn.TransposeOp):
    x = producer(outer.x, nn.TransposeOp).x
    ensure(spec_of(x) == spec_of(outer), "another shape")
    return x


@pattern
def f16_loses_nothing(outer: nn.CastOp):
    x = producer(outer.x, nn.CastOp).x
    ensure(spec_of(outer.x).dtype == np.float16 and spec_of(x) == spec_of(outer), "no round trip")
    return x


@pattern
def look_alikes_are_gelu_constants(op: nn.ConstantOp):
    array = constant(op.results[0])
    errors = {exact: np.abs(array / exact - 1).max() for exact in (2**0.5, 0.5**0.5, 0.5, 1)}
    exact = min(errors, key=errors.get)
    ensure(1e-3 < errors[exact] < 0.02, "no look-alike")
    return nn.constant(np.full_like(array, exact))


@pattern
def lowest_number_is_minus_infinity(op: nn.ConstantOp):
    """Wrong only for a row that is masked entirely."""
    array = constant(op.results[0])
    ensure(array.dtype == np.float32 and (array == np.finfo(np.float32).min).all(), "another number")
    return nn.constant(np.full_like(array, -np.inf))


@pattern
def zeros_are_the_padding_of_a_maximum(pool: nn.Pool1dOp | nn.Pool2dOp):
    pad = producer(pool.x, nn.PadOp)
    ensure(pool.kind == "max" and constant(pad.value) == 0, "no zeros")
    return pool.rebuilt(pad.rebuilt(pad.x, nn.constant(np.array(-np.inf, spec_of(pad).dtype))))


@pattern
def exponentials_never_overflow(sigmoid: nn.SigmoidOp):
    """Wrong only for huge and infinite inputs."""
    power = nn.ExpOp(sigmoid.x)
    return nn.DivOp(power, nn.AddOp(power, nn.constant(np.ones((), spec_of(sigmoid).dtype))))


def rewritten(wrong, subject):
    module = subject.module.clone()
    apply_patterns(module, [wrong])
    return nw.compile(module, "reference").run


def first_fault(motif, stages):
    for seed in range(10):
        *_, case = generate(seed, 50, motif, until=lambda case: check(case, stages).fault)
        if fault := check(case, stages).fault:
            return case, fault
    pytest.fail("no graph shows the fault")


@pytest.mark.parametrize(
    ("wrong", "motif"),
    [
        (nearly_one_is_neutral, "neutral_operand"),
        (any_two_transposes_cancel, "transposes"),
        (f16_loses_nothing, "cast_chain"),
        (look_alikes_are_gelu_constants, "gelu_by_erf"),
        (lowest_number_is_minus_infinity, "attention"),
        (zeros_are_the_padding_of_a_maximum, "pool"),
        (exponentials_never_overflow, "silu"),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_a_wrong_pattern_is_found(wrong, motif):
    case, fault = first_fault(motif, {"planted": partial(rewritten, wrong)})
    assert fault.kind.startswith("wrong result")
    assert check(case, {"unchanged": lambda subject: nw.compile(subject.module, "reference").run}).fault is None


def test_shrinking_ends_where_either_result_of_a_node_fails():
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 17]> g (float[2] x) => (float[1] a, float[1] b) { a, b = Split(x) }'
    )
    case, stages = Case(model, [{"x": np.float32([1, 2])}]), {"planted": lambda subject: lambda inputs: {}}
    small, _ = shrink(case, check(case, stages).fault, stages)
    assert [output.name for output in small.model.graph.output] == ["a"]


def test_a_fault_shrinks_to_a_file_that_shows_it():
    stages = {"planted": partial(rewritten, any_two_transposes_cancel)}
    nodes = "a = Neg(x) b = Transpose<perm=[1, 0, 2]>(a) c = Transpose<perm=[0, 2, 1]>(b) d = Exp(c) y = Add(d, x)"
    model = onnx_model("float[2, 2, 2] x", nodes, "float[2, 2, 2] y")
    case = Case(model, [{"x": normal(2, 2, 2)}], origin="From graph 1 of the seed 0.")
    small, fault = shrink(case, check(case, stages).fault, stages)
    assert [node.op_type for node in small.model.graph.node] == ["Transpose", "Transpose"]
    assert "of the seed" in (text := small.text(fault))
    assert check(Case.parse(text), stages).fault == fault
