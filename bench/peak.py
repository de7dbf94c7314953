"""The native fc on MiniLM's shapes, as a share of one core's FMA peak. The two alternate.

A neighbour on the same core slows loads more than it slows bare FMAs, so the best rounds are given beside the medians.
"""

import ctypes
from functools import partial

import numpy as np

import netwright as nw
from netwright import ops
from netwright.codegen.llvm.jit import image
from netwright.runtime.cpus import cpu_for, this_target
from netwright.runtime.images import Loaded
from netwright.tools.timing import seconds

TOKENS, SHAPES = 128, [(384, 1152), (384, 384), (384, 1536), (1536, 384)]
LAYERS, ROUNDS = 6, 300
STEPS = 2_000_000


def fma_loop(cpu):
    """As many sums as a tile has, and nothing else: no loads, and no step that waits for the one before."""
    vector, rows = f"<{cpu.tile_lanes} x float>", range(cpu.tile_rows)
    fma = f"@llvm.fma.v{cpu.tile_lanes}f32"
    return "\n".join(
        [
            f"declare {vector} {fma}({vector}, {vector}, {vector})",
            "define void @spin(ptr %memory) {\nentry:",
            *(f"%{name} = load volatile {vector}, ptr %memory, align 4" for name in ["x", *(f"a{i}" for i in rows)]),
            "br label %loop\nloop:\n%step = phi i64 [0, %entry], [%next, %loop]",
            *(f"%b{i} = phi {vector} [%a{i}, %entry], [%c{i}, %loop]" for i in rows),
            *(f"%c{i} = call {vector} {fma}({vector} %x, {vector} %x, {vector} %b{i})" for i in rows),
            f"%next = add i64 %step, 1\n%more = icmp slt i64 %next, {STEPS}",
            "br i1 %more, label %loop, label %end\nend:",
            *(f"store volatile {vector} %c{i}, ptr %memory, align 4" for i in rows),
            "ret void\n}",
        ]
    )


def layers(weights, bias, *inputs):
    """As many as MiniLM has, each with an input and weights of its own. Only one element of each result leaves."""
    corners = (ops.slice(ops.fc(x, w, bias), starts=[0, 0], sizes=[1, 1]) for x, w in zip(inputs, weights))
    return ops.concat(*corners, axis=0)


def main():
    cpu, rng = cpu_for(this_target()), np.random.default_rng(0)
    code = Loaded(image(fma_loop(cpu), cpu))
    spin = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(code.addresses["spin"])
    print(f"| fc on {cpu.name} | GFLOP/s over the peak, best | median |\n|---|---|---|")
    for depth, width in SHAPES:
        weights, bias = rng.standard_normal((LAYERS, depth, width), np.float32), np.ones(width, np.float32)
        module = nw.trace(partial(layers, weights, bias), *[nw.tensor("f32", "N", depth)] * LAYERS)
        model, x = nw.compile(module, "native", threads=1), rng.standard_normal((TOKENS, depth), np.float32)
        inputs = {input.name: x for input in model.signature.inputs}
        actions = partial(model.run, inputs), lambda: spin((ctypes.c_float * cpu.tile_lanes)())
        work = 2 * LAYERS * TOKENS * depth * width, 2 * STEPS * cpu.tile_rows * cpu.tile_lanes
        rates = np.array(work) / np.array([list(map(seconds, actions)) for _ in range(ROUNDS)]) / 1e9
        cells = (f"{ours:.0f} / {peak:.0f} = {ours / peak:.0%}" for ours, peak in (rates.max(0), np.median(rates, 0)))
        print(f"| {TOKENS} x {depth} x {width} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
