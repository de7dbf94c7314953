"""Giving a nest its own copy of an operand, in a better arrangement."""

from collections.abc import Mapping, Sequence

from xdsl.dialects import tensor
from xdsl.dialects.builtin import TensorType
from xdsl.dialects.linalg.ops import GenericOp, YieldOp
from xdsl.ir import Block
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from netwright.ir.types import builtin_shape
from netwright.loops.indices import IndexBuilder, dynamic
from netwright.loops.nests import Access, Nest, Subscript, element_type_of, generic


def copying(nest: Nest, read: Access, order: Sequence[int], target: Access) -> GenericOp:
    """A nest over the loops `order` of `nest`, at its place, that copies what it reads by `read` into `target`."""
    counters = [Subscript.of_loop(order.index(loop)) if loop in order else Subscript() for loop in nest.loops]
    source = Access(read.value, tuple(subscript.substitute(counters) for subscript in read.subscripts))
    body = Block(arg_types=[element_type_of(read.value)] * 2)
    body.add_op(YieldOp(body.args[0]))
    copy = generic([source], target, body, len(order))
    copy.attributes.update(nest.op.attributes)
    return copy


def read_from_copies(nest: Nest, orders: Mapping[Access, Sequence[int]], rewriter: PatternRewriter) -> None:
    """Copy each input in `orders` into a tensor that has an axis for each of the loops given, and read that instead."""
    op, before = nest.op, InsertPoint.before(nest.fill or nest.op)
    indices = IndexBuilder(lambda new: rewriter.insert(new, before))

    def copied(read: Access, order: Sequence[int]) -> Access:
        element, sizes = element_type_of(read.value), [indices.size_of(*nest.extent_source(loop)) for loop in order]
        empty = rewriter.insert(tensor.EmptyOp(dynamic(sizes), TensorType(element, builtin_shape(sizes))), before)
        copy = rewriter.insert(copying(nest, read, order, Access.over(empty.tensor, range(len(order)))), before)
        return Access.over(copy.res[0], order)

    inputs = [copied(read, orders[read]) if read in orders else read for read in nest.inputs]
    new = generic(inputs, nest.outputs[0], op.body.clone().detach_block(0), len(nest.loops), nest.reductions)
    new.attributes.update(op.attributes)
    rewriter.replace(op, new)
