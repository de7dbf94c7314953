"""Attention in blocks gives what its definition does, also where blocks are skipped and numbers are not finite."""

import tracemalloc
from itertools import product

import numpy as np
import pytest

import netwright as nw
from netwright import ops
from netwright.lowering import online_softmax
from netwright.runtime.allocators import CountingAllocator
from netwright.runtime.context import Context
from netwright.testing import assert_close
from tests.helpers import normal

LOWEST = float(np.finfo(np.float32).min)
MASKS = {
    "boolean": lambda seen: (seen, {}),
    "fill": lambda seen: (seen, {"fill": -1e9}),
    "capped": lambda seen: (seen, {"softcap": 1.5}),
    "infinite": lambda seen: (ops.select(seen, np.float32(0), np.float32(-np.inf)), {}),
    "lowest": lambda seen: (ops.select(seen, np.float32(0), np.float32(LOWEST)), {}),
}


def graph(mask, zero_rows):
    """Two heads share their keys. A row sees those up to its position, within a window, unless they are padding."""

    def forward(q, k, v, newest, oldest, present):
        keys = ops.iota(shape=[k.shape[-2]])
        seen, options = MASKS[mask]((keys <= newest) & (oldest <= keys) & present)
        return ops.attention(q, k, v, seen, scale=0.5, zero_rows=zero_rows, **options)

    heads = [nw.tensor("f32", 2, "S", 4), nw.tensor("f32", 1, "T", 4), nw.tensor("f32", 1, "T", 3)]
    return nw.trace(forward, *heads, *[nw.tensor("i64", "S", 1)] * 2, nw.tensor("i1", "T"))


def inputs(rows, keys, window=10**9, padding=0):
    newest = np.arange(keys - rows, keys)[:, None]
    arrays = {"q": normal(2, rows, 4), "k": normal(1, keys, 4), "v": normal(1, keys, 3)}
    return arrays | {"newest": newest, "oldest": newest - window, "present": np.arange(keys) >= padding}


def cases():
    for rows, keys in [(1, 1), (1, 1100), (3, 70), (9, 9), (150, 150), (70, 200), (2, 0), (0, 2)]:
        yield inputs(rows, keys)
    yield inputs(150, 200, window=20)
    yield inputs(150, 150, padding=70)
    for name, number, position, padding in product("qkv", [np.nan, np.inf, -np.inf, 3e37], [0, 140], [0, 2]):
        for rows in (150, 2):
            case = inputs(rows, 150, padding=padding + 149 * (rows == padding))
            case[name][0, min(position, rows - 1) if name == "q" else position, 1] = number
            if number != 3e37 or name != "v":
                yield case


def each(*values, usual):
    return [pytest.param(*x, marks=() if x in usual else pytest.mark.exhaustive) for x in values]


@pytest.mark.parametrize(
    ("backend", "mask", "zero_rows"),
    each(
        *(("numpy", mask, rows) for mask, rows in product(MASKS, ["none", "empty", "nan"])),
        *product(["numpy", "native"], ["boolean", "infinite"], ["masked"]),
        *(("native", "lowest", "nan"), ("native", "capped", "none"), ("native", "fill", "empty")),
        usual=[("native", "lowest", "nan"), ("numpy", "infinite", "masked"), ("numpy", "boolean", "none")],
    ),
)
def test_blocks_give_what_the_definition_does(backend, mask, zero_rows, monkeypatch):
    monkeypatch.setattr(online_softmax, "BATCH_ROWS", 64)
    monkeypatch.setattr(online_softmax, "BATCH_SCORES", 64 * 64)
    module = graph(mask, zero_rows)
    model, reference = nw.compile(module, backend), nw.compile(module, "reference")
    for case in cases():
        assert_close(*(y for each in (model, reference) for y in each.run(case).values()))


def test_hidden_blocks_are_skipped(monkeypatch):
    model, products = nw.compile(graph("lowest", "nan")), []
    exp = np.exp
    monkeypatch.setattr(np, "exp", lambda x, **options: products.append(x.size) or exp(x, **options))
    model.run(inputs(2048, 2048))
    assert 0.5 < sum(products) / (2 * 2048 * 2048) < 0.6


@pytest.mark.parametrize("backend", ["numpy", "native"])
def test_memory_is_linear_in_the_length(backend):
    counter, length = CountingAllocator(), 4096
    model, case = nw.compile(graph("lowest", "none"), backend, context=Context.using(counter)), inputs(length, length)
    tracemalloc.start()
    model.run(case)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert counter.peak <= peak < length * length / 8


@pytest.mark.parametrize(("dtype", "depth"), each(("f32", "D"), ("f64", 4), ("f16", 4), usual=[("f32", "D")]))
def test_native_heads_of_other_kinds(dtype, depth):
    def forward(q, k):
        return ops.attention(q, k, k, ops.iota(shape=[k.shape[1]]) <= ops.iota(shape=[q.shape[1], 1]))

    module = nw.trace(forward, nw.tensor(dtype, "B", "S", depth), nw.tensor(dtype, "B", "T", depth))
    models, type = [nw.compile(module, backend) for backend in ("native", "reference")], f"float{dtype[1:]}"
    for batch, rows, keys in [(2, 300, 600), (0, 3, 3), (1, 1, 5)]:
        case = {"q": normal(batch, rows, 4).astype(type), "k": normal(batch, keys, 4).astype(type)}
        assert_close(*(y for model in models for y in model.run(case).values()))
