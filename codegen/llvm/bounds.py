"""The checks of native IR that may come from outside.

Each argument of a function has a span: the bytes from its first element to its last. A view keeps the span of its
source, whatever it says of itself, and every load, store and call is checked to stay inside that.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from xdsl.dialects import memref
from xdsl.dialects.builtin import VectorType
from xdsl.ir import SSAValue

from netwright.codegen.llvm.writer import Buffer, LlvmWriter, Span
from netwright.ir.types import dtype_of
from netwright.loops.nests import element_type_of


def _binary(w: LlvmWriter, intrinsic: str, a: str, b: str) -> str:
    return w.intrinsic(f"{intrinsic}.i64", "i64", [("i64", a), ("i64", b)])


def _saturated_product(w: LlvmWriter, a: str, b: str) -> str:
    return w.intrinsic("smul.fix.sat.i64", "i64", [("i64", a), ("i64", b), ("i32", "0")])


def _any(w: LlvmWriter, *conditions: str) -> str:
    return reduce(lambda a, b: w.assign(f"or i1 {a}, {b}"), conditions)


def _span(w: LlvmWriter, value: SSAValue, buffer: Buffer) -> Span:
    """The arithmetic saturates, so that one which overflows lies inside no other."""
    item, below, above, is_empty = str(dtype_of(element_type_of(value)).itemsize), "0", "1", "false"
    for size, stride in zip(buffer.sizes, buffer.strides, strict=True):
        is_empty = _any(w, is_empty, w.assign(f"icmp sle i64 {size}, 0"))
        reach = _saturated_product(w, w.assign(f"sub i64 {size}, 1"), stride)
        below = _binary(w, "sadd.sat", below, _binary(w, "smin", reach, "0"))
        above = _binary(w, "sadd.sat", above, _binary(w, "smax", reach, "0"))
    start = w.add(w.assign(f"ptrtoint ptr {buffer.pointer} to i64"), _saturated_product(w, below, item))
    length = _saturated_product(w, _binary(w, "ssub.sat", above, below), item)
    return Span(start, w.assign(f"select i1 {is_empty}, i64 0, i64 {length}"))


def with_span(w: LlvmWriter, argument: SSAValue) -> Buffer:
    """The caller has checked the argument."""
    return replace(w.buffers[argument], span=_span(w, argument, w.buffers[argument]))


def _is_inside(w: LlvmWriter, part: Span, whole: Span) -> str:
    room = _binary(w, "usub.sat", w.add(whole.length, "1"), part.length)
    return w.assign(f"icmp ult i64 {w.assign(f'sub i64 {part.start}, {whole.start}')}, {room}")


def _require_inside(w: LlvmWriter, part: Span, whole: Span, message: str) -> None:
    w.require(_any(w, _is_inside(w, part, whole), w.assign(f"icmp eq i64 {part.length}, 0")), message)


def check_passed(w: LlvmWriter, value: SSAValue, as_seen: Buffer) -> None:
    """`as_seen` is what the callee will make of `value`, going by its type."""
    if whole := w.buffers[value].span:
        _require_inside(w, _span(w, value, as_seen), whole, "a view reaches outside its buffer")


def check_access(
    w: LlvmWriter, base: SSAValue, indices: Sequence[SSAValue], pointer: str, value: SSAValue, mask: SSAValue | None
) -> None:
    """Of a load or a store of `value`."""
    buffer, message = w.buffers[base], "a load or a store reaches outside its buffer"
    if not buffer.span:
        return
    type = value.type
    element, lanes = (type.element_type, type.element_count()) if isinstance(type, VectorType) else (type, 1)
    item = str(dtype_of(element).itemsize)
    first, count = _active_lanes(w, w[mask], lanes) if mask else ("0", str(lanes))
    # A kernel sees an operand as flat memory, where the index is negative if a stride is.
    if not mask and not isinstance(base.owner, memref.ReinterpretCastOp):
        for index, size in zip(indices, buffer.sizes):
            w.require(w.assign(f"icmp ult i64 {w[index]}, {size}"), message)
    start = w.add(w.assign(f"ptrtoint ptr {pointer} to i64"), w.multiply(first, item))
    _require_inside(w, Span(start, w.multiply(count, item)), buffer.span, message)


def _active_lanes(w: LlvmWriter, mask: str, lanes: int) -> tuple[str, str]:
    """The first, and the count from there to the last."""
    type = f"i{lanes}"
    bits = w.assign(f"bitcast <{lanes} x i1> {mask} to {type}")
    counts = (w.intrinsic(f"{name}.{type}", type, [(type, bits), ("i1", "false")]) for name in ("cttz", "ctlz"))
    before, after = (
        x if lanes == 64 else w.assign(f"{'zext' if lanes < 64 else 'trunc'} {type} {x} to i64") for x in counts
    )
    return before, _binary(w, "usub.sat", str(lanes), w.add(before, after))


def check_apart(w: LlvmWriter, buffers: Sequence[Buffer], written: set[int]) -> None:
    """Tasks and lanes run in any order, which shows if one argument is written and shares memory with another."""
    spans = {buffer.argument: buffer.span for buffer in buffers if buffer.span}
    for output in sorted(written & spans.keys()):
        for other in sorted(spans.keys() - {output}):
            a, b = spans[output], spans[other]
            end = _binary(w, "umin", w.add(a.start, a.length), w.add(b.start, b.length))
            is_apart = w.assign(f"icmp ule i64 {end}, {_binary(w, 'umax', a.start, b.start)}")
            w.require(is_apart, "the output of a kernel overlaps another of its operands")
