"""What `export_torch_mlir.py` wrote, checked against PyTorch's results.

Each model is timed in native code, beside the same model from ONNX, and beside XLA on its StableHLO, which is what
`jax.jit` runs. All take turns, and each time is a median. Needs jax, unless --programs is given.
"""

import argparse
import os
import re
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
from clocks import add_clock_option
from routes import ROUTES

import netwright as nw
from netwright.tools.timing import ROUNDS, take_turns

TOLERANCE = 1e-4


def recorded(path):
    """The inputs and PyTorch's results. The integers of linalg have no sign."""
    name, form, _ = path.name.split(".")
    arrays = dict(np.load(path.with_name(f"{name}.npz")))
    arrays |= {name: x.view(np.int8) for name, x in arrays.items() if x.dtype == np.uint8 and form == "linalg"}
    inputs = {name: arrays.pop(name) for name in list(arrays) if name.startswith("arg")}
    return inputs, list(arrays.values())


def error_of(outputs, expected):
    """Relative to the largest element of each result."""
    errors = [
        np.abs(got.astype(float) - wanted).max() / (np.abs(wanted.astype(float)).max() or 1)
        if got.shape == wanted.shape
        else np.inf
        for got, wanted in zip(outputs, expected, strict=True)
    ]
    return np.max(errors)


def with_xla(path):
    import jax
    from jax.extend.backend import get_backend

    jax.config.update("jax_enable_x64", True)
    backend, inputs = get_backend("cpu"), jax.device_put(list(recorded(path)[0].values()))
    # XLA reads no `dense_resource`. The first four bytes of one are its alignment.
    text, _, resources = path.read_text().partition("{-#")
    digits = dict(re.findall(r'(\S+): "0x.{8}([^"]*)"', resources))
    text = re.sub(r"dense_resource<(.*?)>", lambda found: f'dense<"0x{digits[found[1]]}">', text)
    executable = backend.compile_and_load(text, backend.devices()[:1])
    return lambda: jax.block_until_ready(executable.execute(inputs))


def print_times(args):
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-args.threads :])
    print("| model | form | ours, ms | to XLA | to ours from ONNX | error |\n" + "|---" * 6 + "|")
    errors = []
    for onnx in sorted(args.folder.glob(f"{args.only}.onnx")):
        paths = [onnx.with_suffix(f".{form}.mlir") for form in ("linalg", "stablehlo")]
        inputs, expected = recorded(paths[0])
        runs = [partial(nw.compile(path, "native", args.threads).run, inputs) for path in (*paths, onnx)]
        *own, from_onnx, xla = take_turns(*runs, with_xla(paths[1]), rounds=args.rounds, clock=args.clock)
        for path, run, seconds in zip(paths, runs, own):
            errors.append(error_of(run().values(), expected))
            cells = f"{seconds * 1e3:.1f} | {seconds / xla:.2f} | {seconds / from_onnx:.2f} | {errors[-1]:.0e}"
            print(f"| {onnx.stem} | {path.suffixes[0][1:]} | {cells} |", flush=True)
    return None if all(error <= TOLERANCE for error in errors) else f"An error is above {TOLERANCE}."


def print_programs(args):
    for form, route in ((form, route) for form in ("linalg", "stablehlo") for route in args.programs.split(",")):
        counts = Counter()
        for path in sorted(args.folder.glob(f"{args.only}.{form}.mlir")):
            inputs, expected = recorded(path)
            try:
                error = error_of(ROUTES[route](path)(inputs), expected)
                verdict, reason = ("right", "") if error <= TOLERANCE else ("different", f"by {error:.0e}")
            except Exception as error:  # ONNX Runtime's errors have no base class.
                verdict, reason = "refused", f"{type(error).__name__}: {error}"
            counts[verdict] += 1
            if reason:
                print(f"{verdict} on {route}: {path.name}: {reason}", flush=True)
        print(f"{form} on {route}: " + ", ".join(f"{counts[x]} {x}" for x in ("right", "refused", "different")))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="*", metavar="GLOB", help="the names of the models or programs")
    parser.add_argument("--threads", type=int, default=1, help="the process is bound to this many cores")
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    add_clock_option(parser)
    parser.add_argument("--programs", metavar="ROUTE,...", help=f"check the small programs, on {', '.join(ROUTES)}")
    args = parser.parse_args()
    return (print_programs if args.programs else print_times)(args)


if __name__ == "__main__":
    sys.exit(main())
