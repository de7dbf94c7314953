"""ONNX import. The rule for each op is in `rules/`."""

from netwright.frontends.onnx.importer import Bindings, OnnxModel
from netwright.frontends.onnx.known import NeedsBinding
from netwright.frontends.onnx.protos import parse_binary, parse_text

__all__ = ["Bindings", "NeedsBinding", "OnnxModel", "parse_binary", "parse_text"]
