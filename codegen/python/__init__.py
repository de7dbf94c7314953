"""The NumPy back end: linalg, scf and memref as readable Python that stands alone."""
