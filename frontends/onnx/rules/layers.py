"""Matrix products and layer normalisation."""

import numpy as np

from netwright.dialects import nn
from netwright.frontends.onnx.node import Node, rule
from netwright.frontends.onnx.protos import dtype_of_code
from netwright.ir.op import Value, require
from netwright.ir.params import normalize_axis
from netwright.ir.types import spec_of
from netwright.runtime.arrays import F64, is_float, widened


@rule("MatMul")
def matmul(node: Node) -> Value:
    return matrix_product(node[0], node[1])


def matrix_product(a: Value, b: Value) -> Value:
    """As in NumPy, either operand may be a vector."""
    lhs, rhs = spec_of(a), spec_of(b)
    rows = nn.reshape(a, (1, *lhs.shape)) if lhs.rank == 1 else a
    columns = nn.reshape(b, (*rhs.shape, 1)) if rhs.rank == 1 else b
    product = nn.MatMulOp(rows, columns)
    *batch, m, n = spec_of(product).shape
    return nn.reshape(product, batch + [m] * (lhs.rank > 1) + [n] * (rhs.rank > 1))


def _scaled(x: Value, factor: float) -> Value:
    require(is_float(spec_of(x).dtype) or factor.is_integer(), "integers cannot be scaled by a fraction")
    return x if factor == 1 else nn.MulOp(x, nn.constant_like(factor, x))


def _transposed(x: Value) -> Value:
    return nn.transpose_matrices(x) if spec_of(x).rank > 1 else x


@rule("Gemm")
def gemm(node: Node) -> Value:
    require(node.spec(1).rank == 2, "B must be a matrix")
    require(node.spec(0).rank == 2 or node.opset >= 29, "before opset 29, A must be a matrix")
    a, b = (_transposed(node[i]) if node.attribute(flag, 0) else node[i] for i, flag in enumerate(("transA", "transB")))
    product, beta = _scaled(matrix_product(a, b), node.attribute("alpha", 1.0)), node.attribute("beta", 1.0)
    if node.optional(2) is None or beta == 0:
        return product
    require(node.spec(2).rank <= spec_of(product).rank, "C must broadcast to the product")
    # C may not enlarge the product.
    return nn.broadcast(nn.AddOp(product, _scaled(node[2], beta)), spec_of(product).shape)


def epsilon_of(node: Node) -> float:
    """The attribute is an f32. Its shortest decimal reads better, and differs only in f64."""
    epsilon = np.float32(node.attribute("epsilon", 1e-5))
    return float(epsilon) if node.spec().dtype == F64 else float(str(epsilon))


@rule("LayerNormalization")
def layer_normalization(node: Node) -> list[Value]:
    x = node.spec()
    axis = normalize_axis(node.attribute("axis", -1), x.rank)
    gamma, beta = node[1], node.optional(2) or nn.constant_like(0, node[0])
    # gamma and beta may each broadcast over any axes of x.
    rank = max(spec_of(gamma).rank, spec_of(beta).rank, 1)
    require(rank <= x.rank, "Scale and B must broadcast to X")
    params = [nn.broadcast(value, x.shape[-rank:]) for value in (gamma, beta)]
    norm = nn.LayerNormOp(
        node[0], *params, begin_norm_axis=axis, begin_params_axis=x.rank - rank, epsilon=epsilon_of(node)
    )
    if not any(node.proto.output[1:]):
        return [norm.y]
    stash = dtype_of_code(node.attribute("stash_type", 1))
    return [norm.y, nn.cast(norm.mean, stash), norm.inverse_deviation(nn.cast(norm.variance, stash))]


@rule("RMSNormalization")
def rms_normalization(node: Node) -> Value:
    x, scale = node.spec(), node.spec(1)
    axis, rank = normalize_axis(node.attribute("axis", -1), x.rank), max(scale.rank, 1)
    require(rank <= x.rank, "the scale must broadcast to X")
    common = x.dtype if x.dtype == scale.dtype else max(widened(x.dtype), widened(scale.dtype))
    gamma = nn.broadcast(nn.cast(node[1], common), x.shape[-rank:])
    y = nn.RmsNormOp(
        nn.cast(node[0], common), gamma, begin_norm_axis=axis, begin_params_axis=x.rank - rank, epsilon=epsilon_of(node)
    )
    return nn.cast(y, scale.dtype)
