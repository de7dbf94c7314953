"""One form for each way of writing the same thing, so that other patterns need to match only that."""

from functools import partial

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.traits import commutes
from netwright.ir.types import spec_of
from netwright.rewrite.canonicalization import patterns_of
from netwright.rewrite.driver import PatternPass, apply_patterns
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Pattern, Replacement, constant, ensure, pattern, producer
from netwright.rewrite.replacements import is_identity, transposed


@pattern(exact=True)
def same_type_is_identity(op: nn.ReshapeOp | nn.BroadcastOp | nn.CastOp | nn.PadOp | nn.ConcatOp) -> Replacement:
    ensure(spec_of(op) == spec_of(op.operands[0]), "the op changes the type")
    return op.operands[0]


@pattern(exact=True)
def whole_slice_is_identity(op: nn.SliceOp) -> Replacement:
    ensure(op.ranges == [(0, size, 1) for size in spec_of(op.x).shape], "the slice skips or reorders elements")
    return op.x


@pattern(exact=True)
def ordered_transpose_is_identity(op: nn.TransposeOp) -> Replacement:
    ensure(is_identity(op.perm), "the axes move")
    return op.x


@pattern(exact=True)
def window_of_one_is_identity(pool: nn.PoolOp) -> Replacement:
    ensure(not pool.global_pooling and not pool.adaptive and set(pool.ksize) == {1}, "a window has several elements")
    ensure(set(pool.strides) <= {1} and spec_of(pool) == spec_of(pool.x), "the windows skip elements")
    return pool.x


@pattern(exact=True)
def second_negation_undoes_the_first(outer: nn.NegOp | nn.NotOp) -> Replacement:
    return producer(outer.x, type(outer)).operands[0]


@pattern(exact=True)
def second_application_changes_nothing(outer: nn.AbsOp | nn.FloorOp | nn.CeilOp | nn.RoundOp) -> Replacement:
    return producer(outer.x, type(outer))


@pattern(exact=True)
def transposes_compose(outer: nn.TransposeOp) -> Replacement:
    return transposed(producer(outer.x, nn.TransposeOp).result, outer.perm)


@pattern(exact=True)
def last_reshape_decides(outer: nn.ReshapeOp) -> Replacement:
    # The result's sizes, not the target: a 0 in that refers to the reshape in between.
    return Term(producer(outer.x, nn.ReshapeOp).x).reshape(*spec_of(outer).shape)


@pattern(exact=True)
def constant_commutes_to_the_right(op: nn.TensorOp) -> Replacement:
    ensure(commutes(op), "the operands do not commute")
    lhs, rhs = op.operands
    constant(lhs, "the left operand")
    ensure(nn.constant_array(rhs) is None, "both operands are constants")
    return op.rebuilt(rhs, lhs)


@define_pass("canonicalize")
class Canonicalize(PatternPass):
    """Remove ops that change nothing, merge reshapes and transposes, and move constants to the right.

    Ops of other dialects get their own canonicalization patterns and folders, and are removed if nothing uses them.
    """

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        apply_patterns(op, self.patterns(), partial(patterns_of, ctx))

    def patterns(self) -> list[Pattern]:
        return [
            same_type_is_identity,
            whole_slice_is_identity,
            ordered_transpose_is_identity,
            window_of_one_is_identity,
            second_negation_undoes_the_first,
            second_application_changes_nothing,
            transposes_compose,
            last_reshape_decides,
            constant_commutes_to_the_right,
        ]
