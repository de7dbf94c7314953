"""The import rules, by family. They normalise opsets, negative axes and `auto_pad` away."""

from netwright.frontends.onnx.rules import control, elementwise, layers, movement, reductions, sources, windows

__all__ = ["control", "elementwise", "layers", "movement", "reductions", "sources", "windows"]
