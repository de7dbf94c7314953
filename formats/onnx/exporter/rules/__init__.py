"""The export rule of each op, by family."""

from netwright.formats.onnx.exporter.rules import (
    attention,
    control,
    elementwise,
    indexing,
    library,
    movement,
    normalization,
    products,
    sequences,
    slices,
    verbatim,
    windows,
)

__all__ = [
    "attention",
    "control",
    "elementwise",
    "indexing",
    "library",
    "movement",
    "normalization",
    "products",
    "sequences",
    "slices",
    "verbatim",
    "windows",
]
