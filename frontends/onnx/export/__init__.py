"""ONNX export. The rule for each op is in `rules/`, and `writer.py` says how to add one."""

from netwright.frontends.onnx.export.files import write_onnx
from netwright.frontends.onnx.export.model import Exported, export
from netwright.frontends.onnx.export.writer import EXPORT_RULES, Wire, Writer, export_rule

__all__ = ["EXPORT_RULES", "Exported", "Wire", "Writer", "export", "export_rule", "write_onnx"]
