"""Native functions as LLVM IR, and running them. All else in a model runs on the NumPy back end."""
