"""The element types and scalar ops that a native linalg op may hold."""

from collections.abc import Callable

from xdsl.dialects import arith, math
from xdsl.dialects.builtin import IndexType, bf16, f16, f32, f64, i1, i8, i16, i32, i64
from xdsl.dialects.linalg.ops import YieldOp
from xdsl.ir import Operation

from netwright.dialects import simd
from netwright.loops.native import elementary_functions as functions
from netwright.loops.scalars import Scalar

LONGEST_STRIDE = 4
"""Of a load that can be vectorised."""
NARROW_FLOATS = (f16, bf16)
ELEMENT_TYPES = {f32, f64, *NARROW_FLOATS, i1, i8, i16, i32, i64}

FLOAT_ARITHMETIC = (
    *(arith.AddfOp, arith.SubfOp, arith.MulfOp, arith.DivfOp, arith.NegfOp, arith.MaximumfOp, arith.MinimumfOp),
    *(arith.MaxnumfOp, arith.CmpfOp, math.FmaOp, math.SqrtOp, math.AbsFOp, math.FloorOp, math.CeilOp, math.RoundEvenOp),
)
LANEWISE = (
    *FLOAT_ARITHMETIC,
    *(arith.AddiOp, arith.SubiOp, arith.MuliOp, arith.MaxSIOp, arith.MinSIOp, arith.MaxUIOp, arith.MinUIOp),
    *(arith.AndIOp, arith.OrIOp, arith.XOrIOp, arith.ShLIOp, arith.ShRSIOp, arith.ShRUIOp, arith.CmpiOp, simd.DotOp),
    *(arith.DivSIOp, arith.RemSIOp),
    *(math.AbsIOp, arith.SelectOp, arith.BitcastOp, arith.ExtFOp, arith.TruncFOp, *simd.CASTS.values()),
)
"""The ops that also work on vectors."""

POLYNOMIALS: dict[type[Operation], Callable[..., Scalar]] = {
    **{math.ExpOp: functions.exp, math.ExpM1Op: functions.expm1, math.TanhOp: functions.tanh},
    **{math.LogOp: functions.log, math.Log1pOp: functions.log1p, math.ErfOp: functions.erf},
    **{math.SinOp: functions.sin, math.CosOp: functions.cos, math.AtanOp: functions.atan, math.PowFOp: functions.power},
}
"""The ops that `expand-math` approximates."""
_NOT_IN_F64 = (math.SinOp, math.CosOp, math.PowFOp)

REDUCTIONS: dict[type[Operation], str] = {
    **{arith.AddfOp: "add", arith.MulfOp: "mul", arith.MaximumfOp: "maximumf", arith.MinimumfOp: "minimumf"},
    **{arith.AddiOp: "add", arith.MuliOp: "mul", arith.AndIOp: "and", arith.OrIOp: "or"},
    **{arith.MaxSIOp: "maxsi", arith.MinSIOp: "minsi", arith.MaxUIOp: "maxui", arith.MinUIOp: "minui"},
}
"""The combiners that can be vectorised, each with its kind in `vector.reduction`."""


def is_compilable(op: Operation) -> bool:
    types = {*op.operand_types, *op.result_types}
    if isinstance(op, arith.IndexCastOp):
        return op.result.type == i64
    if f64 in types and (isinstance(op, _NOT_IN_F64) or not types.isdisjoint(NARROW_FLOATS)):
        return False
    is_known = isinstance(op, (*LANEWISE, *POLYNOMIALS, arith.ConstantOp, YieldOp))
    return is_known and (types <= ELEMENT_TYPES or (types == {IndexType()} and isinstance(op, arith.ConstantOp)))
