"""Adaptive pooling against its formula."""

import math
from fractions import Fraction

import numpy as np
import pytest

import netwright as nw
from netwright import ops
from netwright.testing import assert_close, assert_rewrites
from tests.helpers import BACKENDS, normal

KINDS = pytest.mark.parametrize("kind", ["max", "avg"])
LAYOUTS = pytest.mark.parametrize("layout", ["NCHW", "NHWC"])


def cell(i, length, count):
    return slice(math.floor(Fraction(i * length, count)), math.ceil(Fraction((i + 1) * length, count)))


def formula(x, kind, ksize):
    y = np.empty((*x.shape[:2], *ksize), x.dtype)
    for index in np.ndindex(*ksize):
        window = x[:, :, *map(cell, index, x.shape[2:], ksize)].reshape(*x.shape[:2], -1)
        with np.errstate(invalid="ignore"):
            y[:, :, *index] = window.max(2) if kind == "max" else window.mean(2, np.float64)
    return y


def check(arrays, shape, kind, ksize, layout="NCHW"):
    order = (0, *range(2, len(shape)), 1) if layout == "NHWC" else range(len(shape))
    pool, type = getattr(ops, f"pool{len(ksize)}d"), nw.tensor(arrays[0].dtype, *(shape[axis] for axis in order))
    module = nw.trace(lambda x: pool(x, kind=kind, ksize=ksize, adaptive=True, layout=layout), type)
    for backend in BACKENDS:
        model = nw.compile(module, backend)
        for x in arrays:
            assert_close(model.run({"x": x.transpose(order)})["output0"], formula(x, kind, ksize).transpose(order))


def test_the_formula():
    assert [cell(i, 5, 3) for i in range(3)] == [slice(0, 2), slice(1, 4), slice(3, 5)]


@KINDS
@LAYOUTS
@pytest.mark.parametrize(
    ("sizes", "ksize"),
    [((5, 7), (3, 4)), ((6, 4), (3, 2)), ((6, 5), (2, 3)), ((2, 1), (5, 3)), ((7,), (3,)), ((3, 5, 4), (2, 3, 1))],
)
def test_static_sizes(sizes, ksize, kind, layout):
    check([normal(2, 3, *sizes)], (2, 3, *sizes), kind, ksize, layout)


@KINDS
@LAYOUTS
def test_symbolic_sizes(kind, layout):
    check([normal(2, 3, h, w) for h in range(1, 12) for w in (1, 8, 11)], ("N", 3, "H", "W"), kind, (3, 4), layout)


@KINDS
@pytest.mark.parametrize("shape", [(9, 1, 5, 7), ("N", 1, "H", "W")])
def test_inf_and_nan_reach_only_their_cells(kind, shape):
    x = normal(9, 1, 5, 7)
    x[:3, 0, 1, 1] = x[3:6, 0, 4, 6] = np.inf, -np.inf, np.nan
    x[6], x[7, 0, 2, 2:4] = -np.inf, (np.inf, -np.inf)
    check([x], shape, kind, (3, 4))


@pytest.mark.parametrize(("kind", "dtype"), [("max", "i1"), ("max", "u1"), ("avg", "f2"), ("avg", "f8")])
def test_element_types(kind, dtype):
    check([np.arange(100, 170).reshape(1, 2, 5, 7).astype(dtype)], (1, 2, 5, 7), kind, (3, 4))


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("ksize", [(3, 4), (2, 1)])
def test_an_empty_axis_is_refused(backend, ksize):
    module = nw.trace(lambda x: ops.pool2d(x, kind="avg", ksize=ksize, adaptive=True), nw.tensor("f32", 1, 1, "H", 4))
    with pytest.raises(nw.NetwrightError, match="needs elements on every axis"):
        nw.compile(module, backend).run({"x": normal(1, 1, 0, 4)})


@KINDS
@pytest.mark.parametrize("pipeline", ["adaptive-pool2d-convert-global", "optimize"])
def test_one_cell_becomes_global(kind, pipeline):
    assert_rewrites(
        lambda x: ops.pool2d(x, kind=kind, ksize=[1, 1], adaptive=True),
        pipeline,
        lambda x: ops.pool2d(x, kind=kind, ksize=[1, 1], global_pooling=True),
        nw.tensor("f32", 1, 92, 28, 28),
    )
