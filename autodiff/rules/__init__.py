"""The gradients of the ops of `nn`, by family. The other composite ops go through their decomposition."""

from netwright.autodiff.rules import control, elementwise, layers, movement, reductions, sequences, windows

__all__ = ["control", "elementwise", "layers", "movement", "reductions", "sequences", "windows"]
