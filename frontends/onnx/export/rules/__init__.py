"""The export rule of each op, by family."""

from netwright.frontends.onnx.export.rules import (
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
