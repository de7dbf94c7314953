"""Products of codes, and other element types than f32, on each kind of CPU that runs here."""

import random

import ml_dtypes
import numpy as np
import pytest

import netwright as nw
from netwright import ops
from netwright.runtime.cpus import CPUS, runs_here
from netwright.testing import assert_close
from tests import oracle
from tests.helpers import normal, onnx_model

HERE = [name for name, cpu in CPUS.items() if runs_here(cpu)]
BYTES = [np.uint8, np.int8]


def codes(rng, dtype, *shape, extreme=False):
    info, numbers = np.iinfo(dtype), np.random.default_rng(rng.getrandbits(32))
    drawn = numbers.choice([info.min, info.max], shape) if extreme else numbers.integers(info.min, info.max + 1, shape)
    return np.asarray(drawn, dtype)


def check(function, cpu, *inputs, compare=np.testing.assert_array_equal):
    module = nw.trace(function, *inputs)
    model, reference = nw.compile(module, "native", cpu=cpu), nw.compile(module, "reference")
    named = dict(zip((each.name for each in model.signature.inputs), inputs))
    for got, wanted in zip(model.run(named).values(), reference.run(named).values(), strict=True):
        compare(got, wanted)
    return model.source[model.source.index("def main") :]


def integer_matmul(rng):
    (a, b), (m, k, n) = rng.choices(BYTES, k=2), (rng.choice([1, 5, 19]), *rng.choices([3, 24, 70, 333], k=2))
    weight, zero = codes(rng, b, k, n), codes(rng, b, *rng.choice([(), (n,)])) * rng.randint(0, 1)
    x, x_zero = codes(rng, a, 2, m, k), codes(rng, a, *rng.choice([(), (m, 1)]))
    return lambda x, p: ops.integer_matmul(x, weight, p, zero), x, x_zero


def integer_conv(rng):
    (a, b), groups, rank = rng.choices(BYTES, k=2), rng.choice([1, 1, 2, 21]), rng.choice([1, 2, 2, 3])
    depth, features = (rng.choice([1, 3, 8, 34] if groups < 21 else [1, 1, 2]) for _ in range(2))
    weight, x_zero = codes(rng, b, groups * features, depth, *rng.choices([1, 3], k=rank)), codes(rng, a)
    zero = codes(rng, b, *rng.choice([(), (len(weight),)])) * rng.randint(0, 1)
    window = {"strides": rng.choices([1, 2], k=rank), "pads": rng.choices([0, 1], k=2 * rank), "groups": groups}
    x, is_known = codes(rng, a, 2, groups * depth, *rng.choices([4, 9], k=rank)), rng.random() < 0.5
    return lambda x, p: ops.integer_conv(x, weight, x_zero if is_known else p, zero, **window), x, x_zero


@pytest.mark.parametrize("seed", [*range(4), *(pytest.param(n, marks=pytest.mark.exhaustive) for n in range(4, 16))])
@pytest.mark.parametrize("draw", [integer_matmul, integer_conv])
def test_integer_products_are_exact(draw, seed):
    function, *inputs = draw(random.Random(seed))
    assert "matmul" not in check(function, HERE[seed % len(HERE)], *inputs)


@pytest.mark.parametrize("cpu", HERE)
def test_nothing_saturates(cpu):
    rng = random.Random(0)
    weight, x = codes(rng, np.int8, 64, 40, extreme=True), codes(rng, np.uint8, 9, 64, extreme=True)
    check(lambda x: ops.integer_matmul(x, weight, np.uint8(0)[...], np.int8(0)[...]), cpu, x)


@pytest.mark.parametrize(
    ("bits", "block", "level", "has_zeros"),
    [(4, 32, 4, False), (4, 16, 0, True), (4, 128, 4, True), (8, 32, 4, False), (8, 64, 1, True), (2, 32, 0, False)],
)
def test_blocks_agree_with_onnx_runtime(bits, block, level, has_zeros, monkeypatch):
    monkeypatch.setattr("netwright.ir.constants.WORTH_RELEASING", 0)
    rng, depth, columns = random.Random(block), 3 * block - 8, 45
    weights = {"w": codes(rng, np.uint8, columns, 3, block * bits // 8), "s": normal(columns, 3) / 2**bits}
    weights |= {"z": codes(rng, np.uint8, columns, -(-3 * bits // 8))} if has_zeros else {}
    node = f"com.microsoft.MatMulNBits <K = {depth}, N = {columns}, bits = {bits}, block_size = {block}, accuracy_level"
    source, unrounded = (
        onnx_model(f"float[M, {depth}] x", f"y = {node} = {each}> (x, {', '.join(weights)})", **weights)
        for each in (level, 0)
    )
    models = [nw.compile(source, "native", cpu=cpu) for cpu in {HERE[0], HERE[-1]}] + [nw.compile(source)]
    for rows in (1, 11):
        inputs = {"x": normal(rows, depth)}
        (exact,), wanted = oracle.session(unrounded).run(None, inputs), nw.compile(source, "reference").run(inputs)["y"]
        assert (1e-4 < abs(wanted - exact).max() / abs(exact).max() < 2e-2) == (level == 4)
        for model in models:
            assert_close(model.run(inputs)["y"], wanted if level == 4 else exact)
    # The kept graph gets its codes back from the packed ones.
    assert all(nw.equal(model.graph(), nw.load(source, keep_nodes=False)) for model in models)


def test_numpy_widens_blocks_piece_by_piece():
    rng = random.Random(0)
    w, scales, zeros = codes(rng, np.uint8, 700, 16, 16), normal(700, 16) / 16, codes(rng, np.uint8, 700, 1) % 16
    module = nw.trace(lambda x: ops.block_matmul(x, w, scales, zeros), nw.tensor("f32", 2, "N", 512))
    model, reference = nw.compile(module), nw.compile(module, "reference")
    assert sum(x.numpy().nbytes for x in model.scope.local.values()) == w.nbytes + scales.nbytes + zeros.nbytes
    for inputs in ({"x": normal(2, rows, 512)} for rows in (0, 1, 5)):
        assert_close(model.run(inputs)["output0"], reference.run(inputs)["output0"])


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_narrow_weights_stay_narrow(dtype):
    weight = normal(70, 50).astype(dtype)
    module = nw.trace(lambda x: x @ ops.cast(weight, to=np.float32), normal(3, 70))
    assert "xf32> {nw.weight" not in nw.to_text(nw.run_passes(module, f"optimize,lower{{cpu={HERE[0]}}}"))
    check(lambda x: x @ ops.cast(weight, to=np.float32), HERE[0], normal(3, 70), compare=assert_close)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float64, np.int8, np.uint16, np.int64])
def test_other_element_types_run_natively(dtype):
    def function(x, y):
        mixed = ops.select(x < y, abs(x * y - y), ops.max(x, y))
        return mixed, ops.reduce_max(mixed.cast(np.float32), axes=[1]), ops.cast(x.cast(np.float32) / 3, to=dtype)

    x, y = (abs(normal(5, 67, seed=seed) * 30).astype(dtype) for seed in (0, 1))
    assert check(function, HERE[-1], x, y).count("native(") == 1
