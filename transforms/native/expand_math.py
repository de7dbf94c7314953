"""Elementary functions as arithmetic, and that on narrow floats in f32, since no vector instruction does those."""

from functools import cache

from xdsl.context import Context
from xdsl.dialects import arith
from xdsl.dialects.builtin import BFloat16Type, Float16Type, ModuleOp, f32
from xdsl.ir import Operation, SSAValue

from netwright.dialects import simd
from netwright.ir.functions import native_functions
from netwright.ir.types import dtype_of
from netwright.loops.native.supported_ops import FLOAT_ARITHMETIC, NARROW_FLOATS, POLYNOMIALS, is_compilable
from netwright.loops.scalars import Compute, Emitted, Scalar, constant_op
from netwright.rewrite.driver import PatternPass, apply_patterns
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Decline, Pattern, Replacement, ensure, pattern

_COMPUTING = (*FLOAT_ARITHMETIC, *POLYNOMIALS, *simd.CASTS.values())


@pattern
def function_is_a_polynomial(op: Operation) -> Replacement:
    function = POLYNOMIALS.get(type(op))
    if function is None or not is_compilable(op) or op.results[0].type in NARROW_FLOATS:
        raise Decline("there is no polynomial for the op in this type")

    @cache
    def built(x: Scalar) -> SSAValue:
        if isinstance(x, Compute) and x.build:
            return x.build(*map(built, x.operands)).results[0]
        return x.value if isinstance(x, Emitted) else constant_op(x.dtype, x.literal).result

    return built(function(*(Emitted(dtype_of(x.type), x) for x in op.operands)))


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
    """Write exp, log, sin and the like in native functions as polynomials, and compute narrow floats in f32."""

    def patterns(self) -> list[Pattern]:
        return [narrow_floats_compute_in_f32, function_is_a_polynomial]

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in native_functions(op).values():
            apply_patterns(function, self.patterns())
