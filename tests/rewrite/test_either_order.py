"""A pattern that is written for one order of commutative operands matches all."""

import numpy as np
import pytest
from xdsl.irdl import irdl_op_definition, traits_def
from xdsl.traits import Commutative

import netwright as nw
from netwright import ops
from netwright.extend import TensorOp, either_order, ensure, nn, operand, pattern, producer, scalar
from netwright.rewrite.driver import apply_patterns
from netwright.testing import assert_rewrites

X = np.zeros(3, np.float32)


@pattern
def double_less_itself(add: nn.AddOp):
    doubled, negated = either_order(add)
    x, two = either_order(producer(doubled, nn.MulOp))
    ensure(scalar(two) == 2 and producer(negated, nn.NegOp).x is x, "it is not 2 * x + -x")
    return x


@pytest.mark.parametrize(
    ("function", "hits"),
    [
        (lambda x: x * 2 + -x, 1),
        (lambda x: 2 * x + -x, 1),
        (lambda x: -x + x * 2, 1),
        (lambda x: -x + 2 * x, 1),
        (lambda x: -x + 3 * x, 0),
    ],
)
def test_every_order_is_tried(function, hits):
    assert apply_patterns(nw.trace(function, X), [double_less_itself]).total() == hits


def test_operands_that_do_not_commute_are_refused():
    @pattern
    def first_operand(sub: nn.SubOp):
        return either_order(sub)[0]

    with pytest.raises(nw.NetwrightError, match=r"the operands of nn\.sub do not commute"):
        apply_patterns(nw.trace(lambda x: 0 - x, X), [first_operand])


@irdl_op_definition
class HypotOp(TensorOp):
    name = "plugin.hypot"
    traits = traits_def(Commutative())
    a = operand()
    b = operand()
    evaluate = staticmethod(np.hypot)

    def infer(self, a, b):
        return a if a.shape else b


def hypot(a, b):
    return ops.apply(HypotOp, a, b)


def test_the_trait_gives_a_plugins_op_every_order():
    @pattern
    def zero_leaves_the_magnitude(op: HypotOp):
        x, zero = either_order(op)
        ensure(scalar(zero) == 0, "the other side is not 0")
        return ops.abs(x)

    assert apply_patterns(nw.trace(lambda x: hypot(hypot(0.0, x), 0.0), X), [zero_leaves_the_magnitude]).total() == 2
    assert_rewrites(lambda x: hypot(2.0, x), "canonicalize", lambda x: hypot(x, 2.0), X)
    assert_rewrites(lambda x, y: (hypot(x, y), hypot(y, x)), "cse", lambda x, y: (hypot(x, y),) * 2, X, X)
    assert not nw.equal(nw.trace(hypot, X, X), nw.trace(lambda a, b: hypot(b, a), X, X))


@pytest.mark.parametrize("function", [ops.max, ops.min, ops.sub])
def test_no_pass_swaps_operands_whose_order_shows(function):
    def graph(x, y):
        return function(x, y), function(y, x), function(0.0, x)

    assert_rewrites(graph, "canonicalize,cse", graph, X, X)
