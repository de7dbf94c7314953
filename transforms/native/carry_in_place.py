"""A loop of native kernels keeps each carried value in one buffer, so that `outline-loops` can make it native too."""

from collections.abc import Sequence

from xdsl.context import Context
from xdsl.dialects import memref, scf
from xdsl.dialects.builtin import MemRefType, ModuleOp
from xdsl.dialects.func import CallOp
from xdsl.dialects.linalg.ops import CopyOp, GenericOp
from xdsl.ir import Block, BlockArgument, Operation, Region, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from netwright.ir.functions import FIXED_SIZES, defined_functions
from netwright.ir.placement import native_target, set_place
from netwright.loops.indices import IndexBuilder, dynamic
from netwright.loops.native.supported_ops import ELEMENT_TYPES
from netwright.loops.nests import buffer_of, element_type_of, shape_of
from netwright.rewrite.pass_registry import define_pass
from netwright.runtime.places import Place


def _terminator(region: Region) -> Operation:
    assert region.block.last_op is not None
    return region.block.last_op


def _carried(loop: scf.ForOp | scf.WhileOp, block: Block) -> Sequence[BlockArgument]:
    return block.args[isinstance(loop, scf.ForOp) :]


def _sets_one_element(op: Operation) -> bool:
    """Such as the counter as a tensor. It can run wherever the rest of the loop does."""
    return isinstance(op, GenericOp) and set(shape_of(op.outputs[0])) <= {1} and len(op.inputs) < 2


def _fits(loop: scf.ForOp | scf.WhileOp) -> bool:
    work = [op for op in loop.walk() if isinstance(op, GenericOp | CallOp)]
    body, yielded = loop.regions[-1].block, _terminator(loop.regions[-1]).operands
    makers = (buffer_of(x).owner for x in yielded if isinstance(x.type, MemRefType))
    return (
        FIXED_SIZES in loop.attributes
        and any(map(native_target, work))
        and all(native_target(op) or _sets_one_element(op) for op in work)
        and all(element_type_of(x) in ELEMENT_TYPES for x in yielded)
        and all(maker is body or isinstance(maker, memref.AllocOp) for maker in makers)
    )


def _before(place: Operation, op: Operation) -> Operation:
    op.location = place.location
    Rewriter.insert_op(op, InsertPoint.before(place))
    return op


def _set(end: Operation, buffer: SSAValue, value: SSAValue) -> None:
    is_buffer = isinstance(value.type, MemRefType)
    _before(end, CopyOp([value], [buffer], []) if is_buffer else memref.StoreOp.get(value, buffer, []))


def _in_a_new_buffer(end: Operation, value: SSAValue) -> SSAValue:
    indices, shape = IndexBuilder(lambda op: _before(end, op)), shape_of(value)
    sizes = dynamic(indices.size_of(value, axis) for axis in range(len(shape)))
    buffer = _before(end, memref.AllocOp(sizes, [], MemRefType(element_type_of(value), shape))).results[0]
    _set(end, buffer, value)
    return buffer


def _read_instead(place: Operation, values: Sequence[SSAValue], buffers: Sequence[SSAValue]) -> None:
    for value, buffer in zip(values, buffers, strict=True):
        is_loaded = value.first_use and not isinstance(value.type, MemRefType)
        value.replace_all_uses_with(_before(place, memref.LoadOp.get(buffer, [])).results[0] if is_loaded else buffer)


def _carry_in_place(loop: scf.ForOp | scf.WhileOp) -> None:
    first, body, end = loop.regions[0].block, loop.regions[-1].block, _terminator(loop.regions[-1])
    initial = loop.iter_args if isinstance(loop, scf.ForOp) else loop.arguments
    buffers = [x if isinstance(x.type, MemRefType) else _in_a_new_buffer(loop, x) for x in initial]
    homes: dict[SSAValue, SSAValue] = dict(zip(_carried(loop, first), buffers))
    results = buffers
    if isinstance(loop, scf.WhileOp):
        test = _terminator(loop.before_region)
        results, test.operands = [homes[x] for x in test.operands[1:]], test.operands[:1]
        homes.update(zip(body.args, results))

    moves = [(home, x) for home, x in zip(buffers, end.operands) if homes.get(buffer_of(x)) is not home]
    # One that lies where another belongs is saved first.
    moves = [(home, _in_a_new_buffer(end, x) if buffer_of(x) in homes else x) for home, x in moves]
    for home, value in moves:
        _set(end, home, value)
    end.operands = []

    for block in dict.fromkeys([first, body]):
        assert block.first_op is not None
        _read_instead(block.first_op, arguments := _carried(loop, block), [homes[x] for x in arguments])
        for argument in arguments:
            block.erase_arg(argument)
    assert loop.next_op is not None
    _read_instead(loop.next_op, loop.results, results)
    regions = list(map(loop.detach_region, loop.regions))
    _before(loop, type(loop).create(operands=loop.operands[: len(loop.operands) - len(initial)], regions=regions))
    Rewriter.erase_op(loop)


@define_pass("carry-in-place")
class CarryInPlace(ModulePass):
    """Let each loop of native ops write its carried values back to their first buffers, and so carry nothing."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in defined_functions(op):
            for loop in list(function.walk(region_first=True)):
                if isinstance(loop, scf.ForOp | scf.WhileOp) and _fits(loop):
                    place = Place(next(filter(None, map(native_target, loop.walk()))))
                    for each in filter(_sets_one_element, loop.walk()):
                        set_place(each, place)
                    _carry_in_place(loop)
