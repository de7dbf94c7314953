"""The bodies of loop nests, written as expressions: `x[i, k] * w[k, j]`.

A scalar knows its NumPy type, and so picks the float, signed or unsigned `arith` op by itself.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import Any, TypeAlias

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import AnyFloat, FloatAttr, IntegerAttr, IntegerType
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Attribute, Operation, SSAValue

from netwright.dialects import simd
from netwright.ir.constants import Constant
from netwright.ir.sizes import Shape, Size
from netwright.ir.types import TensorSpec, element_type, signless
from netwright.runtime.arrays import BOOL, Array, DType, bit_width, cast_route, is_float, is_storage_type, is_unsigned

Build: TypeAlias = Callable[..., Operation]

_EITHER_ZERO = arith.FastMathFlagsAttr([FastMathFlag.NO_SIGNED_ZEROS])
"""The maximum of -0 and +0 may be either in a graph, which is much faster than telling them apart."""


def scalar_type(dtype: DType) -> Attribute:
    return element_type(signless(dtype))


@dataclass(frozen=True, eq=False)
class Loop:
    """One loop of a nest. It indexes a tensor, as in `x[i, j]` or `x[i * 2 + j * 1]`, which gives a `Scalar`."""

    extent: Size

    def __mul__(self, step: int) -> Position:
        return Position(((self, step),))


@dataclass(frozen=True)
class Position:
    """A sum of loop counters, each times a step, such as `row * stride + tap * dilation`."""

    steps: tuple[tuple[Loop, int], ...]

    def __add__(self, other: Position) -> Position:
        return Position(self.steps + other.steps)


Subscript: TypeAlias = Loop | Position | int


@dataclass(frozen=True, eq=False)
class LoopTensor:
    """A tensor during lowering. A constant gets no SSA value until something needs one."""

    spec: TensorSpec
    source: SSAValue | Constant

    @property
    def shape(self) -> Shape:
        return self.spec.shape

    @property
    def dtype(self) -> DType:
        return self.spec.dtype

    @staticmethod
    def of(array: Array) -> LoopTensor:
        return LoopTensor(TensorSpec.of_array(array), Constant(array))

    @property
    def is_constant(self) -> bool:
        return isinstance(self.source, Constant)

    @property
    def array(self) -> Array:
        """Of a constant."""
        assert isinstance(self.source, Constant)
        return self.source.array

    def __getitem__(self, subscripts: Subscript | tuple[Subscript, ...]) -> Load:
        return Load(self.dtype, self, subscripts if isinstance(subscripts, tuple) else (subscripts,))

    def broadcast_over(self, loops: list[Loop] | tuple[Loop, ...], *inner: Subscript) -> Load:
        """The element that NumPy's broadcasting puts at `loops`; `inner` indexes the last axes as they are."""
        outer = self.shape[: len(self.shape) - len(inner)]
        pairs = zip(outer, loops[len(loops) - len(outer) :])
        return self[*(0 if size == 1 and loop.extent != 1 else loop for size, loop in pairs), *inner]


@dataclass(frozen=True, eq=False)
class Scalar:
    """One element in the body of a loop nest.

    It has arithmetic, `<`, `<=`, `equals`, `select`, `maximum`, `minimum` and `cast`.
    `x.apply(math.ExpOp)` applies an op of the `math` dialect.
    """

    dtype: DType

    @property
    def literal(self) -> Any:
        """The value, if it is known now."""
        return None

    def like(self, other: Scalar | float) -> Scalar:
        return other if isinstance(other, Scalar) else ScalarLiteral(self.dtype, other)

    def apply(
        self,
        floating: Build | None,
        signed: Build | None = None,
        unsigned: Build | None = None,
        *others: Scalar | float,
    ) -> Scalar:
        """The op for this scalar's kind of type, on it and `others`. Unsigned ones default to `signed`."""
        is_plain = is_unsigned(self.dtype) or self.dtype == BOOL
        build = floating if is_float(self.dtype) else (unsigned or signed) if is_plain else signed
        assert build is not None, f"no scalar op for {self.dtype}"
        return Compute(self.dtype, build, (self, *map(self.like, others)))

    def __add__(self, other: Scalar | float) -> Scalar:
        return self.apply(arith.AddfOp, arith.AddiOp, None, other)

    def __sub__(self, other: Scalar | float) -> Scalar:
        return self.apply(arith.SubfOp, arith.SubiOp, None, other)

    def __mul__(self, other: Scalar | float) -> Scalar:
        return self.apply(arith.MulfOp, arith.MuliOp, None, other)

    def __truediv__(self, other: Scalar | float) -> Scalar:
        return self.apply(arith.DivfOp, arith.DivSIOp, arith.DivUIOp, other)

    def __mod__(self, other: Scalar | float) -> Scalar:
        return self.apply(None, arith.RemSIOp, arith.RemUIOp, other)

    def __neg__(self) -> Scalar:
        return self.apply(arith.NegfOp) if is_float(self.dtype) else self.like(0) - self

    def __and__(self, other: Scalar) -> Scalar:
        return self.apply(None, arith.AndIOp, None, other)

    def __or__(self, other: Scalar) -> Scalar:
        return self.apply(None, arith.OrIOp, None, other)

    def __xor__(self, other: Scalar) -> Scalar:
        return self.apply(None, arith.XOrIOp, None, other)

    def __lshift__(self, other: Scalar | float) -> Scalar:
        return self.apply(None, arith.ShLIOp, None, other)

    def __rshift__(self, other: Scalar | float) -> Scalar:
        return self.apply(None, arith.ShRSIOp, arith.ShRUIOp, other)

    def __invert__(self) -> Scalar:
        return self ^ ScalarLiteral(self.dtype, ~self.dtype.type(0))

    def maximum(self, other: Scalar | float) -> Scalar:
        unsigned = arith.OrIOp if self.dtype == BOOL else arith.MaxUIOp
        return self.apply(partial(arith.MaximumfOp, flags=_EITHER_ZERO), arith.MaxSIOp, unsigned, other)

    def minimum(self, other: Scalar | float) -> Scalar:
        unsigned = arith.AndIOp if self.dtype == BOOL else arith.MinUIOp
        return self.apply(partial(arith.MinimumfOp, flags=_EITHER_ZERO), arith.MinSIOp, unsigned, other)

    def _compare(self, other: Scalar | float, floating: str, signed: str, unsigned: str) -> Scalar:
        operands = (self, self.like(other))
        if is_float(self.dtype):
            return Compute(BOOL, lambda a, b: arith.CmpfOp(a, b, floating), operands)
        predicate = unsigned if is_unsigned(self.dtype) else signed
        return Compute(BOOL, lambda a, b: arith.CmpiOp(a, b, predicate), operands)

    def equals(self, other: Scalar | float) -> Scalar:
        return self._compare(other, "oeq", "eq", "eq")

    def __lt__(self, other: Scalar | float) -> Scalar:
        return self._compare(other, "olt", "slt", "ult")

    def __le__(self, other: Scalar | float) -> Scalar:
        return self._compare(other, "ole", "sle", "ule")

    def select(self, if_true: Scalar, if_false: Scalar | float) -> Scalar:
        return Compute(if_true.dtype, arith.SelectOp, (self, if_true, if_true.like(if_false)))

    def plus_dot(self, lhs: Scalar, rhs: Scalar, *, signed: bool, small: bool) -> Scalar:
        """This i32, plus the products of the bytes of two others; see `simd.dot`. Only native code has it."""
        return Compute(self.dtype, partial(simd.DotOp, signed=signed, small=small), (lhs, rhs, self))

    def cast(self, to: DType) -> Scalar:
        return reduce(Scalar._cast_directly, cast_route(self.dtype, to), self)

    def bitcast(self, to: DType) -> Scalar:
        type: Any = scalar_type(to)
        return Compute(to, None if type == scalar_type(self.dtype) else lambda x: arith.BitcastOp(x, type), (self,))

    def _cast_directly(self, to: DType) -> Scalar:
        source = self.dtype
        if source == to:
            return self
        if to == BOOL:
            return self._compare(0, "une", "ne", "ne")
        zero_extends = is_unsigned(source) or source == BOOL
        widens = bit_width(to) > bit_width(source)
        build: Build
        if is_float(source) and is_float(to):
            build = arith.ExtFOp if widens else arith.TruncFOp
        elif is_float(source):
            build = arith.FPToUIOp if is_unsigned(to) else arith.FPToSIOp
        elif is_float(to):
            build = arith.UIToFPOp if zero_extends else arith.SIToFPOp
        elif widens:
            build = arith.ExtUIOp if zero_extends else arith.ExtSIOp
        elif bit_width(to) < bit_width(source):
            build = arith.TruncIOp
        else:
            return Compute(to, None, (self,))
        type: Any = scalar_type(to)
        return Compute(to, lambda x: build(x, type), (self,))


@dataclass(frozen=True, eq=False)
class Compute(Scalar):
    build: Build | None
    """None where only the signedness changes, which takes no op."""
    operands: tuple[Scalar, ...] = field(repr=False)


@dataclass(frozen=True, eq=False)
class Load(Scalar):
    tensor: LoopTensor
    subscripts: tuple[Subscript, ...]

    @property
    def literal(self) -> Any:
        source = self.tensor.source
        if not isinstance(source, Constant) or source.array.size != 1 or is_storage_type(self.dtype):
            return None
        return source.array.flat[0]


@dataclass(frozen=True, eq=False)
class ScalarLiteral(Scalar):
    value: Any

    @property
    def literal(self) -> Any:
        return self.value


@dataclass(frozen=True, eq=False)
class Emitted(Scalar):
    """One that has its SSA value already."""

    value: SSAValue


@dataclass(frozen=True, eq=False)
class Counter(Scalar):
    """The counter of a loop, as an i64."""

    loop: Loop


@dataclass(frozen=True, eq=False)
class SizeValue(Scalar):
    """The value of a size, as an i64."""

    size: Size


def constant_op(dtype: DType, value: Any) -> arith.ConstantOp:
    type, number = scalar_type(dtype), np.array(value, dtype).view(signless(dtype)).item()
    if isinstance(type, IntegerType):
        return arith.ConstantOp(IntegerAttr(int(number), type))
    assert isinstance(type, AnyFloat)
    return arith.ConstantOp(FloatAttr(float(number), type))
