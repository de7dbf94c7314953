"""Runs the expressions of jax_functions.txt through StableHLO, against `jax.jit`. It fails if any is wrong.

python bench/jax_functions.py [--backends numpy,native,reference,onnx] [--generic] [--x64] [PATTERN]
"""

import argparse
import contextlib
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax, random
from jax.scipy import linalg, special, stats
from routes import ROUTES

from netwright.support.errors import Unsupported

FLOAT_EDGES = [0.0, -0.0, 1, -1, 0.5, -0.5, 2.5, -3, 1e-10, 20, -100, 3e9, -1e30, np.inf, -np.inf, np.nan]
INT_EDGES = [0, 1, -1, 2, 31, 32, 33, -7, 2**31 - 1, -(2**31)]
SHAPES = {"x": (4, 6), "y": (4, 6), "v": (6,), "w": (6,), "g": (4, 6), "t": (2, 3, 4), "m": (4, 4)}


def inputs(seed, floats):
    """Ordinary values for the seed 0. Later ones have edge values in x, y, i and j, and indices out of range in k."""
    rng = np.random.default_rng(seed)
    values = {name: rng.normal(size=shape) for name, shape in SHAPES.items()}
    values |= {"image": rng.normal(size=(2, 6, 5, 4)), "kernel": rng.normal(size=(3, 2, 4, 6))}
    values["p"] = values["m"] @ values["m"].T + np.eye(4)
    whole = {"i": rng.integers(-50, 50, (4, 6)), "j": rng.integers(1, 6, (4, 6)), "k": rng.integers(0, 4, 5), "n": 3}
    if seed:
        values |= {name: rng.permutation(np.resize(FLOAT_EDGES, 24)).reshape(4, 6) for name in "xy"}
        values["image"] = values["image"].round()
        whole = {name: rng.permutation(np.resize(INT_EDGES, 24)).reshape(4, 6) for name in "ij"}
        whole |= {"k": rng.permutation([-9, -1, 2, 4, 2**31 - 1]), "n": [-2, 0, 9][seed % 3]}
    others = {"u": rng.integers(0, 256 if seed % 2 else 4, (4, 6)).astype(np.uint8), "b": rng.random((4, 6)) < 0.5}
    return {k: x.astype(floats) for k, x in values.items()} | {k: np.array(x, "i") for k, x in whole.items()} | others


def pool(image, combine, initial):
    return lax.reduce_window(image, initial, combine, (1, 3, 2, 1), (1, 2, 1, 1), "SAME")


def conv(*arguments, **keywords):
    return lax.conv_general_dilated(*arguments, dimension_numbers=("NHWC", "HWIO", "NHWC"), **keywords)


SCOPE = {"jax": jax, "jnp": jnp, "lax": lax, "random": random, "linalg": linalg, "special": special, "stats": stats}
SCOPE |= {"np": np, "pool": pool, "conv": conv}


def expressions():
    for line in Path(__file__).with_suffix(".txt").read_text().splitlines()[1:]:
        template, _, names = line.rpartition(": ")
        yield from (re.sub(r"\bF\b", name, template) for name in names.split()) if re.search(r"\bF\b", line) else [line]


def agrees(actual, expected):
    if actual.dtype.kind in "biu":
        return actual == expected
    tolerance = {2: 1e-2, 4: 2e-5, 8: 1e-10}[actual.itemsize]
    actual, expected = actual.astype(float), np.asarray(expected).astype(actual.dtype).astype(float)
    # Sums cancel, so the error may be a share of a typical element.
    sizes = abs(expected[(expected != 0) & (abs(expected) < 1e4)])
    return np.isclose(actual, expected, tolerance, tolerance * max(np.median(sizes) if sizes.size else 0, 0.01), True)


def second_opinions(function, sample):
    """XLA's rewrites change some NaNs, and where it rounds badly we need not. So: op by op, and in f64."""
    with jax.disable_jit():
        yield jax.tree.leaves(function(*map(jnp.asarray, sample)))
    with jax.enable_x64(), contextlib.suppress(TypeError):
        yield jax.tree.leaves(function(*(x.astype(float) if x.dtype.kind == "f" else x for x in sample)))


def fault(function, sample, outputs):
    for index, (actual, expected) in enumerate(zip(outputs, jax.tree.leaves(function(*sample)), strict=True)):
        if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
            return f"{actual.dtype}{actual.shape} for {expected.dtype}{expected.shape}"
        is_right = agrees(actual, expected := np.asarray(expected))
        if not is_right.all() and actual.dtype.kind not in "biu":
            is_right |= np.any([agrees(actual, each[index]) for each in list(second_opinions(function, sample))], 0)
        if not is_right.all():
            return f"{actual[~is_right][:4]} for {expected[~is_right][:4]}"
    return ""


def verdicts(expression, args, path):
    samples = [inputs(seed, float if args.x64 else np.float32) for seed in range(4)]
    names = [name for name in samples[0] if re.search(rf"(?<![\w.']){name}\b", expression)]
    function = jax.jit(eval(f"lambda {', '.join(names)}: {expression}", SCOPE), keep_unused=True)
    samples = [[sample[name] for name in names] for sample in samples]
    module = function.lower(*samples[0]).compiler_ir()
    path.write_text(module.operation.get_asm(print_generic_op_form=args.generic, enable_debug_info=args.generic))
    for backend in args.backends.split(","):
        try:
            run = ROUTES[backend](path)
            # ONNX leaves open whether a maximum is NaN where one of its elements is.
            own = (
                [[np.where(x != x, x.dtype.type(3), x) for x in xs] for xs in samples] if backend == "onnx" else samples
            )
            faults = [fault(function, xs, run({f"arg{index}": x for index, x in enumerate(xs)})) for xs in own]
            reason = next((f"inputs {seed}: {each}" for seed, each in enumerate(faults) if each), "")
            yield backend, "wrong" if reason else "right", reason
        except Unsupported as error:
            yield backend, "refused", error.message
        except Exception as error:
            yield backend, "wrong", f"{type(error).__name__}: {error}"[:300]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the expressions in which this is found")
    parser.add_argument("--backends", default="numpy", help="onnx is an exported file in ONNX Runtime")
    parser.add_argument("--generic", action="store_true", help="read the generic syntax, with locations")
    parser.add_argument("--x64", action="store_true", help="in f64")
    args = parser.parse_args()
    jax.config.update("jax_enable_x64", args.x64)
    counts = {backend: Counter() for backend in args.backends.split(",")}
    with tempfile.TemporaryDirectory() as folder, np.errstate(all="ignore"):
        for expression in filter(re.compile(args.pattern).search, expressions()):
            for backend, verdict, reason in verdicts(expression, args, Path(folder, "function.mlir")):
                counts[backend][verdict] += 1
                if reason:
                    print(f"{verdict} on {backend}: {expression}: {reason}", flush=True)
    for backend, count in counts.items():
        print(f"{backend}: {count['right']} right, {count['refused']} refused, {count['wrong']} wrong")
    return any(count["wrong"] for count in counts.values())


if __name__ == "__main__":
    sys.exit(main())
