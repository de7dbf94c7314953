"""The import rules, by family. They normalise opsets, negative axes and `auto_pad` away."""

from netwright.frontends.onnx.rules import (
    blocks,
    control,
    elementwise,
    layers,
    movement,
    normalization,
    recurrent,
    reductions,
    resize,
    sampling,
    signals,
    sources,
    windows,
)

__all__ = [
    "blocks",
    "control",
    "elementwise",
    "layers",
    "movement",
    "normalization",
    "recurrent",
    "reductions",
    "resize",
    "sampling",
    "signals",
    "sources",
    "windows",
]
