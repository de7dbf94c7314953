"""A pattern that loops is stopped after work that hardly grows with the graph, and a long cascade is not."""

import re

import pytest
from xdsl.ir import Block, Region
from xdsl.pattern_rewriter import RewritePattern

import netwright as nw
from netwright import ops
from netwright.dialects import ctrl, nn
from netwright.rewrite import termination as progress
from netwright.rewrite.driver import Watcher, apply_patterns, watching
from netwright.rewrite.patterns import ensure, pattern, producer
from tests.helpers import op_names


@pytest.fixture(autouse=True)
def little_patience(monkeypatch):
    monkeypatch.setattr(progress, "PATIENCE", 100)


def chain(length, first=lambda x: x, last=lambda x: x):
    def function(x):
        x = first(x)
        for _ in range(length):
            x = ops.relu(x)
        return last(x)

    return nw.trace(function, nw.tensor("f32", 2))


@pattern
def rebuilds(op: nn.ReluOp):
    return nn.ReluOp(op.x)


@pattern
def doubles(op: nn.ReluOp):
    return nn.ReluOp(nn.ReluOp(op.x))


@pattern
def to_abs(op: nn.ReluOp):
    return nn.AbsOp(op.x)


@pattern
def to_relu(op: nn.AbsOp):
    return nn.ReluOp(op.x)


@pattern
def wraps(op: nn.ReluOp):
    inner = nn.ReluOp(op.x)
    return ctrl.NodeOp(regions=[Region(Block([inner, ctrl.NodeYieldOp(inner)]))]).values


class ClaimsAChange(RewritePattern):
    def match_and_rewrite(self, op, rewriter):
        rewriter.has_done_action = isinstance(op, nn.ReluOp)


@pytest.mark.parametrize("patterns", [[rebuilds], [doubles], [to_abs, to_relu], [wraps], [ClaimsAChange()]])
def test_a_loop_is_stopped_long_before_it_has_visited_the_graph(patterns):
    with pytest.raises(nw.NetwrightError, match="seems never to end") as caught:
        apply_patterns(chain(500), patterns)
    assert int(re.search(r"after (\d+) rewrites", caught.value.message)[1]) < 200
    assert "test_endless_patterns.py" in caught.value.where


def test_patterns_that_undo_each_other_are_both_named():
    with pytest.raises(nw.NetwrightError, match=r"pattern 'to_\w+' failed: .* in turn with 'to_\w+'"):
        apply_patterns(chain(1), [to_abs, to_relu])


def test_a_loop_on_a_value_with_many_users_is_stopped_sooner():
    module = nw.trace(lambda x: [ops.relu(x)] * 1000, nw.tensor("f32", 2))
    with pytest.raises(nw.NetwrightError, match=r"after \d\d? rewrites"):
        apply_patterns(module, [rebuilds])


@pattern
def sinks(op: nn.ReluOp):
    return nn.NegOp(nn.ReluOp(producer(op.x, nn.NegOp).x))


@pattern
def rises(op: nn.NegOp):
    return nn.ReluOp(nn.NegOp(producer(op.x, nn.ReluOp).x))


@pattern
def last_relu_goes(op: nn.ReluOp):
    ensure(not any(isinstance(use.operation, nn.ReluOp) for use in op.result.uses), "it is not the last")
    return nn.AbsOp(op.x)


class Attempts(Watcher):
    count = 0

    def attempt(self, proceed, pattern, op):
        self.count += 1
        return proceed(pattern, op)


@pytest.mark.parametrize(
    ("rule", "ends", "second_op"),
    [(sinks, {"first": ops.neg}, "nn.relu"), (rises, {"last": ops.neg}, "nn.neg"), (last_relu_goes, {}, "nn.abs")],
)
def test_a_cascade_in_either_direction_finishes_in_linear_time(rule, ends, second_op):
    module = chain(400, **ends)
    with watching(attempts := Attempts()):
        assert apply_patterns(module, [rule]).total() == 400
    assert op_names(module)[2] == second_op
    assert attempts.count < 6 * 400
