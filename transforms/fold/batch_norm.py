"""batch_norm(L(x, W) + b) = L(x, W * k) + (b - mean) * k + shift, where k = scale / sqrt(variance + epsilon).

L is a convolution, a transposed convolution, a product with a matrix, or another batch norm.
"""

from dataclasses import dataclass

from netwright.dialects import nn
from netwright.transforms.driver import PatternPass
from netwright.transforms.fold.affine import as_affine
from netwright.transforms.fold.layers import Layer
from netwright.transforms.fuse.pieces import piece
from netwright.transforms.patterns import Pattern, Replacement, pattern


@pattern
def batch_norm_rescales_filters(norm: nn.BatchNormOp) -> Replacement:
    layer = Layer.of(norm.x.owner)
    piece(norm.x, type(layer.op))
    return layer.then(as_affine(norm))()


@dataclass(frozen=True)
class FoldBatchNorm(PatternPass):
    """Fold a batch norm into the weights of the convolution, transposed convolution or fc before it."""

    name = "fold-batch-norm"

    def patterns(self) -> list[Pattern]:
        return [batch_norm_rescales_filters]
