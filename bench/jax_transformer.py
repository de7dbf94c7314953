"""A transformer of MiniLM's size and its training step, from JAX's StableHLO, on the native back end. Needs jax.

Beside each are `jax.jit` on the same cores, and our own time for the same model from ONNX. A step is the forward pass,
the gradients of all weights, and their update by SGD. All take turns. Each figure is a median.
"""

import argparse
import os
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import onnx
from clocks import add_clock_option

import netwright as nw
from netwright.tools.timing import ROUNDS, take_turns

LAYERS, WIDTH, HEADS, HIDDEN, TOKENS, WORDS, CLASSES = 6, 384, 12, 1536, 128, 4096, 4
RATE, TOLERANCE = 1e-3, 1e-4


def new_weights():
    rng = np.random.default_rng(0)
    dense = dict.fromkeys("qkvo", (WIDTH, WIDTH)) | {"up": (WIDTH, HIDDEN), "down": (HIDDEN, WIDTH)}
    shapes = {f"l{n}_{name}": shape for n in range(LAYERS) for name, shape in dense.items()} | {
        "head": (WIDTH, CLASSES)
    }
    shapes |= {f"l{n}_norm{i}": (WIDTH,) for n in range(LAYERS) for i in (1, 2)}
    shapes |= {f"{name}_bias": shape[-1:] for name, shape in shapes.items()}
    shapes |= {"words": (WORDS, WIDTH), "places": (TOKENS, WIDTH)}
    return {name: rng.normal(name[-5:-1] == "norm", 0.04, shape).astype("f") for name, shape in sorted(shapes.items())}


def logits(weights, ids):
    def dense(x, name):
        return x @ weights[name] + weights[f"{name}_bias"]

    def norm(x, name):
        centred = x - x.mean(-1, keepdims=True)
        return centred * jax.lax.rsqrt(x.var(-1, keepdims=True) + 1e-5) * weights[name] + weights[f"{name}_bias"]

    x = jnp.asarray(weights["words"])[ids] + weights["places"]
    for layer in (f"l{n}_" for n in range(LAYERS)):
        q, k, v = (dense(x, layer + name).reshape(*ids.shape, HEADS, -1) for name in "qkv")
        shares = jax.nn.softmax(jnp.einsum("bshd,bthd->bhst", q, k) * (WIDTH // HEADS) ** -0.5)
        x = norm(x + dense(jnp.einsum("bhst,bthd->bshd", shares, v).reshape(x.shape), layer + "o"), layer + "norm1")
        x = norm(x + dense(jax.nn.gelu(dense(x, layer + "up"), approximate=False), layer + "down"), layer + "norm2")
    return dense(x.mean(1), "head")


def step(weights, ids, targets):
    loss, gradients = jax.value_and_grad(lambda weights: jnp.square(logits(weights, ids) - targets).mean())(weights)
    return loss, jax.tree.map(lambda weight, gradient: weight - RATE * gradient, weights, gradients)


def onnx_model(weights, batch, with_loss):
    """The same model, written apart from JAX's, in ONNX's own fused ops."""

    def dense(y, x, name):
        return f"{y}_p = MatMul({x}, {name}) {y} = Add({y}_p, {name}_bias)"

    lines = ["e = Gather(words, ids) x0 = Add(e, places)"]
    for n in range(LAYERS):
        for name, perm in (("q", "0, 2, 1, 3"), ("k", "0, 2, 3, 1"), ("v", "0, 2, 1, 3")):
            lines += [dense(f"{name}{n}", f"x{n}", f"l{n}_{name}"), f"{name}h{n} = Reshape({name}{n}, heads)"]
            lines += [f"{name}t{n} = Transpose<perm = [{perm}]>({name}h{n})"]
        lines += [
            f"s{n} = MatMul(qt{n}, kt{n}) z{n} = Mul(s{n}, scale) p{n} = Softmax(z{n}) a{n} = MatMul(p{n}, vt{n})",
            f"at{n} = Transpose<perm = [0, 2, 1, 3]>(a{n}) m{n} = Reshape(at{n}, whole)",
            dense(f"o{n}", f"m{n}", f"l{n}_o"),
            f"r{n} = Add(x{n}, o{n}) y{n} = LayerNormalization(r{n}, l{n}_norm1, l{n}_norm1_bias)",
            dense(f"u{n}", f"y{n}", f"l{n}_up") + f" g{n} = Gelu(u{n}) " + dense(f"d{n}", f"g{n}", f"l{n}_down"),
            f"t{n} = Add(y{n}, d{n}) x{n + 1} = LayerNormalization(t{n}, l{n}_norm2, l{n}_norm2_bias)",
        ]
    lines += [f"pooled = ReduceMean<keepdims = 0>(x{LAYERS}, one)", dense("logits", "pooled", "head")]
    lines += [
        "miss = Sub(logits, targets) square = Mul(miss, miss) loss = ReduceMean<keepdims = 0>(square)"
    ] * with_loss
    scores = f"float[{batch}, {CLASSES}]"
    ends = f", {scores} targets) => (float loss)" if with_loss else f") => ({scores} logits)"
    model = onnx.parser.parse_model(
        f'<ir_version: 9, opset_import: ["" : 20]> main (int32[{batch}, {TOKENS}] ids{ends} {{ {" ".join(lines)} }}'
    )
    fixed = {"heads": [0, 0, HEADS, -1], "whole": [0, 0, -1], "one": [1], "scale": np.float32((WIDTH // HEADS) ** -0.5)}
    model.graph.initializer.extend(onnx.numpy_helper.from_array(np.array(x), n) for n, x in (weights | fixed).items())
    return model


def from_jax(function, arguments, threads):
    """Our model of `function`, and JAX's, each as a call that gives the flat results."""
    lowered = jax.jit(function).lower(*arguments)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.mlir")).write_text(lowered.as_text())
        module = nw.load(path)
    counts = Counter(op.name for op in nw.optimize(module).walk())
    print("found:", {name: counts[f"nn.{name}"] for name in ("fc", "attention", "layer_norm")}, file=sys.stderr)
    model, theirs, on_device = nw.compile(module, "native", threads), lowered.compile(), jax.device_put(arguments)
    inputs = {f"arg{index}": x for index, x in enumerate(jax.tree.leaves(arguments))}
    return lambda: list(model.run(inputs).values()), lambda: jax.tree.leaves(jax.block_until_ready(theirs(*on_device)))


def contenders(task, batch, threads):
    weights, rng = new_weights(), np.random.default_rng(1)
    ids, targets = rng.integers(WORDS, size=(batch, TOKENS), dtype="i"), rng.normal(size=(batch, CLASSES)).astype("f")
    if task == "inference":
        model = nw.compile(onnx_model(weights, batch, False), "native", threads)
        return *from_jax(partial(logits, weights), (ids,), threads), lambda: list(model.run({"ids": ids}).values())
    module = nw.load(onnx_model(weights, batch, True))
    trainer = nw.training.Trainer(module, nw.training.sgd(), RATE, weights, backend="native", threads=threads)
    given = {"ids": ids, "targets": targets}
    return *from_jax(step, (weights, ids, targets), threads), lambda: [trainer.run(given)["loss"]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1, help="the process is bound to this many cores")
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 8])
    parser.add_argument("--tasks", nargs="+", choices=["inference", "training"], default=["inference", "training"])
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    add_clock_option(parser)
    args = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-args.threads :])
    print(f"JAX {jax.__version__}, on {args.threads} cores\n")
    print("| task | batch | ours, ms | to `jax.jit` | to ours from ONNX | error |\n" + "|---" * 6 + "|")
    errors = []
    for task, batch in ((task, batch) for task in args.tasks for batch in args.batches):
        runs = contenders(task, batch, args.threads)
        ours, expected, from_onnx = (run() for run in runs)
        pairs = [*zip(ours, expected, strict=True), (from_onnx[0], expected[0])]
        errors.append(max(np.abs(a - b).max() / np.abs(b).max() for a, b in pairs))
        own, *others = take_turns(*runs, rounds=args.rounds, clock=args.clock)
        ratios = " | ".join(f"{own / other:.2f}" for other in others)
        print(f"| {task} | {batch}x{TOKENS} | {own * 1e3:.0f} | {ratios} | {errors[-1]:.0e} |", flush=True)
    return None if all(error <= TOLERANCE for error in errors) else f"An error is above {TOLERANCE}."


if __name__ == "__main__":
    sys.exit(main())
