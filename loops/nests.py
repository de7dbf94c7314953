"""A linalg op, read as a loop nest with linear subscripts."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from xdsl.dialects import arith, memref
from xdsl.dialects.builtin import AffineMapAttr, FloatAttr, MemRefType, TensorType
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.dialects.linalg.attrs import IteratorType, IteratorTypeAttr
from xdsl.dialects.linalg.ops import FillOp, GenericOp, IndexOp
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
    AffineMap,
)

import netwright.dialects.upstream.linalg_bodies  # noqa: F401
from netwright.dialects import simd
from netwright.support.errors import NetwrightError

VIEW_OPS = (
    *(memref.CollapseShapeOp, memref.ExpandShapeOp, memref.ReinterpretCastOp, memref.CastOp, memref.SubviewOp),
    simd.WordsOp,
)
"""The ops whose result shares the memory of their first operand."""


@dataclass(frozen=True)
class Subscript:
    """`offset`, plus each loop's counter times its step."""

    steps: tuple[tuple[int, int], ...] = ()
    offset: int = 0

    @staticmethod
    def of_loop(loop: int) -> Subscript:
        return Subscript(((loop, 1),))

    @property
    def loop(self) -> int | None:
        """The loop, if the subscript is nothing but one loop's counter."""
        return self.steps[0][0] if len(self.steps) == 1 and self.steps[0][1] == 1 and not self.offset else None

    def __add__(self, other: Subscript) -> Subscript:
        steps = dict(self.steps)
        for loop, step in other.steps:
            steps[loop] = steps.get(loop, 0) + step
        return Subscript(tuple(sorted(item for item in steps.items() if item[1])), self.offset + other.offset)

    def __mul__(self, factor: int) -> Subscript:
        return Subscript(tuple((loop, step * factor) for loop, step in self.steps if factor), self.offset * factor)

    def substitute(self, counters: Sequence[Subscript]) -> Subscript:
        return sum((counters[loop] * step for loop, step in self.steps), Subscript((), self.offset))

    def to_affine(self) -> AffineExpr:
        terms = [
            AffineExpr.dimension(loop) * step if step != 1 else AffineExpr.dimension(loop) for loop, step in self.steps
        ]
        if self.offset or not terms:
            terms.append(AffineExpr.constant(self.offset))
        return sum(terms[1:], terms[0])


def read_subscript(expression: AffineExpr) -> Subscript:
    match expression:
        case AffineConstantExpr(value):
            return Subscript((), value)
        case AffineDimExpr(position):
            return Subscript.of_loop(position)
        case AffineBinaryOpExpr(AffineBinaryOpKind.Add, lhs, rhs):
            return read_subscript(lhs) + read_subscript(rhs)
        case AffineBinaryOpExpr(AffineBinaryOpKind.Mul, lhs, AffineConstantExpr(factor)):
            return read_subscript(lhs) * factor
    raise NetwrightError(f"the subscript {expression} is not linear in the loop counters")


def _subscripts(indexing: AffineMapAttr) -> tuple[Subscript, ...]:
    # Kept on the map, which many nests share.
    if "_subscripts" not in vars(indexing):
        vars(indexing)["_subscripts"] = tuple(map(read_subscript, indexing.data.results))
    known: tuple[Subscript, ...] = vars(indexing)["_subscripts"]
    return known


@dataclass(frozen=True)
class Access:
    value: SSAValue
    subscripts: tuple[Subscript, ...]

    @staticmethod
    def over(value: SSAValue, loops: Sequence[int]) -> Access:
        return Access(value, tuple(map(Subscript.of_loop, loops)))

    @cached_property
    def loops(self) -> list[int]:
        """The loops that move this access, in the order of its axes."""
        return list(dict.fromkeys(loop for subscript in self.subscripts for loop, _ in subscript.steps))

    def indexing_map(self, loop_count: int) -> AffineMapAttr:
        return _indexing_map(loop_count, self.subscripts)

    def steps_by_one(self, loop: int) -> bool:
        return any((loop, 1) in subscript.steps for subscript in self.subscripts)

    @property
    def is_direct(self) -> bool:
        """Whether each axis has a loop of its own or a fixed index. A window or a stride is not direct."""
        moving = [subscript.loop for subscript in self.subscripts if subscript.steps]
        return None not in moving and len(set(moving)) == len(moving)

    @property
    def is_permutation(self) -> bool:
        """Whether the access meets every element, each with its own values of `loops`."""
        return self.is_direct and len(self.loops) == len(self.subscripts)


@dataclass(frozen=True)
class Contraction:
    """A nest that is a matrix product: out[batch, rows, columns] += lhs[rows, depth] * rhs[depth, columns]."""

    lhs: Access
    rhs: Access
    batch: list[int]
    rows: list[int]
    depth: list[int]
    columns: list[int]


class Nest:
    def __init__(self, op: LinalgStructuredOperation) -> None:
        self.op = op
        self.body = op.body.block
        self.accesses = list(map(self.read, op.operands, op.get_indexing_maps()))
        self.inputs, self.outputs = self.accesses[: len(op.inputs)], self.accesses[len(op.inputs) :]
        kinds = [kind.data for kind in op.get_iterator_types()]
        self.loops = range(len(kinds))
        self.reductions = [loop for loop in self.loops if kinds[loop] != IteratorType.PARALLEL]

    def read(self, value: SSAValue, indexing: AffineMapAttr) -> Access:
        return Access(value, _subscripts(indexing))

    def sizing_accesses(self) -> list[Access]:
        return self.accesses

    @cached_property
    def fill(self) -> FillOp | None:
        """The fill just before a reduction, which gives its output the first values. Back ends merge the two.

        One that converts its value is a nest like any other."""
        op = self.op.prev_op
        starts = isinstance(op, FillOp) and self.reductions and self.op.outputs[0] is (op.results or op.outputs)[0]
        return op if starts and isinstance(op, FillOp) and len(op.body.ops) == 1 else None

    @property
    def yielded(self) -> Sequence[SSAValue]:
        assert self.body.last_op is not None
        return self.body.last_op.operands

    @property
    def is_map(self) -> bool:
        """Whether the nest sets each element of its one output, in order, without reading it."""
        return (
            not self.reductions
            and [output.subscripts for output in self.outputs] == [tuple(map(Subscript.of_loop, self.loops))]
            and self.body.args[-1].first_use is None
        )

    @property
    def reads_counters(self) -> bool:
        return any(isinstance(op, IndexOp) for op in self.body.ops)

    def extent_source(self, loop: int) -> tuple[SSAValue, int]:
        """An operand and its axis whose size is the loop's extent: a static one if possible, else an output's."""
        sources = [
            (access.value, axis)
            for access in reversed(self.sizing_accesses())
            for axis, subscript in enumerate(access.subscripts)
            if subscript.loop == loop
        ]
        return max(sources, key=lambda source: shape_of(source[0])[source[1]] >= 0)

    def extent(self, loop: int) -> int:
        """Negative if it is known only at run time."""
        value, axis = self.extent_source(loop)
        return shape_of(value)[axis]

    @cached_property
    def unit_loops(self) -> set[int]:
        return {loop for loop in self.loops if self.extent(loop) == 1}

    def moving_loops(self, access: Access) -> list[int]:
        return [loop for loop in access.loops if loop not in self.unit_loops]

    @cached_property
    def accumulation(self) -> tuple[Operation, SSAValue] | None:
        """For a body that ends in `output = combine(output, term)`: the combining op and the term."""
        if len(self.outputs) != 1 or not self.reductions or sum(not op.results for op in self.body.ops) > 1:
            return None
        combine, total = self.yielded[0].owner, self.body.args[-1]
        if not isinstance(combine, Operation) or len(combine.operands) != 2 or not total.has_one_use():
            return None
        lhs, rhs = combine.operands
        return (combine, rhs if lhs is total else lhs) if total in (lhs, rhs) else None

    @cached_property
    def factors(self) -> tuple[Access, Access] | None:
        """For a nest that sums the products of two operands over all its reduction loops: those two."""
        if self.accumulation is None or not self.outputs[0].is_permutation:
            return None
        combine, term = self.accumulation
        multiply = term.owner
        if not isinstance(combine, arith.AddfOp | arith.AddiOp) or not isinstance(
            multiply, arith.MulfOp | arith.MuliOp
        ):
            return None
        by_argument: dict[SSAValue, Access] = dict(zip(self.body.args, self.inputs))
        if not all(operand in by_argument for operand in multiply.operands):
            return None
        lhs, rhs = (by_argument[operand] for operand in multiply.operands)
        kept = self.outputs[0].loops
        if not all(loop in lhs.loops and loop in rhs.loops and loop not in kept for loop in self.reductions):
            return None
        return lhs, rhs

    @cached_property
    def contraction(self) -> Contraction | None:
        if self.factors is None:
            return None
        (lhs, rhs), batch = self.factors, list(self.outputs[0].loops)
        if batch and batch[-1] not in rhs.loops:
            lhs, rhs = rhs, lhs
        # Only neighbouring axes can be seen as one without a copy, so the groups are runs at the end.
        columns = _pop_while_only_in(batch, rhs, lhs)
        rows = _pop_while_only_in(batch, lhs, rhs)
        if self.unit_loops.issuperset(rows + columns) and not (lhs.is_direct and rhs.is_direct):
            return None  # One dot product for each window is far slower than a sum along whole rows.
        return Contraction(lhs, rhs, batch, rows, self.reductions, columns)

    @cached_property
    def long_windows(self) -> Access | None:
        """Those of a convolution with few filters and many taps. A copy of them would dwarf its input and output."""
        if (product := self.contraction) is None or product.lhs.is_direct == product.rhs.is_direct:
            return None
        windows, filters = (product.rhs, product.rows) if product.lhs.is_direct else (product.lhs, product.columns)
        sliding = {loop for subscript in windows.subscripts if len(subscript.steps) > 1 for loop, _ in subscript.steps}
        taps, depth, count = (
            math.prod(max(self.extent(loop), 0) for loop in loops)
            for loops in (sliding.intersection(product.depth), product.depth, filters)
        )
        has_positions = sliding.intersection({*product.rows, *product.columns})
        return windows if has_positions and taps >= 64 and depth >= 16 * count else None


def _pop_while_only_in(loops: list[int], owner: Access, other: Access) -> list[int]:
    run: list[int] = []
    while loops and loops[-1] in owner.loops and loops[-1] not in other.loops:
        if run and owner.is_direct and owner.loops.index(loops[-1]) + 1 != owner.loops.index(run[0]):
            break
        run.insert(0, loops.pop())
    return run


def buffer_of(value: SSAValue) -> SSAValue:
    """The buffer that `value` is a view of. Two `memref.view`s of an arena count as two buffers; see `are_apart`."""
    while isinstance(value.owner, VIEW_OPS):
        value = value.owner.operands[0]
    return value


def are_apart(*buffers: SSAValue) -> bool:
    """Whether the IR shows that no two share memory. Those in one arena may, and those that come from a region."""
    roots = set()
    for root in map(buffer_of, buffers):
        while isinstance(root.owner, memref.ViewOp):
            root = buffer_of(root.owner.source)
        maker = root.owner.parent_op() if isinstance(root.owner, Block) else root.owner
        if root in roots or not isinstance(maker, memref.AllocOp | FuncOp | CallOp):
            return False
        roots.add(root)
    return True


def orders_zeros(op: Operation) -> bool:
    """Whether `op` is a maximum or minimum that must take -0 for less than +0, which costs time on every back end."""
    if not isinstance(op, arith.MaximumfOp | arith.MinimumfOp) or FastMathFlag.NO_SIGNED_ZEROS in op.fastmath.data:
        return False
    constants = (x.owner.value for x in op.operands if isinstance(x.owner, arith.ConstantOp))
    return not any(isinstance(constant, FloatAttr) and constant.value.data for constant in constants)


def shape_of(value: SSAValue) -> tuple[int, ...]:
    """The builtin shape, which is empty for a scalar."""
    return value.type.get_shape() if isinstance(value.type, TensorType | MemRefType) else ()


def element_type_of(value: SSAValue) -> Attribute:
    return value.type.element_type if isinstance(value.type, TensorType | MemRefType) else value.type


@lru_cache(maxsize=1024)
def _indexing_map(loop_count: int, subscripts: tuple[Subscript, ...]) -> AffineMapAttr:
    return AffineMapAttr(AffineMap(loop_count, 0, tuple(subscript.to_affine() for subscript in subscripts)))


def generic(
    inputs: Sequence[Access], output: Access, body: Block, loop_count: int, reductions: Collection[int] = ()
) -> GenericOp:
    parallel, reduction = IteratorTypeAttr.parallel(), IteratorTypeAttr.reduction()
    return GenericOp(
        [access.value for access in inputs],
        [output.value],
        Region(body),
        [access.indexing_map(loop_count) for access in (*inputs, output)],
        [reduction if loop in reductions else parallel for loop in range(loop_count)],
        [output.value.type] if isinstance(output.value.type, TensorType) else [],
    )
