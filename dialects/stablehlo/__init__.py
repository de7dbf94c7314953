"""StableHLO, with the `chlo` ops and `sdy` annotations that JAX writes beside it.

The ops are read, verified and printed. They get their meaning from the pass `convert-stablehlo-to-nn`.
"""
