"""Functions of a sum over axes: norms, and logarithms of sums."""

import math

from netwright.dialects import nn
from netwright.dialects.nn.base import FLOATS, NUMBERS
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules import integers
from netwright.formats.onnx.importer.rules.precision import widening
from netwright.formats.onnx.importer.rules.reductions import reduced_axes
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value
from netwright.ir.params import normalize_axis
from netwright.runtime.arrays import F64, I64, float_for, is_float, widened


def _as_float(node: Node) -> Value:
    return Term(node[0]).cast(float_for(NUMBERS.check(node.spec())))


def _sum(node: Node, x: Value) -> Value:
    axes = reduced_axes(node)
    return nn.ReduceSumOp(x, axes=axes, keep_dims=node.attribute("keepdims", 1)) if axes else x


@onnx_import("ReduceL1")
def reduce_l1(node: Node) -> Value:
    return _sum(node, nn.AbsOp(node[0]))


def _without_axes(node: Node, y: Term, axes: list[int]) -> Value:
    """`y`, which has kept its reduced axes, in the node's shape and type."""
    shape = (size for axis, size in enumerate(y.shape) if node.attribute("keepdims", 1) or axis not in axes)
    return y.reshape(*shape).cast(node.spec().dtype)


@onnx_import("ReduceSumSquare")
@widening
def reduce_sum_square(node: Node) -> Value:
    return _sum(node, nn.MulOp(node[0], node[0]))


@onnx_import("ReduceL2")
@widening
def reduce_l2(node: Node) -> Value:
    if is_float(NUMBERS.check(node.spec())):
        return nn.SqrtOp(_sum(node, nn.MulOp(node[0], node[0])))
    axes = reduced_axes(node)
    return _without_axes(node, integers.norm(Term(node[0]), axes), axes)


@onnx_import("ReduceLogSum")
def reduce_log_sum(node: Node) -> Value:
    return Term(nn.LogOp(_sum(node, _as_float(node)))).cast(node.spec().dtype)


def _log_of_sum(powers: Value, axes: list[int], keep_dims: bool = True) -> Value:
    """For terms of which the largest is 1. The ones are summed apart, since they would swallow tiny terms."""
    ones = nn.FloorOp(powers)
    count, rest = (nn.ReduceSumOp(part, axes=axes, keep_dims=keep_dims) for part in (ones, nn.SubOp(powers, ones)))
    return nn.Log1pOp(nn.AddOp(nn.SubOp(count, nn.constant_like(1, powers)), rest))


@onnx_import("ReduceLogSumExp")
def reduce_log_sum_exp(node: Node) -> Value:
    if not (axes := reduced_axes(node)):
        return node[0]
    x = Term(node[0]).widened()
    peak = x.apply(nn.ReduceMaxOp, axes=axes, keep_dims=True)
    if is_float(NUMBERS.check(node.spec())):
        y = peak.where(abs(peak) == math.inf, peak + Term(_log_of_sum((x - peak).exp(), axes)))
        return _without_axes(node, y, axes)
    gain = Term(_log_of_sum((-integers.distance(x, peak).cast(F64)).exp(), axes))
    # Only so much of the peak goes through f64 as decides which way the sum is cut.
    near = peak.cast(F64).clip(-64, 64)
    return _without_axes(node, peak + ((near + gain).cast(I64) - near.cast(I64)).cast(x.dtype), axes)


@onnx_import("LogSoftmax")
def log_softmax(node: Node) -> Value:
    dtype, rank = FLOATS.check(node.spec()), node.spec().rank
    axis = normalize_axis(node.attribute("axis", -1 if node.opset >= 13 else 1), rank)
    # Before opset 13, the op runs over all axes from `axis` on.
    axes = [axis] if node.opset >= 13 else list(range(axis, rank))
    x = _as_float(node)
    shifted = nn.SubOp(x, nn.ReduceMaxOp(x, axes=axes, keep_dims=True))
    return Term(nn.SubOp(shifted, _log_of_sum(nn.ExpOp(shifted), axes))).cast(dtype)


def _is_sum_of_shifted_powers(total: nn.ReduceSumOp) -> bool:
    """Whether it is sum(exp(x - max(x))), with both reductions over the same axes."""
    powers = total.x.owner
    if not (isinstance(powers, nn.ExpOp) and isinstance(shifted := powers.x.owner, nn.SubOp)):
        return False
    peak = shifted.rhs.owner
    return isinstance(peak, nn.ReduceMaxOp) and peak.x is shifted.lhs and peak.keep_dims and peak.axes == total.axes


@onnx_import("Log")
def log(node: Node) -> Value:
    """A log-softmax that is written out, as the standard's own body is, gets the accuracy of the op."""
    total = node[0].owner
    if isinstance(total, nn.ReduceSumOp) and _is_sum_of_shifted_powers(total):
        dtype = node.spec().dtype
        return Term(_log_of_sum(Term(total.x).cast(widened(dtype)), list(total.axes), total.keep_dims)).cast(dtype)
    return nn.LogOp(node[0])
