"""The ops that ONNX Runtime's optimiser writes for a product, a norm or an activation with its neighbours."""

from collections.abc import Mapping
from dataclasses import replace

import onnx

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.graphs import import_as
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules.products import matrix_product
from netwright.formats.onnx.interfaces import onnx_import
from netwright.formats.onnx.schemas import NEWEST_OPSET
from netwright.ir.op import Value, require

_ACTIVATIONS = (
    *("Relu", "LeakyRelu", "ThresholdedRelu", "Elu", "Selu", "Softplus", "Softsign"),
    *("Sigmoid", "HardSigmoid", "HardSwish", "Tanh"),
)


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
    "com.microsoft.TransposeMatMul",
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


def _activated(node: Node, x: Value, parameters: Mapping[str, float]) -> Value:
    kind = node.attribute("activation", "")
    if kind == "Clip":
        require(len(parameters) == 2, "Clip needs two activation_params")
        return Term(x).clip(*parameters.values())
    # The node's own attributes are not the activation's.
    bare = replace(node, proto=onnx.NodeProto(name=node.proto.name, output=node.proto.output))
    require(kind in ("", *_ACTIVATIONS), f"the activation {kind!r} is not supported")
    return import_as(bare, kind, [x], NEWEST_OPSET, **parameters)[0] if kind else x


@onnx_import(
    "com.microsoft.FusedConv",
    attributes=dict.fromkeys(["kernel_shape", "pads", "strides", "dilations"], list[int])
    | {"auto_pad": str, "group": int, "activation": str, "activation_params": list[float]},
)
def fused_conv(node: Node) -> Value:
    y = Term(import_as(node, "Conv", node.inputs[:3], NEWEST_OPSET)[0])
    parameters = dict(zip(("alpha", "beta"), node.attribute("activation_params", ())))
    return _activated(node, y + node[3] if node.optional(3) else y, parameters)


@onnx_import(
    "com.microsoft.FusedGemm",
    attributes=dict.fromkeys(["alpha", "beta", "activation_alpha", "activation_beta", "activation_gamma"], float)
    | {"transA": int, "transB": int, "activation": str},
)
def fused_gemm(node: Node) -> Value:
    given = (each for each in node.proto.attribute if each.name.startswith("activation_"))
    parameters = {each.name.removeprefix("activation_"): each.f for each in given}
    return _activated(node, import_as(node, "Gemm", node.inputs, 13)[0], parameters)
