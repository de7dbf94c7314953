"""Convolutions take the layout in which they are fastest, and the ops between them stay in it."""

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.op import GraphOp
from netwright.ir.sizes import always_less
from netwright.ir.types import spec_of
from netwright.lowering.conversions import Form, Forms
from netwright.lowering.selection import arriving_layout, convert_for, needs_kernel
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.replacements import composed, insert_before, inverse, is_identity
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
        if (grouped or len(taps) > 1) and not (
            always_less(filters, FEWEST_CHANNELS) and always_less(depth, FEWEST_CHANNELS)
        ):
            return "nhwc"
    return arriving_layout(op, forms)


def _channels_last(rank: int) -> tuple[int, ...]:
    return (0, *range(2, rank), 1)


def _follow_transpose(op: nn.TransposeOp, forms: Forms) -> None:
    """A model that moves its channels to the front has them last already. It may also undo a conversion of ours."""
    arrived = forms.made_as(op.x)
    perm = composed(inverse(op.perm), arrived.perm)
    if is_identity(perm) or perm == _channels_last(len(perm)):
        _replace(op, Term(forms.get(op.x, arrived)), perm, forms)


def _follow_image(op: nn.ReshapeOp | nn.GatherOp | nn.MatMulOp, forms: Forms) -> None:
    """An op that only rearranges pixels, or only mixes channels, does so with channels last if they arrive that way."""
    x = op.rhs if isinstance(op, nn.MatMulOp) else op.operands[0]
    old, new = spec_of(x).shape, spec_of(op).shape
    if min(len(old), len(new)) < 3 or (arrived := forms.made_as(x)).perm != _channels_last(len(old)):
        return
    source, perm = Term(forms.get(x, arrived)), _channels_last(len(new))
    if isinstance(op, nn.ReshapeOp) and old[:2] == new[:2]:
        _replace(op, source.reshape(*(new[axis] for axis in perm)), perm, forms)
    elif isinstance(op, nn.GatherOp) and op.axis > 1:
        _replace(op, source.take(Term(op.indices), op.axis - 1), perm, forms)
    elif isinstance(op, nn.MatMulOp) and (len(old), spec_of(op.lhs).rank) == (3, 2):
        _replace(op, source @ Term(forms.get(op.lhs, Form(source.dtype, (1, 0)))), perm, forms)


def _replace(op: GraphOp, computed: Term, perm: tuple[int, ...], forms: Forms) -> None:
    """`computed` is the result of `op`, transposed by `perm`."""
    insert_before(op, computed)
    Rewriter.replace_op(op, [], [forms.restore(computed.value, Form(computed.dtype, perm), computed.dtype)])


@define_pass("choose-layouts")
class ChooseLayouts(ModulePass):
    """Put channels last in dense and depthwise convolutions, and in the ops between them."""

    grouped: bool = False
    """Also in other grouped convolutions and in those along one axis, as suits native code but not NumPy."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        forms, ops = Forms(placed=False), [x for x in op.walk() if isinstance(x, GraphOp) and needs_kernel(x)]
        has_windows = any(isinstance(each, nn.WindowOp) for each in ops)
        for each in ops:
            if isinstance(each, nn.TransposeOp) and has_windows:
                _follow_transpose(each, forms)
            elif isinstance(each, nn.ReshapeOp | nn.GatherOp | nn.MatMulOp):
                _follow_image(each, forms)
            else:
                convert_for(each, Place(layout=_best_layout(each, forms, self.grouped)), forms)
        forms.erase_unused()
