"""CPU time for each op, and peak memory, of every stage of the compiler on ever larger graphs."""

import argparse
import gc
import multiprocessing
import resource
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from graphs import GRAPHS
from xdsl.dialects.builtin import ModuleOp

import netwright as nw
from netwright.codegen.python.source import generate
from netwright.compiler.code_generation import remaining_passes
from netwright.compiler.generated_model import GeneratedModel
from netwright.compiler.model import Options
from netwright.dialects import new_context
from netwright.formats.onnx.exporter import export
from netwright.ir.functions import entry_function, signature_of
from netwright.ir.verify import check_dominance, verify
from netwright.rewrite.pass_manager import flatten
from netwright.runtime.cpus import cpu_for, native_places, this_target
from netwright.testing import assert_close
from netwright.text.parser import parse_module
from netwright.text.printer import text_and_weights
from netwright.transforms import parse_pipeline
from netwright.transforms.lower.lower import Lower

COLLECTOR = "garbage collector"


def peak_bytes(usage):
    return usage.ru_maxrss * (1024 if sys.platform == "linux" else 1)


def apart(function, *arguments):
    """Call it in a new process, whose peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


class Meter:
    """The seconds of each stage, and the peak bytes of the process by its end. The collector is a stage of its own."""

    def __init__(self):
        self.seconds, self.peaks = Counter(), {}

    def __call__(self, stage, action, *arguments, **keywords):
        gc.callbacks.append(self.collecting)
        self.seconds[stage] -= self.clock()
        result = action(*arguments, **keywords)
        self.seconds[stage] += self.clock()
        gc.callbacks.remove(self.collecting)
        self.peaks[stage] = peak_bytes(resource.getrusage(resource.RUSAGE_SELF))
        return result

    def clock(self):
        return time.process_time() - self.seconds[COLLECTOR]

    def collecting(self, phase, _):
        self.seconds[COLLECTOR] += time.process_time() * (1 if phase == "stop" else -1)


def apply(measure, module, passes, prefix=""):
    for step in flatten(passes):
        measure(prefix + step.name, step.apply, new_context(), module)
        measure(prefix + "check dominance", check_dominance, module)
    measure(prefix + "verify", verify, module)


def check_backend(measure, module, lower, inputs, expected, prefix=""):
    apply(measure, module, [lower], prefix)
    function = entry_function(module)
    source = measure(prefix + "generate", generate, function)
    program = measure(prefix + "compile the code", source.program, 1)
    model = GeneratedModel(signature_of(function), Options(), program, source.weights, None)
    for name, output in measure(prefix + "run", model.run, inputs).items():
        assert_close(output, expected[name], name, 1e-4)


def run_stages(measure, graph, size, backends):
    """Take the graph through every stage, and compare the results with those of the graph as it came."""
    source = GRAPHS[graph](size)
    module = source if isinstance(source, ModuleOp) else measure("import", nw.load, source, keep_nodes=False)
    text, weights = measure("print", text_and_weights, module)
    assert measure("nw.equal", nw.equal, module, measure("parse", parse_module, new_context(), text, weights=weights))
    reference, rng = nw.compile(module, "reference"), np.random.default_rng(0)
    inputs = {x.name: rng.standard_normal((3, *x.shape[1:]), np.float32) for x in reference.signature.inputs}
    expected = measure("reference run", reference.run, inputs)
    del source, text, reference

    for step in parse_pipeline("remove-asserts" if graph == "web" else "differentiate" * (graph != "regions")):
        measure(step.name, step.apply, new_context(), module.clone())
    apply(measure, module, remaining_passes(module, Options())[:-1])
    measure("export", export, module, None)
    if "native" in backends:
        lower = Lower(native_places(""), cpu_for(this_target()).name)
        check_backend(measure, module.clone(), lower, inputs, expected, "native: ")
    if "numpy" in backends:
        check_backend(measure, module, Lower(), inputs, expected)


def measured(graph, size, backends):
    run_stages(Meter(), graph, 30, backends)  # Imports and caches are not the graph's.
    run_stages(meter := Meter(), graph, size, backends)
    return meter


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", default=["chain", "wide", "web"], help=", ".join(GRAPHS))
    parser.add_argument("--sizes", nargs="+", type=int, default=[1_000, 10_000, 100_000])
    parser.add_argument("--backends", nargs="*", choices=["numpy", "native"], default=["numpy", "native"])
    args = parser.parse_args()
    for graph in args.graphs:
        meters = {}
        for size in args.sizes:
            meters[size] = apart(measured, graph, size, args.backends)
        print(f"\n| {graph}: µs for each op (MB by then) | {' | '.join(f'{size:,} ops' for size in meters)} |")
        print("|---" * (len(meters) + 1) + "|")
        for stage in meters[size].peaks:
            cells = (f"{m.seconds[stage] / n * 1e6:.0f} ({m.peaks[stage] / 1e6:.0f})" for n, m in meters.items())
            print(f"| {stage} | {' | '.join(cells)} |")
        for label, seconds in ((COLLECTOR, lambda m: m.seconds[COLLECTOR]), ("all", lambda m: m.seconds.total())):
            print(f"| {label} | {' | '.join(f'{seconds(m) / n * 1e6:.0f}' for n, m in meters.items())} |", flush=True)


if __name__ == "__main__":
    main()
