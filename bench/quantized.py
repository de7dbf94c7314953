"""Native time, error and peak memory of quantised or fused ONNX files, beside ONNX Runtime.

The errors are distances from unoptimised ONNX Runtime, relative to the length of its first output.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from latency import MINILM_SIZES, inputs_for

import netwright as nw
from netwright.tools import peer
from netwright.tools.timing import ROUNDS, peak_resident, take_turns


def native(path, cpu):
    return nw.compile(path, "native", cpu=cpu).run


def measure(path, args):
    models = {count: nw.compile(path, "native", count, cpu=args.cpu) for count in args.threads}
    model, cells = models[args.threads[0]], []
    inputs = inputs_for(model.signature, *MINILM_SIZES[0])
    for count in args.threads:
        runs = peer.runner(path, count), models[count].run
        theirs, ours = take_turns(*(partial(run, inputs) for run in runs), rounds=args.rounds)
        cells += [f"{theirs * 1e3:.1f}", f"{ours / theirs:.2f}"]
    expected, optimized = (peer.runner(path, None, optimize)(inputs)[0] for optimize in (False, True))
    for got in (next(iter(model.run(inputs).values())), optimized):
        cells.append(f"{np.linalg.norm(got - expected) / np.linalg.norm(expected):.0e}")
    cells += [
        f"{size / 1e6:.0f}"
        for size in (Path(path).stat().st_size, peak_resident(partial(native, path, args.cpu), inputs))
    ]
    print(f"| {Path(path).stem} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    parser.add_argument("--cpu", default="")
    args = parser.parse_args()
    columns = [f"{name} ({count})" for count in args.threads for name in ("ORT, ms", "native")]
    columns += ["error", "ORT's error", "file, MB", "peak, MB"]
    print(f"| model | {' | '.join(columns)} |\n" + "|---" * (len(columns) + 1) + "|")
    for path in args.models:
        measure(path, args)


if __name__ == "__main__":
    main()
