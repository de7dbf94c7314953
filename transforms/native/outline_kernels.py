"""Each native linalg op becomes a function. A reduction takes along its fill, and the element-wise op after it."""

from typing import cast

from xdsl.context import Context
from xdsl.dialects import arith, memref
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.dialects.linalg.ops import CopyOp, FillOp, GenericOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from netwright.ir.effects import is_pure
from netwright.ir.functions import defined_functions
from netwright.ir.placement import PLACE, native_target
from netwright.loops.native.native_nest import NativeNest
from netwright.loops.native.outliner import Outliner
from netwright.loops.nests import VIEW_OPS, Access, buffer_of, element_type_of, shape_of
from netwright.rewrite.pass_registry import define_pass
from netwright.runtime.cpus import cpu_for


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
    is_unplanned |= result is total.value and isinstance(buffer_of(result).owner, memref.AllocaOp)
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


def _stem(nest: NativeNest) -> str:
    return "products" if nest.factors or nest.right_side else "reduce" if nest.reductions else "map"


def _outline(function: FuncOp, outliner: Outliner, cpu: str) -> None:
    ops = [op for op in function.walk() if isinstance(op, LinalgStructuredOperation)]
    # Fills and copies have no place. Beside native ops, they would only break up a run of calls.
    usual, block_ops = next(filter(None, map(native_target, ops)), None), set(ops)
    for op in reversed(ops) if usual else ():
        if isinstance(op, GenericOp) and op.get_iterator_types() and (fill := NativeNest(op).fill):
            block_ops.discard(fill)
    for op in ops:
        target = usual if isinstance(op, FillOp | CopyOp) else native_target(op)
        if not target or op not in block_ops or not (nest := NativeNest(op)).can_be_compiled:
            continue
        group: list[Operation] = [*filter(None, [nest.fill]), op]
        if nest.fill and isinstance(op, GenericOp) and (after := _epilogue(nest)):
            if _changes_type(nest, after):
                group.insert(0, cast(Operation, nest.outputs[0].value.owner))
            else:
                _share_the_output(nest, after)
            group.append(after.op)
        block_ops.difference_update(group)
        stem, end = _stem(nest), group[-1].next_op
        assert end is not None
        for each in group:
            each.detach()
            each.attributes.pop(PLACE, None)
        call = outliner.outline(group, stem, cpu_for(target, cpu).name, lambda op: isinstance(op, arith.ConstantOp))
        call.location = op.location
        Rewriter.insert_op(call, InsertPoint.before(end))


@define_pass("outline-kernels")
class OutlineKernels(ModulePass):
    """Move each native linalg op, with its fill and its epilogue, into a function that equal ops share."""

    cpu: str = ""
    """Such as `avx2` or `neon`; by default this machine's."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        outliner = Outliner(op)
        for function in defined_functions(op):
            _outline(function, outliner, self.cpu)
