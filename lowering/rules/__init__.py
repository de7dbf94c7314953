"""The lowering of each primitive op of `nn`, by family. Composite ops are decomposed first."""

from netwright.lowering.rules import (
    attention,
    block_products,
    calls,
    control,
    effects,
    elementwise,
    integer_products,
    layers,
    movement,
    reductions,
    targets,
    windows,
    winograd,
)

__all__ = [
    "attention",
    "block_products",
    "calls",
    "control",
    "effects",
    "elementwise",
    "integer_products",
    "layers",
    "movement",
    "reductions",
    "targets",
    "windows",
    "winograd",
]
