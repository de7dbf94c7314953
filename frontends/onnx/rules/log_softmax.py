"""LogSoftmax. Before opset 29, the standard's own body rounds the loss of a confident prediction to zero."""

from netwright.dialects import nn
from netwright.frontends.onnx.node import Node, rule
from netwright.frontends.onnx.rules.movement import flattened
from netwright.ir.op import Value
from netwright.ir.params import normalize_axis
from netwright.runtime.arrays import widened


def _log1p(x: Value) -> Value:
    """For an `x` that is not negative. The quotient makes up for the rounding of 1 + x."""
    one = nn.constant_like(1, x)
    rounded = nn.AddOp(x, one)
    return nn.SelectOp(nn.EqualOp(rounded, one), x, nn.MulOp(nn.LogOp(rounded), nn.DivOp(x, nn.SubOp(rounded, one))))


@rule("LogSoftmax")
def log_softmax(node: Node) -> Value:
    spec = node.spec()
    axis = normalize_axis(node.attribute("axis", -1 if node.opset >= 13 else 1), spec.rank)
    # Before opset 13, the op runs over all axes from `axis` on.
    x, axis = (node[0], axis) if node.opset >= 13 else (flattened(node[0], axis), 1)
    x = nn.cast(x, widened(spec.dtype))
    shifted = nn.SubOp(x, nn.ReduceMaxOp(x, axes=[axis], keep_dims=True))
    # The largest elements add exactly 1 each. Summed apart, they do not swallow the small terms.
    terms = nn.ExpOp(shifted)
    ones = nn.FloorOp(terms)
    whole, small = (nn.ReduceSumOp(part, axes=[axis], keep_dims=True) for part in (ones, nn.SubOp(terms, ones)))
    excess = nn.AddOp(nn.SubOp(whole, nn.constant_like(1, x)), small)
    return nn.reshape(nn.cast(nn.SubOp(shifted, _log1p(excess)), spec.dtype), spec.shape)
