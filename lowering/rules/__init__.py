"""The lowering of each primitive op of `nn`, by family. Composite ops are decomposed first."""

from netwright.lowering.rules import (
    control,
    effects,
    elementwise,
    layers,
    movement,
    places,
    reductions,
    windows,
    winograd,
)

__all__ = ["control", "effects", "elementwise", "layers", "movement", "places", "reductions", "windows", "winograd"]
