"""The scalar ops that the body of a native linalg op may hold."""

from math import inf

from xdsl.dialects import arith, math
from xdsl.dialects.linalg.ops import YieldOp
from xdsl.ir import Operation

LANEWISE = (
    *(arith.AddfOp, arith.SubfOp, arith.MulfOp, arith.DivfOp, arith.NegfOp, arith.MaximumfOp, arith.MinimumfOp),
    *(arith.CmpfOp, arith.SelectOp, arith.AndIOp, arith.OrIOp, arith.XOrIOp, arith.BitcastOp, arith.ShLIOp),
    *(arith.MaxnumfOp, math.FmaOp, math.SqrtOp, math.AbsFOp, math.FloorOp, math.CeilOp, math.RoundEvenOp),
)
"""The ops that also work on vectors."""

COMPILABLE = (
    *(*LANEWISE, math.ExpOp, math.TanhOp, math.ErfOp),
    *(arith.ConstantOp, arith.IndexCastOp, arith.SIToFPOp, YieldOp),
)

REDUCTIONS: dict[type[Operation], tuple[str, float]] = {
    arith.AddfOp: ("add", -0.0),
    arith.MulfOp: ("mul", 1),
    arith.MaximumfOp: ("maximumf", -inf),
    arith.MinimumfOp: ("minimumf", inf),
}
"""The combiners that can be vectorised, each with its kind in `vector.reduction` and its identity."""
