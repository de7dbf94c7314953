"""ONNX import. The rule for each op is in `rules/`."""

from netwright.frontends.onnx.importer import Bindings, OnnxModel
from netwright.frontends.onnx.known import NeedsBinding
from netwright.frontends.onnx.protos import parse_binary, parse_text, read_external_data
from netwright.frontends.onnx.wire_format import read_apart

__all__ = ["Bindings", "NeedsBinding", "OnnxModel", "parse_binary", "parse_text", "read_apart", "read_external_data"]
