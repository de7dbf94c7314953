"""`python -m tests.formats.stablehlo.record` stores what XLA computes for programs.mlir. It needs JAX."""

import re

import jax
import numpy as np
from jax.extend.backend import get_backend

from tests.formats.stablehlo.test_programs import PROGRAMS, RESULTS

FLOAT_EDGES = [0.0, -0.0, 1, -1, 0.5, -0.5, 2.5, -3, 1e-10, 20, -100, 3e9, -1e30, np.inf, -np.inf, np.nan]
INT_EDGES = [0, 1, -1, 2, 31, 32, 33, -7, 2**31 - 1, -(2**31)]
DTYPES = {"f32": "f4", "f64": "f8", "i32": "i4", "ui32": "u4", "ui8": "u1", "i1": "?"}


def argument(rng, type, has_edges):
    *shape, element = type.split("x")
    shape, is_float = tuple(map(int, shape)), element.startswith("f")
    if has_edges and element != "i1":
        values = rng.permutation(np.resize(FLOAT_EDGES if is_float else INT_EDGES, max(np.prod(shape, dtype=int), 16)))
        return np.resize(values, shape).astype(DTYPES[element])
    return np.asarray(
        rng.normal(size=shape) if is_float else rng.integers(-2, 6, shape) * (rng.random(shape) < 0.8)
    ).astype(DTYPES[element])


def main():
    jax.config.update("jax_enable_x64", True)
    jax.numpy.linalg.cholesky(np.eye(1))  # Only this makes JAX load LAPACK.
    backend, arrays = get_backend("cpu"), {}
    for name, text in PROGRAMS.items():
        types = re.findall(r"tensor<(\w+)>", re.search(r"@main\((.*?)\) ->", text)[1])
        inputs = [
            argument(np.random.default_rng(i), type, name.endswith("at the edges")) for i, type in enumerate(types)
        ]
        outputs = backend.compile_and_load(text, backend.devices()[:1]).execute(list(map(jax.device_put, inputs)))
        arrays |= {f"{name}/arg{index}": x for index, x in enumerate(inputs)}
        arrays |= {f"{name}/output{index}": y for index, y in enumerate(outputs)}
    np.savez_compressed(RESULTS, **arrays)


if __name__ == "__main__":
    main()
