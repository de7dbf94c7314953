"""Interfaces for the ops of xDSL's dialects: chiefly what MLIR verifies and xDSL does not. Back ends rely on it."""
