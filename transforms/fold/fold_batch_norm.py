"""batch_norm(L(x, W) + b) = L(x, W * k) + (b - mean) * k + shift, where k = scale / sqrt(variance + epsilon).

L is a convolution, a transposed convolution, a product with a matrix, or another batch norm.
"""

from netwright.dialects import nn
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.matchers.affine import as_affine
from netwright.rewrite.matchers.linear_layers import Layer
from netwright.rewrite.matchers.subexpressions import piece
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Pattern, Replacement, pattern


@pattern(exact=False)
def batch_norm_rescales_filters(norm: nn.BatchNormOp) -> Replacement:
    layer = Layer.of(norm.x.owner)
    piece(norm.x, type(layer.op))
    return layer.then(as_affine(norm))()


@define_pass("fold-batch-norm")
class FoldBatchNorm(PatternPass):
    """Fold a batch norm into the weights of the convolution, transposed convolution or fc before it."""

    def patterns(self) -> list[Pattern]:
        return [batch_norm_rescales_filters]
