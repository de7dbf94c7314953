"""ONNX Runtime's ops for the layers that carry a state of a fixed size in the place of a cache, and for their gates."""

from collections.abc import Sequence

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.graphs import import_as
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules.attention import head_count, refuse_inputs
from netwright.formats.onnx.importer.rules.float_functions import softplus
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require

_STANDARD_SINCE = 29


@onnx_import(
    "com.microsoft.CausalConvWithState",
    attributes={"activation": str, "dilation": int, "ndim": int, "state_window": int, "channels_last": int},
)
def causal_conv_with_state(node: Node) -> Sequence[Value]:
    for name, usual in {"ndim": 1, "state_window": 0, "channels_last": 0}.items():
        require(node.attribute(name, usual) == usual, f"{name} must be {usual}")
    return import_as(node, "CausalConvWithState", node.inputs, _STANDARD_SINCE)


@onnx_import(
    "com.microsoft.LinearAttention",
    attributes=dict.fromkeys(["q_num_heads", "kv_num_heads", "chunk_size", "state_window"], int)
    | {"scale": float, "update_rule": str},
)
def linear_attention(node: Node) -> Sequence[Value]:
    """The values have `kv_num_heads`, and the keys may have fewer, which the standard states apart."""
    require(not node.attribute("state_window", 0), "state_window must be 0")
    require(node.spec(0).rank == node.spec(1).rank == 3, "the query and the key must have rank 3")
    key_heads = node.spec(1).shape[2] * head_count(node, "q_num_heads") // node.spec(0).shape[2]
    require(isinstance(key_heads, int), "the size of a head must be fixed")
    value_heads = head_count(node, "kv_num_heads")
    heads = {} if key_heads == value_heads else {"kv_num_heads": key_heads, "v_num_heads": value_heads}
    return import_as(node, "LinearAttention", node.inputs, _STANDARD_SINCE, **heads)


@onnx_import("com.microsoft.LinearAttentionGate", attributes={})
def linear_attention_gate(node: Node) -> list[Value]:
    decay = Term(node[2]) * softplus(Term(node[0]).widened() + Term(node[1]))
    rate = [Term(node[3]).apply(nn.SigmoidOp)] if node.wants_output(1) else []
    return [decay.cast(node.spec().dtype), *rate]


@onnx_import("com.microsoft.GatedRMSNorm", attributes={"activation": str, "epsilon": float})
def gated_rms_norm(node: Node) -> Value:
    x, scale, gate = (Term(node[index]).widened() for index in range(3))
    activation = node.attribute("activation", "silu")
    require(activation in ("silu", "swish", "sigmoid"), f"the activation {activation!r} is not supported")
    require(x.shape and len(scale.shape) == 1, "X must have an axis, and the scale must be a vector")
    heads, last = x.reshape(*x.shape[:-1], x.shape[-1] // scale.shape[0], *scale.shape), len(x.shape)
    epsilon = node.attribute("epsilon", 1e-5)
    y = heads.apply(nn.RmsNormOp, scale, begin_norm_axis=last, begin_params_axis=last, epsilon=epsilon)
    opening = gate.apply(nn.SigmoidOp if activation == "sigmoid" else nn.SiluOp)
    return (y.reshape(*x.shape) * opening).cast(node.spec().dtype)


@onnx_import("com.microsoft.GatedAdd", attributes={})
def gated_add(node: Node) -> Value:
    refuse_inputs(node, gate_weight=3)
    return Term(node[0]) + Term(node[1]) * Term(node[2])
