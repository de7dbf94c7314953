"""The lowering of each primitive op of `nn`, by family. Composite ops are decomposed first."""

from netwright.transforms.lower.rules import effects, elementwise, movement, reductions, windows

__all__ = ["effects", "elementwise", "movement", "reductions", "windows"]
