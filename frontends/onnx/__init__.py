"""ONNX import. The rule for each op is in `rules/`."""

from netwright.frontends.onnx.importer import import_model
from netwright.frontends.onnx.protos import parse_binary, parse_text

__all__ = ["import_model", "parse_binary", "parse_text"]
