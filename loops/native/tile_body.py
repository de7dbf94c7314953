"""The body of a tile computes one element of the output: the reduction loops, the epilogue and the store."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from xdsl.dialects import arith, memref, scf
from xdsl.dialects.builtin import DenseArrayBase, f32, i64
from xdsl.dialects.math import FmaOp
from xdsl.ir import Block, Operation, Region, SSAValue

from netwright.dialects import simd
from netwright.ir.functions import TILE
from netwright.ir.sizes import always_at_least, product
from netwright.loops.indices import Index
from netwright.loops.native.block_builder import BlockBuilder
from netwright.loops.native.flat_layout import FlatLoop, Operand
from netwright.loops.native.kernel import Addresses, NativeKernel
from netwright.loops.native.native_nest import NativeNest
from netwright.loops.native.supported_ops import REDUCTIONS
from netwright.loops.scalars import constant_op
from netwright.runtime.arrays import F32

LONGEST_SUM = 4096
"""A longer sum is split into partial sums, which keeps it accurate."""


def as_tile(op: scf.ParallelOp, rows: int, lanes: int) -> scf.ParallelOp:
    op.attributes[TILE] = DenseArrayBase.from_list(i64, [rows, lanes])
    return op


@dataclass(frozen=True)
class Prefetch:
    """The reduction loops prefetch `memory` from `address` on, `rate` elements in each iteration."""

    memory: SSAValue
    address: Index
    rate: Index

    def after(self, b: BlockBuilder, steps: Index) -> "Prefetch":
        return replace(self, address=b.indices.add(self.address, b.indices.mul(steps, self.rate)))


def store_element(
    kernel: NativeKernel, b: BlockBuilder, addresses: Addresses, prefetch: Prefetch | None = None
) -> None:
    nest, epilogue, output = kernel.nest, kernel.epilogue, kernel.output
    if nest.reductions:
        start = kernel.values[kernel.fill.inputs[0]] if kernel.fill else _load(b, output, addresses)
        value = _Reduction(kernel).over(b, kernel.plan.depth, {x: addresses[x] for x in kernel.inputs}, start, prefetch)
    else:
        value = _inline(kernel, b, nest, addresses, nest.yielded)[0]
    if epilogue:
        value = _inline(kernel, b, epilogue, addresses, epilogue.yielded, value)[0]
    b.add(memref.StoreOp.get(value, output.memory, [b.indices.value(addresses[output])]))


def _load(b: BlockBuilder, operand: Operand, addresses: Addresses) -> SSAValue:
    return b.add(memref.LoadOp.get(operand.memory, [b.indices.value(addresses[operand])])).res


def _inline(
    kernel: NativeKernel,
    b: BlockBuilder,
    nest: NativeNest,
    addresses: Addresses,
    wanted: Sequence[SSAValue],
    in_output: SSAValue | None = None,
) -> list[SSAValue]:
    """Clone the body of `nest` until the values `wanted` are defined."""
    values = dict(kernel.values)
    for argument, x in kernel.reads[nest].items():
        if in_output and x is kernel.output:
            values[argument] = in_output
        elif x in addresses:
            values[argument] = _load(b, x, addresses)
    ops = iter(nest.body.ops)
    while not values.keys() >= {*wanted}:
        b.add(next(ops).clone(values))
    return [values[value] for value in wanted]


class _Reduction:
    def __init__(self, kernel: NativeKernel) -> None:
        assert kernel.nest.accumulation is not None
        self.kernel, self.nest, (self.combine, self.term) = kernel, kernel.nest, kernel.nest.accumulation

    def over(
        self,
        b: BlockBuilder,
        axes: Sequence[FlatLoop],
        addresses: Addresses,
        total: SSAValue,
        prefetch: Prefetch | None,
    ) -> SSAValue:
        if not axes:
            return self.one_term(b, addresses, total, prefetch)
        extent, is_sum = self.kernel.index(axes[0].extent), isinstance(self.combine, arith.AddfOp)
        if not is_sum or self.nest.factors or always_at_least(LONGEST_SUM, product(axis.extent for axis in axes)):
            return self.steps(b, axes, extent, addresses, total, prefetch)
        longest = 1 if axes[1:] else LONGEST_SUM

        def add_part(b: BlockBuilder, start: Index, sums: Sequence[SSAValue]) -> list[SSAValue]:
            size = 1 if axes[1:] else b.indices.min(b.indices.sub(extent, start), longest)
            moved, zero = self.kernel.advanced(b, addresses, axes[:1], start), b.add(constant_op(F32, 0)).result
            return [b.add(arith.AddfOp(sums[0], self.steps(b, axes, size, moved, zero, None))).result]

        return b.loop((0, extent, longest), add_part, [total])[0]

    def steps(
        self,
        b: BlockBuilder,
        axes: Sequence[FlatLoop],
        count: Index,
        addresses: Addresses,
        total: SSAValue,
        prefetch: Prefetch | None,
    ) -> SSAValue:
        """A loop of `count` iterations over the first of `axes`."""
        kernel, (axis, *inner) = self.kernel, axes

        def step(b: BlockBuilder, n: Index, totals: Sequence[SSAValue]) -> list[SSAValue]:
            ahead = prefetch and prefetch.after(b, b.indices.mul(n, kernel.index(product(x.extent for x in inner))))
            return [self.over(b, inner, kernel.advanced(b, addresses, [axis], n), totals[0], ahead)]

        def lane(b: BlockBuilder, _: Index, n: Index) -> scf.ReduceOp:
            pair = Block(arg_types=[f32, f32])
            pair.add_op(both := self.combine.clone(dict(zip(self.combine.operands, pair.args))))
            pair.add_op(scf.ReduceReturnOp(both))
            terms = _inline(kernel, b, self.nest, kernel.advanced(b, addresses, [axis], n), [self.term])
            return scf.ReduceOp(terms, [Region(pair)])

        if kernel.plan.sums_across_lanes and not inner and type(self.combine) in REDUCTIONS:
            return as_tile(b.parallel([1, count], lane, [total]), 1, kernel.plan.lanes).results[0]
        return b.loop((0, count, 1), step, [total])[0]

    def one_term(self, b: BlockBuilder, addresses: Addresses, total: SSAValue, prefetch: Prefetch | None) -> SSAValue:
        if prefetch:
            b.add(simd.PrefetchOp.create(operands=[prefetch.memory, b.indices.value(prefetch.address)]))
        if self.nest.factors and isinstance(self.term.owner, Operation):
            lhs, rhs = _inline(self.kernel, b, self.nest, addresses, self.term.owner.operands)
            return b.add(FmaOp(lhs, rhs, total)).result
        return _inline(self.kernel, b, self.nest, addresses, self.nest.yielded, total)[0]
