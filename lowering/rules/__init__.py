"""The lowering of each primitive op of `nn`, by family. Composite ops are decomposed first."""

from netwright.lowering.rules import (
    attention,
    calls,
    control,
    effects,
    elementwise,
    layers,
    movement,
    reductions,
    targets,
    windows,
    winograd,
)

__all__ = [
    "attention",
    "calls",
    "control",
    "effects",
    "elementwise",
    "layers",
    "movement",
    "reductions",
    "targets",
    "windows",
    "winograd",
]
