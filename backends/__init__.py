"""What runs a module: the meanings of `nn` ops, or Python generated from the last level."""

BACKENDS = {
    "numpy": "netwright.backends.numpy.model:compile_model",
    "native": "netwright.backends.native.model:compile_native",
    "reference": "netwright.backends.reference:ReferenceModel",
}
