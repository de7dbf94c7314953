"""`simd.dot` by the best exact instructions of the CPU."""

from collections.abc import Callable, Iterable
from functools import partial, reduce

from llvmlite import ir
from llvmlite.ir import Value

from netwright.codegen.interfaces import llvm_translation
from netwright.codegen.llvm.builder import I8, I16, I32, LlvmBuilder
from netwright.dialects import simd

_MULTIPLY_AND_ADD = {4: "llvm.x86.sse2.pmadd.wd", 8: "llvm.x86.avx2.pmadd.wd", 16: "llvm.x86.avx512.pmaddw.d.512"}
_SATURATING = {
    4: "llvm.x86.ssse3.pmadd.ub.sw.128",
    8: "llvm.x86.avx2.pmadd.ub.sw",
    16: "llvm.x86.avx512.pmaddubs.w.512",
}
"""Both by the number of words in a register."""


def _split(b: LlvmBuilder, words: Value, element: ir.IntType) -> Value:
    return b.bitcast(words, ir.VectorType(element, getattr(words.type, "count", 1) * 32 // element.width))


def _lanes(b: LlvmBuilder, picks: Iterable[int], x: Value, y: Value = None) -> Value:
    picks = list(picks)
    return b.shuffle_vector(x, y or x, ir.VectorType(I32, len(picks))(picks))


def _portable(op: simd.DotOp, b: LlvmBuilder, lhs: Value, rhs: Value, addend: Value) -> Value:
    lhs, rhs = (_split(b, x, I8) for x in (lhs, rhs))
    wide = ir.VectorType(I32, count := lhs.type.count)
    products = b.mul((b.sext if op.signed else b.zext)(lhs, wide), b.sext(rhs, wide))
    return reduce(b.add, (b.bitcast(_lanes(b, range(n, count, 4), products), addend.type) for n in range(4)), addend)


def _by_one_instruction(name: str, b: LlvmBuilder, lhs: Value, rhs: Value, addend: Value) -> Value:
    return b.external(name.format(32 * addend.type.count), addend.type, addend, _split(b, lhs, I8), _split(b, rhs, I8))


def _by_pairs(op: simd.DotOp, b: LlvmBuilder, lhs: Value, rhs: Value, addend: Value) -> Value:
    """x86 can multiply bytes and add them in pairs, but that saturates. Otherwise each byte becomes an i16 first."""
    halves = ir.VectorType(I16, 2 * (count := addend.type.count))
    if op.small:
        pairs = [(b.external(_SATURATING[count], halves, _split(b, lhs, I8), _split(b, rhs, I8)), halves(1))]
    else:
        x, y, byte = _split(b, lhs, I16), _split(b, rhs, I16), halves(8)
        pairs = [(b.and_(x, halves(255)), b.ashr(b.shl(y, byte), byte)), (b.lshr(x, byte), b.ashr(y, byte))]
    return reduce(b.add, (b.external(_MULTIPLY_AND_ADD[count], addend.type, *pair) for pair in pairs), addend)


def _best(op: simd.DotOp, b: LlvmBuilder) -> tuple[Callable[..., Value], int] | None:
    """A way to multiply whole registers, and the words in the widest."""
    features = b.module.features
    if op.signed:
        dot = partial(_by_one_instruction, "llvm.aarch64.neon.sdot.v4i32.v16i8")
        return (dot, 4) if "dotprod" in features else None
    width = 16 if "avx512bw" in features else 8
    if "avx512vnni" in features or "avxvnni" in features:
        return partial(_by_one_instruction, "llvm.x86.avx512.vpdpbusd.{}"), width
    return (partial(_by_pairs, op), width) if "avx2" in features else None


def _in_registers(b: LlvmBuilder, dot: Callable[..., Value], width: int, *operands: Value) -> Value:
    if (count := operands[0].type.count) <= width:
        return dot(b, *operands)
    halves = (range(count // 2), range(count // 2, count))
    parts = (_in_registers(b, dot, width, *(_lanes(b, half, x) for x in operands)) for half in halves)
    return _lanes(b, range(count), *parts)


@llvm_translation
def _dot(op: simd.DotOp, b: LlvmBuilder, *operands: Value) -> Value:
    count = getattr(operands[0].type, "count", 1)
    if count >= 4 and count.bit_count() == 1 and (best := _best(op, b)):
        return _in_registers(b, *best, *operands)
    return _portable(op, b, *operands)
