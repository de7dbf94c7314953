"""A convolution is a matrix product once its windows are copied into the columns of a matrix (im2col).

NumPy would make that copy anyway. As a linalg op of its own, it gets planned memory and the best order of axes.
"""

from xdsl.dialects.linalg.ops import GenericOp
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from netwright.ir.placement import native_target
from netwright.loops.copies import read_from_copies
from netwright.loops.nests import Nest
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.pass_registry import define_pass


class WindowsBecomeColumns(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: GenericOp, rewriter: PatternRewriter, /) -> None:
        product = (nest := Nest(op)).contraction if op.results else None
        if product is None or (product.lhs.is_direct and product.rhs.is_direct) or nest.long_windows:
            return
        if product.rhs.is_direct:
            windows, groups = product.lhs, (*product.batch, *product.rows, *product.depth)
        else:
            windows, groups = product.rhs, (*product.batch, *product.depth, *product.columns)
        # Native code reads windows where they are, unless its vectors would have gaps.
        last = [loop for loop in nest.moving_loops(nest.outputs[0])[-1:] if loop in windows.loops]
        if native_target(op) and all(map(windows.steps_by_one, last)):
            return
        read_from_copies(nest, {windows: [loop for loop in groups if loop in windows.loops]}, rewriter)


@define_pass("pack-windows")
class PackWindows(PatternPass):
    """Copy the windows of each convolution into a matrix, so that it runs as one matrix product."""

    def patterns(self) -> list[RewritePattern]:
        return [WindowsBecomeColumns()]
