"""Conversions between element types. None may need a function of the compiler's run-time library."""

from llvmlite import ir
from llvmlite.ir import Value
from xdsl.dialects import arith
from xdsl.dialects.builtin import bf16, f16, f32
from xdsl.ir import Operation

from netwright.codegen.interfaces import llvm_translation
from netwright.codegen.llvm.builder import F32, I32, I64, LlvmBuilder, like, llvm_type
from netwright.dialects import simd
from netwright.dialects.upstream.checks import element_of
from netwright.support.errors import NetwrightError

_INSTRUCTIONS = {"extsi": "sext", "extui": "zext", "trunci": "trunc", "sitofp": "sitofp", "uitofp": "uitofp"}


def _to_integer(b: LlvmBuilder, x: Value, type: ir.Type, is_signed: bool) -> Value:
    """By a wider signed type where there is one. That is faster, and wraps a number out of range as NumPy does."""
    width = getattr(type, "element", type).width
    if width == 64 and not is_signed:
        return b.frozen(b.fptoui(x, type))
    wide = b.frozen(b.fptosi(x, like(type, I32 if width < 32 + is_signed else I64)))
    return wide if wide.type == type else b.trunc(wide, type)


def _cast(op: Operation, b: LlvmBuilder, x: Value) -> Value:
    kind = op.kind.data if isinstance(op, simd.VectorCastOp) else op.name.removeprefix("arith.")
    if {element_of(op.operands[0]), element_of(op.results[0])} & {f16, bf16}:
        raise NetwrightError("native code converts a narrow float only from and to f32")
    type = llvm_type(op.results[0].type)
    return (
        getattr(b, _INSTRUCTIONS[kind])(x, type) if kind in _INSTRUCTIONS else _to_integer(b, x, type, kind == "fptosi")
    )


llvm_translation.attach(_cast, simd.VectorCastOp, *simd.CASTS.values())


@llvm_translation
def _widen(op: arith.ExtFOp, b: LlvmBuilder, x: Value) -> Value:
    source, words = element_of(op.input), like(x.type, I32)
    if source == bf16:
        x = b.bitcast(b.shl(b.zext(x, words), words(16)), like(x.type, F32))
    elif source == f16:
        x = b.fpext(b.bitcast(x, like(x.type, ir.HalfType())), like(x.type, F32))
    return x if element_of(op.result) == f32 else b.fpext(x, llvm_type(op.result.type))


@llvm_translation
def _narrow(op: arith.TruncFOp, b: LlvmBuilder, x: Value) -> Value:
    target, type = element_of(op.result), llvm_type(op.result.type)
    if target == f32:
        return b.fptrunc(x, type)
    if element_of(op.input) != f32:
        raise NetwrightError("native code converts a narrow float only from and to f32")
    if target == f16:
        return b.bitcast(b.fptrunc(x, like(type, ir.HalfType())), type)
    words = like(type, I32)
    bits = b.bitcast(x, words)
    to_even = b.add(b.and_(b.lshr(bits, words(16)), words(1)), words(0x7FFF))
    rounded = b.select(b.insert(ir.FCMPInstr, "uno", x, x), b.or_(bits, words(0x40_0000)), b.add(bits, to_even))
    return b.trunc(b.lshr(rounded, words(16)), type)


@llvm_translation
def _bitcast(op: arith.BitcastOp, b: LlvmBuilder, x: Value) -> Value:
    return b.bitcast(x, llvm_type(op.result.type))


@llvm_translation
def _index_cast(op: arith.IndexCastOp, b: LlvmBuilder, x: Value) -> Value:
    if x.type != llvm_type(op.result.type):
        raise NetwrightError("native code casts an index only to and from i64")
    return x
