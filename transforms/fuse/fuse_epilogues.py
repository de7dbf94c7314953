"""activation(layer(x) + residual) is one layer with an epilogue, where the layer is a convolution or an fc.

Other passes leave a layer with an epilogue alone, so this one comes last.
"""

import math
from typing import Any

from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.epilogues import ACTIVATIONS
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.matchers.subexpressions import piece
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Decline, Pattern, Replacement, ensure, pattern, scalar
from netwright.runtime.arrays import is_float


def _layer(value: SSAValue) -> nn.EpilogueOp | nn.MatMulOp:
    """A layer without an activation. A product with one matrix is an fc that has no bias."""
    op = value.owner
    if not isinstance(op, nn.EpilogueOp | nn.MatMulOp):
        raise Decline("an operand does not come from nn.conv, nn.fc or nn.matmul")
    if isinstance(op, nn.MatMulOp):
        ensure(spec_of(op.rhs).rank == 2, "the weight is a batch of matrices")
    else:
        ensure(op.activation == "none", "the layer has an activation already")
    piece(value, type(op))
    return op


def _extended(layer: nn.EpilogueOp | nn.MatMulOp, *residual: SSAValue, **epilogue: Any) -> nn.EpilogueOp:
    op: nn.EpilogueOp
    if isinstance(layer, nn.MatMulOp):
        op = nn.FcOp(*layer.operands, *residual, in_num_col_dims=spec_of(layer).rank - 1, **epilogue)
    else:
        op = layer.rebuilt(*layer.operands, *residual, **epilogue)
    op.location = layer.location
    return op


@pattern(exact=False)
def addend_is_a_residual(add: nn.AddOp) -> Replacement:
    reasons = []
    for y, residual in ((add.lhs, add.rhs), (add.rhs, add.lhs)):
        try:
            layer = _layer(y)
            ensure(isinstance(layer, nn.MatMulOp) or not layer.has_residual, "the layer has a residual already")
            ensure(y.type == residual.type, "the addend is not known to have the layer's shape")
            return _extended(layer, residual, has_residual=True)
        except Decline as reason:
            reasons.append(reason)
    raise reasons[0 if isinstance(add.lhs.owner, nn.EpilogueOp | nn.MatMulOp) else 1]


@pattern(exact=False)
def curve_is_an_activation(
    op: nn.ReluOp | nn.GeluOp | nn.SiluOp | nn.HardSwishOp | nn.SigmoidOp | nn.TanhOp,
) -> Replacement:
    name = next(name for name, meaning in ACTIVATIONS.items() if meaning == (type(op), op.params))
    return _extended(_layer(op.x), activation=name)


@pattern(exact=False)
def clip_is_an_activation(clip: nn.ClipOp) -> Replacement:
    layer = _layer(clip.x)
    ensure(is_float(spec_of(clip).dtype), "the bounds of an epilogue are floats")
    low, high = scalar(clip.low, "the lower bound"), scalar(clip.high, "the upper bound")
    ensure(not (math.isnan(low) or math.isnan(high)), "a bound is NaN")
    ensure(spec_of(clip) == spec_of(layer), "a bound raises the rank")
    return _extended(layer, activation="clip", low=low, high=high)


@define_pass("fuse-epilogues")
class FuseEpilogues(PatternPass):
    """Move a residual sum and an activation into the convolution or fc before them."""

    def patterns(self) -> list[Pattern]:
        return [addend_is_a_residual, curve_is_an_activation, clip_is_an_activation]
