"""A kernel is a linalg op with its fill and its epilogue. This finds its linearised operands and its schedule."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeAlias

from xdsl.dialects import arith, memref
from xdsl.dialects.builtin import MemRefType, f64, i64
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, SSAValue

from netwright.dialects import simd
from netwright.ir.functions import cpu_of
from netwright.loops.indices import Index
from netwright.loops.native.block_builder import BlockBuilder
from netwright.loops.native.flat_layout import FlatLayout, FlatLoop, Operand
from netwright.loops.native.native_nest import NativeNest
from netwright.loops.native.schedule import schedule
from netwright.loops.nests import Access, shape_of
from netwright.runtime.cpus import Cpu, cache_bytes
from netwright.support.errors import NetwrightError

Addresses: TypeAlias = dict[Operand, Index]


def _sized_for(nest: NativeNest, cpu: Cpu) -> Cpu:
    """`cpu`, with the tile that its registers can hold for this nest, and its real cache."""
    dots = [op for op in nest.body.ops if isinstance(op, simd.DotOp)]
    has_inner_sums = dots and nest.yielded[0].type != dots[0].result.type
    needs_temporaries = dots and cpu.name == "avx2" and not dots[0].small
    rows = cpu.tile_rows - 2 * bool(has_inner_sums or needs_temporaries)
    lanes = cpu.tile_lanes // (2 if nest.yielded[0].type in (f64, i64) else 1)
    return replace(cpu, tile_rows=rows, tile_lanes=lanes, cache_bytes=cache_bytes(cpu))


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
        self.epilogue, total = after[0] if after else None, self.nest.outputs[0]
        output = replace(total, value=nests[-1].outputs[0].value)
        own = {x for nest in nests for x in nest.op.operands} - self.values.keys()
        is_given = own <= {total.value} - {output.value}
        fits = is_given and len(after) < 2 and all(map(self._is_epilogue, after))
        if not fits or not all(nest.can_be_compiled for nest in nests):
            raise NetwrightError("a kernel is one nest, or a fill, a reduction and a nest that works on its result")
        # A buffer that the kernel allocates for its sums is only their registers.
        self.values[total.value] = self.values[output.value]

        layout = FlatLayout(self.top, self.values, self.nest)
        self.index, self.output = layout.sizes.index, layout.operand(output)
        self.operands_of: dict[SSAValue, Operand] = {}
        """The operand behind each argument of a nest's body, but for the `totals`."""
        self.totals: list[SSAValue] = [self.nest.body.args[-1]] * bool(self.nest.reductions)
        """The arguments that stand for the reduction's result."""
        self._read(layout, zip(self.nest.body.args, self.nest.accesses))
        self.inputs = [x for x in self.operands_of.values() if x is not self.output]
        for nest in after:
            self.totals += [argument for argument, x in zip(nest.body.args, nest.inputs) if x.value is total.value]
            seen = (tuple(s.substitute(output.subscripts) for s in x.subscripts) for x in nest.inputs)
            self._read(layout, zip(nest.body.args, (replace(x, subscripts=s) for x, s in zip(nest.inputs, seen))))
        self.operands = list(layout.operands.values())
        moving = self.nest.moving_loops(output)
        parallel, depth = layout.axes([*sorted(moving[:-1]), *moving[-1:]]), layout.axes(self.nest.reductions)
        self.plan = schedule(parallel, depth, self.inputs, self.operands, _sized_for(self.nest, cpu_of(function)))

    def _is_epilogue(self, nest: NativeNest) -> bool:
        total, result = self.nest.outputs[0].value, nest.outputs[0]
        is_in_step = all(x.subscripts == result.subscripts for x in nest.inputs if x.value is total)
        is_private = isinstance(total.owner, memref.AllocOp) and shape_of(total) == shape_of(result.value)
        is_apart = all(x.value is not result.value for x in self.nest.inputs)
        return bool(self.fill) and nest.is_map and is_in_step and is_apart and (is_private or total is result.value)

    def _read(self, layout: FlatLayout, reads: Iterable[tuple[SSAValue, Access]]) -> None:
        for argument, access in reads:
            if not isinstance(access.value.type, MemRefType):
                self.values[argument] = self.values[access.value]
            elif argument.first_use and argument not in self.totals:
                self.operands_of[argument] = layout.operand(access)

    def advanced(self, b: BlockBuilder, addresses: Addresses, axes: Sequence[FlatLoop], count: Index) -> Addresses:
        """`addresses` after `count` iterations of `axes`, of which the last moves fastest."""
        for axis in reversed(axes):
            count, steps = (0, count) if axis is axes[0] else b.indices.divmod(count, self.index(axis.extent))
            moves = {x: b.indices.mul(steps, self.index(axis.stride(x))) for x in addresses}
            addresses = {x: b.indices.add(address, moves[x]) for x, address in addresses.items()}
        return addresses
