"""A convolution is a matrix product once its windows are copied into the columns of a matrix (im2col).

NumPy would make that copy anyway. As a nest of its own, it gets planned memory and the best order of axes.
"""

from dataclasses import dataclass

from xdsl.dialects import tensor
from xdsl.dialects.builtin import TensorType
from xdsl.dialects.linalg.ops import FillOp, GenericOp, YieldOp
from xdsl.ir import Block, Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.rewriter import InsertPoint

from netwright.ir.nests import Access, Nest, Subscript, element_type_of, generic
from netwright.ir.types import builtin_shape
from netwright.transforms.driver import PatternPass
from netwright.transforms.lower.indices import IndexBuilder, dynamic


class WindowsBecomeColumns(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: GenericOp, rewriter: PatternRewriter, /) -> None:
        nest = Nest(op)
        product = nest.contraction
        if not op.results or product is None or (product.lhs.is_direct and product.rhs.is_direct):
            return
        if product.rhs.is_direct:
            windows, groups = product.lhs, (*product.batch, *product.rows, *product.depth)
        else:
            windows, groups = product.rhs, (*product.batch, *product.depth, *product.columns)
        order, element = [loop for loop in groups if loop in windows.loops], element_type_of(windows.value)

        # Back ends merge a fill with the nest that follows it, so nothing may come between them.
        fill = op.prev_op
        start: Operation = fill if isinstance(fill, FillOp) and op.outputs[0].owner is fill else op
        before = InsertPoint.before(start)
        indices = IndexBuilder(lambda new: rewriter.insert(new, before))
        sizes = [indices.size_of(*nest.extent_source(loop)) for loop in order]
        columns = rewriter.insert(tensor.EmptyOp(dynamic(sizes), TensorType(element, builtin_shape(sizes))), before)

        counters = [Subscript.of_loop(order.index(loop)) if loop in order else Subscript() for loop in nest.loops]
        source = Access(windows.value, tuple(subscript.substitute(counters) for subscript in windows.subscripts))
        copy = Block(arg_types=[element, element])
        copy.add_op(YieldOp(copy.args[0]))
        pack = generic([source], Access.over(columns.tensor, range(len(order))), copy, len(order))
        rewriter.insert(pack, before).attributes.update(op.attributes)

        inputs = [Access.over(pack.res[0], order) if read == windows else read for read in nest.inputs]
        body = op.body.clone().detach_block(0)
        packed = generic(inputs, nest.outputs[0], body, len(nest.loops), nest.reductions)
        packed.attributes.update(op.attributes)
        rewriter.replace(op, packed)


@dataclass(frozen=True)
class PackWindows(PatternPass):
    """Copy the windows of each convolution into a matrix, so that it runs as one matrix product."""

    name = "pack-windows"

    def patterns(self) -> list[RewritePattern]:
        return [WindowsBecomeColumns()]
