"""A kernel is a linalg op with its fill and its epilogue. This finds its linearised operands and its schedule."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

from xdsl.dialects import arith
from xdsl.dialects.builtin import MemRefType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, SSAValue

from netwright.ir.functions import cpu_of
from netwright.loops.indices import Index
from netwright.loops.native.block_builder import BlockBuilder
from netwright.loops.native.flat_layout import FlatLayout, FlatLoop, Operand
from netwright.loops.native.native_nest import NativeNest
from netwright.loops.native.schedule import schedule
from netwright.loops.nests import Access
from netwright.support.errors import NetwrightError

Addresses: TypeAlias = dict[Operand, Index]


class NativeKernel:
    """`top` builds the function's new body, and `values` maps the old arguments and constants into it."""

    def __init__(self, function: FuncOp, nests: list[NativeNest]) -> None:
        self.top = BlockBuilder(Block(arg_types=function.body.block.arg_types))
        self.values: dict[SSAValue, SSAValue] = dict(zip(function.args, self.top.block.args))
        for op in function.body.ops:
            if isinstance(op, arith.ConstantOp):
                self.top.add(op.clone(self.values))
        self.fill = nests[1].fill if nests[1:] else None
        self.nest, *after = nests[bool(self.fill) :]
        output = self.nest.outputs[0]
        is_in_place = all(self.fill and x.is_map and x.outputs[0].value is output.value for x in after)
        if len(after) > 1 or not is_in_place or not all(nest.can_be_compiled for nest in nests):
            raise NetwrightError("a kernel is one nest, or a fill, a reduction and a nest that works on its result")

        layout = FlatLayout(self.top, self.values, self.nest)
        self.index, self.output = layout.sizes.index, layout.operand(output)
        self.reads = {self.nest: self._operands(layout, self.nest, self.nest.accesses)}
        """For each nest, the operand behind each argument that its body uses."""
        self.epilogue = after[0] if after else None
        for nest in after:
            seen = [
                replace(x, subscripts=tuple(s.substitute(output.subscripts) for s in x.subscripts)) for x in nest.inputs
            ]
            self.reads[nest] = self._operands(layout, nest, seen)
        self.operands = list(layout.operands.values())
        self.inputs = [x for x in self.reads[self.nest].values() if x is not self.output]
        moving = self.nest.moving_loops(output)
        parallel, depth = layout.axes([*sorted(moving[:-1]), *moving[-1:]]), layout.axes(self.nest.reductions)
        self.plan = schedule(parallel, depth, self.inputs, self.operands, cpu_of(function))

    def _operands(self, layout: FlatLayout, nest: NativeNest, accesses: Sequence[Access]) -> dict[SSAValue, Operand]:
        operands: dict[SSAValue, Operand] = {}
        for argument, access in zip(nest.body.args, accesses):
            if not isinstance(access.value.type, MemRefType):
                self.values[argument] = self.values[access.value]
            elif argument.first_use:
                operands[argument] = layout.operand(access)
        return operands

    def advanced(self, b: BlockBuilder, addresses: Addresses, axes: Sequence[FlatLoop], count: Index) -> Addresses:
        """`addresses` after `count` iterations of `axes`, of which the last moves fastest."""
        for axis in reversed(axes):
            count, steps = (0, count) if axis is axes[0] else b.indices.divmod(count, self.index(axis.extent))
            moves = {x: b.indices.mul(steps, self.index(axis.stride(x))) for x in addresses}
            addresses = {x: b.indices.add(address, moves[x]) for x, address in addresses.items()}
        return addresses
