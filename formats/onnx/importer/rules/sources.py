"""Constants, shapes and ranges."""

import numpy as np

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules import integers
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.sizes import ceildiv, maximum
from netwright.runtime.arrays import F32, F64, I64, is_integer, widened
from netwright.support.errors import Unsupported

_CONSTANT_FORMS = {
    "value": None,
    "sparse_value": None,
    "value_float": F32,
    "value_floats": F32,
    "value_int": I64,
    "value_ints": I64,
}


@onnx_import("Constant")
def constant(node: Node) -> Value:
    for name, dtype in _CONSTANT_FORMS.items():
        if (value := node.attribute(name, None)) is not None:
            return nn.constant(value, dtype)
    raise Unsupported("only numeric constants are supported")


@onnx_import("ConstantOfShape")
def constant_of_shape(node: Node) -> Value:
    value = node.attribute("value", np.zeros(1, F32))
    require(value.size == 1, "the value must have one element")
    return Term(nn.constant(value.reshape(()))).broadcast(*node.sizes(0))


@onnx_import("Shape")
def shape(node: Node) -> Value:
    axes = range(node.spec().rank)[node.attribute("start", 0) : node.attribute("end", None)]
    whole = nn.ShapeOp(node[0])
    return whole if len(axes) == node.spec().rank else Term(whole).slice(0, axes.start, len(axes))


@onnx_import("Size")
def size(node: Node) -> Value:
    return Term.of(node.spec().count)


def _count_of_integers(start: Term, limit: Term, delta: Term) -> Term:
    """A delta of 0 gives -1, which is no size."""
    low, high = start.where(delta > 0, limit), limit.where(delta > 0, start)
    count = (integers.distance(low, high) - 1) / integers.magnitude(delta).apply(nn.MaxOp, 1) + 1
    return count.cast(I64).where(low < high, 0).where(delta != 0, -1)


@onnx_import("Range")
def range_(node: Node) -> Value:
    require(all(node.spec(index).count == 1 for index in range(3)), "start, limit and delta must be scalars")
    start, limit, delta = node.emit([Term(node[index]).reshape() for index in range(3)])
    dtype, known = node.spec().dtype, node.known
    step = known[delta].item() if delta in known and known[delta].dtype != object else None
    require(step != 0, "delta must not be 0")
    if is_integer(dtype) and step and start in known and limit in known:
        distance = known[limit].item() - known[start].item()
        count = maximum(ceildiv(distance, step) if step > 0 else ceildiv(-distance, -step), 0)
    elif is_integer(dtype):
        count = node.size_of(_count_of_integers(Term(start), Term(limit), Term(delta)))
    else:
        exact = (Term(limit).cast(F64) - Term(start).cast(F64)) / Term(delta).cast(F64)
        count = node.size_of(exact.ceil().apply(nn.ReluOp).cast(I64))
    wide = widened(dtype)
    values = Term.iota(count, dtype=wide)
    values = values if step == 1 else values * Term(delta).cast(wide)
    values = values if start in known and known[start].item() == 0 else values + Term(start).cast(wide)
    return values.cast(dtype)
