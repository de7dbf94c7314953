"""Matrix products."""

from collections.abc import Callable, Sequence

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.kept_nodes import has_casts
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules.precision import widening
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.types import spec_of
from netwright.runtime.arrays import is_float, widened
from netwright.support.errors import Unsupported


@onnx_import("MatMul")
def matmul(node: Node) -> Value:
    return matrix_product(node[0], node[1])


def matrix_product(a: Value, b: Value, *, multiply: Callable[[Value, Value], Value] = nn.MatMulOp) -> Value:
    """As in NumPy, either operand may be a vector."""
    lhs, rhs = spec_of(a), spec_of(b)
    rows = Term(a).reshape(1, *lhs.shape) if lhs.rank == 1 else a
    columns = Term(b).reshape(*rhs.shape, 1) if rhs.rank == 1 else b
    product = multiply(rows, columns)
    *batch, m, n = spec_of(product).shape
    return Term(product).reshape(*(batch + [m] * (lhs.rank > 1) + [n] * (rhs.rank > 1)))


def _scaled(x: Value, factor: float) -> Value:
    if not (is_float(spec_of(x).dtype) or factor.is_integer()):
        raise Unsupported("integers cannot be scaled by a fraction")
    return x if factor == 1 else nn.MulOp(x, nn.constant_like(factor, x))


def _transposed(x: Value) -> Value:
    return Term(x).mT if spec_of(x).rank > 1 else x


def _factors(node: Node) -> list[Value]:
    return [_transposed(node[i]) if node.attribute(name, 0) else node[i] for i, name in enumerate(("transA", "transB"))]


@onnx_import("Gemm", keep=lambda node, ops: has_casts(node, ops) or node.spec().rank != 2)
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
    return Term(nn.AddOp(product, _scaled(node[2], beta))).broadcast(*spec_of(product).shape)
