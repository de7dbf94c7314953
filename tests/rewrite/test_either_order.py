"""A pattern that is written for one order of commutative operands matches all."""

import numpy as np
import pytest

import netwright as nw
from netwright.extend import either_order, ensure, nn, pattern, producer, scalar
from netwright.rewrite.driver import apply_patterns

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
