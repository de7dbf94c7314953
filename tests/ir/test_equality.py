"""nw.equal, `netwright equal` and netwright.testing."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
import pytest
from xdsl.rewriter import Rewriter

import netwright as nw
from netwright import ops
from netwright.dialects import nn
from netwright.ir.equality import first_difference
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.patterns import Replacement, pattern
from netwright.testing import assert_rewrites
from tests.helpers import after, netwright, normal, parse, reparsed

T = "tensor<2x2xf32>"
MAIN = f"func.func @f(%x: {T}, %y: {T}) -> {T} {{\n%s\nreturn %r : {T}\n}}"
PRINTS = """%r = nn.neg %x
%a = ctrl.node { nn.print {message = "a"} }
%b = ctrl.node { nn.print {message = "b"} }
"""
TWINS = "%a = nn.neg %x  %b = nn.neg %x "


def graph(body):
    return parse(MAIN.replace("%s", body))


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("%a = nn.neg %x  %b = nn.exp %y  %r = nn.sub %a, %b", "%q = nn.exp %y  %p = nn.neg %x  %r = nn.sub %p, %q"),
        ("%d = nn.exp %y  %e = nn.abs %y  %r = nn.neg %x", "%r = nn.neg %x  %e = nn.abs %y  %d = nn.exp %y"),
        (TWINS + "%r = nn.sub %a, %b", TWINS + "%r = nn.sub %b, %a"),
        ("%r = nn.gelu %x", '%r = nn.gelu %x {approximate = "none"}'),
        ("%r = nn.softmax %x {axis = 1}", "%r = nn.softmax %x {axis = -1}"),
        (f"%r = nn.constant 0x7FC00000 : {T}", f"%r = nn.constant 0x7FC00000 : {T}"),
        (PRINTS + "%c = ctrl.node after(%a, %b) {}", PRINTS + "%c = ctrl.node after(%b, %a) {}"),
        ("nn.print %x  nn.print %y  %r = nn.neg %x", "%r = nn.neg %x  nn.print %y  nn.print %x"),
    ],
)
def test_equal(a, b):
    assert nw.difference(graph(a), graph(b)) is None
    assert nw.equal(graph(b), graph(a))


@pytest.mark.parametrize(
    ("a", "b", "reason"),
    [
        ("%r = nn.neg %x", "%r = nn.exp %x", "the ops differ"),
        ("%r = nn.neg %x", "%r = nn.neg %y", "the operands differ"),
        ("%r = nn.sub %x, %y", "%r = nn.sub %y, %x", "the operands differ"),
        ("%r = nn.softmax %x {axis = 0}", "%r = nn.softmax %x {axis = 1}", "the attributes differ"),
        ("%r = nn.neg %x", '%r = nn.neg %x attributes {nw.place = "host/any/any"}', "the attributes differ"),
        (f"%r = nn.constant 1.0 : {T}", f"%r = nn.constant 1.0000001 : {T}", "the constants differ"),
        (f"%r = nn.constant 0.0 : {T}", f"%r = nn.constant -0.0 : {T}", "the constants differ"),
        (
            "%c = nn.constant 0 : tensor<2xi32>  %r = nn.neg %x",
            "%c = nn.constant 0.0 : tensor<2xf32>  %r = nn.neg %x",
            "the constants differ",
        ),
        ("%d = nn.exp %y  %r = nn.neg %x", "%r = nn.neg %x", "only the first has this op"),
        ("%r = nn.neg %x", "%d = nn.exp %y  %r = nn.neg %x", "only the second has this op"),
        (TWINS + "%r = nn.add %a, %b", "%a = nn.neg %x  %r = nn.add %a, %a", "only the first has this op"),
        (TWINS + "%r = nn.add %a, %b", TWINS + "%r = nn.add %a, %a", "equal ops are shared differently"),
        (
            TWINS + "%c = nn.mul %a, %a  %d = nn.mul %b, %b  %e = nn.abs %c  %r = nn.sub %e, %d",
            TWINS + "%c = nn.mul %a, %b  %d = nn.mul %b, %a  %e = nn.abs %c  %r = nn.sub %e, %d",
            "equal ops are shared differently",
        ),
        (PRINTS + "%c = ctrl.node after(%a) {}", PRINTS + "%c = ctrl.node after(%b) {}", "the control edges differ"),
        (PRINTS + "%c = ctrl.node after(%a) {}", PRINTS + "%c = ctrl.node {}", "the control edges differ"),
        (PRINTS, PRINTS.replace('"b"', '"c"'), "the attributes differ"),
    ],
)
def test_different(a, b, reason):
    assert nw.difference(graph(a), graph(b)).splitlines()[0] == f"{reason}:"
    assert not nw.equal(graph(b), graph(a))


def test_names_of_inputs_and_outputs_do_not_count():
    assert nw.equal(nw.trace(lambda a, b: {"out": a - b}, T, T), graph("%r = nn.sub %x, %y"))


@pytest.mark.parametrize("other", [nw.tensor("f64", 2), nw.tensor("f32", 3), nw.tensor("f32", "N")])
def test_types_count(other):
    a, b = (nw.trace(lambda x: -x, type) for type in (nw.tensor("f32", 2), other))
    assert nw.difference(a, b).startswith("the signatures differ")


def test_order_of_outputs_counts():
    assert not nw.equal(nw.trace(lambda x: (-x, abs(x)), T), nw.trace(lambda x: (abs(x), -x), T))


def test_one_element_of_a_weight_counts():
    weight = normal(100, 100)
    a, same = (nw.trace(lambda: ops.constant(weight)) for _ in range(2))
    weight[50, 50] += 1
    assert nw.equal(a, same)
    assert not nw.equal(a, nw.trace(lambda: ops.constant(weight)))


def test_several_functions_go_by_name():
    def module(**bodies):
        return parse("".join(MAIN.replace("@f", f"@{name}").replace("%s", body) for name, body in bodies.items()))

    neg, exp = "%r = nn.neg %x", "%r = nn.exp %x"
    assert nw.equal(module(f=neg, g=exp), module(g=exp, f=neg))
    assert not nw.equal(module(f=neg, g=exp), module(f=exp, g=neg))
    assert not nw.equal(module(f=neg, g=exp), module(f=neg))


def test_below_graphs_the_order_of_effects_counts():
    bodies = ("%r = nn.neg %x  nn.print %x  nn.print %y", "%r = nn.neg %x  nn.print %y  nn.print %x")
    a, b = (after("lower", graph(body)) for body in bodies)
    assert nw.equal(a, reparsed(a))
    assert not nw.equal(a, b)


def test_a_chain_of_ten_thousand_ops():
    module = nw.trace(lambda x: reduce(lambda y, _: -y, range(10_000), x), T)
    other = module.clone()
    assert nw.equal(module, other)
    middle = list(other.walk())[5000]
    Rewriter.replace_op(middle, nn.AbsOp(middle.x))
    assert first_difference(module, other).startswith("the ops differ")


def test_the_command_shows_the_first_difference(tmp_path):
    a, b = tmp_path / "a.mlir", tmp_path / "b.mlir"
    a.write_text(MAIN.replace("%s", "%e = nn.exp %x\n%p = nn.softmax %e {axis = 0}\n%r = nn.neg %p"))
    b.write_text(MAIN.replace("%s", "%e = nn.exp %x\n\n%q = nn.softmax %e {axis = 1}\n%r = nn.abs %q"))
    assert netwright("equal", a, "-", stdin=a.read_text()) == (0, "the graphs are equal\n", "")
    report = f"""the attributes differ:
  < %p = nn.softmax %e {{axis = 0}} : {T}  ({a}:3:1)
  > %q = nn.softmax %e {{axis = 1}} : {T}  ({b}:4:1)
"""
    assert netwright("equal", a, b) == (1, report, "")
    status, out, err = netwright("equal", a, tmp_path / "missing.mlir")
    assert (status, out) == (1, "")
    assert "missing.mlir: error:" in err


@pattern
def abs_does_nothing(op: nn.AbsOp) -> Replacement:
    return op.x


@dataclass(frozen=True)
class DropAbs(PatternPass):
    name = "drop-abs"

    def patterns(self):
        return [abs_does_nothing]


def test_assert_rewrites_gives_the_result_and_keeps_its_argument():
    before, expected = (nw.trace(f, T) for f in (lambda x: abs(ops.exp(x)), lambda x: ops.exp(x)))
    assert nw.equal(assert_rewrites(before, DropAbs(), expected), expected)
    assert not nw.equal(before, expected)


def test_assert_rewrites_fails_on_a_wrong_graph():
    with pytest.raises(AssertionError, match=r"not the expected one .* the operands differ"):
        assert_rewrites(lambda x: 2 * x, "canonicalize", lambda x: 2 * x, T)


def test_assert_rewrites_fails_on_wrong_numbers():
    arguments = (lambda x: -abs(x), [DropAbs()], lambda x: -x, nw.tensor("f32", "N", 4))
    with pytest.raises(AssertionError, match="output 'output0' of @main"):
        assert_rewrites(*arguments)
    assert_rewrites(*arguments, inputs={"x": np.ones((2, 4), np.float32)})


def test_assert_rewrites_fails_when_no_input_runs():
    def failing(x):
        ops.assert_(x < x)
        return x

    with pytest.raises(AssertionError, match="ran on none of the inputs"):
        assert_rewrites(failing, "dce", failing, T)
