"""Arithmetic notation for rules that are long formulas: `(Term(x) * 2 - 1).floor().value` is three new ops."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeAlias

from netwright.dialects import nn
from netwright.dialects.nn.base import require_shape
from netwright.ir.op import Value
from netwright.ir.sizes import Shape, Size, SizeExpr
from netwright.ir.types import spec_of
from netwright.runtime.arrays import I64, DType, extremes, is_float, widened

Operand: TypeAlias = "Term | float | Size"


@dataclass(frozen=True, eq=False)
class Term:
    """A value with operators. A number or size on the other side takes the value's element type."""

    value: Value

    @staticmethod
    def of(operand: Operand, dtype: DType) -> Term:
        if isinstance(operand, Term):
            return operand
        return Term(nn.size_scalar(operand, dtype) if isinstance(operand, SizeExpr) else nn.constant(operand, dtype))

    @staticmethod
    def iota(*shape: Size, dtype: DType = I64) -> Term:
        return Term(nn.IotaOp(shape=shape)).cast(dtype)

    @property
    def dtype(self) -> DType:
        return spec_of(self.value).dtype

    @property
    def shape(self) -> Shape:
        return spec_of(self.value).shape

    def apply(self, op: Callable[..., Value], *others: Operand, **params: object) -> Term:
        return Term(op(self.value, *(Term.of(other, self.dtype).value for other in others), **params))

    def __add__(self, other: Operand) -> Term:
        return self.apply(nn.AddOp, other)

    def __radd__(self, other: float) -> Term:
        return self + other

    def __neg__(self) -> Term:
        return self.apply(nn.NegOp)

    def __sub__(self, other: Operand) -> Term:
        return self.apply(nn.SubOp, other)

    def __rsub__(self, other: float) -> Term:
        return Term.of(other, self.dtype) - self

    def __mul__(self, other: Operand) -> Term:
        return self.apply(nn.MulOp, other)

    def __rmul__(self, other: float) -> Term:
        return self * other

    def __truediv__(self, other: Operand) -> Term:
        return self.apply(nn.DivOp, other)

    def __rtruediv__(self, other: float) -> Term:
        return Term.of(other, self.dtype) / self

    def __pow__(self, exponent: float) -> Term:
        if exponent in (1, 2):
            return self if exponent == 1 else self * self
        return self.apply(nn.SqrtOp) if exponent == 0.5 else self.apply(nn.PowOp, exponent)

    def __matmul__(self, other: Term) -> Term:
        return self.apply(nn.MatMulOp, other)

    def __abs__(self) -> Term:
        return self.apply(nn.AbsOp)

    def __lt__(self, other: Operand) -> Term:
        return self.apply(nn.LessOp, other)

    def __gt__(self, other: Operand) -> Term:
        return Term.of(other, self.dtype) < self

    def __le__(self, other: Operand) -> Term:
        return self.apply(nn.LessEqualOp, other)

    def __ge__(self, other: Operand) -> Term:
        return Term.of(other, self.dtype) <= self

    def __and__(self, other: Term) -> Term:
        return self.apply(nn.AndOp, other)

    def __or__(self, other: Term) -> Term:
        return self.apply(nn.OrOp, other)

    def __invert__(self) -> Term:
        return self.apply(nn.NotOp)

    def equals(self, other: Operand) -> Term:
        return self.apply(nn.EqualOp, other)

    def is_between(self, low: Operand, high: Operand) -> Term:
        """Both ends count."""
        return (self >= low) & (self <= high)

    def where(self, condition: Term, otherwise: Operand) -> Term:
        return condition.apply(nn.SelectOp, self, Term.of(otherwise, self.dtype))

    def exp(self) -> Term:
        return self.apply(nn.ExpOp)

    def floor(self) -> Term:
        return self.apply(nn.FloorOp)

    def ceil(self) -> Term:
        return self.apply(nn.CeilOp)

    def clip(self, low: Operand, high: Operand) -> Term:
        return self.apply(nn.ClipOp, low, high)

    def sum(self, axes: Iterable[int], keep_dims: bool = True) -> Term:
        return self.apply(nn.ReduceSumOp, axes=list(axes), keep_dims=keep_dims)

    def mean(self, axes: Iterable[int]) -> Term:
        return self.apply(nn.ReduceMeanOp, axes=list(axes), keep_dims=True)

    def cast(self, dtype: DType) -> Term:
        return Term(nn.cast(self.value, dtype))

    def widened(self) -> Term:
        return self.cast(widened(self.dtype))

    def saturated(self, dtype: DType) -> Term:
        """A cast of floats that stops at the ends of an integer type."""
        return (self if is_float(dtype) else self.clip(*extremes(dtype))).cast(dtype)

    def reshape(self, *shape: Size) -> Term:
        return Term(nn.reshape(self.value, shape))

    def with_shape(self, *shape: Size) -> Term:
        """The same value, which is refused, now or when the model runs, unless it has these sizes."""
        require_shape("an input", spec_of(self.value), shape)
        if self.shape == shape:
            return self
        # Unlike a reshape, a concatenation compares the sizes one by one.
        nothing = nn.broadcast(nn.constant(0, self.dtype), (0, *shape))
        return Term(nn.ConcatOp(nothing, self.reshape(1, *self.shape).value, axis=0)).reshape(*shape)

    def transpose(self, *perm: int) -> Term:
        return self.apply(nn.TransposeOp, perm=perm)

    @property
    def mT(self) -> Term:
        """With the last two axes swapped."""
        return Term(nn.transpose_matrices(self.value))

    def broadcast(self, *shape: Size) -> Term:
        return Term(nn.broadcast(self.value, shape))

    def zeros(self) -> Term:
        """Of this type and shape."""
        return Term.of(0, self.dtype).broadcast(*self.shape)

    def slice(self, axis: int, start: Size, size: Size) -> Term:
        return Term(nn.slice_axis(self.value, axis, start, size))

    def reversed(self, axis: int) -> Term:
        starts = [size - 1 if index == axis else 0 for index, size in enumerate(self.shape)]
        steps = [-1 if index == axis else 1 for index in range(len(self.shape))]
        return self.apply(nn.SliceOp, starts=starts, sizes=self.shape, steps=steps)

    def take(self, indices: Term, axis: int) -> Term:
        return self.apply(nn.GatherOp, indices, axis=axis)
