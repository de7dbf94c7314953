"""The import rules, by family. They normalise opsets, negative axes and `auto_pad` away."""

from netwright.frontends.onnx.rules import (
    control,
    einsum,
    elementwise,
    indexing,
    layers,
    log_softmax,
    movement,
    recurrences,
    reductions,
    searching,
    sequences,
    sources,
    windows,
)

__all__ = [
    "control",
    "einsum",
    "elementwise",
    "indexing",
    "layers",
    "log_softmax",
    "movement",
    "recurrences",
    "reductions",
    "searching",
    "sequences",
    "sources",
    "windows",
]
