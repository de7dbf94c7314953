"""Winograd's convolution gives the direct one's numbers, also around pixels that are huge or not finite."""

import numpy as np
import pytest

import netwright as nw
from netwright.testing import assert_close
from tests import oracle
from tests.unit.helpers import normal, onnx_model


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
