"""Running one op, without a graph, on tensors that a scope holds."""

from netwright.api.eager import AttachedOp, OpDescription

__all__ = ["AttachedOp", "OpDescription"]
