"""Linearising a kernel's operands: each loop advances each operand by a stride. Adjacent loops are coalesced."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce

from xdsl.dialects import memref
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, NoneAttr, StridedLayoutAttr
from xdsl.ir import SSAValue

from netwright.ir.sizes import Size, product, symbol
from netwright.ir.types import dtype_of
from netwright.loops.native.block_builder import BlockBuilder
from netwright.loops.native.native_nest import NativeNest, Packed
from netwright.loops.nests import Access, element_type_of
from netwright.loops.sizes import SizeLowering


@dataclass(eq=False)
class Operand:
    memory: SSAValue
    """A memref of rank 1."""
    offset: Size
    strides: dict[int, Size]
    """By loop. A loop in which the operand is invariant is left out."""
    panel: tuple[int, Size] | None = None
    """Of a packed operand: its width, and the stride of the column loop from panel to panel."""

    @property
    def item_bytes(self) -> int:
        return dtype_of(element_type_of(self.memory)).itemsize


@dataclass(frozen=True, eq=False)
class FlatLoop:
    """One loop, or several that are coalesced."""

    extent: Size
    strides: dict[Operand, Size] = field(default_factory=dict)

    def stride(self, operand: Operand) -> Size:
        return self.strides.get(operand, 0)

    def is_contiguous(self, operands: Sequence[Operand]) -> bool:
        return all(self.stride(operand) in (0, 1) for operand in operands)


class FlatLayout:
    """Builds the kernel's prologue: its operands as memrefs of rank 1, and the bounds checks of its subscripts."""

    def __init__(self, builder: BlockBuilder, values: dict[SSAValue, SSAValue], nest: NativeNest) -> None:
        self._builder, self._values = builder, values
        self.sizes = SizeLowering(builder.add, builder.indices)
        self.extents = [self._size(*nest.extent_source(loop)) for loop in nest.loops]
        self.operands: dict[Access, Operand] = {}

    def _name(self, buffer: SSAValue) -> str:
        return f"operand{list(self._values).index(buffer)}"

    def _symbol(self, name: str, value: SSAValue) -> Size:
        self.sizes.define(name, value)
        return symbol(name)

    def _size(self, buffer: SSAValue, axis: int) -> Size:
        size = self._builder.indices.size_of(self._values[buffer], axis)
        return size if isinstance(size, int) else self._symbol(f"{self._name(buffer)}_size{axis}", size)

    def _checked_shape(self, access: Access) -> list[Size]:
        """With the loop's extent for an axis that must have it, so that equal strides are seen to be equal."""
        shape = [self._size(access.value, axis) for axis in range(len(access.subscripts))]
        for axis, subscript in enumerate(access.subscripts):
            if isinstance(access, Packed) and axis == len(shape) - 1:
                self.sizes.assume_equal(shape[axis], access.width)
                self.sizes.assume_at_least(shape[0] * access.width, self.extents[access.loops[-1]])
            elif subscript.loop is not None:
                self.sizes.assume_equal(shape[axis], self.extents[subscript.loop])
                shape[axis] = self.extents[subscript.loop]
            elif not (isinstance(access, Packed) and axis == 0):
                moves = [(step, step * (self.extents[loop] - 1)) for loop, step in subscript.steps]
                self.sizes.assume_at_least(subscript.offset + sum(move for step, move in moves if step < 0), 0)
                self.sizes.assume_at_least(shape[axis] - 1, subscript.offset + sum(m for step, m in moves if step > 0))
        return shape

    def _flatten(self, buffer: SSAValue, shape: list[Size]) -> tuple[SSAValue, Size, list[Size]]:
        """The memory of `buffer`, and its offset and strides there."""
        source, type = self._values[buffer], buffer.type
        assert isinstance(type, MemRefType)
        offset: Size = 0
        strides = [product(shape[axis + 1 :]) for axis in range(len(shape))]
        if not isinstance(type.layout, NoneAttr):
            assert isinstance(type.layout, StridedLayoutAttr)
            parts, name = self._builder.add(memref.ExtractStridedMetaDataOp(source)), self._name(buffer)
            source, offset = parts.base_buffer, self._symbol(f"{name}_offset", parts.offset)
            known = enumerate(zip(type.layout.get_strides(), parts.strides))
            strides = [self._symbol(f"{name}_stride{axis}", x) if n is None else n for axis, (n, x) in known]
        length = self.sizes.index(offset + 1 + sum((size - 1) * stride for size, stride in zip(shape, strides)))
        flat = MemRefType(type.element_type, [length if isinstance(length, int) else DYNAMIC_INDEX])
        cast = memref.ReinterpretCastOp.from_dynamic(source, [0], [length], [1], flat)
        return self._builder.add(cast).result, offset, strides

    def operand(self, access: Access) -> Operand:
        if access not in self.operands:
            memory, offset, strides = self._flatten(access.value, self._checked_shape(access))
            by_loop: dict[int, Size] = {}
            for subscript, stride in zip(access.subscripts, strides):
                offset += subscript.offset * stride
                by_loop |= {loop: by_loop.get(loop, 0) + step * stride for loop, step in subscript.steps}
            panel = (access.width, product(self._checked_shape(access)[1:-1])) if isinstance(access, Packed) else None
            self.operands[access] = Operand(memory, offset, by_loop, panel)
        return self.operands[access]

    def axes(self, loops: Sequence[int]) -> list[FlatLoop]:
        """Outermost first, and without those of extent 1. All operands must have been asked for."""
        operands = self.operands.values()
        moving = (loop for loop in loops if self.extents[loop] != 1)
        axes = (FlatLoop(self.extents[n], {x: x.strides[n] for x in operands if n in x.strides}) for n in moving)

        def merged(outer: list[FlatLoop], inner: FlatLoop) -> list[FlatLoop]:
            is_column = any(x.panel and inner.stride(x) == 1 for x in operands)
            if not outer or is_column or any(outer[-1].stride(x) != inner.stride(x) * inner.extent for x in operands):
                return [*outer, inner]
            return [*outer[:-1], FlatLoop(outer[-1].extent * inner.extent, inner.strides)]

        return reduce(merged, axes, [])
