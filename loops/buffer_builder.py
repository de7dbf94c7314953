"""Loop nests that write buffers in place, for a lowering that manages its own blocks and scratch memory.

An array is a `Load` of a buffer, so each of its axes is named by a loop: `b.add_to(c, a * x)` sums over the loops that
`a` or `x` has and `c` lacks. A loop of extent 1 stands for the index 0. Loops of one name must have equal sizes.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from xdsl.dialects import memref
from xdsl.dialects.builtin import MemRefType, StridedLayoutAttr, UnrealizedConversionCastOp
from xdsl.dialects.func import CallOp
from xdsl.dialects.linalg.ops import FillOp
from xdsl.ir import Attribute, Block, Operation, SSAValue

from netwright.ir.types import TensorSpec, builtin_shape
from netwright.loops.bodies import Body
from netwright.loops.builder import SUM, LoopBuilder, Reduction
from netwright.loops.cursor import builtin_type
from netwright.loops.indices import Index, dynamic
from netwright.loops.native.block_builder import BlockBuilder
from netwright.loops.nests import Access, generic
from netwright.loops.scalars import Compute, Load, Loop, LoopTensor, Scalar, constant_op, scalar_type
from netwright.loops.sizes import SizeLowering
from netwright.runtime.arrays import DType

Ranges: TypeAlias = Mapping[Loop, tuple[Index, Index]]
"""A start and a size for some loops."""


def array(buffer: SSAValue, dtype: DType, loops: Sequence[Loop]) -> Load:
    return LoopTensor(TensorSpec(dtype, tuple(loop.extent for loop in loops)), buffer)[*loops]


def buffer_in(x: Load | LoopTensor) -> SSAValue:
    source = (x.tensor if isinstance(x, Load) else x).source
    assert isinstance(source, SSAValue)
    return source


def axes_of(x: Load) -> list[Loop]:
    return [loop for loop in x.subscripts if isinstance(loop, Loop)]


def arrays_in(element: Scalar) -> Iterator[Load]:
    if isinstance(element, Load) and element.literal is None:
        yield element
    for operand in element.operands if isinstance(element, Compute) else ():
        yield from arrays_in(operand)


def loops_in(element: Scalar) -> list[Loop]:
    """Those along which it varies."""
    return list(dict.fromkeys(loop for x in arrays_in(element) for loop in axes_of(x) if loop.extent != 1))


def with_arrays(element: Scalar, arrays: Mapping[Load, Load]) -> Scalar:
    if isinstance(element, Compute):
        return replace(element, operands=tuple(with_arrays(operand, arrays) for operand in element.operands))
    return arrays.get(element, element) if isinstance(element, Load) else element


class BufferBuilder(BlockBuilder):
    def size(self, x: Load, loop: Loop) -> Index:
        return self.indices.size_of(buffer_in(x), axes_of(x).index(loop))

    def scratch(self, dtype: DType, sizes: Mapping[Loop, Index], on_stack: bool) -> Load:
        shape = list(sizes.values())
        type = MemRefType(scalar_type(dtype), builtin_shape(shape))
        if on_stack:
            return array(self.add(memref.AllocaOp.get(type.element_type, 64, type.get_shape())).memref, dtype, [*sizes])
        return array(self.add(memref.AllocOp(dynamic(shape), [], type)).memref, dtype, [*sizes])

    def part(self, x: Load, ranges: Ranges) -> Load:
        buffer, axes = buffer_in(x), axes_of(x)
        whole = [(0, self.size(x, loop)) for loop in axes]
        if (wanted := [ranges.get(loop, all) for loop, all in zip(axes, whole)]) == whole:
            return x
        (starts, sizes), steps = zip(*wanted), [1] * len(axes)
        assert isinstance(buffer.type, MemRefType)
        type = memref.SubviewOp.infer_result_type(buffer.type, starts, sizes, steps)
        return array(self.add(memref.SubviewOp.get(buffer, starts, sizes, steps, type)).result, x.dtype, axes)

    def parts(self, element: Scalar, ranges: Ranges) -> Scalar:
        return with_arrays(element, {x: self.part(x, ranges) for x in dict.fromkeys(arrays_in(element))})

    def number(self, dtype: DType, value: float) -> SSAValue:
        return self.indices.once((dtype, value), lambda: constant_op(dtype, value))

    def fill(self, target: Load, value: float) -> None:
        self.add(FillOp([self.number(target.dtype, value)], [buffer_in(target)], []))

    def set(self, target: Load, element: Scalar) -> None:
        self._nest(target, element, [], SUM)

    def reduce(self, reduction: Reduction, target: Load, term: Scalar) -> None:
        if over := self._reduced(target, term):
            self.fill(target, reduction.neutral(target.dtype))
        self._nest(target, term, over, reduction)

    def add_to(self, target: Load, term: Scalar) -> None:
        over = self._reduced(target, term)
        self._nest(target, term if over else target + term, over, SUM)

    def _reduced(self, target: Load, term: Scalar) -> list[Loop]:
        return [loop for loop in loops_in(term) if loop not in axes_of(target)]

    def _nest(self, target: Load, term: Scalar, over: list[Loop], reduction: Reduction) -> None:
        loops = [*axes_of(target), *over]
        body, kept = Body(loops, SizeLowering(self.add, self.indices), buffer_in), len(loops) - len(over)
        block = body.finish(body.emit(term), target.dtype, reduction.combine if over else None)
        output = Access.over(buffer_in(target), range(kept))
        self.add(generic(list(body.inputs), output, block, len(loops), range(kept, len(loops))))


def call_on_buffers(
    b: LoopBuilder, name: str, kind: Hashable, build: Callable[..., None], loops: Sequence[Loop], inputs: Sequence[Load]
) -> Load:
    """An array along `loops`, filled by the function whose body `build(BufferBuilder, result, *inputs)` writes.

    Calls of one `kind` with equal types share the function. It reads slices where they lie.
    """

    def cast(value: SSAValue, type: Attribute) -> SSAValue:
        # The ops that MLIR's `bufferization` has for this differ from version to version.
        op: Operation = UnrealizedConversionCastOp.get([value], [type])
        return b.insert(op).results[0]

    def body() -> Block:
        inner = BufferBuilder(Block(arg_types=types))
        arrays = (array(buffer, x.dtype, axes_of(x)) for buffer, x in zip(inner.block.args[1:], inputs))
        build(inner, array(inner.block.args[0], spec.dtype, loops), *arrays)
        return inner.block

    spec = TensorSpec(inputs[0].dtype, tuple(loop.extent for loop in loops))
    type = MemRefType(scalar_type(spec.dtype), builtin_shape(spec.shape))
    result = b.insert(memref.AllocOp(dynamic(map(b.sizes.extent, spec.shape)), [], type)).memref
    buffers = [result, *(cast(b.value(x.tensor), _in_rows(x)) for x in inputs)]
    types = tuple(buffer.type for buffer in buffers)
    b.insert(CallOp(b.helper(name, (kind, types), body), buffers, []))
    return LoopTensor(spec, cast(result, builtin_type(spec)))[*loops]


def _in_rows(x: Load) -> MemRefType:
    """Any strides will do, except that the last axis which may have several elements is contiguous."""
    sizes = [own if isinstance(own, int) else loop.extent for own, loop in zip(x.tensor.shape, axes_of(x))]
    last = max((axis for axis, size in enumerate(sizes) if size != 1), default=None)
    layout = StridedLayoutAttr([1 if axis == last else None for axis in range(len(sizes))], None)
    return MemRefType(scalar_type(x.dtype), builtin_shape(sizes), layout)
