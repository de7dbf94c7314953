"""The one notation for building graphs: in traced functions, decompositions, gradients, patterns and ONNX rules.

`(Term(x) * 2 - 1).floor()` is five new ops, which need no inserting. Each operator is the `nn` op of that name, on its
operands in the order in which they are written. Element types are never promoted.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from netwright.dialects.nn import elementwise
from netwright.dialects.nn.base import require_shape
from netwright.dialects.nn.matrices import MatMulOp
from netwright.dialects.nn.movement import BroadcastOp, ConcatOp, GatherOp, ReshapeOp, SliceOp, TransposeOp, with_size
from netwright.dialects.nn.reductions import ReduceMeanOp, ReduceSumOp
from netwright.dialects.nn.sources import IotaOp, constant
from netwright.ir.op import Value, require
from netwright.ir.params import normalize_axis
from netwright.ir.sizes import Shape, Size, SizeExpr, never_equal
from netwright.ir.types import dtype_named, spec_of
from netwright.ir.values import ValueWrapper, as_value
from netwright.runtime.arrays import F32, I64, Array, DType, extremes, is_float, widened
from netwright.support.errors import NetwrightError

Operand: TypeAlias = "Value | Array | float | Size"


def _constant_of(data: Any, dtype: DType | None) -> Array:
    try:
        array = np.array(data)
    except ValueError as error:
        raise NetwrightError(f"not an array: {error}") from None
    require(array.dtype.kind in "biufV", f"expected a tensor, an array or a number, not {type(data).__name__}")
    if hasattr(data, "dtype") and (dtype is None or not isinstance(data, np.generic)):
        return array
    dtype = dtype or (F32 if array.dtype.kind == "f" else array.dtype)
    with np.errstate(all="ignore"):
        converted = array.astype(dtype)
    fits = np.isfinite(converted) == np.isfinite(array) if is_float(dtype) else converted == array
    if not fits.all():
        raise NetwrightError(f"{data} is not a value of type {dtype.name}")
    return converted


def _operators(op: Callable[..., Value]) -> tuple[Callable[[Term, Operand], Term], Callable[[Term, Operand], Term]]:
    """An operator, and its reflection."""
    return lambda x, other: x.apply(op, other), lambda x, other: Term.of(other, x.dtype).apply(op, x)


class Term(ValueWrapper):
    """A tensor with operators. A number or size on the other side takes its element type, and must fit that.

    A cast, reshape, transpose or broadcast that would change nothing builds no op.
    """

    def __init__(self, value: Value) -> None:
        self.value = as_value(value)

    @staticmethod
    def of(operand: Operand, dtype: DType | None = None) -> Term:
        """Tensors and arrays keep their element type. Numbers take `dtype`, by default f32, i64 or i1."""
        if isinstance(operand, Value):
            return Term(operand)
        if isinstance(operand, SizeExpr):
            return Term(elementwise.size_scalar(operand, dtype or I64))
        return Term(constant(_constant_of(operand, dtype)))

    @staticmethod
    def iota(*shape: Size, dtype: DType = I64) -> Term:
        return Term(IotaOp(shape=shape)).cast(dtype)

    @property
    def dtype(self) -> DType:
        return spec_of(self.value).dtype

    @property
    def shape(self) -> Shape:
        return spec_of(self.value).shape

    def apply(self, op: Callable[..., Value], *others: Operand, **params: object) -> Term:
        return Term(op(self, *(Term.of(other, self.dtype) for other in others), **params))

    __add__, __radd__ = _operators(elementwise.AddOp)
    __sub__, __rsub__ = _operators(elementwise.SubOp)
    __mul__, __rmul__ = _operators(elementwise.MulOp)
    __truediv__, __rtruediv__ = _operators(elementwise.DivOp)
    __matmul__, __rmatmul__ = _operators(MatMulOp)
    __and__, __rand__ = _operators(elementwise.AndOp)
    __or__, __ror__ = _operators(elementwise.OrOp)
    __xor__, __rxor__ = _operators(elementwise.XorOp)
    __lt__, __gt__ = _operators(elementwise.LessOp)
    __le__, __ge__ = _operators(elementwise.LessEqualOp)

    def __eq__(self, other: Operand) -> Term:  # type: ignore[override]
        return self.apply(elementwise.EqualOp, other)

    def __ne__(self, other: Operand) -> Term:  # type: ignore[override]
        return ~(self == other)

    def __pow__(self, exponent: Operand) -> Term:
        """`nn.pow` takes only floats, so a fixed power of integers is a product."""
        if is_float(self.dtype) or not isinstance(exponent, int) or exponent < 1:
            return self.apply(elementwise.PowOp, exponent)
        if exponent == 1:
            return self
        even = (self ** (exponent // 2)).square()
        return even * self if exponent % 2 else even

    def __rpow__(self, base: Operand) -> Term:
        return Term.of(base, self.dtype) ** self

    def __neg__(self) -> Term:
        return self.apply(elementwise.NegOp)

    def __abs__(self) -> Term:
        return self.apply(elementwise.AbsOp)

    def __invert__(self) -> Term:
        return self.apply(elementwise.NotOp)

    def __floordiv__(self, other: object) -> NoReturn:
        raise NetwrightError("// and % round down, which no op does; / on integers and ops.rem round toward zero")

    __rfloordiv__ = __mod__ = __rmod__ = __floordiv__

    def __bool__(self) -> NoReturn:
        raise NetwrightError("a term has no value yet, so Python cannot branch on it; use ops.select, or `is None`")

    def __hash__(self) -> int:
        """Two terms of one value collide, so that a set refuses the second and does not count the value twice."""
        return hash(self.value)

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise NetwrightError("a term has no value yet, so NumPy cannot compute with it; use netwright.ops")

    __array_ufunc__ = None  # So that `array * term` comes to us.

    def __repr__(self) -> str:
        return f"Term({self.value.type})"

    def is_between(self, low: Operand, high: Operand) -> Term:
        """Both ends count."""
        return (self >= low) & (self <= high)

    def where(self, condition: Term, otherwise: Operand) -> Term:
        return condition.apply(elementwise.SelectOp, self, Term.of(otherwise, self.dtype))

    def square(self) -> Term:
        return self * self

    def sqrt(self) -> Term:
        return self.apply(elementwise.SqrtOp)

    def exp(self) -> Term:
        return self.apply(elementwise.ExpOp)

    def floor(self) -> Term:
        return self.apply(elementwise.FloorOp)

    def ceil(self) -> Term:
        return self.apply(elementwise.CeilOp)

    def clip(self, low: Operand, high: Operand) -> Term:
        return self.apply(elementwise.ClipOp, low, high)

    def sum(self, axes: Iterable[int], keep_dims: bool = True) -> Term:
        return self.apply(ReduceSumOp, axes=list(axes), keep_dims=keep_dims)

    def mean(self, axes: Iterable[int]) -> Term:
        return self.apply(ReduceMeanOp, axes=list(axes), keep_dims=True)

    def cast(self, dtype: DTypeLike) -> Term:
        to = dtype_named(dtype)
        return self if self.dtype == to else self.apply(elementwise.CastOp, to=to)

    def widened(self) -> Term:
        return self.cast(widened(self.dtype))

    def saturated(self, dtype: DType) -> Term:
        """A cast of floats that stops at the ends of an integer type."""
        return (self if is_float(dtype) else self.clip(*extremes(dtype))).cast(dtype)

    def reshape(self, *shape: Size) -> Term:
        """In exactly these sizes: a 0 copies nothing."""
        if (source := self.shape) == shape:
            return self
        zero_would_copy = any(
            not never_equal(size, 0) and source[axis : axis + 1] != (size,) for axis, size in enumerate(shape)
        )
        return self.apply(ReshapeOp, shape=shape, allow_zero=zero_would_copy)

    def with_shape(self, *shape: Size) -> Term:
        """The same value, which is refused, now or when the model runs, unless it has these sizes."""
        require_shape("an input", spec_of(self.value), shape)
        if self.shape == shape:
            return self
        # Unlike a reshape, a concatenation compares the sizes one by one.
        nothing = Term.of(0, self.dtype).broadcast(0, *shape)
        return nothing.apply(ConcatOp, self.reshape(1, *self.shape), axis=0).reshape(*shape)

    def transpose(self, *perm: int) -> Term:
        return self if perm == tuple(range(len(self.shape))) else self.apply(TransposeOp, perm=perm)

    @property
    def mT(self) -> Term:
        """With the last two axes swapped."""
        rank = len(self.shape)
        return self.transpose(*range(rank - 2), rank - 1, rank - 2)

    def broadcast(self, *shape: Size) -> Term:
        return self if self.shape == shape else self.apply(BroadcastOp, shape=shape)

    def zeros(self) -> Term:
        """Of this type and shape."""
        return Term.of(0, self.dtype).broadcast(*self.shape)

    def slice(self, axis: int, start: Size, size: Size) -> Term:
        rank = len(self.shape)
        axis = normalize_axis(axis, rank)
        return self.apply(SliceOp, starts=with_size((0,) * rank, axis, start), sizes=with_size(self.shape, axis, size))

    def reversed(self, axis: int) -> Term:
        axis = normalize_axis(axis, len(self.shape))
        starts = [size - 1 if index == axis else 0 for index, size in enumerate(self.shape)]
        steps = [-1 if index == axis else 1 for index in range(len(self.shape))]
        return self.apply(SliceOp, starts=starts, sizes=self.shape, steps=steps)

    def take(self, indices: Term, axis: int) -> Term:
        return self.apply(GatherOp, indices, axis=axis)
