"""The ops that ONNX Runtime's optimiser writes for a product, a norm or an activation with its neighbours."""

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules.products import matrix_product
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require


def plus_optional(x: Term, node: Node, index: int) -> Term:
    return x if node.optional(index) is None else x + Term(node[index]).widened()


@onnx_import("com.microsoft.Gelu", "com.microsoft.BiasGelu", "com.microsoft.FastGelu", attributes={})
def gelu(node: Node) -> Value:
    x = plus_optional(Term(node[0]).widened(), node, 1)
    y = x.apply(nn.GeluOp, approximate="tanh" if node.proto.op_type == "FastGelu" else "none")
    return y.cast(node.spec().dtype)


@onnx_import("com.microsoft.QuickGelu", attributes={"alpha": float})
def quick_gelu(node: Node) -> Value:
    x = Term(node[0]).widened()
    alpha: float = node.attribute("alpha", 1.702)
    return (x * (x * alpha).apply(nn.SigmoidOp)).cast(node.spec().dtype)


@onnx_import(
    "com.microsoft.SkipLayerNormalization",
    "com.microsoft.SkipSimplifiedLayerNormalization",
    attributes={"epsilon": float},
)
def skip_layer_normalization(node: Node) -> list[Value]:
    """The outputs are the norm, two statistics, and the sum that was normalised."""
    require(not (node.wants_output(1) or node.wants_output(2)), "the statistics are not supported")
    is_centred = node.proto.op_type == "SkipLayerNormalization"
    total = plus_optional(Term(node[0]).widened() + Term(node[1]).widened(), node, 4 if is_centred else 3)
    gamma, last = Term(node[2]).widened(), len(total.shape) - 1
    params = {"begin_norm_axis": last, "begin_params_axis": last, "epsilon": node.attribute("epsilon", 1e-12)}
    if is_centred:
        y = Term(nn.LayerNormOp(total, gamma, plus_optional(gamma.zeros(), node, 3), **params).y)
    else:
        y = total.apply(nn.RmsNormOp, gamma, **params)
    return [term.cast(node.spec().dtype) for term in (y, y, y, total)[: len(node.proto.output)]]


@onnx_import(
    "com.microsoft.FusedMatMul",
    attributes={"alpha": float, "transA": int, "transB": int, "transBatchA": int, "transBatchB": int},
)
def fused_matmul(node: Node) -> Value:
    def factor(index: int, name: str) -> Value:
        x, rank = Term(node[index]).widened(), node.spec(index).rank
        if rank > 2 and node.attribute(f"transBatch{name}", 0):
            x = x.transpose(*range(1, rank - 1), 0, rank - 1)
        return x.mT if rank > 1 and node.attribute(f"trans{name}", 0) else x

    y: Term = Term(matrix_product(factor(0, "A"), factor(1, "B"))) * node.attribute("alpha", 1.0)
    return y.cast(node.spec().dtype)
