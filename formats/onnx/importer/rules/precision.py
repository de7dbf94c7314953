"""A node rounds once: however many ops it becomes, they compute f16 and bf16 in f32."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.graphs import import_standard_body
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.interfaces import onnx_import
from netwright.formats.onnx.schemas import NEWEST_OPSET, schema_of
from netwright.ir.op import Value, as_values, require
from netwright.ir.types import element_type, spec_of
from netwright.runtime.arrays import DType

_Rule = Callable[[Node], Value | Sequence[Value]]


def _result_types(node: Node) -> list[DType | None]:
    """For each output, the element type of the inputs that share its type variable, if any do."""
    schema = node.schema or schema_of(node.proto, NEWEST_OPSET)
    assert schema is not None
    dtypes: dict[str, DType] = {}
    for index, value in enumerate(node.inputs):
        if value is not None:
            variable, dtype = schema.inputs[min(index, len(schema.inputs) - 1)].type_str, spec_of(value).dtype
            first = dtypes.setdefault(variable, dtype)
            require(first == dtype, f"the element types {element_type(first)} and {element_type(dtype)} differ")
    return [dtypes.get(output.type_str) for output in schema.outputs]


def widening(formula: _Rule) -> _Rule:
    """`formula` sees f32 in the place of narrower floats, and its results get the types that the standard states."""

    def apply(node: Node) -> Value | Sequence[Value]:
        inputs = [x and node.emit(Term(x).widened())[0] for x in node.inputs]
        if inputs == list(node.inputs):
            return formula(node)
        dtypes, results = _result_types(node), as_values(formula(replace(node, inputs=inputs)))
        return [y if dtype is None else Term(y).cast(dtype) for y, dtype in zip(results, dtypes)]

    return apply


@onnx_import("Attention", "CausalConvWithState", "GeGLU", "GroupedMatMul", "LogCumSumExp", "Mish")
@onnx_import("NegativeLogLikelihoodLoss", "RotaryEmbedding", "SoftmaxCrossEntropyLoss", "Softsign", "SwiGLU")
@widening
def by_standard_body(node: Node) -> Sequence[Value]:
    return import_standard_body(node)
