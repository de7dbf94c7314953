"""An output that is an input with more at its end, as a cache of keys is, gets its memory from that input.

    whole = insert(new, insert(past, empty))   becomes   room = insert(new, lengthen(past)), whole = room[:length]

The model returns `room`. For an array, `lengthen` makes a longer copy, and `room` is `whole`. For what a `Cache`
holds, it gives the same buffer again, and the cache knows how much of that is in use.
"""

from xdsl.context import Context
from xdsl.dialects import cf, tensor
from xdsl.dialects.builtin import ModuleOp, TensorType, UnitAttr
from xdsl.dialects.func import ReturnOp
from xdsl.ir import BlockArgument, Operation
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from netwright.ir.calls import calls_in
from netwright.ir.functions import ALLOCATES, UNSIGNED, WEIGHT, argument_tags, entry_points
from netwright.loops.indices import Index, IndexBuilder, mixed
from netwright.loops.kernel_declarations import KernelDeclarations
from netwright.loops.nests import shape_of
from netwright.rewrite.driver import report_declined
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Decline, ensure
from netwright.runtime.kernels.indexing import lengthen

_RESHAPES = (tensor.CollapseShapeOp, tensor.ExpandShapeOp, tensor.CastOp)


def _offsets(op: tensor.InsertSliceOp) -> list[Index]:
    ensure(set(op.static_strides.get_values()) == {1}, "the parts are interleaved")
    return mixed(op.static_offsets.get_values(), op.offsets)


def _appending(first: tensor.InsertSliceOp) -> tuple[tensor.InsertSliceOp, int]:
    """The op that puts more behind what `first` has put at the start of an empty tensor, and along which axis."""
    second, sizes = first.result.get_user_of_unique_use(), mixed(first.static_sizes.get_values(), first.sizes)
    ensure(isinstance(first.dest.owner, tensor.EmptyOp) and not any(_offsets(first)), "the input does not come first")
    if not isinstance(second, tensor.InsertSliceOp) or second.dest is not first.result:
        raise Decline("nothing is appended to the input")
    axes = [axis for axis, offset in enumerate(_offsets(second)) if offset != 0]
    ensure(len(axes) == 1 and _offsets(second)[axes[0]] is sizes[axes[0]], "the rest does not follow the input")
    ensure(shape_of(first.source)[axes[0]] < 0, "the input has a fixed length")
    return second, axes[0]


def _grow(first: tensor.InsertSliceOp, start: Operation, library: KernelDeclarations) -> None:
    """`start` follows the function's sizes and guards. The call goes there, and so splits no run of native calls."""
    (second, axis), empty = _appending(first), first.dest.owner
    assert isinstance(empty, tensor.EmptyOp)
    uses, whole = list(second.result.uses), second.result
    ensure(sum(isinstance(use.operation, ReturnOp) for use in uses) == 1, "the whole is not one output")
    ensure(not any(isinstance(use.operation, _RESHAPES) for use in uses), "a reshape would copy the whole anyway")
    makers = [size.owner for size in empty.dynamic_sizes]
    ensure(all(isinstance(op, Operation) and op.is_before_in_block(start) for op in makers), "a size comes from data")

    indices, shape = IndexBuilder(lambda op: Rewriter.insert_op(op, InsertPoint.before(start))), shape_of(whole)
    sizes = mixed(shape, empty.dynamic_sizes)
    room = library.call(lengthen.__name__, [first.source, *map(indices.value, (axis, *sizes))], [whole.type])
    room.attributes[ALLOCATES], room.location = UnitAttr(), first.location
    Rewriter.insert_op(room, InsertPoint.before(start))
    Rewriter.replace_op(first, [], room.results)
    assert isinstance(whole.type, TensorType)
    used = tensor.ExtractSliceOp(whole, [0] * len(shape), sizes, [1] * len(shape), whole.type)
    used.location = second.location
    Rewriter.insert_op(used, InsertPoint.after(second))
    for use in uses:
        use.operation.operands[use.index] = whole if isinstance(use.operation, ReturnOp) else used.result


def _only_reader(past: BlockArgument) -> tensor.InsertSliceOp | None:
    first, *others = [use.operation for use in past.uses if not isinstance(use.operation, tensor.DimOp)] or [None]
    return first if isinstance(first, tensor.InsertSliceOp) and first.parent is past.block and not others else None


def _is_about_sizes(op: Operation) -> bool:
    return isinstance(op, tensor.DimOp | cf.AssertOp) or op.dialect_name() == "arith"


@define_pass("grow-in-place")
class GrowInPlace(ModulePass):
    """Let an output that appends to an input take its memory from that input, so that a `Cache` is not copied."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        library, called = KernelDeclarations(op), {callee for _, callee in calls_in(op)}
        for function in entry_points(op):
            inputs = (x for x, tags in zip(function.args, argument_tags(function)) if not {WEIGHT, UNSIGNED} & {*tags})
            readers = list(filter(None, map(_only_reader, inputs)))
            if not readers or function in called or len(function.body.blocks) > 1:
                continue
            start = next(each for each in function.body.ops if not _is_about_sizes(each))
            for first in readers:
                try:
                    _grow(first, start, library)
                except Decline as reason:
                    report_declined(self.name, first, str(reason))
