"""The lowering of each primitive op of `nn`, by family. Composite ops are decomposed first."""

from netwright.transforms.lower.rules import control, effects, elementwise, movement, reductions, windows

__all__ = ["control", "effects", "elementwise", "movement", "reductions", "windows"]
