"""The polynomials of native code are accurate for every size of argument, and keep C's special cases."""

import math

import numpy as np
import pytest

import netwright as nw
from netwright import ops

SPECIAL = [0, -0.0, 1, -1, 2, -2, 3, -3, 0.5, -0.5, 1e-42, 88.7, 89, -105, 709.7, 3e38, -3e38, np.inf, -np.inf, np.nan]
FUNCTIONS = {
    "exp": (np.exp, 1.5),
    "expm1": (np.expm1, 2.5),
    "tanh": (np.tanh, 3),
    "erf": (lambda x: np.vectorize(math.erf)(x.astype("f8")), 5),
    "log": (np.log, 1.5),
    "log1p": (np.log1p, 1.5),
    "atan": (np.arctan, 3),
    "sin": (np.sin, 1),
    "cos": (np.cos, 1),
}


def arguments(dtype):
    draw = np.random.default_rng(0)
    any_bits = np.frombuffer(draw.bytes(80_000), dtype)
    usual = [*draw.uniform(-3, 3, 10_000), *np.linspace(-104, 88.7, 50_001), *np.arange(1000) * math.pi / 2]
    return np.concatenate([any_bits, np.array(SPECIAL + usual, dtype)])


def assert_within(ulps, actual, exact):
    rounded = exact.astype(actual.dtype)
    finite = np.isfinite(rounded)
    np.testing.assert_array_equal(actual[~finite], rounded[~finite])
    assert (np.signbit(actual) == np.signbit(rounded))[finite].all()
    assert (abs(actual - exact)[finite] <= ulps * np.spacing(abs(rounded[finite]))).all()


def natively(function, *arrays):
    model = nw.compile(nw.trace(function, *(nw.tensor(x.dtype, "N") for x in arrays)), "native")
    assert "native(" in model.source
    (y,) = model.run({input.name: x for input, x in zip(model.signature.inputs, arrays)}).values()
    return y


@pytest.fixture(autouse=True)
def quiet_overflow():
    with np.errstate(all="ignore"):
        yield


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        *((x, "f4") for x in FUNCTIONS),
        *(pytest.param(x, "f8", marks=pytest.mark.exhaustive) for x in FUNCTIONS if x not in ("sin", "cos")),
    ],
)
def test_accuracy(name, dtype):
    (exact, ulps), x = FUNCTIONS[name], arguments(dtype)
    assert_within(ulps, natively(lambda x: getattr(ops, name)(x), x), exact(x.astype(np.longdouble)))


def test_logarithms_of_powers_of_two_are_rounded_correctly():
    """T5 takes the floor of their quotients."""
    x = np.float32(2) ** np.arange(-149, 128, dtype="f4")
    assert_within(0.5, natively(lambda x: ops.log(x), x), np.log(x.astype("f8")))


def test_powers():
    x = arguments("f4")
    pairs = np.float32([(a, b) for a in SPECIAL for b in SPECIAL]).T
    base, exponent = np.hstack([pairs, [x, x[::-1]], [abs(x), np.roll(x, 9999) / 8], [x, np.roll(x, 1).round()]])
    # NumPy's loop for arrays need not follow C for signalling NaNs.
    base, exponent = base * 1, exponent * 1
    assert_within(0.51, natively(lambda x, y: x**y, base, exponent), base.astype("f8") ** exponent.astype("f8"))


@pytest.mark.parametrize("dtype", ["i1", "i8"])
def test_integer_division_never_traps(dtype):
    numbers = [np.iinfo(dtype).min, -7, -2, -1, 0, 1, 3, 7, np.iinfo(dtype).max]
    x, y = np.array([(a, b) for a in numbers for b in numbers], dtype).T.copy()
    np.testing.assert_array_equal(natively(lambda x, y: ops.rem(x, y), x, y), np.fmod(x, y))
    np.testing.assert_array_equal(natively(lambda x, y: x / y, x, y), (x - np.fmod(x, y)) // y)
