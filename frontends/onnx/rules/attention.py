"""Attention, by the standard's body."""

from dataclasses import replace

from netwright.dialects import nn
from netwright.frontends.onnx.node import Node, rule
from netwright.ir.op import Value
from netwright.ir.types import spec_of
from netwright.runtime.arrays import widened


@rule("Attention")
def attention(node: Node) -> list[Value]:
    """Narrow floats are computed in f32 and rounded once, as in other composite ops, and not after every step."""
    query, value = node.spec(0).dtype, node.spec(2).dtype
    inputs = [x and node.emit(nn.cast(x, widened(spec_of(x).dtype)))[0] for x in node.inputs]
    results = replace(node, inputs=inputs).expand()
    return [nn.cast(y, dtype) for y, dtype in zip(results, (query, query, value, query))]
