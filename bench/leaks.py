"""What a process holds after many runs at changing sizes, and after many compiles. It needs Linux."""

import argparse
import gc
import linecache
import os
import re
import sys
from functools import lru_cache
from pathlib import Path

import numpy as np
from graphs import WIDTH, Builder

import netwright as nw

_CACHE = type(lru_cache(print))
MOST_GROWTH = {"resident kB": 4096, "objects": 100, "Python blocks": 1000, "mappings": 8}
"""The allocators' own noise. Whatever is not listed may not grow at all."""


def holdings():
    """Caches that have a bound are emptied first: they fill for a long time, but are no leak."""
    for cache in [each for each in gc.get_objects() if type(each) is _CACHE and each.cache_info().maxsize]:
        cache.cache_clear()
    gc.collect()
    return {
        "resident kB": int(re.search(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())[1]),
        "objects": len(gc.get_objects()),
        "Python blocks": sys.getallocatedblocks(),
        "threads": len(os.listdir("/proc/self/task")),
        "open files": len(os.listdir("/proc/self/fd")),
        "mappings": len(Path("/proc/self/maps").read_text().splitlines()),
        "cached sources": len(linecache.cache),
    }


def model(number):
    """Each has weights and sizes of its own, a library kernel, and a size that comes from data."""
    g, width = Builder(), 64 + number
    hidden = g.Softmax(g.MatMul(g.layer("x"), g.weight(WIDTH, width)))
    y = g.MatMul(g.Gather(hidden, np.arange(width)[::-1], axis=1), g.weight(width, WIDTH))
    return g.model(g.Compress(y, g.Less(g.ReduceMax("x", [1], keepdims=0), 1.0), axis=0))


def runs(backend, threads):
    compiled, rng = nw.compile(model(0), backend, threads), np.random.default_rng(0)
    return lambda _: compiled.run({"x": rng.standard_normal((rng.integers(1, 500), WIDTH), np.float32)})


def compiles(backend, threads):
    inputs = {"x": np.zeros((100, WIDTH), np.float32)}
    return lambda number: nw.compile(model(number), backend, threads).run(inputs)


def growth(step, numbers, warm_up):
    for number in numbers[:warm_up]:
        step(number)
    before = holdings()
    for number in numbers[warm_up:]:
        step(number)
    return {name: amount - before[name] for name, amount in holdings().items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backends", nargs="*", default=["numpy", "native"])
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--compiles", type=int, default=200)
    parser.add_argument("--threads", type=int, default=2)
    args, leaks = parser.parse_args(), []
    print(f"| growth | {' | '.join(holdings())} |\n" + "|---" * (len(holdings()) + 1) + "|")
    for backend in args.backends:
        for action, count, warm_up in ((runs, args.runs, 500), (compiles, args.compiles, 20)):
            label = f"{backend}, {count:,} {action.__name__}"
            grown = growth(action(backend, args.threads), range(warm_up + count), warm_up)
            print(f"| {label} | {' | '.join(map(str, grown.values()))} |", flush=True)
            leaks += [f"{label}: {name}" for name, amount in grown.items() if amount > MOST_GROWTH.get(name, 0)]
    sys.exit("\n".join(["These grew:", *leaks]) if leaks else 0)


if __name__ == "__main__":
    main()
