"""The calling convention. A memref is passed as a pointer, and the sizes and strides that its type leaves dynamic."""

from collections.abc import Iterable, Iterator, Sequence

from llvmlite import ir
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, NoneAttr, StridedLayoutAttr
from xdsl.ir import Attribute

from netwright.codegen.llvm.builder import I64, PTR, Buffer, LlvmBuilder, Word, as_value, llvm_type
from netwright.loops.indices import mixed
from netwright.support.errors import NetwrightError


def static_strides(type: MemRefType) -> Sequence[int | None] | None:
    """None for the row-major layout, whose strides follow from its sizes."""
    if not isinstance(type.layout, NoneAttr | StridedLayoutAttr):
        raise NetwrightError(f"native code cannot read the layout of {type}")
    return type.layout.get_strides() if isinstance(type.layout, StridedLayoutAttr) else None


def row_major(b: LlvmBuilder, sizes: Sequence[Word]) -> list[Word]:
    strides: list[Word] = [1][: len(sizes)]
    for size in reversed(sizes[1:]):
        strides.insert(0, b.times(strides[0], size))
    return strides


def word_types(type: Attribute) -> list[ir.Type]:
    if not isinstance(type, MemRefType):
        return [llvm_type(type)]
    return [PTR, *[I64] * (type.get_shape().count(DYNAMIC_INDEX) + list(static_strides(type) or ()).count(None))]


def to_words(x: ir.Value | Buffer) -> list[ir.Value]:
    if not isinstance(x, Buffer):
        return [x]
    sizes = [size for size, static in zip(x.sizes, x.type.get_shape()) if static == DYNAMIC_INDEX]
    strides = [stride for stride, static in zip(x.strides, static_strides(x.type) or ()) if static is None]
    return [x.pointer, *map(as_value, sizes + strides)]


def from_words(b: LlvmBuilder, type: Attribute, words: Iterator[ir.Value], argument: int = -1) -> ir.Value | Buffer:
    if not isinstance(type, MemRefType):
        return next(words)
    pointer, sizes, static = next(words), mixed(type.get_shape(), words), static_strides(type)
    strides = row_major(b, sizes) if static is None else [next(words) if n is None else n for n in static]
    return Buffer(type, pointer, sizes, strides, argument)


def load_words(b: LlvmBuilder, types: Iterable[ir.Type]) -> list[ir.Value]:
    """The arguments of an entry or a task, which come in an array."""
    return [b.load_word(b.arguments["words"], index, type) for index, type in enumerate(types)]
