"""Random numbers. The standard fixes their distribution, and not the values that a seed gives."""

import numpy as np

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.frontends.onnx.node import Node, rule
from netwright.frontends.onnx.protos import dtype_of_code
from netwright.ir.op import Value
from netwright.ir.types import TensorSpec
from netwright.runtime.arrays import F32

_EXACT = 2**24


def _seed(attribute: float) -> int:
    """A small whole number is itself, and any other stands for its bits."""
    return (
        int(attribute)
        if attribute.is_integer() and 0 <= attribute < _EXACT
        else int(np.float32(attribute).view(np.uint32))
    )


def seed_attribute(seed: int) -> float:
    """The f32 that imports as `seed`, if there is one."""
    attribute = float(np.uint32(seed % 2**32).view(np.float32))
    return attribute if seed >= _EXACT and np.isfinite(attribute) else float(seed % _EXACT)


@rule("RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike")
def random(node: Node) -> Value:
    like = node.spec() if node.proto.op_type.endswith("Like") else TensorSpec(F32, tuple(node.attribute("shape")))
    code, seed = node.attribute("dtype", None), node.attribute("seed", None)
    zeros = nn.broadcast(nn.constant(0, like.dtype if code is None else dtype_of_code(code)), like.shape)
    if "Normal" in node.proto.op_type:
        distribution, start, scale = "normal", node.attribute("mean", 0.0), node.attribute("scale", 1.0)
    else:
        distribution, start = "uniform", node.attribute("low", 0.0)
        scale = node.attribute("high", 1.0) - start
    numbers: Term = (
        Term(nn.RandomOp(zeros, distribution=distribution, seed=-1 if seed is None else _seed(seed))) * scale + start
    )
    return numbers.value
