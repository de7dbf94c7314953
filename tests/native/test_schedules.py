"""Literal sizes decide the schedule: tile heights, blocks, remainders, merged loops. Seeded draws try many."""

import random

import pytest

import netwright as nw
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
