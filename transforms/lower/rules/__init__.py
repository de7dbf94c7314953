"""The lowering of each primitive op of `nn`, by family. Composite ops are decomposed first."""

from netwright.transforms.lower.rules import elementwise, movement, reductions, windows

__all__ = ["elementwise", "movement", "reductions", "windows"]
