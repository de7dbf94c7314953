"""Reverse-mode differentiation. The gradients of `nn` are in `rules/`."""
