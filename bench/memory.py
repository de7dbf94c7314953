"""A model's arena beside the peak of its live values, and what a repeated run allocates besides its outputs."""

import argparse
from contextlib import contextmanager
from itertools import count

import netwright as nw
from netwright.codegen.python.source import generate
from netwright.codegen.python.writer import PythonWriter
from netwright.compiler.code_generation import remaining_passes
from netwright.compiler.model import Options
from netwright.ir.functions import entry_function, signature_of
from netwright.loops.nests import VIEW_OPS, buffer_of
from netwright.rewrite.partial_pipeline import without
from netwright.rewrite.pass_manager import run_quickly
from netwright.runtime.allocators import CountingAllocator
from netwright.runtime.context import Context
from netwright.runtime.program import Program
from netwright.runtime.samples import random_inputs
from netwright.tools.options import named_size
from netwright.tools.timing import peak_allocated


class UseWriter(PythonWriter):
    """Makes the code report the temporary buffers that each op uses."""

    @contextmanager
    def emitting(self, op):
        buffers = [buffer_of(value) for value in op.operands if not isinstance(op, VIEW_OPS)]
        temporary = [
            self[x] for x in buffers if getattr(x.owner, "name", "") == "memref.alloc" and x not in self.returned
        ]
        report = f"use({', '.join(f'{name}={name}' for name in dict.fromkeys(temporary))})"
        if temporary:
            self.line(report)
        yield
        if temporary and op.name == "func.call":  # They outlive whatever the callee allocates.
            self.line(report)


def generated(module, writer, skipped=()):
    run_quickly(module := module.clone(), without(remaining_passes(module, Options()), skipped))
    return generate(entry_function(module), writer, is_from_graph=True)


class Measurement:
    """The live values are those of code that knows nothing of the plan."""

    def __init__(self, source):
        module = nw.load(source, keep_nodes=False)
        self.signature = signature_of(entry_function(module))
        sources = generated(module, PythonWriter()), generated(module, UseWriter(), ["plan-memory"])
        self.planned, self.unplanned = ((Program(source.text), source.weights) for source in sources)

    def run(self, inputs, context, use=None):
        program, weights = self.unplanned if use else self.planned
        program.names["use"] = use
        return program.run(self.signature.bind(inputs)[0], weights, context)

    def arena_and_live(self, inputs):
        """The most bytes that were allocated at once, and that lay between their first and last use."""
        clock, spans, arena = count(), {}, CountingAllocator()

        def use(**arrays):
            """The arrays are kept, so that none takes another's id."""
            now = next(clock)
            spans.update({id(x): (spans.get(id(x), [now])[0], now, x) for x in arrays.values()})

        self.run(inputs, Context(device=arena))
        self.run(inputs, Context(), use)
        live = (
            sum(x.nbytes for first, last, x in spans.values() if first <= now <= last) for now in range(next(clock))
        )
        return arena.peak, max(live)

    def repeated_run(self, inputs):
        """The most bytes that a second run holds, less its outputs."""
        context = Context()
        outputs = sum(array.nbytes for array in self.run(inputs, context))
        return peak_allocated(lambda: self.run(inputs, context)) - outputs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("sizes", nargs="*", default=[""], metavar="NAME=N,...")
    args = parser.parse_args()
    measurement = Measurement(args.model)
    for sizes in args.sizes:
        inputs = random_inputs(measurement.signature, dims=dict(map(named_size, filter(None, sizes.split(",")))))
        arena, live = measurement.arena_and_live(inputs)
        print(f"{sizes or args.model}: arena {arena / 1e6:.2f} MB, {arena / live:.2f} of the live peak;", end=" ")
        print(f"a repeated run allocates {measurement.repeated_run(inputs) / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
