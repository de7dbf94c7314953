"""Arithmetic on `index` values, with constants folded and nothing computed twice."""

import operator
from collections import ChainMap
from collections.abc import Callable, Hashable, Iterable
from functools import lru_cache, reduce
from typing import TypeAlias, TypeVar

from xdsl.dialects import arith, memref, tensor
from xdsl.dialects.builtin import DYNAMIC_INDEX, IndexType, IntegerAttr, TensorType
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from netwright.loops.nests import shape_of

Index: TypeAlias = int | SSAValue
_Entry = TypeVar("_Entry")

# Native kernels have thousands of these ops, and xDSL's constructors take several times as long as `create`.
_INDEX, _attr = IndexType(), lru_cache(4096)(IntegerAttr.from_index_int_value)
_MAY_WRAP: dict[str, Attribute] = {"overflowFlags": arith.IntegerOverflowAttr("none")}


def _binary(op: type[Operation], a: SSAValue, b: SSAValue) -> Operation:
    has_flags = issubclass(op, arith.SignlessIntegerBinaryOperationWithOverflow)
    return op.create(operands=[a, b], result_types=[_INDEX], properties=_MAY_WRAP if has_flags else {})


class IndexBuilder:
    """`insert` must put each op where it comes before every later use."""

    def __init__(self, insert: Callable[[Operation], object]) -> None:
        self._insert = insert
        self._known: ChainMap[Hashable, SSAValue] = ChainMap()

    def nested(self, insert: Callable[[Operation], object]) -> "IndexBuilder":
        """A builder for a region. It uses what this one has built, and this one does not see what it builds."""
        inner = IndexBuilder(insert)
        inner._known = self._known.new_child()
        return inner

    def once(self, key: Hashable, build: Callable[[], Operation]) -> SSAValue:
        if key not in self._known:
            op = build()
            self._insert(op)
            self._known[key] = op.results[0]
        return self._known[key]

    def value(self, index: Index) -> SSAValue:
        if isinstance(index, SSAValue):
            return index
        return self.once(
            index, lambda: arith.ConstantOp.create(result_types=[_INDEX], properties={"value": _attr(index)})
        )

    def _apply(
        self, op: type[Operation], fold: Callable[[int, int], int], a: Index, b: Index, neutral: int | None
    ) -> Index:
        if isinstance(a, int) and isinstance(b, int):
            return fold(a, b)
        return a if b == neutral else self.once((op, a, b), lambda: _binary(op, self.value(a), self.value(b)))

    def add(self, a: Index, b: Index) -> Index:
        return b if a == 0 else self._apply(arith.AddiOp, operator.add, a, b, 0)

    def sub(self, a: Index, b: Index) -> Index:
        return 0 if a is b else self._apply(arith.SubiOp, operator.sub, a, b, 0)

    def mul(self, a: Index, b: Index) -> Index:
        if a == 0 or b == 0:
            return 0
        return b if a == 1 else self._apply(arith.MuliOp, operator.mul, a, b, 1)

    def divmod(self, a: Index, b: Index) -> tuple[Index, Index]:
        """For counters and extents, which are not negative. A loop of no trips divides nothing."""
        if a == 0 or b in (0, 1):
            return a, 0
        return self._apply(arith.DivUIOp, operator.floordiv, a, b, None), self._apply(
            arith.RemUIOp, operator.mod, a, b, None
        )

    def ceildiv(self, a: Index, b: Index, *, is_signed: bool = False) -> Index:
        """Native code divides unsigned numbers, and the sizes of buffers are signed."""
        rounded_up = self.add(a, self.sub(b, 1))
        return self.floordiv(rounded_up, b) if is_signed else self.divmod(rounded_up, b)[0]

    def floordiv(self, a: Index, b: Index) -> Index:
        return self._apply(arith.FloorDivSIOp, operator.floordiv, a, b, 1)

    def max(self, a: Index, b: Index) -> Index:
        return a if a is b else self._apply(arith.MaxSIOp, max, a, b, None)

    def min(self, a: Index, b: Index) -> Index:
        return a if a is b else self._apply(arith.MinSIOp, min, a, b, None)

    def product(self, indices: Iterable[Index]) -> Index:
        # Literals first, so that they fold into one.
        factors: list[Index] = [1, *sorted(indices, key=lambda index: isinstance(index, SSAValue))]
        return reduce(self.mul, factors)

    def compare(self, predicate: str, a: Index, b: Index) -> SSAValue:
        return self.once((predicate, a, b), lambda: arith.CmpiOp(self.value(a), self.value(b), predicate))

    def broadcast(self, a: Index, b: Index) -> Index:
        is_one = self.compare("eq", a, 1)
        return self.once((is_one, b), lambda: arith.SelectOp(is_one, self.value(b), self.value(a)))

    def size_of(self, value: SSAValue, axis: int) -> Index:
        """The size of an axis. It is the value that made the tensor or buffer, where that can be traced."""
        while True:
            shape, op = shape_of(value), value.owner
            if shape[axis] != DYNAMIC_INDEX:
                return shape[axis]
            if isinstance(op, LinalgStructuredOperation) and isinstance(value, OpResult):
                value = op.outputs[value.index]
            elif isinstance(op, tensor.InsertSliceOp):
                value = op.dest
            else:
                break
        position = shape[:axis].count(DYNAMIC_INDEX)
        match op:
            case tensor.EmptyOp() | memref.AllocOp():
                return op.dynamic_sizes[position]
            case tensor.ExpandShapeOp() | memref.ExpandShapeOp():
                return op.operands[1 + position]
            case tensor.ExtractSliceOp() | memref.SubviewOp() | memref.ReinterpretCastOp():
                return op.sizes[position]
        dim = tensor.DimOp if isinstance(value.type, TensorType) else memref.DimOp
        return self.once((value, axis), lambda: dim(value, self.value(axis)))


def as_index(value: SSAValue) -> Index:
    """The number, if `value` is a constant."""
    op = value.owner
    return op.value.value.data if isinstance(op, arith.ConstantOp) and isinstance(op.value, IntegerAttr) else value


def dynamic(indices: Iterable[Index]) -> list[SSAValue]:
    return [index for index in indices if isinstance(index, SSAValue)]


def mixed(static: Iterable[int], values: Iterable[_Entry]) -> list[int | _Entry]:
    """One list from an op's static entries and what fills their gaps."""
    remaining = iter(values)
    return [next(remaining) if entry == DYNAMIC_INDEX else int(entry) for entry in static]
