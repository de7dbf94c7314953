"""Time and arithmetic for each op, from code that is generated with a clock between its statements."""

import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile

from xdsl.dialects import arith, memref
from xdsl.dialects.builtin import ModuleOp, NameLoc
from xdsl.dialects.func import CallOp
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.dialects.linalg.ops import IndexOp
from xdsl.ir import Operation

from netwright.codegen.python.source import generate
from netwright.codegen.python.views import loop_extents
from netwright.codegen.python.writer import Extent, PythonWriter, product_text
from netwright.compiler.code_generation import remaining_passes
from netwright.compiler.model import OpProfile, Options
from netwright.compiler.shared_sizes import with_shared_sizes
from netwright.ir.functions import entry_function, native_functions
from netwright.ir.levels import has_only_graph_ops
from netwright.ir.locations import where
from netwright.loops.native.native_nest import NativeNest
from netwright.loops.nests import Nest
from netwright.rewrite.pass_manager import flatten, run_passes, run_quickly
from netwright.runtime.arrays import Array

_BETWEEN = ("", "sizes, views and control")


def _node(op: Operation) -> str:
    return op.location.desc.data if isinstance(op.location, NameLoc) else where(op) or ""


def _arithmetic(nest: Nest) -> list[Operation]:
    return [op for op in nest.body.ops if op.results and not isinstance(op, arith.ConstantOp | IndexOp)]


def _kind(nest: Nest) -> str:
    if nest.factors:
        return "matmul"
    if nest.reductions:
        return "reduction"
    return "element-wise" if _arithmetic(nest) else "copy"


@dataclass(frozen=True)
class _Work:
    kind: str
    operations: int
    """In each iteration."""
    extents: list[tuple[int, int]]
    """For each loop, an axis of an argument that has its extent."""


def _native_work(module: ModuleOp) -> Iterator[tuple[str, _Work]]:
    """That of the main nest of each native function, which tiling will leave no trace of."""
    for name, function in native_functions(module).items():
        nests = [NativeNest(op) for op in function.body.ops if isinstance(op, LinalgStructuredOperation)]
        for nest in [nest for nest in nests if nest.reductions] or nests:
            # Sums of another type than the result have a buffer of the kernel's own, with the result's shape.
            sources = map(nest.extent_source, nest.loops)
            result = nests[-1].outputs[0].value
            extents = [(function.args.index(x if x in function.args else result), axis) for x, axis in sources]
            yield name, _Work(_kind(nest), len(_arithmetic(nest)), extents)


class _TimingWriter(PythonWriter):
    """Writes `tick(label, operations)` after each piece of work, which gets the time since the tick before."""

    def __init__(self, native_work: dict[str, _Work]) -> None:
        super().__init__()
        self.labels, self.native_work = {_BETWEEN: 0}, native_work

    @contextmanager
    def emitting(self, op: Operation) -> Iterator[None]:
        operations: Extent = 0
        if self.is_in_callee and not where(op):
            yield  # Several nodes share this function, and its time goes to each one's call.
            return
        if isinstance(op, LinalgStructuredOperation) and not op.results:
            nest = Nest(op)
            kind, operations = _kind(nest), product_text([*loop_extents(self, nest), len(_arithmetic(nest))])
        elif isinstance(op, CallOp) and (work := self.native_work.get(op.callee.string_value())):
            extents = (self.extent(op.operands[index], axis) for index, axis in work.extents)
            kind, operations = work.kind, product_text([*extents, work.operations])
        elif isinstance(op, CallOp | memref.CopyOp):
            kind = op.callee.string_value() if isinstance(op, CallOp) else "copy"
        else:
            yield
            return
        self.line("tick(0, 0)")
        length = len(self.lines)
        yield
        if len(self.lines) == length:
            self.lines.pop()  # A later statement does this op's work.
        else:
            self.line(f"tick({self.labels.setdefault((_node(op), kind), len(self.labels))}, {operations})")


class _Clock:
    def __init__(self) -> None:
        self.seconds: defaultdict[int, float] = defaultdict(float)
        self.operations: defaultdict[int, int] = defaultdict(int)
        self.last = time.perf_counter()

    def tick(self, label: int, operations: int) -> None:
        self.seconds[label] += time.perf_counter() - self.last
        self.operations[label] += int(operations)
        self.last = time.perf_counter()


def profile(module: ModuleOp, options: Options, inputs: list[Array], runs: int) -> list[OpProfile]:
    """The median of `runs` runs, after one more to warm up, in the order of execution. Changes `module`."""
    is_from_graph = has_only_graph_ops(entry_function(module)) and not native_functions(module)
    module = with_shared_sizes(module)
    steps = [step for step in flatten(remaining_passes(module, options)) if step.name != "group-calls"]
    early = list(takewhile(lambda step: step.name != "tile-kernels", steps))
    run_passes(module, early, check=None)
    writer = _TimingWriter(dict(_native_work(module)))
    run_quickly(module, steps[len(early) :])
    source = generate(entry_function(module), writer, is_from_graph=is_from_graph)
    program, clocks = source.program(options.threads), []
    for _ in range(runs + 1):
        clocks.append(_Clock())
        program.names["tick"] = clocks[-1].tick
        program.run(inputs, source.weights, options.context)
    return [
        OpProfile(*label, statistics.median(clock.seconds[index] for clock in clocks[1:]), clocks[-1].operations[index])
        for label, index in writer.labels.items()
        if index in clocks[0].seconds
    ]
