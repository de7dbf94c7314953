"""Random numbers."""

import numpy as np

from netwright.runtime.arrays import Array
from netwright.runtime.kernels.registry import library_kernel


@library_kernel
def draw(like: Array, *, distribution: str, seed: int, twister: bool = False) -> Array:
    start = None if seed < 0 else seed
    generator = np.random.RandomState(start) if twister else np.random.default_rng(start)
    if distribution == "normal":
        return np.asarray(generator.standard_normal(like.shape)).astype(like.dtype)
    # Rounding to a narrow type could give 1 itself.
    below_one = np.nextafter(like.dtype.type(1), like.dtype.type(0))
    return np.asarray(np.minimum(np.asarray(generator.random(like.shape)).astype(like.dtype), below_one))
