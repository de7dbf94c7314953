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
from netwright.rewrite.pass_manager import run_quickly
from netwright.runtime.allocators import CountingAllocator
from netwright.runtime.context import Context
from netwright.runtime.program import Program
from netwright.runtime.samples import random_inputs
from netwright.tools.options import named_size
from netwright.tools.timing import peak_allocated


class UseWriter(PythonWriter):
    """Makes the code report the buffers of the arena that each op uses. It knows nothing of the plan."""

    @contextmanager
    def emitting(self, op):
        buffers = [buffer_of(value) for value in op.operands if not isinstance(op, VIEW_OPS)]
        if planned := [self[buffer] for buffer in buffers if getattr(buffer.owner, "name", "") == "memref.view"]:
            self.line(f"use({', '.join(f'{name}={name}.nbytes' for name in dict.fromkeys(planned))})")
        yield


class Measurement:
    def __init__(self, source):
        module = nw.load(source, keep_nodes=False).clone()
        run_quickly(module, remaining_passes(module, Options()))
        function = entry_function(module)
        self.signature, self.source = signature_of(function), generate(function, UseWriter(), is_from_graph=True)
        self.program = Program(self.source.text)

    def run(self, inputs, context, use=lambda **sizes: None):
        self.program.names["use"] = use
        return self.program.run(self.signature.bind(inputs)[0], self.source.weights, context)

    def arena_and_live(self, inputs):
        """The most bytes that were allocated at once, and that lay between their first and last use."""
        clock, spans, arena = count(), {}, CountingAllocator()

        def use(**sizes):
            now = next(clock)
            spans.update({name: (spans.get(name, [now])[0], now, size) for name, size in sizes.items()})

        self.run(inputs, Context(device=arena), use)
        live = (sum(size for first, last, size in spans.values() if first <= now <= last) for now in range(next(clock)))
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
