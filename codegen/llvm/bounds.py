"""The bounds checks of native IR that may come from outside.

Each argument of a function has a span: the bytes from its first element to its last. A view keeps the span of its
source, whatever it says of itself, and every load, store and call is checked to stay inside that.
"""

from collections.abc import Iterable

from llvmlite import ir
from xdsl.dialects.builtin import VectorType
from xdsl.ir import Attribute

from netwright.codegen.llvm.abi import from_words, to_words
from netwright.codegen.llvm.builder import I32, I64, Buffer, LlvmBuilder, Span, Word, as_value
from netwright.ir.types import dtype_of

OUTSIDE = "a view reaches outside its buffer"
_ACCESS_OUTSIDE = "a load or a store reaches outside its buffer"


def span_of(b: LlvmBuilder, buffer: Buffer) -> Span:
    """The arithmetic saturates, so that a span which overflows lies inside no other."""

    def times(x: Word, y: Word) -> Word:
        return b.intrinsic("smul.fix.sat", x, y, I32(0))

    item, below, above = dtype_of(buffer.type.element_type).itemsize, 0, 1
    is_empty = b.any(*(b.compare("sle", size, 0) for size in buffer.sizes))
    for size, stride in zip(buffer.sizes, buffer.strides, strict=True):
        reach = times(b.minus(size, 1), stride)
        below = b.intrinsic("sadd.sat", below, b.intrinsic("smin", reach, 0))
        above = b.intrinsic("sadd.sat", above, b.intrinsic("smax", reach, 0))
    start = b.plus(b.ptrtoint(buffer.pointer, I64), times(below, item))
    length = times(b.intrinsic("ssub.sat", above, below), item)
    return Span(start, b.select(as_value(is_empty), I64(0), length))


def _require_inside(b: LlvmBuilder, part: Span, whole: Span, message: str) -> None:
    room = b.intrinsic("usub.sat", b.plus(whole.length, 1), part.length)
    is_inside = b.compare("ult", b.minus(part.start, whole.start), room)
    b.require(b.any(is_inside, b.compare("eq", part.length, 0)), message)


def check_argument(b: LlvmBuilder, buffer: Buffer) -> None:
    """The callee believes the type, so the check is of what it will make of the words."""
    if buffer.span:
        _require_inside(b, span_of(b, from_words(b, buffer.type, iter(to_words(buffer)))), buffer.span, OUTSIDE)


def check_indices(b: LlvmBuilder, buffer: Buffer, indices: Iterable[ir.Value]) -> None:
    for index, size in zip(indices, buffer.sizes):
        b.require(b.compare("ult", index, size), _ACCESS_OUTSIDE)


def check_access(b: LlvmBuilder, span: Span, pointer: ir.Value, type: Attribute, mask: ir.Value | None) -> None:
    """Of a load or a store of a `type`."""
    element, lanes = (type.element_type, type.element_count()) if isinstance(type, VectorType) else (type, 1)
    item, (first, count) = dtype_of(element).itemsize, (0, lanes) if mask is None else _active_lanes(b, mask)
    start = b.plus(b.ptrtoint(pointer, I64), b.times(first, item))
    _require_inside(b, Span(start, b.times(count, item)), span, _ACCESS_OUTSIDE)


def _active_lanes(b: LlvmBuilder, mask: ir.Value) -> tuple[Word, Word]:
    """The first, and the count from there to the last."""
    lanes = mask.type.count
    bits, resize = b.bitcast(mask, ir.IntType(lanes)), b.zext if lanes < 64 else b.trunc
    before, after = (resize(b.intrinsic(zeros, bits, False), I64) for zeros in ("cttz", "ctlz"))
    return before, b.intrinsic("usub.sat", lanes, b.plus(before, after))


def check_no_alias(b: LlvmBuilder, buffers: Iterable[Buffer], written: set[int]) -> None:
    """Tasks and lanes run in any order, which shows if one argument is written and shares memory with another."""
    spans = {buffer.argument: buffer.span for buffer in buffers if buffer.span}
    for output in sorted(written & spans.keys()):
        for other in sorted(spans.keys() - {output}):
            x, y = spans[output], spans[other]
            end = b.intrinsic("umin", b.plus(x.start, x.length), b.plus(y.start, y.length))
            is_apart = b.compare("ule", end, b.intrinsic("umax", x.start, y.start))
            b.require(is_apart, "the output of a kernel overlaps another of its operands")
