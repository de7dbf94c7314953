"""A call stays a call. `convert-nn-to-linalg` then hands the callee its weights."""

from xdsl.dialects.builtin import UnrealizedConversionCastOp
from xdsl.dialects.func import CallOp

from netwright.ir.calls import bound_sizes, callee_of
from netwright.ir.semantics import defined_sizes
from netwright.ir.sizes import substitute
from netwright.ir.types import spec_of
from netwright.loops.builder import LoopBuilder
from netwright.loops.cursor import builtin_type
from netwright.loops.scalars import LoopTensor
from netwright.lowering.interface import lowering
from netwright.support.errors import NetwrightError


@lowering
def lower_call(b: LoopBuilder, op: CallOp, *operands: LoopTensor) -> list[LoopTensor]:
    callee = callee_of(op)
    if callee is None:
        raise NetwrightError(f"{op.callee} has no body to lower")
    sizes, inputs = bound_sizes(op, callee), list(map(spec_of, callee.args))
    for x, spec in zip(operands, inputs):
        for actual, size in zip(x.shape, spec.shape):
            b.sizes.assume_equal(actual, substitute(size, sizes))
    # What remains is to cast, and to check a type of a plugin's against its conversion.
    values = (b.conform(x, spec_of(old), ()) for x, old in zip(operands, op.operands))
    arguments = list(map(b.cast, values, inputs))
    call = b.insert(CallOp(op.callee, arguments, [builtin_type(spec_of(y)) for y in callee.function_type.outputs]))
    specs = list(map(spec_of, op.results))
    return b.define(op, list(map(b.cast, call.results, specs)), specs)


@lowering
def lower_conversion(b: LoopBuilder, op: UnrealizedConversionCastOp, x: LoopTensor) -> list[LoopTensor]:
    spec = spec_of(op.outputs[0])
    return b.define(op, [b.conform(x, spec, except_for=defined_sizes(op))], [spec])
