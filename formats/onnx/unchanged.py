"""Exporting a model as it came, with none of its files left behind."""

import onnx

from netwright.formats.onnx.exporter.model import Exported
from netwright.formats.onnx.importer.model import OnnxModel
from netwright.formats.onnx.protos import external_tensors, tensor_array


def has_external_data(source: OnnxModel) -> bool:
    return next(external_tensors(source.proto), None) is not None


def export_unchanged(source: OnnxModel) -> Exported:
    """External data goes where export puts weights: into the file, or beside it if that would be too large."""
    model, weights = onnx.ModelProto(), {}
    model.CopyFrom(source.proto)
    for index, tensor in reversed(list(enumerate(model.graph.initializer))):
        if tensor.name in source.weights or onnx.external_data_helper.uses_external_data(tensor):
            weights[tensor.name] = tensor_array(tensor, source.folder, source.weights)
            del model.graph.initializer[index]
    for tensor in list(external_tensors(model)):
        tensor.CopyFrom(onnx.numpy_helper.from_array(tensor_array(tensor, source.folder), tensor.name))
    return Exported(model, dict(reversed(weights.items())))
