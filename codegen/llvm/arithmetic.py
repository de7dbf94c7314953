"""`arith`, `math` and `vector` ops as LLVM instructions. The same instruction serves a scalar and a vector."""

from collections.abc import Callable
from functools import cache

import numpy as np
from llvmlite import ir
from llvmlite.ir import Value
from xdsl.dialects import arith, math, vector
from xdsl.dialects.builtin import FloatAttr, IntegerAttr, bf16, f16
from xdsl.ir import Operation

from netwright.codegen.interfaces import llvm_translation
from netwright.codegen.llvm.builder import I1, I32, I64, LlvmBuilder, Word, llvm_type
from netwright.dialects import simd
from netwright.dialects.upstream.checks import element_of
from netwright.ir.types import dtype_of
from netwright.loops.nests import orders_zeros
from netwright.support.errors import NetwrightError

_FLOAT_REDUCTIONS = {"add": "fadd", "mul": "fmul", "maximumf": "fmaximum", "minimumf": "fminimum"}
_INTEGER_REDUCTIONS = {"maxsi": "smax", "minsi": "smin", "maxui": "umax", "minui": "umin"}
_INTEGER_REDUCTIONS |= {kind: kind for kind in ("add", "mul", "and", "or")}
_SELECTS = (arith.SelectOp, simd.VectorSelectOp)


def _require_arithmetic(op: Operation) -> None:
    if (type := element_of(op.operands[-1])) in (f16, bf16) and not isinstance(op, _SELECTS):
        raise NetwrightError(f"native code cannot run '{op.name}' on {type}; convert to f32")


def _instruction(method: Callable[..., Value], *kinds: type[Operation]) -> None:
    def translate(op: Operation, b: LlvmBuilder, *operands: Value) -> Value:
        _require_arithmetic(op)
        return method(b, *operands)

    llvm_translation.attach(translate, *kinds)


def _intrinsic(name: str, *kinds: type[Operation]) -> None:
    _instruction(lambda b, *operands: b.intrinsic(name, *operands), *kinds)


_instruction(LlvmBuilder.fadd, arith.AddfOp)
_instruction(LlvmBuilder.fsub, arith.SubfOp)
_instruction(LlvmBuilder.fmul, arith.MulfOp)
_instruction(LlvmBuilder.fdiv, arith.DivfOp)
_instruction(LlvmBuilder.fneg, arith.NegfOp)
_instruction(LlvmBuilder.add, arith.AddiOp)
_instruction(LlvmBuilder.sub, arith.SubiOp)
_instruction(LlvmBuilder.mul, arith.MuliOp)
_instruction(LlvmBuilder.and_, arith.AndIOp)
_instruction(LlvmBuilder.or_, arith.OrIOp)
_instruction(LlvmBuilder.xor, arith.XOrIOp)
_instruction(LlvmBuilder.select, *_SELECTS)
_instruction(lambda b, x: b.intrinsic("abs", x, False), math.AbsIOp)
# Too long a shift gives poison, and LLVM may drop any check of that.
_instruction(lambda b, x, y: b.frozen(b.shl(x, y)), arith.ShLIOp)
_instruction(lambda b, x, y: b.frozen(b.ashr(x, y)), arith.ShRSIOp)
_instruction(lambda b, x, y: b.frozen(b.lshr(x, y)), arith.ShRUIOp)
_intrinsic("umin", arith.MinUIOp)
_intrinsic("umax", arith.MaxUIOp)
_intrinsic("smin", arith.MinSIOp)
_intrinsic("smax", arith.MaxSIOp)
_intrinsic("maxnum", arith.MaxnumfOp)
_intrinsic("sqrt", math.SqrtOp)
_intrinsic("fabs", math.AbsFOp)
_intrinsic("floor", math.FloorOp)
_intrinsic("ceil", math.CeilOp)
_intrinsic("roundeven", math.RoundEvenOp)
_intrinsic("fma", math.FmaOp, vector.FMAOp)


@llvm_translation
def _constant(op: arith.ConstantOp, b: LlvmBuilder) -> Value:
    if not isinstance(op.value, FloatAttr | IntegerAttr):
        raise NetwrightError("native code takes only scalar constants")
    type, number = llvm_type(op.result.type), op.value.value.data
    if op.result.type in (f16, bf16):
        return type(np.array(number, dtype_of(op.result.type)).view(np.int16).item())
    return type(bool(number) if type is I1 else number)


@llvm_translation
def _divide(op: arith.DivUIOp | arith.RemUIOp, b: LlvmBuilder, x: Value, y: Value) -> Value:
    if b.module.is_guarded:
        if isinstance(y.type, ir.VectorType):
            raise NetwrightError(f"native code cannot run '{op.name}' on vectors")
        b.require(b.compare("ne", y, y.type(0)), "an integer is divided by 0")
    return b.udiv(x, y) if isinstance(op, arith.DivUIOp) else b.urem(x, y)


@llvm_translation
def _divide_signed(op: arith.DivSIOp | arith.RemSIOp, b: LlvmBuilder, x: Value, y: Value) -> Value:
    """The CPU would trap on a divisor of 0, and on an overflow. As in NumPy, they give 0 and wrap around."""
    is_special = b.compare("ule", b.add(y, y.type(1)), y.type(1))
    divisor = b.select(is_special, y.type(1), y)
    return (
        b.srem(x, divisor) if isinstance(op, arith.RemSIOp) else b.select(is_special, b.mul(x, y), b.sdiv(x, divisor))
    )


@llvm_translation
def _extremum(op: arith.MinimumfOp | arith.MaximumfOp, b: LlvmBuilder, x: Value, y: Value) -> Value:
    _require_arithmetic(op)
    name = "minimum" if isinstance(op, arith.MinimumfOp) else "maximum"
    return b.intrinsic(name, x, y, flags=[] if orders_zeros(op) else ["nsz"])


@llvm_translation
def _compare_integers(op: arith.CmpiOp | simd.CmpiOp, b: LlvmBuilder, x: Value, y: Value) -> Word:
    return b.compare(arith.CMPI_COMPARISON_OPERATIONS[op.predicate.value.data], x, y)


@llvm_translation
def _compare_floats(op: arith.CmpfOp | simd.CmpfOp, b: LlvmBuilder, x: Value, y: Value) -> Value:
    _require_arithmetic(op)
    return b.insert(ir.FCMPInstr, arith.CMPF_COMPARISON_OPERATIONS[op.predicate.value.data], x, y)


@cache
def _filled(element: ir.Type, count: int, value: object) -> Value:
    return ir.VectorType(element, count)(value)


def _splat(b: LlvmBuilder, x: Value, count: int) -> Value:
    undefined = _filled(x.type, count, ir.Undefined)
    return b.shuffle_vector(b.insert_element(undefined, x, I64(0)), undefined, _filled(I32, count, 0))


@llvm_translation
def _broadcast(op: vector.BroadcastOp, b: LlvmBuilder, x: Value) -> Value:
    if isinstance(x.type, ir.VectorType):
        raise NetwrightError("native code broadcasts only scalars")
    return _splat(b, x, llvm_type(op.vector.type).count)


@llvm_translation
def _shuffle(op: vector.ShuffleOp, b: LlvmBuilder, x: Value, y: Value) -> Value:
    mask = list(op.mask.get_values())
    if x.type != y.type or min(mask) < 0:
        raise NetwrightError("native code shuffles two vectors of one type, and leaves no lane open")
    return b.shuffle_vector(x, y, ir.VectorType(I32, len(mask))(mask))


@llvm_translation
def _create_mask(op: vector.CreateMaskOp, b: LlvmBuilder, *lengths: Value) -> Word:
    count = llvm_type(op.mask_vector.type).count
    lanes = ir.VectorType(I32, count)(list(range(count)))
    return b.compare("slt", lanes, _splat(b, b.trunc(lengths[0], I32), count))


@llvm_translation
def _reduce(op: vector.ReductionOp, b: LlvmBuilder, x: Value, *accumulator: Value) -> Value:
    _require_arithmetic(op)
    kind, type = op.kind.data.value, x.type.element
    if (
        name := (_INTEGER_REDUCTIONS if isinstance(type, ir.IntType) else _FLOAT_REDUCTIONS).get(kind)
    ) is None or accumulator:
        raise NetwrightError(f"native code cannot run this reduction by {kind}")
    start = {"fadd": [type(-0.0)], "fmul": [type(1)]}[name] if name in ("fadd", "fmul") else []
    flags = [] if isinstance(type, ir.IntType) else ["reassoc"]
    return b.intrinsic(f"vector.reduce.{name}", *start, x, result=type, types=[x.type], flags=flags)
