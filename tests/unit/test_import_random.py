"""Random ops have no right values, only a right distribution."""

import numpy as np
import pytest

import netwright as nw
from tests.unit.helpers import BACKENDS, onnx_model

NODES = """
    a = RandomNormalLike<mean=3.0, scale=2.0, seed=1.0>(x)  b = RandomNormal<shape=[10000], dtype=11, seed=2.0>()
    c = RandomUniformLike<low=-1.0, high=5.0, seed=3.0>(x)  d = RandomUniform<shape=[10000], dtype=10, seed=4.0>()
    e = RandomNormalLike(x)  f = RandomNormalLike(x)  g = Bernoulli<seed=5.0>(x)
"""


@pytest.mark.parametrize("backend", BACKENDS)
def test_distributions_and_seeds(backend):
    model = nw.compile(onnx_model("float[N] x", NODES, "a, b, c, d, e, f, g"), backend)
    first, second = (model.run({"x": np.full(10000, 0.5, np.float32)}) for _ in range(2))
    moments = {"a": (3, 2), "b": (0, 1), "c": (2, 3**0.5), "d": (0.5, 12**-0.5), "g": (0.5, 0.5)}
    for name, (mean, deviation) in moments.items():
        values = first[name].astype(np.float64)
        assert (values.mean(), values.std()) == pytest.approx((mean, deviation), abs=0.05 * deviation)
        assert (first[name] == second[name]).all()
    assert [first[name].dtype for name in "abd"] == [np.float32, np.float64, np.float16]
    assert first["d"].max() < 1
    assert (first["e"] != first["f"]).any() and (first["e"] != second["e"]).any()
