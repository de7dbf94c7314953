"""Reshape. An entry of its target that turns out to be 0 copies a size of the input, and a -1 takes what is left."""

from __future__ import annotations

from collections.abc import Sequence

import onnx

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.interfaces import onnx_import
from netwright.formats.onnx.nodes import nodes_of_model
from netwright.ir.op import Value
from netwright.ir.sizes import Shape, Size, SizeExpr, maximum, unless_zero, vanishing_parts
from netwright.runtime.arrays import I64

_LAYERS = {"MatMul", "Gemm", "Conv", "LayerNormalization", "RMSNormalization", "ReduceMean"}


def between_layers(model: onnx.ModelProto) -> set[str]:
    nodes = list(nodes_of_model(model))
    layers = [index for index, node in enumerate(nodes) if node.op_type in _LAYERS] or [0]
    return {name for node in nodes[layers[0] : layers[-1]] for name in node.output}


def _resolved_by_the_run(node: Node, known: Sequence[Size | None], allow_zero: bool) -> list[Size]:
    """The target, with a name for what each entry that comes from data turns out to mean."""
    x, target = node.spec(), Term(node[1]).cast(I64).reshape(len(known))
    if not allow_zero:
        copied = (*x.shape, *[0] * len(known))[: len(known)]
        target = Term(nn.SizesOp(values=copied)).where(target == 0, target)
    # With one -1 among them, the product of the entries is the negative of the others'.
    others = (-target.apply(nn.ReduceProdOp, axes=[0], keep_dims=True)).apply(nn.MaxOp, 1)
    target = Term(nn.DivOp(Term.of(x.count), others)).where(target == -1, target)
    return [read if size is None else size for size, read in zip(known, node.sizes_of(target))]


def _may_be_negative(node: Node, size: Size | None) -> bool:
    """Such as `n - 2`, unless the input has that size itself."""
    is_computed = isinstance(size, SizeExpr) and not node.known.is_never_negative(size)
    return is_computed and maximum(size or 0, 0) not in node.spec().shape


def _may_copy(node: Node, target: Sequence[Size], axis: int) -> bool:
    """Whether the entry could be 0, copy a size that is not, and so give another result."""
    source: Shape = node.spec().shape
    if isinstance(target[axis], int) or axis >= len(source):
        return False
    harmless = vanishing_parts(source[axis])
    if not (causes := vanishing_parts(target[axis]) - harmless):
        return False
    if causes.difference(*map(vanishing_parts, source)):
        return True
    # The input is empty then, and so another entry must give 0.
    pairs = (pair for index, pair in enumerate(zip(target, source)) if index != axis)
    stays_empty = -1 in target or any(all(vanishing_parts(size) - harmless for size in pair) for pair in pairs)
    # In every later type, the copied size would keep layers from being fused; see docs/onnx.md.
    return stays_empty and next(iter(node.proto.output), "") not in node.scope.shared.between_layers


@onnx_import("Reshape")
def reshape(node: Node) -> Value:
    allow_zero = bool(node.attribute("allowzero", 0))
    known = node.known_sizes(node[1]) if node.opset >= 5 else node.attribute("shape")
    known = [None if -1 not in known and _may_be_negative(node, size) else size for size in known]
    target = [size for size in known if size is not None]
    if len(target) < len(known):
        target = _resolved_by_the_run(node, known, allow_zero)
    if not allow_zero:
        target = [
            unless_zero(size, node.spec().shape[axis]) if known[axis] and _may_copy(node, target, axis) else size
            for axis, size in enumerate(target)
        ]
    return nn.ReshapeOp(node[0], shape=target, allow_zero=allow_zero)
