"""ONNX export. The rule for each op is in `rules/`, and `writer.py` says how to add one."""

from netwright.formats.onnx.exporter.files import write_onnx
from netwright.formats.onnx.exporter.model import Exported, export
from netwright.formats.onnx.exporter.writer import EXPORT_RULES, GraphWriter, Wire, export_rule

__all__ = ["EXPORT_RULES", "Exported", "GraphWriter", "Wire", "export", "export_rule", "write_onnx"]
