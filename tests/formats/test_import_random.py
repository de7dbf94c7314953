"""Random ops have no right values, only a right distribution."""

import numpy as np
import pytest

import netwright as nw
from netwright.formats.onnx.exporter import export
from tests import oracle
from tests.helpers import BACKENDS, normal, onnx_model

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


@pytest.mark.parametrize("backend", BACKENDS)
def test_multinomial_draws_each_class_by_its_weight(backend):
    model = nw.compile(onnx_model("float[N,4] x", "y = Multinomial<sample_size=10000, seed=1.0>(x)"), backend)
    logits = np.float32([[-np.inf, 1000, 1000 + np.log(3), -np.inf], [0, 0, 0, 0]])
    y = model.run({"x": logits})["y"]
    assert (y.dtype, y.shape, set(y[0])) == (np.int32, (2, 10000), {1, 2})
    assert ((y[0] == 2).mean(), *np.bincount(y[1]) / 10000) == pytest.approx([0.75] + [0.25] * 4, abs=0.02)


@pytest.mark.parametrize("backend", BACKENDS)
def test_dropout_drops_only_in_training(backend):
    inputs = "float16[N] x, float ratio, bool training"
    model, x = (
        nw.compile(onnx_model(inputs, "y, mask = Dropout(x, ratio, training)", "y, mask"), backend),
        np.ones(10000, "f2"),
    )

    def run(ratio, training):
        return model.run({"x": x, "ratio": np.float32(ratio), "training": np.bool_(training)}).values()

    y, mask = run(0.75, True)
    assert mask.mean() == pytest.approx(0.25, abs=0.03) and (y == 4 * mask).all()
    y, mask = run(0.75, False)
    assert mask.all() and (y == x).all()


def test_bernoulli_gives_one_with_its_probability():
    y = nw.compile(onnx_model("float[3,N] x", "y = Bernoulli(x)")).run(
        {"x": np.float32([[0], [0.2], [1]]).repeat(10000, 1)}
    )
    assert y["y"].mean(1) == pytest.approx([0, 0.2, 1], abs=0.03)


def test_optimising_keeps_what_a_seed_gives_in_onnx_runtime():
    nodes = "a = Multinomial<seed=1.0, sample_size=20>(x) b = Dropout<seed=1>(ones, half, yes)"
    model = onnx_model("float[N,4] x", nodes, "a, b", ones=[1.0] * 20, half=0.5, yes=True)
    before, after = (
        oracle.session(m).run(None, {"x": normal(2, 4)}) for m in (model, export(nw.optimize(model)).whole())
    )
    assert all(map(np.array_equal, before, after))
