"""The ops of `chlo`: functions that StableHLO lacks, and arithmetic that broadcasts."""

from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, FloatAttr, IntegerAttr
from xdsl.ir import Dialect

from netwright.dialects.stablehlo.attributes import keyword
from netwright.dialects.stablehlo.definition import INT, INTS, ArrowOp, HloOp, Property, choice, op_definer
from netwright.dialects.stablehlo.ops import DIRECTIONS, ORDERS
from netwright.dialects.stablehlo.syntax import ConstantSyntax, TopKSyntax
from netwright.ir.definition import register_dialect

BROADCASTING = (
    "add and atan2 divide maximum minimum multiply or power remainder shift_left shift_right_arithmetic "
    "shift_right_logical subtract xor"
)
"""For each of these ops of StableHLO there is a `chlo.broadcast_NAME`."""

_Direction, _Order = keyword("chlo.comparison_direction", DIRECTIONS), keyword("chlo.comparison_type", ORDERS)
register_dialect(Dialect("chlo", [], [_Direction, _Order]))

define = op_definer("chlo", __name__)

define("acos acosh asin asinh atan atanh bessel_i1e conj cosh digamma erf erf_inv erfc", "operand", ArrowOp)
define("is_inf is_neg_inf is_pos_inf lgamma sinh square tan", "operand", ArrowOp)
define("mulhi next_after polygamma zeta", "lhs rhs", ArrowOp)
define(" ".join(f"broadcast_{name}" for name in BROADCASTING.split()), "lhs rhs", broadcast_dimensions=INTS.optional)
define(
    "broadcast_compare",
    "lhs rhs",
    broadcast_dimensions=INTS.optional,
    comparison_direction=choice(_Direction),
    compare_type=choice(_Order).optional,
)
define("broadcast_select", "pred on_true on_false")
define("constant", "", ConstantSyntax, value=Property(DenseIntOrFPElementsAttr))
define("constant_like", "operand", HloOp, value=Property(FloatAttr | IntegerAttr))
define("top_k", "operand", TopKSyntax, results="values indices", k=INT("k"))
