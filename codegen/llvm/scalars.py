"""`arith`, `math` and `vector` ops as LLVM instructions. The same text serves a scalar and a vector."""

from functools import singledispatch

from xdsl.dialects import arith, vector
from xdsl.dialects.builtin import FloatAttr, IntegerAttr, VectorType, f32, i1
from xdsl.ir import Operation, SSAValue

from netwright.codegen.llvm.writer import LlvmWriter, float_text, overload, type_text
from netwright.dialects import simd
from netwright.loops.nests import orders_zeros
from netwright.support.errors import NetwrightError

_INSTRUCTIONS = {
    **{f"arith.{name}f": f"f{name}" for name in ("add", "sub", "mul", "div", "neg")},
    **{f"arith.{name}i": name for name in ("add", "sub", "mul", "and", "or", "xor", "shl")},
    "arith.divui": "udiv",
    "arith.remui": "urem",
}
_INTRINSICS = {
    **{f"math.{name}": name for name in ("sqrt", "floor", "ceil", "roundeven", "fma")},
    "math.absf": "fabs",
    "vector.fma": "fma",
    "arith.minsi": "smin",
    "arith.maxsi": "smax",
    "arith.minimumf": "minimum",
    "arith.maximumf": "maximum",
}
_CASTS = {"arith.bitcast": "bitcast", "arith.sitofp": "sitofp", "arith.index_cast": "bitcast"}


@singledispatch
def translate(op: Operation, w: LlvmWriter) -> None:
    if op.name not in (*_INSTRUCTIONS, *_INTRINSICS, *_CASTS):
        raise NetwrightError(f"native code cannot run '{op.name}'")
    (result,), type = op.results, type_text(op.results[0].type)
    if op.name == "arith.index_cast" and type_text(op.operands[0].type) != type:
        raise NetwrightError("native code casts an index only to and from i64")
    if w.unit.is_guarded and isinstance(op, arith.DivUIOp | arith.RemUIOp):
        if isinstance(result.type, VectorType):
            raise NetwrightError(f"native code cannot run '{op.name}' on vectors")
        w.require(w.assign(f"icmp ne {w.typed(op.rhs)}, 0"), "an integer is divided by 0")
    if op.name in _INSTRUCTIONS:
        text = w.assign(f"{_INSTRUCTIONS[op.name]} {type} {', '.join(w[x] for x in op.operands)}")
        # Too long a shift gives poison, and LLVM may drop any check of that.
        w.texts[result] = w.assign(f"freeze {type} {text}") if isinstance(op, arith.ShLIOp) else text
    elif op.name in _CASTS:
        w.texts[result] = w.assign(f"{_CASTS[op.name]} {w.typed(op.operands[0])} to {type}")
    else:
        flags = "nsz " * (isinstance(op, arith.MinimumfOp | arith.MaximumfOp) and not orders_zeros(op))
        name = f"{_INTRINSICS[op.name]}.{overload(type)}"
        w.texts[result] = w.intrinsic(name, type, [(type, w[x]) for x in op.operands], flags)


@translate.register
def _(op: arith.ConstantOp, w: LlvmWriter) -> None:
    if not isinstance(op.value, FloatAttr | IntegerAttr):
        raise NetwrightError("native code takes only scalar constants")
    number = op.value.value.data
    is_float, is_flag = type_text(op.result.type) == "float", op.result.type == i1
    w.texts[op.result] = float_text(number) if is_float else str(bool(number)).lower() if is_flag else str(number)


@translate.register
def _(op: arith.CmpiOp, w: LlvmWriter) -> None:
    predicate = arith.CMPI_COMPARISON_OPERATIONS[op.predicate.value.data]
    w.texts[op.result] = w.assign(f"icmp {predicate} {w.typed(op.lhs)}, {w[op.rhs]}")


@translate.register(arith.CmpfOp)
@translate.register(simd.CmpfOp)
def _(op: arith.CmpfOp | simd.CmpfOp, w: LlvmWriter) -> None:
    predicate = arith.CMPF_COMPARISON_OPERATIONS[op.predicate.value.data]
    w.texts[op.result] = w.assign(f"fcmp {predicate} {w.typed(op.lhs)}, {w[op.rhs]}")


@translate.register(arith.SelectOp)
@translate.register(simd.VectorSelectOp)
def _(op: Operation, w: LlvmWriter) -> None:
    w.texts[op.results[0]] = w.assign(f"select {', '.join(map(w.typed, op.operands))}")


def _lanes(value: SSAValue) -> int:
    type_text(value.type)  # It refuses a vector that has not one axis.
    assert isinstance(value.type, VectorType)
    return value.type.element_count()


def _splat(w: LlvmWriter, element: str, value: str, count: int) -> str:
    type = f"<{count} x {element}>"
    first = w.assign(f"insertelement {type} poison, {element} {value}, i64 0")
    return w.assign(f"shufflevector {type} {first}, {type} poison, <{count} x i32> zeroinitializer")


@translate.register
def _(op: vector.BroadcastOp, w: LlvmWriter) -> None:
    if isinstance(op.source.type, VectorType):
        raise NetwrightError("native code broadcasts only scalars")
    w.texts[op.vector] = _splat(w, type_text(op.source.type), w[op.source], _lanes(op.vector))


@translate.register
def _(op: vector.CreateMaskOp, w: LlvmWriter) -> None:
    count = _lanes(mask := op.mask_vector)
    (length,) = op.operands
    lanes = ", ".join(f"i32 {lane}" for lane in range(count))
    limit = _splat(w, "i32", w.assign(f"trunc i64 {w[length]} to i32"), count)
    w.texts[mask] = w.assign(f"icmp slt <{count} x i32> <{lanes}>, {limit}")


@translate.register
def _(op: vector.ReductionOp, w: LlvmWriter) -> None:
    kind, type = op.kind.data.value, type_text(op.vector.type)
    if kind not in ("add", "mul", "maximumf", "minimumf") or len(op.operands) > 1 or op.dest.type != f32:
        raise NetwrightError(f"native code cannot run this reduction by {kind}")
    start = {"add": [("float", "-0.0")], "mul": [("float", "1.0")]}.get(kind, [])
    name = f"vector.reduce.f{kind.removesuffix('f')}.{overload(type)}"
    w.texts[op.results[0]] = w.intrinsic(name, "float", [*start, (type, w[op.vector])], "reassoc ")
