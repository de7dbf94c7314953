"""Reverse-mode differentiation."""

PASSES: dict[str, str] = {}
