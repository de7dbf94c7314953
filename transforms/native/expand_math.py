"""exp, tanh and erf as arithmetic, and arithmetic on narrow floats in f32, since no vector instruction does those.

exp(x) = 2^n * (1 + q), where x = n * ln(2) + r with an integer n, and q = exp(r) - 1 is a polynomial.
tanh(x) = e / (e + 2), where e = exp(2 x) - 1 = 2^n * q + (2^n - 1), which stays accurate near 0.
"""

from math import log

from xdsl.context import Context
from xdsl.dialects import arith, math
from xdsl.dialects.builtin import BFloat16Type, Float16Type, ModuleOp, f32, i32
from xdsl.ir import Operation, SSAValue

from netwright.dialects import simd
from netwright.ir.functions import native_functions
from netwright.loops.native.supported_ops import FLOAT_ARITHMETIC, NARROW_FLOATS, POLYNOMIALS
from netwright.loops.scalars import constant_op
from netwright.rewrite.driver import PatternPass, apply_patterns
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Pattern, Replacement, ensure, pattern
from netwright.runtime.arrays import F32, numpy_dtype
from netwright.runtime.kernels.arithmetic import ERF_TERMS

_ROUNDER = 1.5 * 2**23
"""Added to a small float, it leaves the nearest integer in the last bits."""
_LN2_HIGH = 0.693359375
"""So few bits that its product with n is exact."""
_EXP_TERMS = (0.49999994, 0.16666521, 0.04166839, 0.008368710, 0.0013814613)
"""(exp(r) - 1 - r) / r^2 for |r| <= ln(2) / 2, lowest first."""
_COMPUTING = (*FLOAT_ARITHMETIC, *POLYNOMIALS, *simd.CASTS.values())


def _number(value: float) -> Operation:
    return constant_op(F32, value)


def _clip(x: Operation | SSAValue, low: float, high: float) -> Operation:
    return arith.MinimumfOp(arith.MaximumfOp(x, _number(low)), _number(high))


def _polynomial(x: Operation | SSAValue, terms: tuple[float, ...]) -> Operation:
    return math.FmaOp(_polynomial(x, terms[1:]), x, _number(terms[0])) if len(terms) > 1 else _number(terms[0])


def _reduced(x: Operation | SSAValue) -> tuple[Operation, Operation]:
    """n and q."""
    n = arith.SubfOp(math.FmaOp(x, _number(1 / log(2)), _number(_ROUNDER)), _number(_ROUNDER))
    r = math.FmaOp(n, _number(_LN2_HIGH - log(2)), math.FmaOp(n, _number(-_LN2_HIGH), x))
    return n, math.FmaOp(arith.MulfOp(r, r), _polynomial(r, _EXP_TERMS), r)


def _power_of_two(n: Operation | SSAValue) -> Operation:
    """For n from -126 to 127. -127 gives 0."""
    biased = arith.BitcastOp(arith.AddfOp(n, _number(_ROUNDER + 127)), i32)
    return arith.BitcastOp(arith.ShLIOp(biased, constant_op(numpy_dtype("int32"), 23)), f32)


def _operand(op: Operation) -> Operation | SSAValue:
    ensure(op.results[0].type == f32, "the elements are not f32")
    return op.operands[0]


@pattern
def exp_is_a_power_of_two_times_a_polynomial(op: math.ExpOp) -> Replacement:
    n, q = _reduced(_clip(_operand(op), -151 * log(2), 128.25 * log(2)))
    # In two factors, 2^n reaches from 0 through the subnormal numbers to infinity.
    near = _clip(n, -24, 1)
    scale = _power_of_two(near)
    return arith.MulfOp(math.FmaOp(q, scale, scale), _power_of_two(arith.SubfOp(n, near)))


@pattern
def tanh_is_a_quotient_of_exponentials(op: math.TanhOp) -> Replacement:
    x = _operand(op)
    n, q = _reduced(arith.MulfOp(_clip(x, -10, 10), _number(2)))
    scale = _power_of_two(n)
    e = math.FmaOp(scale, q, arith.SubfOp(scale, _number(1)))
    # The sums have lost the sign of a zero.
    return arith.SelectOp(arith.CmpfOp(x, _number(0), "oeq"), x, arith.DivfOp(e, arith.AddfOp(e, _number(2))))


@pattern
def erf_is_the_tanh_of_a_polynomial(op: math.ErfOp) -> Replacement:
    x = _operand(op)
    return math.TanhOp(arith.MulfOp(x, _polynomial(arith.MulfOp(x, x), ERF_TERMS)))


@pattern
def narrow_floats_compute_in_f32(op: Operation) -> Replacement:
    types = [*op.operand_types, *op.result_types]
    ensure(
        isinstance(op, _COMPUTING) and any(type in NARROW_FLOATS for type in types), "it computes on no narrow float"
    )
    operands = [arith.ExtFOp(x, f32).result if x.type in NARROW_FLOATS else x for x in op.operands]
    is_narrow = isinstance(type := op.results[0].type, Float16Type | BFloat16Type)
    wide = op.create(operands=operands, result_types=[f32 if is_narrow else type], properties=op.properties)
    return arith.TruncFOp(wide, type) if isinstance(type, Float16Type | BFloat16Type) else wide


@define_pass("expand-math")
class ExpandMath(PatternPass):
    """Write exp, tanh and erf in native functions as polynomials, and compute narrow floats in f32."""

    def patterns(self) -> list[Pattern]:
        return [
            narrow_floats_compute_in_f32,
            exp_is_a_power_of_two_times_a_polynomial,
            tanh_is_a_quotient_of_exponentials,
            erf_is_the_tanh_of_a_polynomial,
        ]

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in native_functions(op).values():
            apply_patterns(function, self.patterns())
