"""Each family of ops beside ONNX Runtime, at a usual size and at ten times the work: time and peak memory.

Time is CPU time at one thread, the least of several turns. Memory is what a first run adds to the resident set, which
needs Linux and glibc. Each cell has the figure for both sizes. A `!` marks a result that differs from ONNX Runtime's.
"""

import argparse
import ctypes
import math
import re
import time
from functools import partial
from pathlib import Path

import numpy as np
from op_cases import CASES
from threadpoolctl import threadpool_limits

import netwright as nw
from netwright.tools import peer

SCALES = (1, 10)
TURNS, TURN_SECONDS = 3, 0.005
BOUNDS = {"native": 3, "numpy": 10}


def resident_megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def with_peak(run):
    """The results, and the megabytes that it took to get them."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = resident_megabytes("VmRSS")
    return run(), resident_megabytes("VmHWM") - before


def cpu_seconds(run):
    start, times = time.process_time(), []
    while not times or time.process_time() - start < TURN_SECONDS:
        before = time.process_time()
        run()
        times.append(time.process_time() - before)
    return min(times)


def agree(got, wanted):
    if got.shape != wanted.shape or wanted.dtype.kind != "f":
        return np.array_equal(got.view(wanted.dtype), wanted)
    return np.allclose(got, wanted, 0, (1e-2 if wanted.itemsize == 2 else 1e-3) * np.abs(wanted).max())


def with_symbolic_sizes(model):
    """As in an exported model: axes of one size share a name, and only the shortest, and channels, stay fixed."""
    for input in model.graph.input:
        for axis, size in enumerate(dims := input.type.tensor_type.shape.dim):
            if size.dim_value > 4 and not (axis == 1 and len(dims) > 2):
                size.dim_param = f"size{size.dim_value}"
    return model


def measure(name, scale, backends, symbolic):
    """Seconds, megabytes and whether the result is right, for ONNX Runtime and then each back end."""
    model, inputs = CASES[name](scale)
    model = with_symbolic_sizes(model) if symbolic else model
    runs = [partial(nw.compile(model, backend, 1).run, inputs) for backend in backends]
    results, peaks = zip(*map(with_peak, runs))
    try:
        theirs = partial(peer.runner(model.SerializeToString(), 1), inputs)
    except Exception as error:
        if "NOT_IMPLEMENTED" not in str(error):
            raise
        return [(math.nan, math.nan, True), *((cpu_seconds(run), peak, True) for run, peak in zip(runs, peaks))]
    expected, their_peak = with_peak(theirs)
    are_right = [name.startswith("Random") or all(map(agree, got.values(), expected)) for got in results]
    times = np.min([[cpu_seconds(run) for run in (theirs, *runs)] for _ in range(TURNS)], 0)
    return list(zip(times, (their_peak, *peaks), (True, *are_right)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="regular expressions for the starts of names; by default all")
    parser.add_argument("--backends", nargs="+", default=list(BOUNDS))
    parser.add_argument("--scales", nargs="+", type=int, default=SCALES)
    parser.add_argument("--symbolic", action="store_true", help="compile for symbolic sizes")
    args = parser.parse_args()
    columns = ["case", "ORT, ms", *(f"{name} / ORT" for name in args.backends), "ORT, MB", *args.backends]
    print(f"| {' | '.join(columns)} |\n" + "|---" * len(columns) + "|")
    over = {backend: [] for backend in args.backends}
    for name in (name for name in CASES if re.match("|".join(args.cases), name)):
        theirs, *ours = every = list(
            zip(*(measure(name, scale, args.backends, args.symbolic) for scale in args.scales))
        )
        cells = [[f"{seconds * 1e3:.3g}" for seconds, *_ in theirs]]
        for backend, figures in zip(args.backends, ours):
            pairs = [
                (own, own / peer, "" if is_right else "!") for (own, _, is_right), (peer, *_) in zip(figures, theirs)
            ]
            cells.append([f"{own * 1e3:.3g} ms" if math.isnan(x) else f"{x:.1f}{mark}" for own, x, mark in pairs])
            over[backend] += [name] * any(ratio > BOUNDS[backend] for _, ratio, _ in pairs)
        cells += [[f"{peak:.0f}" for _, peak, _ in figures] for figures in every]
        print(f"| {name} | {' | '.join(map(' / '.join, cells))} |", flush=True)
    for backend, names in over.items():
        print(f"\nOver {BOUNDS[backend]} times on {backend}: {'; '.join(names) or 'none'}.")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
