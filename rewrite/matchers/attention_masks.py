"""Matching what attention has around its softmax: scales and a mask before it, and a guard after it."""

import math
from dataclasses import dataclass

import numpy as np
from xdsl.ir import Operation, SSAValue

from netwright.dialects import nn
from netwright.ir.op import Value
from netwright.ir.types import spec_of
from netwright.rewrite.matchers.products import private_product, scalar_in
from netwright.rewrite.matchers.subexpressions import piece, statistic
from netwright.rewrite.patterns import Decline, constant, ensure, producer, scalar
from netwright.runtime.arrays import widened

_LARGEST_SCALE = 2.0**12
"""Factors beyond this and its inverse stay where they are, since moving them might overflow."""
_LARGEST_NARROW_BIAS = 16


def unscaled(value: SSAValue) -> tuple[SSAValue, float]:
    """`value` as a tensor of the same type and a positive factor."""
    product = private_product(value)
    is_movable = len(product.factors) == 1 and 1 / _LARGEST_SCALE <= product.scale <= _LARGEST_SCALE
    return (product.factors[0], product.scale) if is_movable and product.factors[0].type == value.type else (value, 1)


@dataclass(frozen=True)
class MaskChoice:
    """`kept` where `condition` is `keeps_if`, and the scalar `other` elsewhere."""

    condition: SSAValue
    keeps_if: bool
    kept: SSAValue
    other: float

    @staticmethod
    def match(select: nn.SelectOp) -> "MaskChoice":
        condition, keeps_if = select.condition, scalar_in(select.if_true) is None
        kept, other = (select.if_true, select.if_false) if keeps_if else (select.if_false, select.if_true)
        number = scalar(other, "what the selection puts in")
        ensure(spec_of(other).rank <= max(spec_of(kept).rank, spec_of(condition).rank), "a constant raises the rank")
        if isinstance(condition.owner, nn.NotOp):
            condition, keeps_if = condition.owner.x, not keeps_if
        return MaskChoice(condition, keeps_if, kept, number)


def unguarded(weights: SSAValue) -> tuple[nn.SoftmaxOp, MaskChoice | None]:
    """The softmax behind `weights`, and the guard that zeroes some of it."""
    if not isinstance(weights.owner, nn.SelectOp):
        return piece(weights, nn.SoftmaxOp), None
    guard = MaskChoice.match(piece(weights, nn.SelectOp))
    softmax = producer(guard.kept, nn.SoftmaxOp)
    ensure(guard.other == 0 and weights.type == guard.kept.type, "the selection does not just zero some weights")
    users = {use.operation for use in guard.kept.uses}
    ensure(users <= {weights.owner, guard.condition.owner}, "the result of nn.softmax has other users")
    return softmax, guard


def emptiness_test(softmax: nn.SoftmaxOp, guard: MaskChoice | None) -> nn.EqualOp | None:
    """PyTorch's `scores == -inf`, if the guard zeroes the rows in which that holds throughout."""
    tests = (use.operation for use in softmax.x.uses if isinstance(use.operation, nn.EqualOp))
    if guard is None or (test := next(tests, None)) is None:
        return None
    rows = statistic(guard.condition, nn.ReduceMaxOp if guard.keeps_if else nn.ReduceMinOp)
    tested = piece(rows.x, nn.NotOp).x if guard.keeps_if else rows.x
    is_the_test = piece(tested, nn.EqualOp) is test and -math.inf in map(scalar_in, test.operands)
    ensure(is_the_test and rows.axes == (softmax.axis,), "the guard does not test the rows of the scores for -inf")
    ensure(spec_of(test).shape == spec_of(softmax).shape, "a constant raises the rank")
    return test


def _comes_from_a_product(value: SSAValue) -> bool:
    op = unscaled(value)[0].owner
    while isinstance(op, nn.ReshapeOp | nn.TransposeOp) and op.result.has_one_use():
        op = unscaled(op.x)[0].owner
    return isinstance(op, nn.MatMulOp)


@dataclass(frozen=True)
class Masking:
    """`scores` as they are, plus `added`, or under a `choice`."""

    scores: SSAValue
    added: SSAValue | None = None
    choice: MaskChoice | None = None

    @staticmethod
    def match(value: SSAValue, besides: Operation | None = None) -> "Masking":
        if isinstance(value.owner, nn.SelectOp):
            choice = MaskChoice.match(piece(value, nn.SelectOp, besides))
            return Masking(choice.kept, choice=choice)
        if not isinstance(value.owner, nn.AddOp):
            return Masking(value)
        lhs, rhs = piece(value, nn.AddOp, besides).operands
        return Masking(lhs, rhs) if _comes_from_a_product(lhs) else Masking(rhs, lhs)

    def zero_rows(self, guard: MaskChoice | None) -> str:
        """Which rows `guard` zeroes, in the words of `nn.attention`."""
        if guard is None:
            return "none"
        test, mask = guard.condition.owner, self.added
        if isinstance(test, nn.EqualOp) and guard.keeps_if and set(test.operands) == {guard.kept}:
            return "nan"
        if (condition := nn.constant_array(guard.condition)) is not None and self.added:
            is_masked = np.atleast_1d(constant(self.added, "the mask") == -np.inf).all(-1, keepdims=True)
            ensure((is_masked == (condition != guard.keeps_if)).all(), "the guard zeroes more or less than masked rows")
            return "masked" if is_masked.any() else "none"
        if self.choice and self.choice.keeps_if and self.choice.other == -math.inf and guard.keeps_if:
            mask, tested = self.choice.condition, _rows_of(guard.condition, guard.kept)
        elif isinstance(test, nn.EqualOp) and scalar_in(test.rhs) == -math.inf and not (guard.keeps_if or self.choice):
            tested = _rows_of(test.lhs, guard.kept)
            if scalar_in(tested) == 0 and not mask:
                return "none"
        else:
            raise Decline("the guard tests neither for NaN nor for a row that is all masked")
        ensure(mask and tested is _unbroadcast(mask, guard.kept), "the guard tests a mask that the scores do not have")
        return "masked"

    def ensure_exact(self, scale: float) -> None:
        """In narrow floats a large finite mask rounds the scores away, but `nn.attention` adds it in f32."""
        ensure(scale <= 1 or not (self.added or self.choice), "scaling up the mask might overflow")
        dtype = spec_of(self.scores).dtype
        if self.added and widened(dtype) != dtype:
            ensure(_is_small_or_infinite(self.added), "the mask may be large, and then rounds these narrow scores away")

    def scaled(self, scale: float) -> tuple[Value | None, float]:
        """The mask and the fill for scores that are `scale` times these. This builds ops."""
        if self.choice:
            condition = self.choice.condition
            return condition if self.choice.keeps_if else nn.NotOp(condition), self.choice.other * scale
        if self.added and scale != 1:
            return nn.MulOp(self.added, nn.constant_like(scale, self.added)), -math.inf
        return self.added, -math.inf


def _rows_of(largest: SSAValue, weights: SSAValue) -> SSAValue:
    """The mask of which `largest` has the maximum of each row."""
    op = statistic(largest, nn.ReduceMaxOp)
    ensure(op.axes == (spec_of(op.x).rank - 1,), "the guard does not test the rows of the mask")
    return _unbroadcast(op.x, weights)


def _unbroadcast(mask: SSAValue, weights: SSAValue) -> SSAValue:
    spans_the_keys = spec_of(mask).shape[-1:] == spec_of(weights).shape[-1:]
    return mask.owner.x if isinstance(mask.owner, nn.BroadcastOp) and spans_the_keys else mask


def _is_small_or_infinite(mask: SSAValue) -> bool:
    sources = mask.owner.operands[1:] if isinstance(mask.owner, nn.SelectOp) else [mask]
    arrays = map(nn.constant_array, sources)
    return all(a is not None and (np.isinf(a) | (abs(a) <= _LARGEST_NARROW_BIAS)).all() for a in arrays)
