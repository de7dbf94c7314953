"""B[k, n] = P[n floordiv w, k, n mod w]: the right side of a matrix product, in panels as wide as a register tile.

The innermost loop then reads it in order. A weight is packed now, and any other operand at run time.
A large left side that is transposed is copied into rows.
"""

import numpy as np
from xdsl.context import Context
from xdsl.dialects import memref, scf
from xdsl.dialects.builtin import MemRefType, ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.dialects.linalg.ops import GenericOp
from xdsl.ir import BlockArgument, Operation, SSAValue
from xdsl.passes import ModulePass

from netwright.ir import functions
from netwright.ir.constants import ArgumentData, Constant
from netwright.ir.long_lists import pending_argument, set_arguments
from netwright.ir.placement import native_target
from netwright.ir.types import builtin_shape
from netwright.loops.copies import copying
from netwright.loops.indices import IndexBuilder, dynamic
from netwright.loops.native.native_nest import NativeNest, Packed
from netwright.loops.nests import Access, Subscript, element_type_of, shape_of
from netwright.loops.weights import hand_down_weights
from netwright.rewrite.pass_registry import define_pass
from netwright.runtime.allocators import HeapAllocator
from netwright.runtime.arrays import Array
from netwright.runtime.cpus import cpu_for

WORTH_A_COPY = 256
"""From this many rows and this reduction length on, packing a row-major matrix saves more time than it takes."""


def _right_side(nest: NativeNest) -> list[Access]:
    is_free = nest.can_be_compiled and not any(isinstance(x, Packed) for x in nest.inputs)
    reads = nest.right_side if is_free else []
    is_plain = all(
        x.is_direct and [s.steps for s in x.subscripts] == [s.steps for s in reads[0].subscripts] for x in reads
    )
    return reads if is_plain and (len(reads) == 1 or not nest.factors) else []


def _gains_from_a_copy(nest: NativeNest, rhs: Access) -> bool:
    *outer, column = nest.moving_loops(nest.outputs[0])
    if not (rows := [loop for loop in outer if loop not in rhs.loops]):
        return False
    extents = [max(map(nest.extent, loops), key=lambda n: n if n >= 0 else np.inf) for loops in (rows, nest.reductions)]
    return nest.moving_loops(rhs)[-1] != column or all(not 0 <= extent < WORTH_A_COPY for extent in extents)


def _transposed_left_side(nest: NativeNest) -> Access | None:
    """As in a weight's gradient. Each step of the reduction would read another cache line, once for every panel."""
    if nest.factors is None or not (rhs := _right_side(nest)):
        return None
    lhs, column = nest.factors[nest.factors[0] in rhs], nest.moving_loops(nest.outputs[0])[-1]
    is_across = lhs.is_direct and not {*nest.moving_loops(lhs)[-1:]} <= {*nest.reductions}
    is_deep = any(not 0 <= nest.extent(loop) < WORTH_A_COPY for loop in nest.reductions)
    return lhs if is_across and is_deep and nest.extent(column) >= WORTH_A_COPY else None


def _is_in_a_task(op: Operation) -> bool:
    """Whoever cut the work into tasks has laid it out too."""
    parent = op.parent_op()
    return parent is not None and (isinstance(parent, scf.ParallelOp) or _is_in_a_task(parent))


def _in_panels(matrix: Array, width: int) -> Array:
    *rows, columns = matrix.shape
    full, shape = columns // width, (-(-columns // width), *rows, width)
    panels = HeapAllocator().allocate(int(np.prod(shape)) * matrix.itemsize).view(matrix.dtype).reshape(shape)
    panels[:full] = np.moveaxis(matrix[..., : full * width].reshape(*rows, full, width), -2, 0)
    panels[full:] = 0
    panels[full:, ..., : columns % width] = matrix[..., full * width :]
    return panels


class _Packer:
    def __init__(self, function: FuncOp) -> None:
        self.function = function
        self.tags = dict(zip(function.args, functions.argument_tags(function)))
        self.weights: dict[tuple[object, ...], BlockArgument] = {}

    def pack(self, nest: NativeNest, reads: list[Access], width: int) -> None:
        rhs, column = reads[0], nest.moving_loops(nest.outputs[0])[-1]
        while 0 < nest.extent(column) <= width // 2:
            width //= 2
        order = [*(loop for loop in sorted(rhs.loops) if loop != column), column]
        if isinstance(rhs.value, BlockArgument) and functions.WEIGHT in self.tags.get(rhs.value, ()):
            # Where one step reads several elements of a column, those lie side by side.
            loops = [subscript.loop for subscript in rhs.subscripts]
            fixed = [axis for axis, loop in enumerate(loops) if loop is None and shape_of(rhs.value)[axis] != 1]
            axes = (*map(loops.index, order[:-1]), *fixed, loops.index(column))
            panels = self.weight(rhs.value, axes, width)
            for read in reads:
                new = Packed(panels, (Subscript(), *(read.subscripts[axis] for axis in axes)), width)
                NativeNest(nest.op).redirect(read, new)
        elif nest.factors and _gains_from_a_copy(nest, rhs):
            nest.redirect(rhs, _packed(self.copy(nest, rhs, order, width), order, width))

    def weight(self, argument: BlockArgument, axes: tuple[int, ...], width: int) -> SSAValue:
        """With `axes` in this order. All others have one element."""
        if (key := (argument, axes, width)) not in self.weights:
            data = self.tags[argument][functions.WEIGHT]
            assert isinstance(data, ArgumentData)

            def arrange(array: Array) -> Array:
                matrix = array[*(slice(None) if axis in axes else 0 for axis in range(array.ndim))]
                return _in_panels(matrix.transpose([sorted(axes).index(axis) for axis in axes]), width)

            panels = Constant(arrange(data.data.array))
            if len({use.operation for use in argument.uses}) == 1:
                data.data.release(panels, arrange)
            block, type = self.function.body.block, MemRefType(element_type_of(argument), panels.array.shape)
            new = self.weights[key] = pending_argument(block, type)
            new.name_hint, self.tags[new] = "panels", {functions.WEIGHT: ArgumentData(panels)}
        return self.weights[key]

    def put_in_rows(self, nest: NativeNest, lhs: Access) -> None:
        order = sorted(lhs.loops, key=lambda loop: (loop in nest.reductions, loop))
        nest.redirect(lhs, Access.over(self.copy(nest, lhs, order), order))

    def copy(self, nest: NativeNest, read: Access, order: list[int], width: int = 0) -> SSAValue:
        """In panels, if they have a `width`."""
        start, block = nest.fill or nest.op, nest.op.parent
        assert block is not None
        indices = IndexBuilder(lambda op: block.insert_op_before(op, start))
        *rows, columns = (indices.size_of(*nest.extent_source(loop)) for loop in order)
        shape = [indices.ceildiv(columns, width, is_signed=True), *rows, width] if width else [*rows, columns]
        alloc = memref.AllocOp(dynamic(shape), [], MemRefType(element_type_of(read.value), builtin_shape(shape)))
        loops = list(range(len(order)))
        target = _packed(alloc.memref, loops, width) if width else Access.over(alloc.memref, loops)
        copy = copying(nest, read, order, target)
        alloc.location = copy.location = nest.op.location
        block.insert_ops_before([alloc, copy], start)
        return alloc.memref

    def finish(self) -> None:
        set_arguments(self.function.body.block, list(self.tags))
        self.function.arg_attrs = functions.tags_attr([self.tags[argument] for argument in self.function.args])


def _packed(value: SSAValue, order: list[int], width: int) -> Packed:
    return Packed(value, (Subscript(), *map(Subscript.of_loop, order)), width)


@define_pass("pack-operands")
class PackOperands(ModulePass):
    """Put the right side of each native matrix product into panels: a weight now, and any other at run time."""

    cpu: str = ""
    """Such as `avx2` or `neon`; by default this machine's."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        is_changed = False
        for function in functions.defined_functions(op):
            packer = _Packer(function)
            for each in list(function.walk()):
                target = native_target(each)
                if not target or not isinstance(each, GenericOp) or _is_in_a_task(each):
                    continue
                if lhs := _transposed_left_side(nest := NativeNest(each)):
                    packer.put_in_rows(nest, lhs)
                    nest = NativeNest(each)
                if rhs := _right_side(nest):
                    packer.pack(nest, rhs, cpu_for(target, self.cpu).tile_lanes)
            if packer.weights:
                packer.finish()
                is_changed = True
        if is_changed:
            hand_down_weights(functions.defined_functions(op))
