"""The gradients of the ops of `nn`, by family. The other composite ops go through their decomposition."""

from netwright.autodiff.rules import elementwise, layers, movement, reductions, windows

__all__ = ["elementwise", "layers", "movement", "reductions", "windows"]
