"""The ops that compute x * factor + shift, with constants that vary along one axis at most."""

from dataclasses import dataclass

import numpy as np
from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.ir.types import spec_of
from netwright.rewrite.matchers.sensitivity import shows_last_bit
from netwright.rewrite.patterns import Decline, constant, ensure
from netwright.runtime.arrays import F64, Array, is_float

Arithmetic = nn.AddOp | nn.SubOp | nn.MulOp | nn.DivOp


@dataclass(frozen=True)
class Affine:
    """`factor` and `shift` are f64 vectors along `axis`. With no axis, each has one element."""

    x: SSAValue
    factor: Array
    shift: Array
    axis: int | None

    @property
    def is_one_scale(self) -> bool:
        return self.axis is None and not self.shift.any()

    def along(self, axis: int, length: int) -> tuple[Array, Array]:
        fits = self.axis is None or (self.axis == axis and len(self.factor) == length)
        ensure(fits, "the constant varies along another axis than that of the channels")
        return np.broadcast_to(self.factor, length), np.broadcast_to(self.shift, length)


def variable_of(op: Arithmetic | nn.BatchNormOp) -> SSAValue:
    is_swapped = isinstance(op, nn.AddOp | nn.SubOp | nn.MulOp) and isinstance(op.lhs.owner, nn.ConstantOp)
    return op.operands[is_swapped]


@np.errstate(all="ignore")
def batch_norm_as_affine(op: nn.BatchNormOp) -> Affine:
    scale, shift, mean, variance = (constant(value, "a statistic").astype(F64) for value in op.operands[1:])
    factor = scale / np.sqrt(variance + op.epsilon)
    return Affine(op.x, factor, shift - mean * factor, 1)


def _dequantizes(op: Arithmetic) -> bool:
    """Such a scale belongs to its codes."""
    source = op.lhs.owner
    source = source.lhs.owner if isinstance(source, nn.SubOp) else source
    return isinstance(source, nn.CastOp) and not is_float(spec_of(source.x).dtype)


def _of_arithmetic(op: Arithmetic) -> Affine:
    x = variable_of(op)
    array = constant(op.rhs if x is op.lhs else op.lhs, "the other operand")
    ensure(spec_of(x) == spec_of(op), "the constant enlarges the other operand")
    axes = [axis for axis, size in enumerate(array.shape, spec_of(x).rank - array.ndim) if size != 1]
    ensure(len(axes) <= 1, "the constant varies along several axes")
    ensure(not shows_last_bit(op.result), "the result is rounded, compared or taken as an angle")
    ensure(not _dequantizes(op), "the op dequantises integers")
    c, axis = array.reshape(-1).astype(F64), axes[0] if axes else None
    if isinstance(op, nn.MulOp | nn.DivOp):
        return Affine(x, c if isinstance(op, nn.MulOp) else 1 / c, np.zeros_like(c), axis)
    sign = -1 if isinstance(op, nn.SubOp) else 1
    return Affine(x, np.ones_like(c), sign * c, axis) if x is op.lhs else Affine(x, np.full_like(c, sign), c, axis)


def as_affine(op: object) -> Affine:
    if not isinstance(op, Arithmetic | nn.BatchNormOp):
        raise Decline("an operand is not scaled or shifted")
    dtype = spec_of(op).dtype
    ensure(is_float(dtype), "integer arithmetic rounds and wraps")
    with np.errstate(all="ignore"):
        affine = batch_norm_as_affine(op) if isinstance(op, nn.BatchNormOp) else _of_arithmetic(op)
        ensure(np.isfinite(affine.factor).all(), "a factor is not finite")
        # Adding such a number is a way to round or to mask.
        ensure((np.spacing(np.abs(affine.shift).astype(dtype)) < 1).all(), "a shift is so large that it rounds")
    return affine
