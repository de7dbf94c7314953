"""The import rules, by family. They normalise opsets, negative axes and `auto_pad` away."""

from netwright.frontends.onnx.rules import (
    attention,
    casts,
    control,
    curves,
    elementwise,
    integer_layers,
    layers,
    movement,
    packed,
    quantization,
    reductions,
    sources,
    sums,
    windows,
)

__all__ = [
    "attention",
    "casts",
    "control",
    "curves",
    "elementwise",
    "integer_layers",
    "layers",
    "movement",
    "packed",
    "quantization",
    "reductions",
    "sources",
    "sums",
    "windows",
]
