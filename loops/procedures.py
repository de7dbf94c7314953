"""Scalar loops on buffers, for native lowerings that are no linalg op: addresses from data, running totals, heaps.

def running_sum(p: Procedure, y: Memory, x: Memory) -> None:
    total = p.variable(ScalarLiteral(x.dtype, 0))
    with p.loop(x.shape[0]) as i:
        total.value += x[i]
        y[i] = total.value

A load happens where it is written. Nothing checks its subscripts, so the lowering must.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeAlias

from xdsl.dialects import arith, memref, scf
from xdsl.dialects.builtin import DenseArrayBase, IndexType, MemRefType, UnitAttr, UnrealizedConversionCastOp, i1, i64
from xdsl.dialects.func import CallOp
from xdsl.ir import Block, Operation, Region, SSAValue

from netwright.ir.functions import TILE, WRITTEN
from netwright.ir.types import builtin_shape
from netwright.loops.builder import LoopBuilder
from netwright.loops.cursor import builtin_type
from netwright.loops.native.block_builder import BlockBuilder
from netwright.loops.nests import shape_of
from netwright.loops.scalars import Compute, Emitted, LoopTensor, Scalar, ScalarLiteral, constant_op, scalar_type
from netwright.runtime.arrays import BOOL, I64, DType

Integer: TypeAlias = Scalar | int
LANES = 16


def integer(number: Integer) -> Scalar:
    return ScalarLiteral(I64, number) if isinstance(number, int) else number


@dataclass
class Memory:
    """A buffer, whose elements are read and set by subscripts."""

    procedure: Procedure
    buffer: SSAValue
    dtype: DType

    @property
    def shape(self) -> list[Scalar]:
        sizes = (self.procedure.b.indices.size_of(self.buffer, axis) for axis in range(len(shape_of(self.buffer))))
        return [integer(size) if isinstance(size, int) else Emitted(I64, size) for size in sizes]

    def _indices(self, subscripts: Integer | tuple[Integer, ...]) -> list[SSAValue]:
        return list(map(self.procedure.index, subscripts if isinstance(subscripts, tuple) else (subscripts,)))

    def __getitem__(self, subscripts: Integer | tuple[Integer, ...]) -> Scalar:
        return Emitted(self.dtype, self.procedure.b.add(memref.LoadOp.get(self.buffer, self._indices(subscripts))).res)

    def __setitem__(self, subscripts: Integer | tuple[Integer, ...], element: Integer) -> None:
        value = self.procedure.emit(ScalarLiteral(self.dtype, element) if isinstance(element, int) else element)
        self.procedure.b.add(memref.StoreOp.get(value, self.buffer, self._indices(subscripts)))

    @property
    def value(self) -> Scalar:
        """Of a buffer of rank 0."""
        return self[()]

    @value.setter
    def value(self, element: Integer) -> None:
        self[()] = element


class Procedure:
    """Builds the body of a function. Counters and sizes are i64 scalars."""

    def __init__(self, block: Block) -> None:
        self.b = BlockBuilder(block)
        self._emitted: ChainMap[Scalar, SSAValue] = ChainMap()

    def emit(self, scalar: Scalar) -> SSAValue:
        if scalar not in self._emitted:
            self._emitted[scalar] = self._emit(scalar)
        return self._emitted[scalar]

    def _emit(self, scalar: Scalar) -> SSAValue:
        match scalar:
            case Emitted(value=value):
                return self.b.add(arith.IndexCastOp(value, i64)).result if value.type == IndexType() else value
            case Compute(build=build):
                operands = [self.emit(operand) for operand in scalar.operands]
                return self.b.add(build(*operands)).results[0] if build else operands[0]
        return self.b.add(constant_op(scalar.dtype, scalar.literal)).result

    def index(self, number: Integer) -> SSAValue:
        scalar = integer(number).cast(I64)
        if scalar.literal is not None:
            return self.b.indices.value(int(scalar.literal))
        if isinstance(scalar, Emitted) and scalar.value.type == IndexType():
            return scalar.value
        return self.b.indices.once(scalar, lambda: arith.IndexCastOp(self.emit(scalar), IndexType()))

    def variable(self, initial: Integer) -> Memory:
        """LLVM keeps it in a register."""
        dtype = integer(initial).dtype
        memory = Memory(self, self.b.add(memref.AllocaOp.get(scalar_type(dtype), shape=[])).memref, dtype)
        memory.value = initial
        return memory

    @contextmanager
    def _inside(self, block: Block) -> Iterator[None]:
        outer = self.b, self._emitted
        self.b, self._emitted = BlockBuilder(block, self.b), self._emitted.new_child()
        yield
        self.b, self._emitted = outer

    @contextmanager
    def loop(self, stop: Integer, start: Integer = 0, step: int = 1) -> Iterator[Scalar]:
        lower, upper, stride = map(self.index, (start, stop, step))
        with self._inside(body := Block(arg_types=[IndexType()])):
            yield Emitted(I64, body.args[0])
            body.add_op(scf.YieldOp())
        self.b.add(scf.ForOp(lower, upper, stride, [], body))

    def _add_parallel(self, counts: Sequence[Integer], body: Block, *initial: SSAValue) -> scf.ParallelOp:
        """With two counts, it is a tile."""
        zeros, uppers, ones = (list(map(self.index, x)) for x in ([0] * len(counts), counts, [1] * len(counts)))
        loop = self.b.add(scf.ParallelOp(zeros, uppers, ones, Region(body), initial))
        loop.attributes.update({TILE: DenseArrayBase.from_list(i64, [1, LANES])} if counts[1:] else {})
        return loop

    def any(self, count: Integer, holds: Callable[[Scalar], Scalar]) -> Scalar:
        """Whether a condition holds in any of so many `lanes`."""
        with self._inside(body := Block(arg_types=[IndexType()] * 2)):
            pair = Block(arg_types=[i1, i1])
            pair.add_ops([either := arith.OrIOp(pair.args[0], pair.args[1]), scf.ReduceReturnOp(either)])
            body.add_op(scf.ReduceOp([self.emit(holds(Emitted(I64, body.args[1])))], [Region(pair)]))
        return Emitted(BOOL, self._add_parallel([1, count], body, self.emit(ScalarLiteral(BOOL, False))).results[0])

    @contextmanager
    def _parallel(self, counts: Sequence[Integer]) -> Iterator[Scalar]:
        with self._inside(body := Block(arg_types=[IndexType()] * len(counts))):
            yield Emitted(I64, body.args[-1])
            body.add_op(scf.ReduceOp())
        self._add_parallel(counts, body)

    @contextmanager
    def tasks(self, count: Integer) -> Iterator[Scalar]:
        """A loop whose trips are shared out among threads."""
        with self._parallel([count]) as task:
            yield task

    @contextmanager
    def lanes(self, count: Integer) -> Iterator[Integer]:
        """A loop for `vectorize`. Its counter may only be the last subscript of a buffer."""
        if integer(count).literal == 1:
            yield 0
            return
        with self._parallel([1, count]) as lane:
            yield lane

    @contextmanager
    def when(self, condition: Scalar) -> Iterator[None]:
        test = self.emit(condition)
        with self._inside(body := Block()):
            yield
            body.add_op(scf.YieldOp())
        self.b.add(scf.IfOp(test, [], Region(body)))

    @contextmanager
    def repeat(self, condition: Callable[[], Scalar]) -> Iterator[None]:
        """While `condition` holds."""
        with self._inside(test := Block()):
            test.add_op(scf.ConditionOp(self.emit(condition())))
        with self._inside(body := Block()):
            yield
            body.add_op(scf.YieldOp())
        self.b.add(scf.WhileOp([], [], Region(test), Region(body)))


def call_procedure(
    b: LoopBuilder, build: Callable[..., None], outputs: Sequence[LoopTensor], *inputs: LoopTensor, **options: object
) -> list[LoopTensor]:
    """`outputs`, as the function whose body `build(procedure, *outputs, *inputs, **options)` writes has left them."""

    def buffer(x: LoopTensor) -> Operation:
        type = MemRefType(scalar_type(x.dtype), builtin_shape(x.shape))
        cast: Operation = UnrealizedConversionCastOp.get([b.value(x)], [type])
        return b.insert(cast)

    def body() -> Block:
        procedure = Procedure(block := Block(arg_types=[x.type for x in buffers]))
        build(procedure, *(Memory(procedure, x, dtype) for x, dtype in zip(block.args, dtypes)), **options)
        return block

    read, written = [list(map(buffer, tensors)) for tensors in (inputs, outputs)]
    for cast in written:
        cast.attributes[WRITTEN] = UnitAttr()
    buffers, dtypes = [cast.results[0] for cast in written + read], [x.dtype for x in (*outputs, *inputs)]
    key = build, *(x.type for x in buffers), *dtypes, *options.items()
    b.insert(CallOp(b.helper(build.__name__.strip("_"), key, body), buffers, []))
    casts = (UnrealizedConversionCastOp.get([x], [builtin_type(y.spec)]) for x, y in zip(buffers, outputs))
    return [LoopTensor(y.spec, b.insert(cast).results[0]) for y, cast in zip(outputs, casts)]
