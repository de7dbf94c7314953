"""Winograd's convolution gives the direct one's numbers, also around pixels that are huge or not finite."""

from itertools import product

import numpy as np
import pytest

import netwright as nw
from netwright.testing import assert_close
from tests import oracle
from tests.helpers import normal, onnx_model


@pytest.fixture(scope="module")
def models():
    weights = {"w": normal(40, 32, 3, 3), "b": normal(40)}
    source = onnx_model("float[N, 32, H, W] x", "y = Conv <pads = [1, 0, 2, 1]> (x, w, b)", **weights)
    compiled = nw.compile(source)
    assert "winograd_conv" in compiled.source
    return compiled, oracle.session(source)


# The last three take the images, and then the rows of tiles, in several steps.
@pytest.mark.parametrize("shape", [(1, 1, 2), (2, 7, 9), (1, 14, 15), (9, 23, 25), (2, 70, 66), (1, 6, 1030)])
def test_any_size(models, shape):
    oracle.assert_agrees(*models, {"x": normal(shape[0], 32, *shape[1:])})


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 3e37, 1e12, 1e6])
def test_one_pixel_does_not_spoil_its_tile(models, value):
    compiled, session = models
    x = normal(2, 32, 13, 14)
    x[1, 5, 6, 7] = x[0, 0, 12, 0] = value
    actual, (expected,) = compiled.run({"x": x})["y"], session.run(None, {"x": x})
    is_ordinary = (abs(expected) < 200).all(1, keepdims=True)
    assert_close(actual, expected)
    assert_close(np.where(is_ordinary, actual, 0), np.where(is_ordinary, expected, 0))


def convolution(weight, nodes="y = Identity(c)", backend="numpy"):
    type = "float16" if weight.dtype == np.float16 else "float"
    source = onnx_model(f"{type}[1, 32, 14, 14] x", f"c = Conv(x, w) {nodes}", w=weight)
    return nw.compile(source, backend)


def direct_sum(x, weight):
    windows = np.lib.stride_tricks.sliding_window_view(x.astype(np.float64), (3, 3), (2, 3))
    return np.einsum("nchwij,fcij->nfhw", windows, weight)


@pytest.mark.parametrize("backend", ["numpy", "native"])
def test_the_error_of_a_pixel_goes_by_its_own_window(backend):
    # The corners of a filter are all that the result of a tile shows of the corners of its input.
    weight = normal(32, 32, 3, 3) * np.float32([[1e-4, 1, 1e-4], [1, 1, 1], [1e-4, 1, 1e-4]])
    model = convolution(weight, backend=backend)
    assert "redo_swamped_pixels" in model.source
    for size, row in product([10, 30, 100, 300, 1e4], [3, 4, 5, 6]):
        x = normal(1, 32, 14, 14)
        x[0, 3, row, row], x[..., 10:, :3] = size, 0
        error = abs(model.run({"x": x})["y"] - direct_sum(x, weight))
        assert (error <= 1e-5 * direct_sum(abs(x), abs(weight))).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_integers_stay_exact(dtype):
    x, weight = np.rint(normal(1, 32, 14, 14)).astype(dtype), np.rint(normal(32, 32, 3, 3)).clip(1).astype(dtype)
    assert (convolution(weight).run({"x": x})["y"] == direct_sum(x, weight)).all()


def test_a_feature_that_sees_only_zeros_is_zero():
    x, weight = normal(1, 32, 14, 14), normal(32, 32, 3, 3)
    x[:, :16, :6] = weight[7, 16:] = 0
    assert not convolution(weight).run({"x": x})["y"][0, 7, :4].any()


@pytest.mark.parametrize(
    ("nodes", "is_used"),
    [
        ("r = Relu(c) y = Sign(r)", False),
        ("y = Cast <to = 6> (c)", False),
        ("y = ArgMax <axis = 2> (c)", False),
        ("m = MaxPool <kernel_shape = [3, 3], pads = [1, 1, 1, 1]> (c) y = Equal(c, m)", False),
        ("m = MatMul(c, c) y = ArgMax(m)", True),
    ],
)
def test_what_comes_after(nodes, is_used):
    assert ("winograd_conv" in convolution(normal(32, 32, 3, 3), nodes).source) == is_used


def test_a_small_map_has_small_tiles_in_native_code():
    weight = normal(32, 32, 3, 3)
    model = nw.compile(onnx_model("float[1, 32, 9, 8] x", "y = Conv(x, w)", w=weight), "native")
    assert "'side': 2" in model.source
    for factor in (1, np.nan, 1e6):
        x = normal(1, 32, 9, 8)
        x[0, 3, 4, 4] *= factor
        actual, expected = model.run({"x": x})["y"], direct_sum(x, weight)
        np.testing.assert_array_equal(np.isnan(actual), np.isnan(expected))
        assert not (abs(actual - expected) > 1e-5 * direct_sum(abs(x), abs(weight))).any()
