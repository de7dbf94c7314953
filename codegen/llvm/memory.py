"""Memrefs in LLVM IR: views, loads and stores. Every view is checked to lie inside its source."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce

from xdsl.dialects import memref, vector
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, NoneAttr, StridedLayoutAttr
from xdsl.ir import Attribute, SSAValue

from netwright.codegen.llvm.bounds import check_access
from netwright.codegen.llvm.scalars import translate
from netwright.codegen.llvm.writer import Buffer, LlvmWriter, overload, stored_type, type_text
from netwright.dialects import simd
from netwright.ir.types import dtype_of
from netwright.loops.indices import mixed
from netwright.loops.nests import shape_of
from netwright.support.errors import NetwrightError


def static_strides(type: MemRefType) -> Sequence[int | None] | None:
    """None for the row-major layout, whose strides follow from its sizes."""
    if not isinstance(type.layout, NoneAttr | StridedLayoutAttr):
        raise NetwrightError(f"native code cannot read the layout of {type}")
    return type.layout.get_strides() if isinstance(type.layout, StridedLayoutAttr) else None


def words_of(type: Attribute) -> list[str]:
    """The types that a value travels as. A memref is a pointer, and the sizes and strides that its type leaves open."""
    if not isinstance(type, MemRefType):
        return [type_text(type)]
    return ["ptr", *["i64"] * (type.get_shape().count(DYNAMIC_INDEX) + list(static_strides(type) or ()).count(None))]


def to_words(w: LlvmWriter, value: SSAValue) -> list[str]:
    if not isinstance(value.type, MemRefType):
        return [w[value]]
    buffer = w.buffers[value]
    sizes = [size for size, static in zip(buffer.sizes, shape_of(value)) if static == DYNAMIC_INDEX]
    strides = [stride for stride, static in zip(buffer.strides, static_strides(value.type) or ()) if static is None]
    return [buffer.pointer, *sizes, *strides]


def buffer_from_words(w: LlvmWriter, type: MemRefType, words: Iterator[str], argument: int) -> Buffer:
    pointer, sizes = next(words), [next(words) if size == DYNAMIC_INDEX else str(size) for size in type.get_shape()]
    static = static_strides(type)
    strides = _row_major(w, sizes) if static is None else [next(words) if n is None else str(n) for n in static]
    return Buffer(pointer, sizes, strides, argument)


def from_words(w: LlvmWriter, value: SSAValue, words: Iterator[str], argument: int) -> None:
    if isinstance(value.type, MemRefType):
        w.buffers[value] = buffer_from_words(w, value.type, words, argument)
    else:
        w.texts[value] = next(words)


def _row_major(w: LlvmWriter, sizes: Sequence[str]) -> list[str]:
    strides = ["1"][: len(sizes)]
    for size in reversed(sizes[1:]):
        strides.insert(0, w.multiply(strides[0], size))
    return strides


def _mixed(w: LlvmWriter, static: Iterable[int], values: Sequence[SSAValue]) -> list[str]:
    return list(map(str, mixed(static, (w[value] for value in values))))


def _address(w: LlvmWriter, base: SSAValue, indices: Iterable[str]) -> str:
    offset = reduce(w.add, map(w.multiply, indices, w.buffers[base].strides), "0")
    pointer = w.buffers[base].pointer
    return (
        pointer if offset == "0" else w.assign(f"getelementptr {stored_type(base.type)}, ptr {pointer}, i64 {offset}")
    )


def _require_at_most(w: LlvmWriter, *pairs: tuple[str, str]) -> None:
    """As unsigned numbers, so that a negative one is too large."""
    for a, b in pairs:
        if a != b and not (a.isdigit() and b.isdigit() and int(a) <= int(b)):
            w.require(w.assign(f"icmp ule i64 {a}, {b}"), "a view reaches outside its buffer")


def _count(w: LlvmWriter, sizes: Sequence[str]) -> str:
    """The product, which is checked not to wrap."""
    count = reduce(w.multiply, filter(str.isdigit, sizes), "1")
    for size in (size for size in sizes if not size.isdigit()):
        product = w.intrinsic("umul.with.overflow.i64", "{i64, i1}", [("i64", count), ("i64", size)])
        count, wraps = (w.assign(f"extractvalue {{i64, i1}} {product}, {field}") for field in (0, 1))
        is_negative = w.assign(f"icmp slt i64 {size}, 0")
        w.require(w.assign(f"icmp eq i1 {w.assign(f'or i1 {wraps}, {is_negative}')}, false"), "a size is impossible")
    return count


def _reshape(w: LlvmWriter, source: SSAValue, result: SSAValue, sizes: list[str]) -> None:
    buffer = w.buffers[source]
    if any(isinstance(x.type, MemRefType) and static_strides(x.type) is not None for x in (source, result)):
        raise NetwrightError("native code cannot reshape a memref that has a layout")
    _require_at_most(w, (_count(w, sizes), reduce(w.multiply, buffer.sizes, "1")))
    w.buffers[result] = buffer.view(buffer.pointer, sizes, _row_major(w, sizes))


@translate.register
def _(op: memref.ViewOp, w: LlvmWriter) -> None:
    source, sizes, start = w.buffers[op.source], _mixed(w, shape_of(op.result), op.sizes), w[op.byte_shift]
    length = _count(w, [*sizes, str(dtype_of(op.result.type.element_type).itemsize)])
    _require_at_most(w, (start, source.sizes[0]), (length, source.sizes[0]), (w.add(start, length), source.sizes[0]))
    w.buffers[op.result] = source.view(_address(w, op.source, [start]), sizes, _row_major(w, sizes))


@translate.register
def _(op: memref.CollapseShapeOp, w: LlvmWriter) -> None:
    sizes = w.buffers[op.src].sizes
    merged = [reduce(w.multiply, (sizes[axis.value.data] for axis in group), "1") for group in op.reassociation]
    _reshape(w, op.src, op.result, _with_static_sizes(op.result, merged))


@translate.register
def _(op: memref.ExpandShapeOp, w: LlvmWriter) -> None:
    sizes = _mixed(w, op.static_output_shape.get_values(), op.output_shape)
    _reshape(w, op.src, op.result, _with_static_sizes(op.result, sizes))


@translate.register
def _(op: memref.CastOp, w: LlvmWriter) -> None:
    _reshape(w, op.source, op.dest, _with_static_sizes(op.dest, w.buffers[op.source].sizes))


def _with_static_sizes(value: SSAValue, sizes: Sequence[str]) -> list[str]:
    """A function that is given `value` believes its type, so that is what must be checked."""
    return [
        size if static == DYNAMIC_INDEX else str(static) for size, static in zip(sizes, shape_of(value), strict=True)
    ]


@translate.register
def _(op: memref.SubviewOp, w: LlvmWriter) -> None:
    lists = ((op.static_offsets, op.offsets), (op.static_sizes, op.sizes), (op.static_strides, op.strides))
    (starts, sizes, steps), source = (
        (_mixed(w, static.get_values(), values) for static, values in lists),
        w.buffers[op.source],
    )
    if len(sizes) != len(shape_of(op.result)):
        raise NetwrightError("native code cannot run a subview that drops axes")
    sizes = _with_static_sizes(op.result, sizes)
    for start, size, step, length in zip(starts, sizes, steps, source.sizes):
        if all(map(str.isdigit, (start, size, step, length))) and int(start) + (int(size) - 1) * int(step) < int(
            length
        ):
            continue
        last = w.add(start, w.multiply(w.assign(f"sub i64 {size}, 1"), step))
        ends = [w.assign(f"icmp ult i64 {index}, {length}") for index in (start, last)]
        inside = w.assign(
            f"and i1 {w.assign(f'and i1 {ends[0]}, {ends[1]}')}, {w.assign(f'icmp ule i64 {size}, {length}')}"
        )
        w.require(
            w.assign(f"or i1 {inside}, {w.assign(f'icmp eq i64 {size}, 0')}"), "a view reaches outside its buffer"
        )
    strides = list(map(w.multiply, steps, source.strides))
    stated = static_strides(op.result.type) or _row_major(w, sizes)
    for stride, static in zip(strides, stated):
        if static is not None and str(static) != stride:
            w.require(w.assign(f"icmp eq i64 {stride}, {static}"), "a view has other strides than its type")
    w.buffers[op.result] = source.view(_address(w, op.source, starts), sizes, strides)


@translate.register
def _(op: memref.ExtractStridedMetaDataOp, w: LlvmWriter) -> None:
    source = w.buffers[op.source]
    w.buffers[op.base_buffer] = source.view(source.pointer, (), ())
    w.texts.update(zip((op.offset, *op.sizes, *op.strides), ("0", *source.sizes, *source.strides), strict=True))


@translate.register
def _(op: memref.ReinterpretCastOp, w: LlvmWriter) -> None:
    lists = ((op.static_offsets, op.offsets), (op.static_sizes, op.sizes), (op.static_strides, op.strides))
    (offset, sizes, strides), source = (
        (_mixed(w, static.get_values(), values) for static, values in lists),
        w.buffers[op.source],
    )
    if offset != ["0"]:
        raise NetwrightError("native code cannot run a reinterpret_cast with an offset")
    if len(sizes) > 1 and source.sizes:  # A reshape, and not a kernel's flat view of its operand.
        _require_at_most(w, (_count(w, sizes), reduce(w.multiply, source.sizes, "1")))
    w.buffers[op.result] = source.view(source.pointer, sizes, strides)


@translate.register
def _(op: memref.DimOp, w: LlvmWriter) -> None:
    if not w[op.index].isdigit():
        raise NetwrightError("native code needs the axis of a memref.dim as a constant")
    w.texts[op.result] = w.buffers[op.source].sizes[int(w[op.index])]


def _pointer(w: LlvmWriter, base: SSAValue, indices: Sequence[SSAValue]) -> str:
    return _address(w, base, (w[index] for index in indices))


def _checked_pointer(
    w: LlvmWriter, base: SSAValue, indices: Sequence[SSAValue], value: SSAValue, mask: SSAValue | None = None
) -> str:
    check_access(w, base, indices, pointer := _pointer(w, base, indices), value, mask)
    return pointer


def _alignment(type: Attribute) -> int:
    return 4 if "float" in stored_type(type) else 1


def _loaded(w: LlvmWriter, result: SSAValue, text: str) -> None:
    stored = stored_type(result.type)
    w.texts[result] = (
        text if stored == type_text(result.type) else w.assign(f"icmp ne {stored} {text}, zeroinitializer")
    )


def _storable(w: LlvmWriter, value: SSAValue) -> tuple[str, str]:
    stored = stored_type(value.type)
    return stored, w[value] if stored == type_text(value.type) else w.assign(f"zext {w.typed(value)} to {stored}")


@translate.register(memref.LoadOp)
@translate.register(vector.LoadOp)
def _(op: memref.LoadOp | vector.LoadOp, w: LlvmWriter) -> None:
    (result,), pointer = op.results, _checked_pointer(w, op.operands[0], op.indices, op.results[0])
    _loaded(w, result, w.assign(f"load {stored_type(result.type)}, ptr {pointer}, align {_alignment(result.type)}"))


@translate.register(memref.StoreOp)
@translate.register(vector.StoreOp)
def _(op: memref.StoreOp | vector.StoreOp, w: LlvmWriter) -> None:
    value, base = op.operands[:2]
    pointer = _checked_pointer(w, base, op.indices, value)
    w.line(f"store {' '.join(_storable(w, value))}, ptr {pointer}, align {_alignment(value.type)}")
    w.written.add(w.buffers[base].argument)


@translate.register
def _(op: vector.MaskedLoadOp, w: LlvmWriter) -> None:
    type, pointer = stored_type(op.result.type), _checked_pointer(w, op.base, op.indices, op.result, op.mask)
    arguments = [("ptr", pointer), ("i32", "1"), (type_text(op.mask.type), w[op.mask]), _storable(w, op.pass_thru)]
    _loaded(w, op.result, w.intrinsic(f"masked.load.{overload(type)}.p0", type, arguments))


@translate.register
def _(op: vector.MaskedStoreOp, w: LlvmWriter) -> None:
    pointer = _checked_pointer(w, op.base, op.indices, op.value_to_store, op.mask)
    value = _storable(w, op.value_to_store)
    arguments = [value, ("ptr", pointer), ("i32", "1"), (type_text(op.mask.type), w[op.mask])]
    w.intrinsic(f"masked.store.{overload(value[0])}.p0", "void", arguments)
    w.written.add(w.buffers[op.base].argument)


@translate.register
def _(op: simd.PrefetchOp, w: LlvmWriter) -> None:
    for_reading, into_the_second_level, as_data = (("i32", number) for number in "021")
    pointer = ("ptr", _pointer(w, op.memory, [op.index]))
    w.intrinsic("prefetch.p0", "void", [pointer, for_reading, into_the_second_level, as_data])
