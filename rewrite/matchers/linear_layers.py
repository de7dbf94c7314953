"""The ops that are linear in x, plus a bias: y = L(x, W) + b. Their weights can take in scales and shifts.

(L(x, W) + b) * k + s = L(x, W * k) + (b * k + s)
L(x * k + s, W) + b   = L(x, k * W) + (b + L(s, W))
"""

from dataclasses import dataclass

import numpy as np
from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.ir.op import Value
from netwright.ir.types import spec_of
from netwright.rewrite.matchers.affine import Affine
from netwright.rewrite.matchers.constant_growth import replaceable
from netwright.rewrite.patterns import Decline, constant, ensure
from netwright.rewrite.replacements import Plan, moved
from netwright.runtime.arrays import F64, Array, DType, widened

LayerOp = nn.ConvOp | nn.ConvTransposeOp | nn.FcOp | nn.MatMulOp | nn.BatchNormOp


def _rounded(array: Array, dtype: DType) -> Array:
    with np.errstate(over="ignore"):
        rounded = array.astype(dtype, copy=False)
    ensure(np.isfinite(rounded).all(), "the new weights would not be finite")
    return rounded


def scaled(weight: Array, factor: Array) -> Array:
    """`weight * factor`, unless that leaves the range of the element type."""
    with np.errstate(all="ignore"):
        product = np.asarray(weight * factor.astype(widened(weight.dtype)))
    # Trained networks have dead channels that f32 flushes harmlessly. The range of f16 ends among live ones.
    is_half = weight.dtype == np.float16
    axes = tuple(axis for axis in range(weight.ndim) if not is_half or not factor.ndim or factor.shape[axis] == 1)
    largest = np.maximum(product.max(axes, initial=0), -product.min(axes, initial=0))
    is_subnormal = largest < np.finfo(weight.dtype if is_half else product.dtype).tiny
    vanishes = (is_subnormal & (largest > 0)).any() or (not largest.any() and weight.any() and factor.all())
    ensure(not vanishes, "the new weights would be too small for their type")
    return _rounded(product, weight.dtype)


@dataclass(frozen=True)
class Layer:
    """The first two axes of the weight are channels. The second has only those of one group."""

    op: LayerOp
    bias: SSAValue | None
    axis: int
    """Where the result has its channels."""
    outputs_first: bool
    groups: int = 1

    @staticmethod
    def of(op: object) -> "Layer":
        if isinstance(op, nn.ConvOp | nn.ConvTransposeOp):
            is_plain = isinstance(op, nn.ConvOp)
            ensure(not isinstance(op, nn.ConvOp) or op.layout == "NCHW", "the convolution has its channels last")
            return Layer(op, op.bias, 1, is_plain, op.groups)
        if isinstance(op, nn.FcOp | nn.MatMulOp):
            ensure(spec_of(op.operands[1]).rank == 2, "the weight is a batch of matrices")
            return Layer(op, op.bias if isinstance(op, nn.FcOp) else None, spec_of(op).rank - 1, False)
        if isinstance(op, nn.BatchNormOp):
            return Layer(op, op.shift, 1, True)
        raise Decline("the operand comes from no convolution, matrix product or batch norm")

    @property
    def weight(self) -> SSAValue:
        return self.op.operands[1]

    def _channels(self, first: bool) -> int:
        size = spec_of(self.weight).shape[0] if first else spec_of(self.weight).shape[1] * self.groups
        if not isinstance(size, int) or not size:
            raise Decline("the number of channels is symbolic, or 0")
        return size

    def _spread(self, vector: Array, first: bool) -> Array:
        """One value for each channel, shaped to broadcast over the weight."""
        shape = spec_of(self.weight).static_shape
        if not first:
            vector = vector.reshape(self.groups, -1)
            vector = vector.repeat(shape[0] // self.groups, 0) if self.groups > 1 else vector
        return vector.reshape(vector.shape + (1,) * (len(shape) - vector.ndim))

    def _bias(self) -> Array:
        return constant(self.bias, "the bias").reshape(-1).astype(F64) if self.bias else np.zeros(())

    def _plan(self, x: SSAValue, factor: Array, first: bool, bias: Array | None) -> Plan:
        op, weight = self.op, None
        new_bias = None if bias is None else _rounded(bias, spec_of(op).dtype)
        if (factor != 1).any():
            weight = scaled(replaceable(self.weight, "the weight"), self._spread(factor, first))

        def build() -> Value:
            w = self.weight if weight is None else nn.constant(weight)
            b = self.bias if new_bias is None else nn.constant(new_bias)
            if not isinstance(op, nn.MatMulOp):
                return moved(op, x, w, b, *op.operands[2 + bool(self.bias) :])
            product = nn.FcOp(x, w, b, in_num_col_dims=self.axis) if b else nn.MatMulOp(x, w)
            product.location = op.location
            return product

        return build

    def then(self, affine: Affine) -> Plan:
        """The layer, followed by `affine`."""
        ensure(not (isinstance(self.op, nn.ConvOp | nn.FcOp) and self.op.has_epilogue), "the layer has an epilogue")
        factor, shift = affine.along(self.axis, self._channels(self.outputs_first))
        with np.errstate(all="ignore"):
            bias = self._bias() * factor + shift if self.bias or shift.any() else None
        return self._plan(self.op.operands[0], factor, self.outputs_first, bias)

    def after(self, affine: Affine) -> Plan:
        """`affine`, followed by the layer. A shift must reach every weight, which is for the caller to know."""
        first = not self.outputs_first
        factor, shift = affine.along(self.axis, self._channels(first))
        bias = None
        if shift.any():
            weight = constant(self.weight, "the weight")
            with np.errstate(all="ignore"):
                terms = weight * self._spread(shift, first).astype(weight.dtype)
                bias = self._bias() + terms.sum(0 if first else tuple(range(1, weight.ndim)), F64)
        return self._plan(affine.x, factor, first, bias)
