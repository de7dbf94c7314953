"""ONNX's full check of what export wrote. Runtimes take more than it does, so what was passed through is exempt."""

from collections.abc import Mapping, Set

import onnx

from netwright.formats.onnx.exporter.element_types import type_code
from netwright.formats.onnx.nodes import domain_of, nodes_of_model, opsets_of
from netwright.formats.onnx.schemas import schema_of
from netwright.runtime.arrays import Array
from netwright.support.errors import NetwrightError

_UNCHECKED = "netwright.unchecked"


def _is_complete(type: onnx.TypeProto) -> bool:
    return type.tensor_type.HasField("shape") if type.HasField("tensor_type") else bool(type.WhichOneof("value"))


def check_written(model: onnx.ModelProto, weights: Mapping[str, Array], opaque: Set[str]) -> None:
    """Inputs stand in for the `weights`. `opaque` are the results of nodes that import did not understand."""
    light, opset = onnx.ModelProto(), opsets_of(model)[""]
    light.CopyFrom(model)
    light.ClearField("metadata_props")
    for imports in (light.opset_import, *(function.opset_import for function in light.functions)):
        imports.add(domain=_UNCHECKED, version=1)
    graph = light.graph
    for node in nodes_of_model(light):
        if not opaque.isdisjoint(node.output) or not (domain_of(node) or schema_of(node, opset)):
            node.domain = _UNCHECKED
            node.ClearField("attribute")
    for output in [output for output in graph.output if not _is_complete(output.type)]:
        graph.output.remove(output)
    for input in graph.input:
        if input.type.HasField("tensor_type"):
            # Only exempt nodes read an input of unknown rank.
            input.type.tensor_type.shape.SetInParent()
    for name in weights.keys() - {input.name for input in graph.input}:
        graph.input.append(
            onnx.helper.make_tensor_value_info(name, type_code(weights[name].dtype), weights[name].shape)
        )
    try:
        onnx.checker.check_model(light, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        raise NetwrightError(f"ONNX's checker refuses the result: {str(error).strip().splitlines()[0]}") from None
