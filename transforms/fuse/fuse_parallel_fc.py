"""x @ W1 + b1, x @ W2 + b2, ... are slices of x @ [W1 W2 ...] + [b1 b2 ...], as are attention's Q, K and V.

The weights must be constants, so quantised ones, which are computed, stay as they are.
"""

from functools import partial
from itertools import accumulate
from typing import TypeAlias

import numpy as np
from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.op import as_values, detached_ops
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.folding import release_constant
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Decline, Pattern, constant, ensure
from netwright.rewrite.replacements import Steps, stepwise
from netwright.runtime.arrays import Array

Layer: TypeAlias = nn.FcOp | nn.MatMulOp


def _parameters(layer: Layer) -> tuple[Array, Array | None]:
    _, weight, *bias = layer.operands
    ensure(isinstance(layer, nn.MatMulOp) or not layer.has_epilogue, "the fc has an epilogue")
    ensure(spec_of(weight).rank == 2, "the weight is a batch of matrices")
    matrix = constant(weight, "the weight")
    ensure(weight.has_one_use(), "the weight has other users, and would be stored twice")
    return matrix, constant(bias[0], "the bias").reshape(-1) if bias else None


def _is_beside(other: Operation, layer: Layer) -> bool:
    if not isinstance(other, Layer) or other.parent is not layer.parent or other.operands[0] is not layer.operands[0]:
        return False
    try:
        has_same_depth = len(_parameters(other)[0]) == spec_of(layer.operands[1]).shape[0]
    except Decline:
        return False
    return has_same_depth and spec_of(other).rank == spec_of(layer).rank and other.attributes == layer.attributes


def _siblings(first: Layer) -> list[Layer]:
    """The layers that can merge with `first`, in their order."""
    _parameters(first)
    unseen = {use.operation for use in first.operands[0].uses if _is_beside(use.operation, first)}
    ensure(len(unseen) > 1, "no other such layer reads the same input")
    layers: list[Layer] = []
    op: Operation | None = first
    while op and unseen:
        if op in unseen and isinstance(op, Layer):
            layers.append(op)
            unseen.remove(op)
        op = op.next_op
    ensure(not unseen, "an earlier layer on this input takes the lead")
    return layers


@stepwise(exact=False)
def layers_on_one_input_are_one(first: Layer) -> Steps:
    return partial(_merge, _siblings(first))


def _merge(layers: list[Layer], rewriter: PatternRewriter) -> None:
    first, x = layers[0], layers[0].operands[0]
    weights, biases = zip(*map(_parameters, layers))
    widths, axis = [weight.shape[1] for weight in weights], spec_of(first).rank - 1
    rows = [np.zeros(width, spec_of(x).dtype) if bias is None else bias for width, bias in zip(widths, biases)]
    bias = nn.constant(np.concatenate(rows)) if any(bias is not None for bias in biases) else None
    joint = nn.FcOp(x, matrix := nn.constant(np.concatenate(weights, 1)), bias, in_num_col_dims=axis)
    for layer, width, end in zip(layers, widths, accumulate(widths)):
        margins = [(0, 0), (end - width, sum(widths) - end)]
        release_constant(layer.operands[1], matrix, partial(np.pad, pad_width=margins))
    slices = [Term(joint).slice(axis, *span) for span in zip(accumulate(widths, initial=0), widths)]
    for layer, op in zip(layers, detached_ops(slices)[-len(layers) :]):
        op.location = layer.location
    values = as_values(slices)
    rewriter.replace(first, detached_ops(values), values[:1])
    for layer, new in zip(layers[1:], values[1:]):
        rewriter.replace_all_uses_with(layer.result, new)
        rewriter.erase(layer)


@define_pass("fuse-parallel-fc")
class FuseParallelFc(PatternPass):
    """Merge the fc ops that read one input into one wider fc, and slices of its result."""

    def patterns(self) -> list[Pattern]:
        return [layers_on_one_input_are_one]
