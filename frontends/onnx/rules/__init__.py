"""The import rules, by family. They normalise opsets, negative axes and `auto_pad` away."""

from netwright.frontends.onnx.rules import elementwise, layers, movement, reductions, sources, windows

__all__ = ["elementwise", "layers", "movement", "reductions", "sources", "windows"]
