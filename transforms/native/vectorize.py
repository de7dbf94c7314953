"""The body of a tile computes one element. The tile's rows are unrolled, and its columns become vector lanes.

A value that is uniform across rows or lanes is computed once. So a matrix product loads one vector of its right
operand, and one scalar of its left operand for each row, and keeps a vector of accumulators for each row.
A square tile transposes in registers what it reads along its rows. A short stride is a long load and a shuffle. Any
other tile that is not contiguous along its columns becomes plain loops.
"""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from xdsl.context import Context
from xdsl.dialects import arith, memref, scf, vector
from xdsl.dialects.builtin import (
    DenseArrayBase,
    IndexType,
    IntegerType,
    MemRefType,
    ModuleOp,
    NoneAttr,
    StringAttr,
    VectorType,
    i1,
    i64,
)
from xdsl.dialects.math import FmaOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from netwright.dialects import simd
from netwright.ir.functions import TILE, native_functions
from netwright.ir.types import dtype_of
from netwright.loops.indices import Index, as_index
from netwright.loops.native.block_builder import BlockBuilder
from netwright.loops.native.supported_ops import LANEWISE, LONGEST_STRIDE, REDUCTIONS
from netwright.loops.scalars import constant_op
from netwright.rewrite.pass_registry import define_pass

FEWEST_LANES, TAIL_LANES = 4, 8
_IDENTITIES = {"add": -0.0, "mul": 1}

_ON_VECTORS: dict[type[Operation], type[Operation]] = {
    arith.CmpfOp: simd.CmpfOp,
    arith.CmpiOp: simd.CmpiOp,
    arith.SelectOp: simd.VectorSelectOp,
    FmaOp: vector.FMAOp,
}


def _stride(index: SSAValue, counter: SSAValue) -> Index | None:
    """By how much `index` grows with `counter`, if it is a sum in which that comes at most once."""
    if index is counter or not isinstance(op := index.owner, Operation) or op.parent is not counter.owner:
        return int(index is counter)
    strides = [_stride(x, counter) for x in op.operands]
    match op, strides:
        case arith.AddiOp(), [0, stride] | [stride, 0]:
            return stride
        case arith.MuliOp(rhs=factor), [1, 0]:
            return as_index(factor)
    return None if any(stride != 0 for stride in strides) else 0


def _transposed_loads(tile: scf.ParallelOp, side: int) -> dict[Operation, Index]:
    """Those that are contiguous along the rows and not along the columns, each with its stride there."""
    row, column = tile.body.block.args
    loads = (op for op in tile.body.ops if isinstance(op, memref.LoadOp) and len(op.indices) == 1)
    strides = {op: _stride(op.indices[0], column) for op in loads if _stride(op.indices[0], row) == 1}
    return {op: x for op, x in strides.items() if x is not None and x not in (0, 1) and side.bit_count() == 1}


def _is_row_major(buffer: SSAValue) -> bool:
    return isinstance(buffer.type, MemRefType) and isinstance(buffer.type.layout, NoneAttr)


def _varying(tile: scf.ParallelOp, transposed: Container[Operation]) -> dict[SSAValue, int | None] | None:
    """The values that are not uniform, or None if one cannot be vectorised. An index has its stride, if known."""
    varying: dict[SSAValue, int | None] = {tile.body.block.args[1]: 1}
    for op in tile.body.walk():
        moving = [operand for operand in op.operands if operand in varying]
        stride = None
        if isinstance(op, scf.ForOp):
            fits = not varying.keys() & {op.lb, op.ub, op.step}
            varying.update(dict.fromkeys([*op.body.block.args[1:], *op.results]))
        elif isinstance(op, memref.LoadOp | memref.StoreOp):
            fits = varying.keys().isdisjoint(op.indices[:-1]) and (len(op.indices) == 1 or _is_row_major(op.memref))
            step = varying.get(op.indices[-1], 0) if op.indices else 0
            fits &= step in (range(LONGEST_STRIDE + 1) if isinstance(op, memref.LoadOp) else [1]) or op in transposed
        elif any(isinstance(operand.type, IndexType) for operand in moving):
            fits = isinstance(op, arith.AddiOp | arith.MuliOp) and len(moving) == 1
            factor = as_index(op.rhs) if isinstance(op, arith.MuliOp) else 1
            stride = step * factor if (step := varying[moving[0]]) and factor and isinstance(factor, int) else None
        else:
            fits = isinstance(op, scf.YieldOp | scf.ReduceOp) or not (op.regions or moving) or isinstance(op, LANEWISE)
        if not fits:
            return None
        varying.update(dict.fromkeys(op.results if moving else (), stride))
    return varying


def _transpose(b: BlockBuilder, vectors: list[SSAValue]) -> list[SSAValue]:
    """Each round swaps the two off-diagonal quarters of blocks that are half as large as in the last."""
    side, type = len(vectors), vectors[0].type
    assert isinstance(type, VectorType)
    for half in (side >> round for round in range(1, side.bit_length())):
        masks = [[(n & ~half) + upper + side * bool(n & half) for n in range(side)] for upper in (0, half)]
        pairs = ((vectors[n & ~half], vectors[n | half], masks[bool(n & half)]) for n in range(side))
        vectors = [
            b.add(vector.ShuffleOp(x, y, DenseArrayBase.from_list(i64, mask), result_type=type)).result
            for x, y, mask in pairs
        ]
    return vectors


@dataclass
class _Lanes:
    """One pass over the body. Each old value has a new one for each row, or one for all. An index is that of lane 0."""

    varying: Mapping[SSAValue, int | None]
    count: int
    mask: SSAValue | None
    rows: int
    values: dict[SSAValue, list[SSAValue]]
    transposed: Mapping[Operation, Index]

    def get(self, value: SSAValue, row: int) -> SSAValue:
        known = self.values.get(value, [value])
        return known[row % len(known)]

    def broadcast(self, b: BlockBuilder, value: SSAValue, row: int) -> SSAValue:
        new = self.get(value, row)
        if value in self.varying or not self.varying:
            return new
        return b.indices.once((new, self.count), lambda: vector.BroadcastOp(new, VectorType(new.type, [self.count])))

    def run(self, b: BlockBuilder, block: Block) -> list[SSAValue]:
        """Gives the terminator's operands, each for every row."""
        *ops, end = block.ops
        for op in ops:
            if isinstance(op, scf.ForOp):
                self.loop(b, op)
                continue
            if isinstance(op, memref.LoadOp) and op in self.transposed and self.varying:
                self.values[op.res] = self.load_transposed(b, op)
                continue
            rows = max((len(self.values.get(operand, ())) for operand in op.operands), default=1) or 1
            copies = [b.add(self.convert(b, op, row)) for row in range(rows)]
            self.values.update((old, [new.results[i] for new in copies]) for i, old in enumerate(op.results))
        return [self.broadcast(b, value, row) for value in end.operands for row in range(self.rows)]

    def load_transposed(self, b: BlockBuilder, op: memref.LoadOp) -> list[SSAValue]:
        corner, stride, type = self.get(op.indices[0], 0), self.transposed[op], VectorType(op.res.type, [self.rows])
        stride = stride if isinstance(stride, int) else self.get(stride, 0)
        starts = (b.indices.value(b.indices.add(corner, b.indices.mul(stride, n))) for n in range(self.count))
        return _transpose(b, [b.add(vector.LoadOp(op.memref, [start], type)).result for start in starts])

    def load_strided(self, b: BlockBuilder, operands: list[SSAValue], type: VectorType, stride: int) -> Operation:
        """All from the first element to the last, and then those that are wanted."""
        lanes, indices = self.count * stride, b.indices
        count = cast(Operation, self.mask.owner).operands[0] if self.mask else self.count
        length = indices.value(indices.sub(indices.mul(count, stride), stride - 1))
        mask = indices.once((length, "mask", lanes), lambda: vector.CreateMaskOp([length], VectorType(i1, [lanes])))
        zero = indices.once(type.element_type, lambda: constant_op(dtype_of(type.element_type), 0))
        zeros = indices.once((zero, lanes), lambda: vector.BroadcastOp(zero, VectorType(zero.type, [lanes])))
        whole = b.add(vector.MaskedLoadOp(operands[0], operands[1:], mask, zeros)).result
        return vector.ShuffleOp(whole, whole, DenseArrayBase.from_list(i64, range(0, lanes, stride)), result_type=type)

    def loop(self, b: BlockBuilder, op: scf.ForOp) -> None:
        def by_rows(old: Sequence[SSAValue], new: Sequence[SSAValue]) -> None:
            self.values.update((x, list(new[i * self.rows : (i + 1) * self.rows])) for i, x in enumerate(old))

        def body(b: BlockBuilder, counter: Index, carried: Sequence[SSAValue]) -> list[SSAValue]:
            self.values[op.body.block.args[0]] = [b.indices.value(counter)]
            by_rows(op.body.block.args[1:], carried)
            return self.run(b, op.body.block)

        initial = [self.broadcast(b, value, row) for value in op.iter_args for row in range(self.rows)]
        by_rows(op.results, b.loop((self.get(op.lb, 0), self.get(op.ub, 0), self.get(op.step, 0)), body, initial))

    def convert(self, b: BlockBuilder, op: Operation, row: int) -> Operation:
        operands = [self.get(operand, row) for operand in op.operands]
        if self.varying.keys().isdisjoint(op.operands) or IndexType() in op.result_types:
            return op.clone(dict(zip(op.operands, operands)))
        if isinstance(op, memref.StoreOp):
            value, (_, memory, *index) = self.broadcast(b, op.value, row), operands
            return (
                vector.MaskedStoreOp(memory, index, self.mask, value)
                if self.mask
                else vector.StoreOp(value, memory, index)
            )
        type = VectorType(op.results[0].type, [self.count])
        if isinstance(op, memref.LoadOp) and (stride := self.varying[op.indices[-1]]) and stride > 1:
            return self.load_strided(b, operands, type, stride)
        if isinstance(op, memref.LoadOp) and self.mask:
            zero = b.indices.once(op.res.type, lambda: constant_op(dtype_of(op.res.type), 0))
            return vector.MaskedLoadOp(operands[0], operands[1:], self.mask, self.broadcast(b, zero, 0))
        if isinstance(op, memref.LoadOp):
            return vector.LoadOp(operands[0], operands[1:], type)
        kind, operands = _ON_VECTORS.get(op.__class__, op.__class__), [self.broadcast(b, x, row) for x in op.operands]
        if kind in simd.CASTS.values():
            name = StringAttr(op.name.removeprefix("arith."))
            return simd.VectorCastOp.create(operands=operands, result_types=[type], properties={"kind": name})
        properties = {name: x for name, x in op.properties.items() if kind is op.__class__ or name == "predicate"}
        return kind.create(operands=operands, result_types=[type], properties=properties)


class _Tile:
    def __init__(self, op: scf.ParallelOp, shape: DenseArrayBase[IntegerType]) -> None:
        self.op, self.body = op, op.body.block
        self.rows, self.lanes = shape.get_values()
        self.row_count, self.columns = map(as_index, op.upperBound)
        if isinstance(self.columns, int) and self.columns < self.lanes:
            self.lanes = 1 << max(self.columns - 1, 0).bit_length()
        self.transposed = _transposed_loads(op, self.rows) if self.rows == self.lanes and not op.results else {}
        self.varying = _varying(op, self.transposed) if self.lanes >= FEWEST_LANES else None

    def step(self, b: BlockBuilder, column: Index, lanes: int, mask: SSAValue | None = None) -> list[SSAValue]:
        # Rows past the end repeat the last. All rows load before any stores, so that does no harm.
        last = b.indices.sub(self.row_count, 1)
        rows = [b.indices.value(b.indices.min(row, last) if row else 0) for row in range(self.rows)]
        values: dict[SSAValue, list[SSAValue]] = dict(zip(self.body.args, (rows, [b.indices.value(column)])))
        varying = self.varying if lanes > 1 and self.varying else {}
        return _Lanes(varying, lanes, mask, self.rows, values, self.transposed).run(b, self.body)

    def build(self, b: BlockBuilder) -> Sequence[SSAValue]:
        rest = b.indices.divmod(self.columns, self.lanes)[1] if self.varying else self.columns
        whole = b.indices.sub(self.columns, rest)
        if self.op.results:
            return self.reduce(b, whole)
        if self.transposed and self.row_count != self.rows:
            is_square = b.indices.compare("eq", self.row_count, self.rows)
            whole = b.add(arith.SelectOp(is_square, b.indices.value(whole), b.indices.value(0))).result
        b.loop((0, whole, self.lanes), lambda b, column, _: self.step(b, column, self.lanes))

        def masked(b: BlockBuilder) -> None:
            mask = b.add(vector.CreateMaskOp([b.indices.value(rest)], VectorType(i1, [self.lanes])))
            self.step(b, whole, self.lanes, mask.results[0])

        if self.transposed or not self.varying:
            b.loop((whole, self.columns, 1), lambda b, column, _: self.step(b, column, 1))
        elif isinstance(rest, SSAValue):
            b.only_if(b.indices.compare("ne", rest, 0), masked)
        elif rest >= FEWEST_LANES and rest.bit_count() == 1:
            self.step(b, whole, rest)
        elif rest:
            masked(b)
        return []

    def reduce(self, b: BlockBuilder, whole: Index) -> Sequence[SSAValue]:
        """A vector loop, one of shorter vectors, and then a scalar loop for the remainder."""
        assert self.body.last_op is not None
        (combining, _), (total,) = self.body.last_op.regions[0].ops, self.op.initVals
        kind = REDUCTIONS[type(combining)]

        def combine(b: BlockBuilder, *pair: SSAValue) -> SSAValue:
            return b.add(
                combining.create(operands=pair, result_types=[pair[0].type], properties=combining.properties)
            ).results[0]

        def steps(start: Index, stop: Index, lanes: int, total: SSAValue) -> SSAValue:
            return b.loop(
                (start, stop, lanes), lambda b, n, sums: [combine(b, *sums, *self.step(b, n, lanes))], [total]
            )[0]

        def in_lanes(first: Index, stop: Index, lanes: int, total: SSAValue) -> SSAValue:
            if first == stop:
                return total
            # Every other kind may take the total again.
            start = b.add(constant_op(dtype_of(total.type), _IDENTITIES[kind])) if kind in _IDENTITIES else total
            sums = steps(first, stop, lanes, b.add(vector.BroadcastOp(start, VectorType(total.type, [lanes]))).vector)
            how = {"kind": vector.CombiningKindAttr(vector.CombiningKindFlag(kind))}
            # The constructor gives the result the wrong type.
            across = b.add(vector.ReductionOp.create(operands=[sums], result_types=[total.type], properties=how))
            return combine(b, total, across.results[0])

        total = in_lanes(0, whole, self.lanes, total)
        if self.varying and self.lanes > TAIL_LANES:
            first, whole = whole, b.indices.sub(self.columns, b.indices.divmod(self.columns, TAIL_LANES)[1])
            total = in_lanes(first, whole, TAIL_LANES, total)
        return [steps(whole, self.columns, 1, total)]


@define_pass("vectorize")
class Vectorize(ModulePass):
    """Turn each tile into vector ops, with its rows unrolled and a mask for its last columns."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for each in [each for function in native_functions(op).values() for each in function.walk()]:
            if isinstance(each, scf.ParallelOp) and isinstance(shape := each.attributes.get(TILE), DenseArrayBase):
                builder = BlockBuilder(Block())
                results = _Tile(each, shape).build(builder)
                ops = [builder.block.detach_op(new) for new in list(builder.block.ops)]
                Rewriter.replace_op(each, ops, results)
