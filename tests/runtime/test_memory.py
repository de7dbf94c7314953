"""The arena is hardly larger than what is alive in it, and is kept between runs, but not for ever."""

import itertools
import random
import runpy
import tracemalloc
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import netwright as nw
from netwright import ops
from netwright.compiler.model import CACHED_VERSIONS
from netwright.loops.arena_layout import overlaps, stacking_order
from netwright.runtime.allocators import RecyclingAllocator
from netwright.testing import assert_close
from netwright.tools.timing import peak_allocated
from tests import oracle
from tests.helpers import normal, onnx_model

Measurement = runpy.run_path(str(Path(__file__).parents[2] / "bench/memory.py"))["Measurement"]


def two_blocks(x):
    """Its largest buffer is the scores at long sequences, and the hidden layer at short ones.

    With a softmax it would be an attention, which is a loop over blocks, and has an arena of its own."""
    for seed in range(2):
        q, k, v = (x @ (normal(16, 16, seed=3 * seed + part) / 4) for part in range(3))
        x = x + ops.sigmoid(q @ ops.transpose(k, perm=[0, 2, 1])) @ v
        x = x + ops.relu(x @ normal(16, 96, seed=seed)) @ (normal(96, 16, seed=seed) / 40)
    return x


def test_the_arena_fits_the_live_values_at_every_size():
    measurement = Measurement(nw.trace(two_blocks, nw.tensor("f32", "B", "S", 16)))
    for batch, length in [(1, 4), (50, 3), (3, 40), (1, 100), (2, 300)]:
        arena, live = measurement.arena_and_live({"x": normal(batch, length, 16)})
        assert live <= arena <= 1.2 * live


@pytest.mark.parametrize("seed", range(20))
def test_one_order_serves_sizes_that_it_was_not_chosen_for(seed):
    rng = random.Random(seed)
    lifetimes = [range(start, start + rng.choice([2, 2, 3, 4, 8])) for start in range(30)]
    forms = [(rng.choice([1, 2, 3, 8, 16]), *rng.choice([(1, 0), (1, 1), (0, 1)])) for _ in lifetimes]

    def sizes_at(a, b):
        return [scale * a**p * b**q for scale, p, q in forms]

    order = stacking_order(lifetimes, [sizes_at(a, b) for a in (1, 8, 512) for b in (1, 8, 512)])
    neighbours = overlaps(lifetimes)
    for sizes in (sizes_at(3, 3), sizes_at(100, 2), sizes_at(30, 40)):
        ends = {}
        for buffer in order:
            ends[buffer] = max((ends.get(other, 0) for other in neighbours[buffer]), default=0) + sizes[buffer]
        live = max(sum(size for size, life in zip(sizes, lifetimes) if now in life) for now in range(40))
        assert live <= max(ends.values()) <= 1.2 * live


def test_a_crowd_of_buffers_is_stacked_by_lifetime():
    assert stacking_order([range(start, 300) for start in range(300)], [[64] * 300]) == list(range(300))


def layers(x):
    return ops.relu(ops.relu(x @ normal(8, 512)) @ normal(512, 512)) @ normal(512, 2)


@pytest.fixture(params=["compiled", "stand-alone"])
def model(request, tmp_path):
    model = nw.compile(nw.trace(layers, nw.tensor("f32", "N", 8)))
    model.save(tmp_path / "net")
    return (
        model if request.param == "compiled" else SimpleNamespace(**runpy.run_path(str(tmp_path / "net/__init__.py")))
    )


def test_a_repeated_run_allocates_no_large_array(model):
    arena, large, smaller = 2 * 1000 * 512 * 4, {"x": normal(1000, 8)}, {"x": normal(700, 8)}
    assert peak_allocated(lambda: model.run(large)) >= arena
    for inputs in (large, smaller, large):
        assert peak_allocated(lambda inputs=inputs: model.run(inputs)) < arena / 20


def test_a_huge_run_does_not_pin_its_arena(model):
    huge, small = {"x": normal(2000, 8)}, {"x": normal(4, 8)}
    tracemalloc.start()
    try:
        model.run(huge)
        assert tracemalloc.get_traced_memory()[0] > 8e6
        for _ in range(RecyclingAllocator.PATIENCE):
            model.run(small)
        assert tracemalloc.get_traced_memory()[0] < 1e6
        model.run(huge)
        model.context.device.clear()
        assert tracemalloc.get_traced_memory()[0] < 1e6
    finally:
        tracemalloc.stop()


def test_sizes_that_grow_hold_one_block_and_seldom_need_a_new_one():
    allocator, blocks = RecyclingAllocator(), []
    for size in range(1000, 4000, 10):
        block = allocator.allocate(size)
        assert (block.size, block.ctypes.data % 64) == (size, 0)
        if not any(np.shares_memory(block, other) for other in blocks):
            blocks.append(block)
        allocator.release(block)
        assert len(allocator._spares) == 1
    assert len(blocks) < 15


def test_versions_for_failed_guards_are_bounded():
    model = nw.compile(onnx_model("float[A,B,C,D] x, float[2,2,2,2] z", "y = Add(x, z)"))
    for shape in itertools.product((1, 2), repeat=4):
        inputs = {"x": normal(*shape), "z": normal(2, 2, 2, 2, seed=1)}
        assert_close(model.run(inputs)["y"], inputs["x"] + inputs["z"])
    assert model._version_for.cache_info().currsize == CACHED_VERSIONS


def test_buffers_with_sizes_from_data_share_an_arena_too():
    nodes = "first = MatMul(x, w) h0 = Compress<axis=0>(first, keep) "
    nodes += " ".join(f"p{n} = MatMul(h{n}, w) h{n + 1} = Relu(p{n})" for n in range(6)) + " y = MatMul(h6, v)"
    source = onnx_model("float[N,256] x, bool[N] keep", nodes, w=normal(256, 256) / 16, v=normal(256, 1))
    inputs = {"x": normal(1000, 256), "keep": np.arange(1000) % 4 > 0}
    oracle.assert_agrees(nw.compile(source), oracle.session(source), inputs)
    measurement = Measurement(source)
    arena, live = measurement.arena_and_live(inputs)
    assert arena <= 2 * live <= 4 * inputs["x"].nbytes
    assert measurement.repeated_run(inputs) < 1.1 * inputs["x"].nbytes  # A kernel makes the array that it sizes.
