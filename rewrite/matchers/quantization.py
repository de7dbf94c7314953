"""Finding the codes behind a tensor of floats: value = (codes - zero) * scale."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from xdsl.ir import Operation, SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.interpret.interpreter import evaluate_op
from netwright.ir.op import Value
from netwright.ir.types import spec_of
from netwright.rewrite.folding import foldable_results
from netwright.rewrite.patterns import Decline, ensure, producer
from netwright.runtime.arrays import F32, Array, DType, bit_width, extremes, is_integer
from netwright.support.errors import NetwrightError

_DEEPEST = 8
"""In ops. It keeps the pass linear in time."""


@dataclass(frozen=True)
class Dequantized:
    source: SSAValue
    moves: tuple[nn.ReshapeOp | nn.TransposeOp, ...]
    """What is done to `source` to give the codes."""
    zero: Array
    scale: Array
    """Both are f32, and broadcast to the shape of the codes."""

    @property
    def dtype(self) -> DType:
        return spec_of(self.source).dtype

    def build_codes(self) -> Value:
        codes: Value = self.source
        for move in self.moves:
            codes = move.rebuilt(codes)
        return codes

    def constant_codes(self) -> Array:
        codes = known(self.source)
        for move in self.moves:
            codes = move.evaluate(codes)
        return codes


def known(value: SSAValue, depth: int = _DEEPEST) -> Array:
    """The array of a constant, or of a few ops on constants that `fold-constants` leaves to keep a file small."""
    if (array := nn.constant_array(value)) is not None:
        return array
    if not depth or not isinstance(op := value.owner, nn.ElementwiseOp | nn.MovementOp | nn.IotaOp):
        raise Decline("a parameter of the quantisation, or a weight, is not a constant")
    operands = [known(operand, depth - 1) for operand in op.operands]
    foldable_results(op)
    try:
        return evaluate_op(op, operands)[0]
    except NetwrightError as error:
        raise Decline(error.message) from None


def _with_parameter(op: nn.BinaryOp, depth: int) -> tuple[Dequantized, Array]:
    flipped = not isinstance(op, nn.SubOp) and nn.constant_array(op.lhs) is not None
    x, parameter = op.operands[:: -1 if flipped else 1]
    ensure(spec_of(x).shape == spec_of(op).shape, "a parameter of the quantisation broadcasts the codes")
    return dequantized(x, depth - 1), known(parameter)


def _moved(op: nn.ReshapeOp | nn.TransposeOp) -> Callable[[Array], Array]:
    def move(parameter: Array) -> Array:
        if parameter.size == 1:
            return parameter.reshape(())
        ensure(spec_of(op.x).is_static and spec_of(op).is_static, "a parameter varies, and the sizes are symbolic")
        return op.evaluate(np.broadcast_to(parameter, spec_of(op.x).static_shape))

    return move


def dequantized(value: SSAValue, depth: int = _DEEPEST) -> Dequantized:
    ensure(depth and spec_of(value).dtype == F32, "an operand is not dequantised to f32")
    op: Operation = value.owner if isinstance(value.owner, Operation) else producer(value, nn.CastOp)
    if isinstance(op, nn.ReshapeOp | nn.TransposeOp):
        inner, move = dequantized(op.x, depth - 1), _moved(op)
        return Dequantized(inner.source, (*inner.moves, op), move(inner.zero), move(inner.scale))
    if isinstance(op, nn.MulOp):
        inner, factor = _with_parameter(op, depth)
        ensure((inner.scale == 1).all() and np.isfinite(factor).all(), "the codes have two scales, or no finite one")
        return replace(inner, scale=factor)
    if isinstance(op, nn.SubOp | nn.AddOp):
        inner, term = _with_parameter(op, depth)
        zero, (low, high) = term if isinstance(op, nn.SubOp) else -term, extremes(inner.dtype)
        ensure((inner.scale == 1).all() and not inner.zero.any(), "the codes are scaled or shifted already")
        ensure(((np.rint(zero) == zero) & (low <= zero) & (zero <= high)).all(), "the zero point is not a code")
        return replace(inner, zero=zero)
    codes = producer(value, nn.CastOp).x
    ensure(is_integer(dtype := spec_of(codes).dtype) and bit_width(dtype) <= 8, "the codes are no short integers")
    return Dequantized(codes, (), np.zeros((), F32), np.ones((), F32))


def with_one_scale(value: SSAValue) -> Dequantized:
    """Of bytes."""
    x = dequantized(value)
    ensure(bit_width(x.dtype) == 8, "the codes are not bytes")
    ensure(x.zero.size == x.scale.size == 1, "the input has several scales or zero points")
    return replace(x, zero=x.zero.reshape(()), scale=x.scale.reshape(()))


def build_real(codes: Value, like: Dequantized) -> Term:
    return (Term(codes).cast(F32) - like.zero) * like.scale
