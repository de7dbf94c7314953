"""Memrefs in LLVM IR: views, loads and stores. Every view is checked to lie inside its source."""

import math
from collections.abc import Iterable, Sequence
from functools import reduce

from llvmlite import ir
from llvmlite.ir import Value
from xdsl.dialects import memref, vector
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType
from xdsl.ir import Attribute, SSAValue

from netwright.codegen.interfaces import llvm_translation
from netwright.codegen.llvm.abi import row_major, static_strides
from netwright.codegen.llvm.bounds import OUTSIDE, check_access, check_indices
from netwright.codegen.llvm.builder import (
    F32,
    I1,
    I32,
    I64,
    PTR,
    VOID,
    Buffer,
    LlvmBuilder,
    Span,
    Word,
    folded,
    llvm_type,
)
from netwright.dialects import simd
from netwright.ir.types import dtype_of
from netwright.loops.indices import mixed
from netwright.support.errors import NetwrightError

STACK_BYTES = 640 << 10
"""For the buffers of one function."""


def _stored(type: ir.Type) -> ir.Type:
    """A boolean takes a byte in memory, as in NumPy."""
    if isinstance(type, ir.VectorType):
        return ir.VectorType(_stored(type.element), type.count)
    return ir.IntType(8) if type is I1 else type


def _address(b: LlvmBuilder, base: Buffer, indices: Iterable[Word]) -> Value:
    offset = reduce(b.plus, map(b.times, indices, base.strides), 0)
    return base.pointer if offset == 0 else b.element(base.pointer, offset, _stored(llvm_type(base.type.element_type)))


def _require_at_most(b: LlvmBuilder, x: Word, limit: Word) -> None:
    """As unsigned numbers, so that a negative one is too large."""
    b.require(x is limit or b.compare("ule", x, limit), OUTSIDE)


def _count(b: LlvmBuilder, sizes: Iterable[Word]) -> Word:
    """The product, which is checked not to wrap."""
    count: Word = 1
    for size in sorted(map(folded, sizes), key=lambda size: not isinstance(size, int)):
        if isinstance(count, int) and isinstance(size, int) and size >= 0 and count * size < 2**63:
            count *= size
            continue
        count = b.once(_checked_product, b, count, size)
    return count


def _checked_product(b: LlvmBuilder, count: Word, size: Word) -> Value:
    product = b.intrinsic("umul.with.overflow", count, size, result=ir.LiteralStructType([I64, I1]), types=[I64])
    b.require(b.not_(b.any(b.extract_value(product, 1), b.compare("slt", size, 0))), "a size is impossible")
    return b.extract_value(product, 0)


def _with_static_sizes(type: MemRefType, sizes: Sequence[Word]) -> list[Word]:
    """A function that is given the memref believes its type, so that is what must be checked."""
    return [size if n == DYNAMIC_INDEX else n for size, n in zip(sizes, type.get_shape(), strict=True)]


def _reshape(b: LlvmBuilder, source: Buffer, type: Attribute, sizes: Sequence[Word]) -> Buffer:
    if not isinstance(type, MemRefType) or (static_strides(source.type), static_strides(type)) != (None, None):
        raise NetwrightError("native code cannot reshape a memref that has a layout or no rank")
    sizes = _with_static_sizes(type, sizes)
    _require_at_most(b, _count(b, sizes), b.product(source.sizes))
    return source.view(type, source.pointer, sizes, row_major(b, sizes))


@llvm_translation
def _collapse(op: memref.CollapseShapeOp, b: LlvmBuilder, source: Buffer) -> Buffer:
    sizes = [b.product([source.sizes[axis.value.data] for axis in group]) for group in op.reassociation]
    return _reshape(b, source, op.result.type, sizes)


@llvm_translation
def _expand(op: memref.ExpandShapeOp, b: LlvmBuilder, source: Buffer, *sizes: Value) -> Buffer:
    return _reshape(b, source, op.result.type, mixed(op.static_output_shape.get_values(), sizes))


@llvm_translation
def _cast(op: memref.CastOp, b: LlvmBuilder, source: Buffer) -> Buffer:
    if not isinstance(type := op.dest.type, MemRefType) or static_strides(type) is None:
        return _reshape(b, source, type, source.sizes)
    sizes = _with_static_sizes(type, source.sizes)
    for size, length in zip(sizes, source.sizes):
        _require_at_most(b, size, length)
    _require_strides(b, type, sizes, source.strides)
    return source.view(type, source.pointer, sizes, source.strides)


def _require_strides(b: LlvmBuilder, type: MemRefType, sizes: Sequence[Word], strides: Sequence[Word]) -> None:
    for stride, stated in zip(strides, static_strides(type) or row_major(b, sizes)):
        if stated is not None and stated is not stride:
            b.require(b.compare("eq", stride, stated), "a view has other strides than its type")


@llvm_translation
def _alloca(op: memref.AllocaOp, b: LlvmBuilder, *dynamic: Value) -> Buffer:
    type, shape = op.memref.type, op.memref.type.get_shape()
    length = math.prod(shape) * dtype_of(type.element_type).itemsize
    b.stack_bytes += length
    if dynamic or static_strides(type) is not None or b.stack_bytes > STACK_BYTES:
        raise NetwrightError(f"the stack of native code holds plain buffers of fixed sizes, {STACK_BYTES} bytes in all")
    pointer = b.stack_words(-(-length // 8), "scratch")
    pointer.align = 64
    span = Span(b.ptrtoint(pointer, I64), length) if b.module.is_guarded else None
    return Buffer(type, pointer, shape, row_major(b, shape), -1, span)


@llvm_translation
def _words(op: simd.WordsOp, b: LlvmBuilder, source: Buffer) -> Buffer:
    type = op.result.type
    assert isinstance(type, MemRefType)
    sizes = _with_static_sizes(type, source.sizes)
    return source.view(type, source.pointer, sizes, row_major(b, sizes))


@llvm_translation
def _view(op: memref.ViewOp, b: LlvmBuilder, source: Buffer, start: Value, *dynamic: Value) -> Buffer:
    sizes = mixed(op.result.type.get_shape(), dynamic)
    length = _count(b, [*sizes, dtype_of(op.result.type.element_type).itemsize])
    for x in (start, length, b.plus(start, length)):
        _require_at_most(b, x, source.sizes[0])
    return source.view(op.result.type, _address(b, source, [start]), sizes, row_major(b, sizes))


def _offsets_sizes_strides(op: memref.SubviewOp | memref.ReinterpretCastOp, b: LlvmBuilder) -> list[list[Word]]:
    lists = ((op.static_offsets, op.offsets), (op.static_sizes, op.sizes), (op.static_strides, op.strides))
    return [mixed(static.get_values(), [folded(b.values[x]) for x in dynamic]) for static, dynamic in lists]


@llvm_translation
def _subview(op: memref.SubviewOp, b: LlvmBuilder, source: Buffer, *_: Value) -> Buffer:
    type, (starts, sizes, steps) = op.result.type, _offsets_sizes_strides(op, b)
    if len(sizes) != type.get_num_dims():
        raise NetwrightError("native code cannot run a subview that drops axes")
    sizes = _with_static_sizes(type, sizes)
    for start, size, step, length in zip(starts, sizes, steps, source.sizes):
        last = b.plus(start, b.times(b.minus(size, 1), step))
        fits = b.all(b.compare("ult", start, length), b.compare("ult", last, length), b.compare("ule", size, length))
        b.require(b.any(fits, b.compare("eq", size, 0)), OUTSIDE)
    strides = list(map(b.times, steps, source.strides))
    _require_strides(b, type, sizes, strides)
    return source.view(type, _address(b, source, starts), sizes, strides)


@llvm_translation
def _reinterpret(op: memref.ReinterpretCastOp, b: LlvmBuilder, source: Buffer, *_: Value) -> Buffer:
    offsets, sizes, strides = _offsets_sizes_strides(op, b)
    if offsets != [0]:
        raise NetwrightError("native code cannot run a reinterpret_cast with an offset")
    if len(sizes) > 1 and source.sizes:  # A reshape, and not a kernel's flat view of its operand.
        _require_at_most(b, _count(b, sizes), b.product(source.sizes))
    return source.view(op.result.type, source.pointer, sizes, strides)


@llvm_translation
def _metadata(op: memref.ExtractStridedMetaDataOp, b: LlvmBuilder, source: Buffer) -> list[Buffer | Word]:
    return [source.view(op.base_buffer.type, source.pointer, (), ()), 0, *source.sizes, *source.strides]


@llvm_translation
def _dim(op: memref.DimOp, b: LlvmBuilder, source: Buffer, axis: Value) -> Word:
    if not isinstance(axis, ir.Constant):
        raise NetwrightError("native code needs the axis of a memref.dim as a constant")
    return source.sizes[axis.constant]


def _access(b: LlvmBuilder, base: SSAValue, indices: Sequence[Value], value: SSAValue, mask: Value = None) -> Value:
    """The address for a load or a store of `value`."""
    buffer = b.values[base]
    pointer = _address(b, buffer, indices)
    if buffer.span:
        # A kernel sees an operand as flat memory, where the index is negative if a stride is.
        if mask is None and not isinstance(base.owner, memref.ReinterpretCastOp):
            check_indices(b, buffer, indices)
        check_access(b, buffer.span, pointer, value.type, mask)
    return pointer


def _alignment(type: ir.Type) -> int:
    return 4 if getattr(type, "element", type) is F32 else 1


def _to_memory(b: LlvmBuilder, x: Value) -> Value:
    return x if x.type == _stored(x.type) else b.zext(x, _stored(x.type))


def _from_memory(b: LlvmBuilder, x: Value, type: ir.Type) -> Value:
    return x if x.type == type else b.compare("ne", x, x.type(0))


@llvm_translation
def _load(op: memref.LoadOp | vector.LoadOp, b: LlvmBuilder, _: Buffer, *indices: Value) -> Value:
    type, pointer = llvm_type(op.results[0].type), _access(b, op.operands[0], indices, op.results[0])
    return _from_memory(b, b.load(pointer, align=_alignment(type), typ=_stored(type)), type)


@llvm_translation
def _store(op: memref.StoreOp | vector.StoreOp, b: LlvmBuilder, x: Value, base: Buffer, *indices: Value) -> None:
    pointer = _access(b, op.operands[1], indices, op.operands[0])
    b.store(_to_memory(b, x), pointer, _alignment(x.type))
    b.written.add(base.argument)


@llvm_translation
def _masked_load(op: vector.MaskedLoadOp, b: LlvmBuilder, _: Buffer, *operands: Value) -> Value:
    *indices, mask, other = operands
    pointer, type = _access(b, op.base, indices, op.result, mask), _stored(other.type)
    x = b.intrinsic("masked.load", pointer, I32(1), mask, _to_memory(b, other), result=type, types=[type, PTR])
    return _from_memory(b, x, other.type)


@llvm_translation
def _masked_store(op: vector.MaskedStoreOp, b: LlvmBuilder, base: Buffer, *operands: Value) -> None:
    *indices, mask, x = operands
    pointer, x = _access(b, op.base, indices, op.value_to_store, mask), _to_memory(b, x)
    b.intrinsic("masked.store", x, pointer, I32(1), mask, result=VOID, types=[x.type, PTR])
    b.written.add(base.argument)


@llvm_translation
def _prefetch(op: simd.PrefetchOp, b: LlvmBuilder, base: Buffer, index: Value) -> None:
    for_reading, into_level_2, as_data = I32(0), I32(2), I32(1)
    b.intrinsic("prefetch", _address(b, base, [index]), for_reading, into_level_2, as_data, result=VOID, types=[PTR])
