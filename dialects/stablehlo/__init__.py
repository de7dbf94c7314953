"""StableHLO, with what JAX and torch-mlir write beside it: `chlo`, `sdy` and a part of `shape`.

The ops are read, verified and printed. They get their meaning from the pass `convert-stablehlo-to-nn`.
"""
