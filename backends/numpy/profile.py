"""Time and arithmetic for each op, from code that is generated with a clock between its statements."""

import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from xdsl.dialects import arith, memref
from xdsl.dialects.builtin import NameLoc
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.dialects.linalg.ops import IndexOp
from xdsl.ir import Operation

from netwright.backends.base import OpProfile
from netwright.backends.numpy.source import Source, generate
from netwright.backends.numpy.views import loop_extents
from netwright.backends.numpy.writer import Extent, Writer, product_text
from netwright.ir.locations import where
from netwright.ir.nests import Nest
from netwright.runtime.program import Program

_BETWEEN = ("", "sizes, views and control")


def _node(op: Operation) -> str:
    return op.location.desc.data if isinstance(op.location, NameLoc) else where(op) or ""


def _arithmetic(nest: Nest) -> list[Operation]:
    return [op for op in nest.body.ops if op.results and not isinstance(op, arith.ConstantOp | IndexOp)]


def _kind(nest: Nest) -> str:
    if nest.contraction:
        return "matmul"
    if nest.reductions:
        return "reduction"
    return "element-wise" if _arithmetic(nest) else "copy"


class _TimingWriter(Writer):
    """Writes `tick(label, operations)` after each piece of work, which gets the time since the tick before."""

    def __init__(self) -> None:
        super().__init__()
        self.labels = {_BETWEEN: 0}

    @contextmanager
    def emitting(self, op: Operation) -> Iterator[None]:
        operations: Extent = 0
        if isinstance(op, LinalgStructuredOperation) and not op.results:
            nest = Nest(op)
            kind, operations = _kind(nest), product_text([*loop_extents(self, nest), len(_arithmetic(nest))])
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


def profile(function: FuncOp, run: Callable[[Program, Source], object], runs: int) -> list[OpProfile]:
    """The median of `runs` runs of a lowered function, after one more to warm up. In the order of execution."""
    writer = _TimingWriter()
    source = generate(function, writer)
    program, clocks = Program(source.text), []
    for _ in range(runs + 1):
        clocks.append(_Clock())
        program.names["tick"] = clocks[-1].tick
        run(program, source)
    return [
        OpProfile(*label, statistics.median(clock.seconds[index] for clock in clocks[1:]), clocks[-1].operations[index])
        for label, index in writer.labels.items()
        if index in clocks[0].seconds
    ]
