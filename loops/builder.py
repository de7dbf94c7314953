"""What a lowering is written with. Every size that it takes for granted is proved or guarded here.

@lowering
def lower_outer(b: LoopBuilder, op: OuterOp, u: Tensor, v: Tensor) -> Tensor:
    i, j = b.loops(u.shape + v.shape)
    return b.compute([i, j], u[i] * v[j])
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from xdsl.dialects import tensor
from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, IntegerAttr, StringAttr, UnitAttr, i64
from xdsl.dialects.func import CallOp
from xdsl.dialects.linalg.ops import FillOp
from xdsl.ir import SSAValue

from netwright.dialects import simd
from netwright.dialects.nn.movement import with_size
from netwright.ir.constants import Constant
from netwright.ir.functions import ALLOCATES, KEYWORDS, OPERAND_TYPES
from netwright.ir.keywords import keywords_attr
from netwright.ir.sizes import Size, always_at_least, minimum, never_equal, static_shape
from netwright.ir.types import TensorSpec, builtin_shape, signless
from netwright.loops.bodies import Body
from netwright.loops.cursor import Cursor, builtin_type
from netwright.loops.indices import Index, dynamic
from netwright.loops.nests import Access, generic
from netwright.loops.scalars import Loop, LoopTensor, Scalar, constant_op
from netwright.runtime import kernels
from netwright.runtime.arrays import I32, I64, DType, extremes

SMALL_TENSOR = 100_000
"""Elements that are filled faster than a few more statements run."""


@dataclass(frozen=True)
class Reduction:
    combine: Callable[[Scalar, Scalar], Scalar]
    neutral: Callable[[DType], float]


SUM = Reduction(Scalar.__add__, lambda dtype: 0)
PRODUCT = Reduction(Scalar.__mul__, lambda dtype: 1)
MAXIMUM = Reduction(Scalar.maximum, lambda dtype: extremes(dtype)[0])
MINIMUM = Reduction(Scalar.minimum, lambda dtype: extremes(dtype)[1])


class LoopBuilder(Cursor):
    """Builds the linalg ops of a lowering. It proves each subscript in range, or emits a runtime check."""

    def loops(self, extents: Iterable[Size]) -> list[Loop]:
        """A loop for each size."""
        return [Loop(extent) for extent in extents]

    def empty(self, spec: TensorSpec) -> LoopTensor:
        """A tensor whose elements are still to be written."""
        sizes = dynamic(map(self.sizes.extent, spec.shape))
        return LoopTensor(spec, self.insert(tensor.EmptyOp(sizes, builtin_type(spec))).tensor)

    def full(self, spec: TensorSpec, value: Any) -> LoopTensor:
        """A tensor that is filled with `value`."""
        destination = self.value(self.empty(spec))
        filler = constant_op(spec.dtype, value)
        self.sizes.insert(filler)
        return LoopTensor(spec, self.insert(FillOp([filler.result], [destination])).res[0])

    def compute(self, loops: Sequence[Loop], element: Scalar) -> LoopTensor:
        """The tensor that has `element` at every value of `loops`."""
        return self.reduce(SUM, loops, [], element)

    def reduce(self, reduction: Reduction, loops: Sequence[Loop], over: Sequence[Loop], term: Scalar) -> LoopTensor:
        """At every value of `loops`, the `SUM`, `PRODUCT`, `MAXIMUM` or `MINIMUM` of `term` over the loops `over`."""
        spec = TensorSpec(term.dtype, tuple(loop.extent for loop in loops))
        over = [loop for loop in over if loop.extent != 1]
        body = Body([*loops, *over], self.sizes, self.value)
        element = body.emit(term)
        if any(loop.extent == 0 for loop in (*loops, *over)):
            body.block.drop_all_references()
            return self.full(spec, reduction.neutral(spec.dtype))
        reductions = range(len(loops), len(loops) + len(over))
        if unsized := [number for number in reductions if not body.gives_extent(number)]:
            # linalg reads each loop's extent from an operand, so a window needs one of its own shape.
            window = self.empty(spec.with_shape(over[number - len(loops)].extent for number in unsized))
            body.argument(Access.over(self.value(window), unsized))
        output = self.full(spec, reduction.neutral(spec.dtype)) if over else self.empty(spec)
        block = body.finish(element, spec.dtype, reduction.combine if over else None)
        destination = Access.over(self.value(output), range(len(loops)))
        nest = generic(list(body.inputs), destination, block, len(loops) + len(over), reductions)
        return LoopTensor(spec, self.insert(nest).res[0])

    def stretched(self, x: LoopTensor, loops: Sequence[Loop], inner: int = 0) -> LoopTensor:
        """`x`, fit for `broadcast_over(loops)` with `inner` more subscripts.

        A loop nest cannot learn at run time that a size is 1 and broadcasts. Where data decides that, a kernel does it.
        """
        shape, guessed = list(x.shape), list(x.shape)
        for axis, loop in zip(reversed(range(len(shape) - inner)), reversed(loops)):
            size = shape[axis]
            if size != 1 and not never_equal(size, 1) and self.sizes.depends_on_data(size, loop.extent):
                shape[axis] = loop.extent
            elif size != loop.extent and always_at_least(1, size):
                # Such as min(N, 1): far more likely to broadcast than to equal the other size.
                shape[axis] = guessed[axis] = 1
        x = self.reshape(x, guessed)
        return x if tuple(shape) == x.shape else self.call(kernels.indexing.stretch, [x], x.spec.with_shape(shape))[0]

    def elements(self, loops: list[Loop], *operands: LoopTensor) -> list[Scalar]:
        """The element of each operand that broadcasts to the position of `loops`."""
        return [self.stretched(x, loops).broadcast_over(loops) for x in operands]

    def reshape(self, x: LoopTensor, shape: Iterable[Size]) -> LoopTensor:
        """The elements of `x` in another shape."""
        spec = x.spec.with_shape(shape)
        if spec == x.spec:
            return x
        self.sizes.assume_equal(x.spec.count, spec.count)
        if 0 in (x.spec.count, spec.count):
            return self.empty(spec)
        if isinstance(x.source, Constant) and (literal := static_shape(spec.shape)) is not None:
            return LoopTensor(spec, Constant(x.source.array.reshape(literal)))
        if x.spec.rank == 0:
            # xDSL's verifier refuses to expand rank 0.
            return self.compute(self.loops(spec.shape), x[()])
        # MLIR has no general reshape: go through rank 1, whose size is dynamic if any on that side is.
        value, flat = self.value(x), spec.with_shape([spec.count])
        if x.spec.rank != 1:
            value = self._regroup(value, x.spec, spec.with_shape([x.spec.count]))
        if value.type != builtin_type(flat):
            value = self.insert(tensor.CastOp(value, builtin_type(flat))).dest
        return LoopTensor(spec, value if spec.rank == 1 else self._regroup(value, flat, spec))

    def _regroup(self, value: SSAValue, source: TensorSpec, target: TensorSpec) -> SSAValue:
        """Collapse to or expand from a single axis, or none."""
        axes = [IntegerAttr(axis, i64) for axis in range(max(source.rank, target.rank))]
        groups, type = (ArrayAttr([ArrayAttr(axes)] if source.rank and target.rank else []), builtin_type(target))
        if target.rank < source.rank:
            collapse = tensor.CollapseShapeOp(
                operands=[value], result_types=[type], properties={"reassociation": groups}
            )
            return self.insert(collapse).result
        sizes = dynamic(map(self.sizes.extent, target.shape))
        return self.insert(tensor.ExpandShapeOp(value, sizes, groups, type.get_shape(), type)).result

    def words(self, x: LoopTensor) -> LoopTensor:
        """The bytes of `x`, with each four along its last axis as one i32."""
        spec = TensorSpec(I32, (*x.shape[:-1], x.shape[-1] // 4))
        if isinstance(x.source, Constant):
            return LoopTensor(spec, Constant(x.source.array.view(I32)))
        return LoopTensor(spec, self.insert(simd.WordsOp(x.source)).result)

    def slice(self, x: LoopTensor, ranges: Sequence[tuple[Size, Size, int]]) -> LoopTensor:
        """`ranges` has a start, a size and a step for each axis."""
        spec = x.spec.with_shape(size for _, size, _ in ranges)
        if list(ranges) == [(0, length, 1) for length in x.shape]:
            return x
        if spec.count == 0:
            return self.empty(spec)
        for length, (start, size, step) in zip(x.shape, ranges):
            if (start, size, step) != (0, length, 1):
                first, last = (start, start + (size - 1) * step)[:: 1 if step > 0 else -1]
                # An empty slice may start anywhere.
                matters = minimum(size, 1) if self.sizes.depends_on_data(size) else 1
                for high, low in ((first, 0), (length - 1, last)):
                    if not always_at_least(high, low):
                        self.sizes.assume_at_least(matters * high, matters * low)
        starts = [self.sizes.index(start) for start, _, _ in ranges]
        sizes, steps = list(map(self.sizes.extent, spec.shape)), [step for _, _, step in ranges]
        view = tensor.ExtractSliceOp(self.value(x), starts, sizes, steps, builtin_type(spec))
        return LoopTensor(spec, self.insert(view).result)

    def place(self, x: LoopTensor, into: LoopTensor, starts: Sequence[Size]) -> LoopTensor:
        """`into`, with `x` written at `starts`."""
        if x.spec.count == 0:
            return into
        for start, size, length in zip(starts, x.shape, into.shape):
            self.sizes.assume_at_least(start, 0)
            self.sizes.assume_at_least(length, start + size)
        offsets, sizes = list(map(self.sizes.index, starts)), list(map(self.sizes.index, x.shape))
        lists: dict[str, Sequence[Index]] = {
            "static_offsets": offsets,
            "static_sizes": sizes,
            "static_strides": [1] * len(sizes),
        }
        insertion = tensor.InsertSliceOp(
            operands=[self.value(x), self.value(into), dynamic(offsets), dynamic(sizes), []],
            result_types=[builtin_type(into.spec)],
            properties={name: DenseArrayBase.from_list(i64, builtin_shape(items)) for name, items in lists.items()},
        )
        return LoopTensor(into.spec, self.insert(insertion).result)

    def pad(self, x: LoopTensor, before: Sequence[Size], after: Sequence[Size], value: Any) -> LoopTensor:
        """`x`, with `value` before and after it on each axis."""
        if all(amount == 0 for amount in (*before, *after)):
            return x
        spec = x.spec.with_shape(a + size + b for a, size, b in zip(before, x.shape, after))
        if spec.rank < 2 or (before[-1], after[-1]) != (0, 0) or always_at_least(SMALL_TENSOR, spec.count):
            return self.place(x, self.full(spec, value), before)
        # The borders are whole runs of the last axis, and much less than the whole.
        padded = self.place(x, self.empty(spec), before)
        for axis, size in enumerate(x.shape):
            for start, width in ((0, before[axis]), (before[axis] + size, after[axis])):
                if width != 0:
                    border = self.full(spec.with_shape(with_size(spec.shape, axis, width)), value)
                    padded = self.place(border, padded, with_size((0,) * spec.rank, axis, start))
        return padded

    def call(
        self,
        kernel: Callable[..., object],
        operands: Sequence[LoopTensor | Size],
        *results: TensorSpec,
        **keywords: Any,
    ) -> list[LoopTensor]:
        """Call a library kernel, which gets `operands`, one array to fill for each of `results`, and `keywords`."""
        call = self._call(kernel, [*operands, *map(self.empty, results)], results, keywords)
        return list(map(LoopTensor, results, call.results))

    def update(
        self, kernel: Callable[..., object], operands: Sequence[LoopTensor | Size], target: LoopTensor, **keywords: Any
    ) -> LoopTensor:
        """`target`, after a library kernel that gets `operands` and a copy of it has changed that."""
        return LoopTensor(target.spec, self._call(kernel, [*operands, target], [target.spec], keywords).results[0])

    def call_allocating(
        self,
        kernel: Callable[..., object],
        operands: Sequence[LoopTensor | Size],
        results: Sequence[TensorSpec],
        keywords: Mapping[str, Any],
    ) -> Sequence[SSAValue]:
        """Call a library kernel that returns its results."""
        call = self._call(kernel, operands, results, keywords)
        call.attributes[ALLOCATES] = UnitAttr()
        return call.results

    def _call(
        self,
        kernel: Callable[..., object],
        operands: Sequence[LoopTensor | Size],
        results: Sequence[TensorSpec],
        keywords: Mapping[str, Any],
    ) -> CallOp:
        values = [
            self.value(x) if isinstance(x, LoopTensor) else self.sizes.indices.value(self.sizes.index(x))
            for x in operands
        ]
        call = self.insert(self._library.call(kernel.__name__, values, list(map(builtin_type, results))))
        dtypes = [*(x.dtype if isinstance(x, LoopTensor) else I64 for x in operands), *(spec.dtype for spec in results)]
        if any(dtype != signless(dtype) for dtype in dtypes):
            call.attributes[OPERAND_TYPES] = ArrayAttr([StringAttr(dtype.name) for dtype in dtypes])
        if keywords:
            call.attributes[KEYWORDS] = keywords_attr(keywords)
        return call
