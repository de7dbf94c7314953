"""Constants, shapes and ranges."""

import numpy as np

from netwright.dialects import nn
from netwright.frontends.onnx.node import Node, rule
from netwright.ir.op import Value, require
from netwright.ir.sizes import Size, ceildiv, maximum
from netwright.runtime.arrays import F32, I64, is_float
from netwright.runtime.errors import NetwrightError

_CONSTANT_FORMS = {
    "value": None,
    "value_float": F32,
    "value_floats": F32,
    "value_int": I64,
    "value_ints": I64,
}


@rule("Constant")
def constant(node: Node) -> Value:
    for name, dtype in _CONSTANT_FORMS.items():
        if (value := node.attribute(name, None)) is not None:
            return nn.constant(value, dtype)
    raise NetwrightError("only dense, numeric constants are supported")


@rule("ConstantOfShape")
def constant_of_shape(node: Node) -> Value:
    value = node.attribute("value", np.zeros(1, F32))
    require(value.size == 1, "the value must have one element")
    return nn.broadcast(nn.constant(value.reshape(())), node.sizes(0))


@rule("Shape")
def shape(node: Node) -> Value:
    axes = range(node.spec().rank)[node.attribute("start", 0) : node.attribute("end", None)]
    whole = nn.ShapeOp(node[0])
    return whole if len(axes) == node.spec().rank else nn.slice_axis(whole, 0, axes.start, len(axes))


@rule("Size")
def size(node: Node) -> Value:
    return nn.size_scalar(node.spec().count)


@rule("Range")
def range_(node: Node) -> Value:
    require(all(node.spec(index).count == 1 for index in range(3)), "start, limit and delta must be scalars")
    start, limit, delta = (node.known_input(index).item() for index in range(3))
    dtype = node.spec().dtype
    require(isinstance(delta, int | float) and delta != 0, "delta must be a constant, and not 0")
    if is_float(dtype):
        require(np.isfinite([start, limit, delta]).all(), "start, limit and delta must be finite")
        count: Size = int(np.ceil((limit - start) / delta))
    else:
        count = ceildiv(limit - start, delta) if delta > 0 else ceildiv(start - limit, -delta)
    values = nn.cast(nn.IotaOp(shape=[maximum(count, 0)]), dtype)
    values = values if delta == 1 else nn.MulOp(values, nn.reshape(node[2], ()))
    return values if start == 0 else nn.AddOp(values, nn.reshape(node[0], ()))
