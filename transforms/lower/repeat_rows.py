"""x[h, w, c] + b[c] = x[h, w, c] + row[w, c], where the row repeats b.

NumPy runs one inner loop for each stretch in which all operands are contiguous. With channels last, a bias or a
depthwise filter ends that stretch after one pixel. Repeated along the width, it lets the loop run over a whole row.
"""

from xdsl.dialects.linalg.ops import GenericOp
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from netwright.ir.placement import native_target
from netwright.loops.copies import read_from_copies
from netwright.loops.nests import Nest
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.pass_registry import define_pass

LONG_ENOUGH = 1024
"""An inner loop of more elements than this gains too little."""

FEWEST_ROWS = 8


class ShortOperandsFillARow(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: GenericOp, rewriter: PatternRewriter, /) -> None:
        if not op.results or native_target(op):
            return
        nest = Nest(op)
        if not (nest.is_map or (nest.factors and not nest.contraction)):
            return
        *_, height, width, channel = [-1, -1, -1, *nest.moving_loops(nest.outputs[0])]
        if height < 0 or not 0 < nest.extent(channel) <= LONG_ENOUGH:
            return
        # An unknown first size is likely a batch of one, and the row would then be as large as the whole.
        if nest.extent(height) < FEWEST_ROWS and (nest.extent(height) >= 0 or height == 0):
            return
        short = [read for read in nest.inputs if nest.moving_loops(read)[-1:] == [channel] and width not in read.loops]
        short = [read for read in short if read.is_direct and height not in read.loops]
        if short and all(read in short or read.steps_by_one(width) for read in nest.inputs):
            orders = {read: [*nest.moving_loops(read)[:-1], width, channel] for read in short}
            read_from_copies(nest, orders, rewriter)


@define_pass("repeat-rows")
class RepeatRows(PatternPass):
    """Repeat a bias or a depthwise filter along a row of the image, so that inner loops are long."""

    def patterns(self) -> list[RewritePattern]:
        return [ShortOperandsFillARow()]
