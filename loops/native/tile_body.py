"""The body of a tile computes one element of the output: the reduction loops, the epilogue and the store."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from xdsl.dialects import arith, memref, scf
from xdsl.dialects.builtin import DenseArrayBase, i64
from xdsl.dialects.math import FmaOp
from xdsl.ir import Block, Operation, Region, SSAValue

from netwright.dialects import simd
from netwright.ir.functions import TILE
from netwright.ir.sizes import always_at_least, product
from netwright.ir.types import dtype_of
from netwright.loops.indices import Index, as_index
from netwright.loops.native.block_builder import BlockBuilder
from netwright.loops.native.flat_layout import FlatLoop, Operand
from netwright.loops.native.kernel import Addresses, NativeKernel
from netwright.loops.native.supported_ops import REDUCTIONS
from netwright.loops.scalars import constant_op

LONGEST_SUM = 4096
"""A longer sum is split into partial sums, which keeps it accurate."""


def as_tile(op: scf.ParallelOp, rows: int, lanes: int) -> scf.ParallelOp:
    op.attributes[TILE] = DenseArrayBase.from_list(i64, [rows, lanes])
    return op


@dataclass(frozen=True)
class Prefetch:
    """Each iteration of the reduction loops prefetches `count` more places of `memory`, `rate` elements apart."""

    memory: SSAValue
    address: Index
    rate: Index
    count: int

    def after(self, b: BlockBuilder, steps: Index) -> "Prefetch":
        return replace(self, address=b.indices.add(self.address, b.indices.product([steps, self.rate, self.count])))

    def emit(self, b: BlockBuilder) -> None:
        for number in range(self.count):
            address = b.indices.add(self.address, b.indices.mul(self.rate, number))
            b.add(simd.PrefetchOp.create(operands=[self.memory, b.indices.value(address)]))


def store_element(
    kernel: NativeKernel, b: BlockBuilder, addresses: Addresses, prefetch: Prefetch | None = None
) -> None:
    last, output, total = kernel.epilogue or kernel.nest, kernel.output, None
    if kernel.nest.reductions:
        total = kernel.values[kernel.fill.inputs[0]] if kernel.fill else _load(b, output, addresses)
        total = _Reduction(kernel).over(b, kernel.plan.depth, {x: addresses[x] for x in kernel.inputs}, total, prefetch)
    value = total if total and not kernel.epilogue else _Element(kernel, b, addresses, total)[last.yielded[0]]
    b.add(memref.StoreOp.get(value, output.memory, [b.indices.value(addresses[output])]))


def _load(b: BlockBuilder, operand: Operand, addresses: Addresses) -> SSAValue:
    return b.add(memref.LoadOp.get(operand.memory, [b.indices.value(addresses[operand])])).res


class _Element(dict[SSAValue, SSAValue]):
    """The values of a nest's body at `addresses`. Each is loaded or computed when it is first needed."""

    def __init__(self, kernel: NativeKernel, b: BlockBuilder, addresses: Addresses, total: SSAValue | None) -> None:
        super().__init__(kernel.values | (dict.fromkeys(kernel.totals, total) if total else {}))
        self._operands, self._b, self._addresses = kernel.operands_of, b, addresses

    def __missing__(self, wanted: SSAValue) -> SSAValue:
        stack = [wanted]  # A body can be too long for recursion.
        while stack:
            if (value := stack.pop()) in self:
                continue
            if not isinstance(op := value.owner, Operation):
                self[value] = _load(self._b, self._operands[value], self._addresses)
            elif missing := [x for x in reversed(op.operands) if x not in self]:
                stack += [value, *missing]
            else:
                self._b.add(op.clone(self))
        return self[wanted]

    def added(self, combine: Operation, total: SSAValue, term: SSAValue) -> SSAValue:
        """total + term. Each product in the term goes straight into the total, and so needs no register."""
        match term.owner:
            case arith.MulfOp(lhs=lhs, rhs=rhs):
                return self._b.add(FmaOp(self[lhs], self[rhs], total)).result
            case simd.DotOp(lhs=lhs, rhs=rhs, addend=addend) as dot:
                total = total if as_index(addend) == 0 else self.added(combine, total, addend)
                return self._b.add(dot.clone({lhs: self[lhs], rhs: self[rhs], addend: total})).result
            case arith.AddfOp(lhs=lhs, rhs=rhs) if isinstance(rhs.owner, arith.MulfOp):
                return self.added(combine, self.added(combine, total, lhs), rhs)
        return self._b.add(combine.clone(dict(zip(combine.operands, (total, self[term]))))).results[0]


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
        is_product = self.nest.factors or any(x.panel for x in addresses)
        if not is_sum or is_product or always_at_least(LONGEST_SUM, product(axis.extent for axis in axes)):
            return self.steps(b, axes, extent, addresses, total, prefetch)
        longest = 1 if axes[1:] else LONGEST_SUM

        def add_part(b: BlockBuilder, start: Index, sums: Sequence[SSAValue]) -> list[SSAValue]:
            size = 1 if axes[1:] else b.indices.min(b.indices.sub(extent, start), longest)
            moved, zero = (
                self.kernel.advanced(b, addresses, axes[:1], start),
                b.add(constant_op(dtype_of(total.type), 0)).result,
            )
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
            pair = Block(arg_types=[total.type] * 2)
            pair.add_op(both := self.combine.clone(dict(zip(self.combine.operands, pair.args))))
            pair.add_op(scf.ReduceReturnOp(both))
            term = _Element(kernel, b, kernel.advanced(b, addresses, [axis], n), None)[self.term]
            return scf.ReduceOp([term], [Region(pair)])

        if kernel.plan.sums_across_lanes and not inner and type(self.combine) in REDUCTIONS:
            return as_tile(b.parallel([1, count], lane, [total]), 1, kernel.plan.lanes).results[0]
        return b.loop((0, count, 1), step, [total])[0]

    def one_term(self, b: BlockBuilder, addresses: Addresses, total: SSAValue, prefetch: Prefetch | None) -> SSAValue:
        if prefetch:
            prefetch.emit(b)
        element = _Element(self.kernel, b, addresses, total)
        if isinstance(self.combine, arith.AddfOp | arith.AddiOp):
            return element.added(self.combine, total, self.term)
        return element[self.nest.yielded[0]]
