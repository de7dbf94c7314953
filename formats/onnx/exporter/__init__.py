"""ONNX export. The rule for each op is in `rules/`, and `writer.py` says how to add one."""

from netwright.formats.onnx.exporter.files import write_onnx
from netwright.formats.onnx.exporter.model import Exported, export

__all__ = ["Exported", "export", "write_onnx"]
