"""Running a function of linalg on terms, which writes down the graph that it computes.

A tensor becomes a term. So does a scalar in the body of a nest, with an axis for each loop, so that the body runs once
for all turns. An integer that is made of sizes and constants alone stays a size, since `nn` has shapes as attributes.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from itertools import count
from typing import Any, TypeAlias

import numpy as np
from xdsl.dialects.builtin import DYNAMIC_INDEX, LocationAttr, TensorType, UnknownLoc
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Block, Operation, Region, SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.dialects.upstream.checks import element_of, lanes_of
from netwright.ir.functions import signature_of
from netwright.ir.interface import Interface
from netwright.ir.journal import converting
from netwright.ir.locations import errors_in
from netwright.ir.op import Value, as_values, detached_ops, require
from netwright.ir.sizes import Shape, Size, SizeExpr, always_less, product, symbol
from netwright.ir.types import TensorSpec, dtype_of
from netwright.rewrite.dead_code import erase_dead_ops
from netwright.runtime.arrays import Array, DType
from netwright.support.errors import NetwrightError

Raised: TypeAlias = Term | int | SizeExpr

raising: Interface[Callable[..., Any]] = Interface("a raising")
"""`rule(op, raiser)` gives the result, or a list of them. It raises a `NetwrightError` for what `nn` cannot say."""


class Turns:
    """The turns of a nest's loops, side by side. Terms broadcast against `extents`."""

    def __init__(self, extents: Shape = ()) -> None:
        self.extents, self.rank = extents, len(extents)
        self.counters = [self.spread(Term.iota(extent), [loop]) for loop, extent in enumerate(extents)]
        self.active = None if always_less(0, product(extents)) else Term.of(product(extents)) > 0
        """A turn that does not run, as in the other branch of an `scf.if`, must not fail."""

    def only_where(self, condition: Term) -> "Turns":
        fewer = copy(self)
        fewer.active = condition if self.active is None else condition & self.active
        return fewer

    def spread(self, x: Term, loops: Sequence[int]) -> Term:
        """`x`, whose axes follow `loops`."""
        sizes = dict(zip(loops, x.shape, strict=True))
        x = x.transpose(*map(loops.index, sorted(loops)))
        return x.reshape(*(sizes.get(loop, 1) for loop in range(min(loops, default=self.rank), self.rank)))

    def loops_of(self, x: Term) -> list[int]:
        """Those along which `x` may vary."""
        return [loop for loop, size in enumerate(x.shape, self.rank - len(x.shape)) if size != 1]


def dtype_of_value(value: SSAValue) -> DType:
    return dtype_of(element_of(value))


def constant_term(array: Array) -> Term:
    """One value that fills a tensor is broadcast, so that patterns see a number."""
    bits = array.reshape(-1).view(f"u{array.itemsize}")
    if array.size and bits[0] == bits[-1] and (bits == bits[0]).all():
        return Term(nn.constant(np.array(array.flat[0]))).broadcast(*array.shape)
    return Term(nn.constant(array))


class Raiser:
    def __init__(self, numbers: Iterator[int]) -> None:
        """`numbers` tell apart the names of new sizes."""
        self.block, self.turns = Block(), Turns()
        self.values: dict[SSAValue, Raised] = {}
        self._numbers = numbers
        self._location: LocationAttr = UnknownLoc()

    def term(self, value: SSAValue) -> Term:
        require(value in self.values, "the body reads a value from outside that is no constant")
        return Term.of(self.values[value], dtype_of_value(value))

    def terms(self, values: Iterable[SSAValue]) -> list[Term]:
        return list(map(self.term, values))

    def sizes(self, static: Iterable[int], values: Iterable[SSAValue]) -> list[Size]:
        """One list from an op's static entries and the values that fill their gaps."""
        remaining = iter(values)
        return [self.size(next(remaining)) if entry == DYNAMIC_INDEX else int(entry) for entry in static]

    def size(self, value: SSAValue) -> Size:
        """One that depends on data gets a name, and is read when the model runs."""
        if not isinstance(known := self.values[value], Term):
            return known
        require(not self.turns.rank, "a size depends on data in the body of a linalg op")
        size = self.values[value] = self.new_name("size")
        self.emit(nn.ReadSizesOp(known, sizes=[size]))
        return size

    def new_name(self, role: str) -> SizeExpr:
        return symbol(f"{role}{next(self._numbers)}")

    def emit(self, *values: Value) -> None:
        for op in detached_ops(values):
            op.location = self._location
            self.block.add_op(op)

    def check(self, condition: Term, message: str) -> None:
        holds = condition if self.turns.active is None else condition | ~self.turns.active
        self.emit(nn.AssertOp(holds, message=message))

    def fit(self, x: Term, shape: Sequence[Size]) -> Term:
        """`x`, which must have `shape`, now or when the model runs."""
        for actual, size in zip(x.shape, shape, strict=True):
            if actual != size:
                self.emit(nn.AssertOp(Term.of(actual) == size, message=f"the sizes {actual} and {size} must be equal"))
        return x.reshape(*shape)

    @contextmanager
    def inside(self, turns: Turns, block: Block | None = None) -> Iterator[None]:
        outer = self.turns, self.block
        # They are shared, and so must come before any block that reads them.
        self.emit(*turns.counters, *([] if turns.active is None else [turns.active]))
        self.turns, self.block = turns, self.block if block is None else block
        yield
        self.turns, self.block = outer

    def run(self, block: Block, *arguments: Raised) -> list[Term]:
        """What its terminator takes."""
        self.values.update(zip(block.args, arguments, strict=True))
        *ops, terminator = block.ops
        self.run_ops(ops)
        results = self.terms(terminator.operands)
        self.emit(*results)
        return results

    def run_ops(self, ops: Iterable[Operation]) -> None:
        outer = self._location
        for op in ops:
            self._location = outer if isinstance(op.location, UnknownLoc) else op.location
            with errors_in(op), converting(op):
                rule = raising.of(op)
                if rule is None:
                    raise NetwrightError(f"'{op.name}' has no equivalent in a graph")
                results = rule(op, self)
                for old, new in zip(op.results, results if isinstance(results, list) else [results], strict=True):
                    self._define(old, new)
        self._location = outer

    def _define(self, old: SSAValue, new: Raised) -> None:
        is_tensor = isinstance(old.type, TensorType)
        require(not (is_tensor and self.turns.rank), "a tensor is made in the body of a linalg op")
        if isinstance(new, Term):
            if stated := lanes_of(old):
                new = self.fit(new, [size if size != DYNAMIC_INDEX else own for size, own in zip(stated, new.shape)])
            require(new.dtype == dtype_of_value(old), f"a graph would give {new.dtype}, not {old.type}")
            self.emit(new)
        self.values[old] = new


def raised_function(function: FuncOp) -> FuncOp:
    """A graph that computes the same, with the same inputs and outputs. `function` stays as it is."""
    raiser = Raiser(count())
    for argument, input in zip(function.args, signature_of(function).inputs, strict=True):
        shape = tuple(symbol(size) if isinstance(size, str) else size for size in input.sizes or ())
        raiser.block.insert_arg(TensorSpec(input.dtype, shape).type, argument.index).name_hint = argument.name_hint
    results = as_values(raiser.run(function.body.block, *map(Term, raiser.block.args)))
    raiser.block.add_op(ReturnOp(*results))
    # A copy has none of the uses by terms that were built and then not needed.
    graph = function.clone_without_regions()
    Region(raiser.block).clone_into(graph.body)
    graph.update_function_type()
    erase_dead_ops(graph)
    return graph
