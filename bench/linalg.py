"""What `export_linalg.py` wrote, checked against PyTorch's results, and timed beside the same models from ONNX.

The two take turns, so that a slow spell of the machine hits both. Each time is a median, of native code.
"""

import argparse
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np

import netwright as nw
from netwright.tools.timing import ROUNDS, take_turns

TOLERANCE = 1e-4


def recorded(path):
    """The inputs, whose integers have no sign in linalg, and PyTorch's results."""
    arrays = {
        name: x.view(np.int8) if x.dtype == np.uint8 else x for name, x in np.load(path.with_suffix(".npz")).items()
    }
    inputs = {name: arrays.pop(name) for name in list(arrays) if name.startswith("arg")}
    return inputs, list(arrays.values())


def error_of(model, path):
    """Relative to the largest element of each result."""
    inputs, expected = recorded(path)
    errors = []
    for got, wanted in zip(model.run(inputs).values(), expected, strict=True):
        if got.shape != wanted.shape:
            return np.inf
        errors.append(np.abs(got.astype(float) - wanted).max() / (np.abs(wanted.astype(float)).max() or 1))
    return np.max(errors)


def print_times(args):
    columns = [f"{name} ({count})" for count in args.threads for name in ("from ONNX, ms", "from linalg")]
    print(f"| model | {' | '.join(columns)} | error |\n" + "|---" * (len(columns) + 2) + "|")
    errors = []
    for path in sorted(args.folder.glob("*.mlir")):
        sources, cells = [nw.load(path.with_suffix(".onnx")), nw.load(path)], []
        for count in args.threads:
            models = [nw.compile(source, "native", count) for source in sources]
            theirs, ours = take_turns(*(partial(x.run, recorded(path)[0]) for x in models), rounds=args.rounds)
            cells += [f"{theirs * 1e3:.1f}", f"{ours / theirs:.2f}"]
        errors.append(error_of(models[1], path))
        print(f"| {path.stem} | {' | '.join(cells)} | {errors[-1]:.0e} |", flush=True)
    return None if all(error <= TOLERANCE for error in errors) else f"An error is above {TOLERANCE}."


def print_programs(args):
    ways = {
        "numpy": nw.compile,
        "native": lambda path: nw.compile(path, "native"),
        "loops": lambda path: nw.compile(nw.run_passes(path, "lower")),
    }
    for name, compile in ways.items():
        verdicts = defaultdict(list)
        for path in sorted(args.folder.glob("programs/*.mlir")):
            try:
                verdicts["right" if error_of(compile(path), path) <= TOLERANCE else "different"].append(path.stem)
            except nw.NetwrightError:
                verdicts["refused"].append(path.stem)
        print(
            f"{name}: {len(verdicts['right'])} right, refused {verdicts['refused']}, different {verdicts['different']}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    parser.add_argument("--programs", action="store_true", help="check the small programs instead")
    args = parser.parse_args()
    return (print_programs if args.programs else print_times)(args)


if __name__ == "__main__":
    sys.exit(main())
