"""batch_norm(conv(x, W, b)) = conv(x, W * k, (b - mean) * k + shift), where k = scale / sqrt(variance + epsilon)."""

from dataclasses import dataclass

import numpy as np

from netwright.dialects import nn
from netwright.runtime.arrays import F64
from netwright.transforms.driver import PatternPass
from netwright.transforms.patterns import Pattern, Replacement, constant, ensure, pattern, private_producer


@pattern
def batch_norm_rescales_filters(norm: nn.BatchNormOp) -> Replacement:
    conv = private_producer(norm.x, nn.ConvOp)
    ensure(not conv.has_epilogue, "the convolution has an epilogue")
    ensure(conv.layout == "NCHW", "the batch norm scales axis 1, where this convolution does not have its channels")
    weight = constant(conv.weight, "the weight")
    bias = constant(conv.bias, "the bias") if conv.bias else 0
    scale, shift, mean, variance = (constant(v, "a statistic").astype(F64) for v in norm.operands[1:])
    with np.errstate(all="ignore"):
        factor = scale / np.sqrt(variance + norm.epsilon)
        new_weight = (weight * np.expand_dims(factor, tuple(range(1, weight.ndim)))).astype(weight.dtype)
        new_bias = ((bias - mean) * factor + shift).astype(weight.dtype)
    ensure(np.isfinite(new_weight).all() and np.isfinite(new_bias).all(), "the new weights would not be finite")
    return conv.rebuilt(conv.x, nn.constant(new_weight), nn.constant(new_bias))


@dataclass(frozen=True)
class FoldBatchNorm(PatternPass):
    """Fold a batch norm into the weights of the convolution before it."""

    name = "fold-batch-norm"

    def patterns(self) -> list[Pattern]:
        return [batch_norm_rescales_filters]
