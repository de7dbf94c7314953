"""A reduction and the element-wise op after it are one kernel, which finishes each result while it is in a register."""

from typing import cast

from xdsl.dialects import memref
from xdsl.dialects.linalg.ops import FillOp, GenericOp
from xdsl.ir import Operation
from xdsl.rewriter import InsertPoint, Rewriter

from netwright.ir.effects import is_pure
from netwright.ir.placement import native_target
from netwright.loops.native.native_nest import NativeNest
from netwright.loops.nests import VIEW_OPS, Access, buffer_of, element_type_of, shape_of


def _only_writes_elsewhere(op: Operation, nest: NativeNest) -> bool:
    """Whether `nest` can be moved past `op`."""
    if isinstance(op, FillOp):
        return buffer_of(op.outputs[0]) not in map(buffer_of, nest.op.operands)
    return isinstance(op, (*VIEW_OPS, memref.AllocOp, memref.DimOp)) or (is_pure(op) and not op.regions)


def _epilogue(nest: NativeNest) -> NativeNest | None:
    """The next op, if it can be fused into the reduction `nest` while each result is still in a register."""
    total, op = nest.outputs[0], nest.op.next_op
    while op and _only_writes_elsewhere(op, nest):
        op = op.next_op
    if not isinstance(op, GenericOp) or native_target(op) != native_target(nest.op) or not total.is_permutation:
        return None
    after = NativeNest(op)
    reads = [x for x in after.inputs if buffer_of(x.value) is buffer_of(total.value)]
    if not after.is_map or not after.can_be_compiled or len(reads) != 1 or reads[0].value is not total.value:
        return None
    (read,), result = reads, after.outputs[0].value
    last = after.moving_loops(after.outputs[0])[-1:]
    is_in_step = read.is_permutation and len(read.loops) == len(after.loops) and after.moving_loops(read)[-1:] == last
    is_along_rows = all(after.moving_loops(x)[-1:] == last or not {*last} & {*x.loops} for x in after.inputs)
    is_private = {use.operation for use in total.value.uses} == {nest.fill, nest.op, op}
    # Planned buffers may share memory, which only the order of their ops keeps apart.
    is_unplanned = isinstance(total.value.owner, memref.AllocOp) and isinstance(buffer_of(result).owner, memref.AllocOp)
    is_unplanned |= result is total.value and (
        op is nest.op.next_op or isinstance(buffer_of(result).owner, memref.AllocaOp)
    )
    if _changes_type(nest, after):
        others = [x.value for x in nest.inputs]
        is_in_step = is_in_step and read.subscripts == after.outputs[0].subscripts
        is_in_step = is_in_step and shape_of(result) == shape_of(total.value)
    else:
        others = [x.value for x in (*nest.inputs, *after.inputs) if x != read]
    is_free = is_unplanned and buffer_of(result) not in map(buffer_of, others)
    return after if is_in_step and is_along_rows and is_free and (is_private or result is total.value) else None


def _changes_type(nest: NativeNest, after: NativeNest) -> bool:
    """The sums then get a buffer inside the kernel, which `tile-kernels` leaves in registers."""
    return element_type_of(nest.outputs[0].value) != element_type_of(after.outputs[0].value)


def _share_the_output(nest: NativeNest, after: NativeNest) -> None:
    """Let the reduction sum into the output of its epilogue, which then works in place."""
    total, result = nest.outputs[0], after.outputs[0]
    read = next(x for x in after.inputs if x.value is total.value)
    assert nest.fill is not None
    nest.fill.operands[1] = result.value
    moved = Access(result.value, tuple(total.subscripts[read.loops.index(loop)] for loop in after.loops))
    nest.redirect(total, moved)
    after.redirect(read, result)
    if total.value.first_use is None and isinstance(total.value.owner, Operation):
        Rewriter.erase_op(total.value.owner)


def with_epilogue(nest: NativeNest) -> list[Operation]:
    """The ops of the kernel of `nest`. If it has an epilogue, they are moved there, and give it the same output.

    `nest` is stale afterwards."""
    group: list[Operation] = [*filter(None, [nest.fill]), nest.op]
    if not (nest.fill and isinstance(nest.op, GenericOp) and (after := _epilogue(nest))):
        return group
    if _changes_type(nest, after):
        group.insert(0, cast(Operation, nest.outputs[0].value.owner))
    else:
        _share_the_output(nest, after)
    for op in group:
        op.detach()
    Rewriter.insert_op(group, InsertPoint.before(after.op))
    return [*group, after.op]
