"""select(true, a, b) = a, and the same for a branch, a loop and an assert whose condition is a constant."""

from functools import cache

import numpy as np
from xdsl.ir import Block, Operation, Region

from netwright.dialects import ctrl, nn
from netwright.dialects.nn.terms import Term
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.matchers.facts import uniform
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Pattern, Replacement, constant, ensure, pattern, producer
from netwright.rewrite.replacements import Steps, stepwise


@pattern(exact=True)
def constant_condition_selects_one_side(op: nn.SelectOp) -> Replacement:
    chosen = op.if_true if op.if_true is op.if_false or uniform(op.condition, "the condition") else op.if_false
    return Term(chosen).broadcast(*spec_of(op).shape)


@pattern(exact=True)
def count_is_never_negative(op: nn.LessEqualOp) -> Replacement:
    """How a mask that hides nothing is exported."""
    counts = op.rhs
    while isinstance(counts.owner, nn.ReshapeOp | nn.BroadcastOp):
        counts = counts.owner.x
    producer(counts, nn.IotaOp)
    ensure(uniform(op.lhs, "the bound") <= 0, "the bound is positive")
    return Term.of(True).broadcast(*spec_of(op).shape)


def _patterns_on_regions() -> list[Pattern]:
    @cache
    def has_edges(module: Operation | Block | Region) -> bool:
        return any(isinstance(op, ctrl.NodeOp) for op in module.walk())

    def ensure_removable(op: nn.ControlOp) -> None:
        ensure(not op.new_sizes, "the op defines sizes")
        ensure(not has_edges(op.get_toplevel_object()), "a control edge may rely on what the regions read or do")

    @stepwise(exact=True)
    def constant_condition_takes_one_branch(op: nn.IfOp) -> Steps:
        branch = (op.then if constant(op.condition, "the condition") else op.otherwise).block
        *ops, end = branch.ops
        ensure(end.operand_types == op.result_types, "the branch yields other sizes than the op declares")
        ensure_removable(op)
        return lambda rewriter: rewriter.replace(op, [branch.detach_op(inner) for inner in ops], list(end.operands))

    @pattern(exact=True)
    def loop_of_no_trips_changes_nothing(loop: nn.LoopOp | nn.WhileOp) -> Replacement:
        runs = loop.trips != (0,) if isinstance(loop, nn.LoopOp) else constant(loop.condition, "the condition")
        ensure(not runs, "the body may run")
        specs = [spec_of(result) for result in loop.results]
        carried, stacks = specs[: len(loop.initial)], specs[len(loop.initial) :]
        ensure(carried == list(map(spec_of, loop.initial)), "the initial values have other sizes than the results")
        ensure(all(stack.is_static for stack in stacks), "an empty stack has a symbolic size")
        ensure_removable(loop)
        return [*loop.initial, *(nn.constant(np.zeros(stack.static_shape, stack.dtype)) for stack in stacks)]

    return [constant_condition_takes_one_branch, loop_of_no_trips_changes_nothing]


@pattern(exact=True)
def true_assert_never_stops(op: nn.AssertOp) -> Replacement:
    ensure(uniform(op.condition, "the condition"), "the assert fails, which is for the run to report")
    return []


@define_pass("eliminate-constant-conditions")
class EliminateConstantConditions(PatternPass):
    """Decide the selects, branches, zero-trip loops and asserts whose conditions are constants."""

    def patterns(self) -> list[Pattern]:
        return [
            count_is_never_negative,
            constant_condition_selects_one_side,
            *_patterns_on_regions(),
            true_assert_never_stops,
        ]
