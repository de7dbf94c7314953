"""Matrix products and layer normalisation."""

from collections.abc import Sequence

import numpy as np

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.node import Node, rule
from netwright.formats.onnx.importer.rules.attributes import takes
from netwright.formats.onnx.importer.rules.precision import widening
from netwright.formats.onnx.protos import dtype_of_code
from netwright.ir.op import Value, require
from netwright.ir.params import normalize_axis
from netwright.ir.types import spec_of
from netwright.runtime.arrays import F64, is_float, widened
from netwright.support.errors import Unsupported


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
    if not (is_float(spec_of(x).dtype) or factor.is_integer()):
        raise Unsupported("integers cannot be scaled by a fraction")
    return x if factor == 1 else nn.MulOp(x, nn.constant_like(factor, x))


def _transposed(x: Value) -> Value:
    return nn.transpose_matrices(x) if spec_of(x).rank > 1 else x


def _factors(node: Node) -> list[Value]:
    return [_transposed(node[i]) if node.attribute(name, 0) else node[i] for i, name in enumerate(("transA", "transB"))]


@rule("Gemm")
def gemm(node: Node) -> Value | Sequence[Value]:
    require(node.spec(1).rank == 2, "B must be a matrix")
    require(node.spec(0).rank == 2 or node.opset >= 29, "before opset 29, A must be a matrix")
    dtype, is_scaled = node.spec().dtype, any(node.attribute(name, 1.0) != 1 for name in ("alpha", "beta"))
    if widened(dtype) == dtype or not (is_scaled or node.optional(2)):
        return _scaled_product_and_sum(node)
    columns = node.spec(1).shape[0 if node.attribute("transB", 0) else 1]
    if not is_scaled and node.spec().rank == 2 and node.spec(2).shape in ((columns,), (1, columns)):
        # One op rounds once by itself, and passes can work on it.
        return nn.FcOp(*_factors(node), node[2])
    return widening(_scaled_product_and_sum)(node)


def _scaled_product_and_sum(node: Node) -> Value:
    product, beta = _scaled(matrix_product(*_factors(node)), node.attribute("alpha", 1.0)), node.attribute("beta", 1.0)
    if node.optional(2) is None or beta == 0:
        return product
    require(node.spec(2).rank <= spec_of(product).rank, "C must broadcast to the product")
    # C may not enlarge the product.
    return nn.broadcast(nn.AddOp(product, _scaled(node[2], beta)), spec_of(product).shape)


def epsilon_of(node: Node) -> float:
    """The attribute is an f32. Its shortest decimal reads better, and differs only in f64."""
    epsilon = np.float32(node.attribute("epsilon", 1e-5))
    return float(epsilon) if node.spec().dtype == F64 else float(str(epsilon))


def in_common_type(*values: Value) -> list[Value]:
    dtypes = {spec_of(value).dtype for value in values}
    common = dtypes.pop() if len(dtypes) == 1 else max(map(widened, dtypes))
    return [nn.cast(value, common) for value in values]


@rule("LayerNormalization", unofficial=True)
@takes(axis="INT", stash_type="INT", epsilon="FLOAT")
def layer_normalization(node: Node) -> list[Value]:
    x, wants_statistics = node.spec(), any(node.proto.output[1:])
    axis = normalize_axis(node.attribute("axis", -1), x.rank)
    # The variance may overflow a narrow type.
    given = Term(node[0]).widened().value if wants_statistics else node[0]
    data, gamma, beta = in_common_type(given, node[1], node.optional(2) or nn.constant_like(0, node[1]))
    # gamma and beta may each broadcast over any axes of x.
    rank = max(spec_of(gamma).rank, spec_of(beta).rank, 1)
    require(rank <= x.rank, "Scale and B must broadcast to X")
    params = [nn.broadcast(value, x.shape[-rank:]) for value in (gamma, beta)]
    norm = nn.LayerNormOp(
        data, *params, begin_norm_axis=axis, begin_params_axis=x.rank - rank, epsilon=epsilon_of(node)
    )
    statistics = [norm.mean, norm.inverse_deviation(norm.variance)] if wants_statistics else []
    return [nn.cast(norm.y, node.spec(1).dtype), *(_stashed(node, each) for each in statistics)]


def _stashed(node: Node, statistic: Value) -> Value:
    return nn.cast(statistic, dtype_of_code(node.attribute("stash_type", 1)))


@rule("SimplifiedLayerNormalization", unofficial=True)
@rule("RMSNormalization")
@takes(axis="INT", stash_type="INT", epsilon="FLOAT")
def rms_normalization(node: Node) -> list[Value]:
    x, scale = node.spec(), node.spec(1)
    axis, rank = normalize_axis(node.attribute("axis", -1), x.rank), max(scale.rank, 1)
    require(rank <= x.rank, "the scale must broadcast to X")
    data, gamma = in_common_type(node[0], node[1])
    gamma = nn.broadcast(gamma, x.shape[-rank:])
    norm = nn.RmsNormOp(data, gamma, begin_norm_axis=axis, begin_params_axis=x.rank - rank, epsilon=epsilon_of(node))
    if not node.wants_output(1):
        return [nn.cast(norm, scale.dtype)]
    mean_square = (Term(data).widened() ** 2).mean(norm.norm_axes)
    return [nn.cast(norm, scale.dtype), _stashed(node, norm.inverse_deviation(mean_square.value))]
