"""What runs a module: the meanings of `nn` ops, or Python generated from the last level."""

BACKENDS = {
    "numpy": "netwright.compiler.numpy_backend:compile_model",
    "native": "netwright.compiler.native_backend:compile_native",
    "reference": "netwright.compiler.reference_backend:ReferenceModel",
}
