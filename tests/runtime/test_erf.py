"""The accuracy of the error function in generated code."""

import math

import numpy as np
import pytest

from netwright.codegen.python.helpers import erf
from netwright.dialects.nn import elementwise
from tests.helpers import assert_same_bits

FLOATS = [np.float16, np.float32, np.float64]


@pytest.fixture(autouse=True)
def quiet_overflow():
    with np.errstate(all="ignore"):  # As in generated code.
        yield


@pytest.mark.parametrize(("dtype", "error"), [(np.float16, 5e-4), (np.float32, 5e-7), (np.float64, 1e-15)])
def test_relative_error(dtype, error):
    info = np.finfo(dtype)
    x = np.concatenate([np.linspace(0, 8, 100_001), np.geomspace(float(info.tiny), float(info.max) / 2, 20_000)])
    x = np.concatenate([x, -x]).astype(dtype)
    y = erf(x)
    assert y.dtype == dtype
    assert np.abs(y).max() == 1
    np.testing.assert_allclose(y.astype(np.float64), [math.erf(value) for value in x.tolist()], rtol=error, atol=0)


@pytest.mark.parametrize("dtype", FLOATS)
def test_special_values(dtype):
    largest = np.finfo(dtype).max
    x = np.array([np.inf, -np.inf, largest, -largest, 10, 0.0, -0.0], dtype)
    assert_same_bits(erf(x), np.array([1, -1, 1, -1, 1, 0.0, -0.0], dtype))
    assert np.isnan(erf(np.array([np.nan], dtype))).all()


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(), (0,), (2, 3)])
def test_keeps_the_shape_and_its_argument(dtype, shape):
    x = np.full(shape, 0.5, dtype)
    assert (erf(x).shape, erf(x).dtype) == (shape, dtype)
    assert (x == 0.5).all()


def test_the_meaning_of_erf_in_f32_is_far_closer_than_its_last_digit():
    x = np.concatenate([np.linspace(-7, 7, 20_001), np.geomspace(1e-40, 1, 999), [np.inf, np.nan, -0.0]]).astype(
        np.float32
    )
    wanted = np.array([math.erf(each) for each in x])
    np.testing.assert_allclose(elementwise.erf(x), wanted, rtol=1e-11, atol=0)
    assert np.signbit(elementwise.erf(x)[-1])
