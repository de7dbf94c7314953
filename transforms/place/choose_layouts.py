"""Convolutions take the layout in which they are fastest, and the ops between them stay in it."""

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from netwright.dialects import nn
from netwright.ir.op import GraphOp
from netwright.ir.sizes import always_less
from netwright.lowering.conversions import Forms
from netwright.lowering.selection import arriving_layout, convert_for, needs_kernel
from netwright.rewrite.pass_registry import define_pass
from netwright.runtime.places import Place

FEWEST_CHANNELS = 16
"""With fewer than this both in and out, rows of pixels are the longer runs to copy."""


def _best_layout(op: GraphOp, forms: Forms, grouped: bool) -> str:
    if isinstance(op, nn.IntegerConvOp):
        return "nhwc"
    if isinstance(op, nn.ConvOp):
        filters, depth, *taps = op.nchw_shape(1)
        if op.groups > 1:
            return "nhwc" if grouped or (filters, depth) == (op.groups, 1) else "nchw"
        if len(taps) > 1 and not (always_less(filters, FEWEST_CHANNELS) and always_less(depth, FEWEST_CHANNELS)):
            return "nhwc"
    return arriving_layout(op, forms)


@define_pass("choose-layouts")
class ChooseLayouts(ModulePass):
    """Put channels last in dense and depthwise convolutions, and in the ops between them."""

    grouped: bool = False
    """Also in other grouped convolutions, as suits native code but not NumPy."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        forms = Forms(placed=False)
        for each in [each for each in op.walk() if isinstance(each, GraphOp) and needs_kernel(each)]:
            convert_for(each, Place(layout=_best_layout(each, forms, self.grouped)), forms)
        forms.erase_unused()
