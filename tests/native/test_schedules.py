"""Literal sizes decide the schedule: tile heights, blocks, remainders, merged loops. Seeded draws try many."""

import random

import numpy as np
import pytest

import netwright as nw
from netwright.runtime.cpus import this_target
from tests import oracle
from tests.helpers import normal, onnx_model

SIZES = [1, 2, 3, 5, 7, 8, 16, 17, 24, 49, 64, 100, 301]


def declared(**arrays):
    return ", ".join(f"float[{', '.join(map(str, x.shape))}] {name}" for name, x in arrays.items())


def product(rng):
    batch, m, k, n = rng.choice([1, 1, 3]), *rng.choices(SIZES, k=2), rng.choice([*SIZES, 700, 4100])
    inputs, weights = {"x": normal(batch, m, k), "r": normal(m, n)}, {"b": normal(n)}
    right = rng.choice(["w", "t"])
    rng.choice([inputs, weights])["w"] = normal(k, n) if right == "w" else normal(n, k)
    nodes = f"t = Transpose(w) p = MatMul(x, {right}) s = Add(p, {rng.choice('br')}) a = Relu(s)"
    return inputs, weights, f"{nodes} y = Transpose <perm = {rng.sample(range(3), 3)}> (a)"


def convolution(rng):
    groups, rank = rng.choice([1, 1, 2, 19]), rng.choice([1, 2, 2, 3])
    depth, features = (rng.choice([1, 3, 8, 33] if groups < 19 else [1, 1, 2]) for _ in range(2))
    taps, space = [rng.choice([1, 3, 3])] * rank, [rng.randint(5, 60 // rank) for _ in range(rank)]
    window = f"strides = {rng.choices([1, 1, 2], k=rank)}, pads = {rng.choices([0, taps[0] // 2], k=2 * rank)}"
    weights = {"w": normal(groups * features, depth, *taps), "b": normal(groups * features)}
    pool = rng.choice(["MaxPool", "AveragePool"])
    nodes = f"c = Conv <group = {groups}, {window}> (x, w, b) a = Sigmoid(c)"
    nodes += f" y = {pool} <kernel_shape = {[2] * rank}, pads = {[1] * rank + [0] * rank}> (a)"
    return {"x": normal(rng.choice([1, 2]), groups * depth, *space)}, weights, nodes


def reduction(rng):
    shape = [*rng.choices(SIZES[:9], k=2), rng.choice([*SIZES, 5000])]
    rng.shuffle(shape)
    inputs = {"x": normal(*shape), "v": normal(*(rng.choice([1, size]) for size in shape), seed=1)}
    nodes = f"m = Mul(x, v) r = Reduce{rng.choice(['Sum', 'Max', 'Mean'])}(m, axes) y = Sub(x, r)"
    return inputs, {"axes": sorted(rng.sample(range(3), rng.randint(1, 3)))}, nodes


# Each of these draws has a kind of schedule that the others lack.
SEEDS = {product: [1, 2, 3, 6, 7, 9, 11], convolution: [0, 1, 3, 5, 8, 10, 11], reduction: [0, 3, 5, 6, 8]}


@pytest.mark.parametrize(("draw", "seed"), [(draw, seed) for draw, seeds in SEEDS.items() for seed in seeds])
def test_agrees(draw, seed):
    inputs, weights, nodes = draw(random.Random(seed))
    source = onnx_model(declared(**inputs), nodes, **weights)
    oracle.assert_agrees(nw.compile(source, "native"), oracle.session(source), inputs)


def test_every_mix_of_tall_and_short_tiles():
    source = onnx_model("float[N, 300] x", "y = MatMul(x, w)", w=normal(300, 600))
    model, session = nw.compile(source, "native"), oracle.session(source)
    for rows in [*range(1, 26), 287, 290, 385, 577]:
        oracle.assert_agrees(model, session, {"x": normal(rows, 300)})


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(n, marks=pytest.mark.exhaustive) for n in range(2, 8))])
def test_bands_of_a_chain(seed, monkeypatch):
    """With so small a cache that nearly every chain gains."""
    monkeypatch.setattr("netwright.transforms.native.fuse_bands.cache_bytes", lambda cpu: 1 << 16)
    monkeypatch.setattr("netwright.transforms.native.fuse_bands._gain", lambda plan, cache: len(plan.rows))
    rng = random.Random(seed)
    stride, dilation, pads = rng.choice([1, 2]), rng.choice([1, 2]), rng.choices([0, 1, 2], k=4)
    nodes = f"""
        a = Conv(x, narrow) b = Conv(a, wide, bias) c = Relu(b)
        d = Conv <group = 24, pads = [1, 1, 1, 1]> (c, taps, bias) e = Conv(d, back) f = Add(e, a)
        g = Conv(f, wide)
        h = Conv <group = 24, strides = [{stride}, 1], dilations = [{dilation}, 1], pads = {pads}> (g, taps)
        y = MaxPool <kernel_shape = [2, 2], pads = [1, 0, 0, 0]> (h)
    """
    weights = {"narrow": normal(16, 17, 1, 1), "wide": normal(24, 16, 1, 1), "back": normal(16, 24, 1, 1)}
    shape = rng.randint(90, 130), rng.randint(8, 11)
    source = onnx_model(
        f"float[N, 17, {shape[0]}, {shape[1]}] x", nodes, taps=normal(24, 1, 3, 3), bias=normal(24), **weights
    )
    lowered = nw.run_passes(source, f"optimize,lower{{places={this_target()}/any/nhwc,host}}")
    assert "@bands_0" in nw.to_text(lowered)
    oracle.assert_agrees(nw.compile(lowered), oracle.session(source), {"x": normal(2, 17, *shape)})


@pytest.mark.parametrize("dtype", [np.float32, np.int8, np.bool_])
def test_transposes_of_every_size(dtype):
    model = nw.compile(nw.trace(lambda x: x.transpose(0, 2, 1), nw.tensor(dtype, 2, "M", "N")), "native")
    for shape in [(1, 1), (8, 8), (7, 40), (33, 17), (300, 600)]:
        x = (normal(2, *shape) * 9).astype(dtype)
        np.testing.assert_array_equal(*model.run({"x": x}).values(), x.transpose(0, 2, 1))
