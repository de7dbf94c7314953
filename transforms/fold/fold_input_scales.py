"""L(x * k + s, W) + b = L(x, k * W) + (b + L(s, W)), with one k and s for each input channel.

Padding is not shifted, so s must be 0 unless every output sees the whole weight on real elements.
"""

import numpy as np

from netwright.dialects import nn
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.matchers.affine import Affine, as_affine
from netwright.rewrite.matchers.linear_layers import Layer
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Pattern, Replacement, constant, ensure, pattern

LARGEST_SHIFT = 16
"""The sums are taken before the shift is, so a large one would cancel their leading digits."""
LARGEST_TERM = 64
"""The same holds for a shift times a weight."""


def _ensure_shift_is_exact(affine: Affine, op: nn.TensorOp) -> None:
    is_padded = isinstance(op, nn.ConvTransposeOp) or (isinstance(op, nn.ConvOp) and set(op.pads) - {0})
    ensure(not is_padded, "the shift would reach the zeros around or between the elements")
    is_small = (np.abs(affine.shift) <= LARGEST_SHIFT).all() and spec_of(op).dtype.itemsize >= 4
    # The weight may have taken in a large scale that came after the shift.
    largest = np.abs(affine.shift).max() * np.abs(constant(op.operands[1], "the weight")).max(initial=0)
    ensure(is_small and largest <= LARGEST_TERM, "the shift would cancel too many digits")


@pattern(exact=False)
def scale_and_shift_join_the_layer_after(op: nn.ConvOp | nn.ConvTransposeOp | nn.FcOp | nn.MatMulOp) -> Replacement:
    x = op.operands[0]
    affine, layer = as_affine(x.owner), Layer.of(op)
    ensure(x.has_one_use(), "the scaled value has other users")
    ensure(affine.axis is None or spec_of(x).rank == spec_of(op).rank, "the fc flattens the axis of the constant")
    if affine.shift.any():
        _ensure_shift_is_exact(affine, op)
    return layer.after(affine)()


@define_pass("fold-input-scales")
class FoldInputScales(PatternPass):
    """Fold constant scales, shifts and batch norms into the convolution or matrix product after them."""

    def patterns(self) -> list[Pattern]:
        return [scale_and_shift_join_the_layer_after]
