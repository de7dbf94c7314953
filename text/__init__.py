"""Parsing and printing `.mlir`, with its weights and versions."""
