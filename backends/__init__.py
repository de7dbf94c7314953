"""What runs a module: the meanings of `nn` ops, or Python generated from the last level."""

BACKENDS = {
    "numpy": "netwright.backends.numpy.model:NumpyModel",
    "reference": "netwright.backends.reference:ReferenceModel",
}
