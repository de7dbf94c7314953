"""Which of our ops have a kernel at which place. On x86 and arm it is the op's own lowering, which is then compiled."""

from collections.abc import Callable, Iterator

from netwright.dialects import nn
from netwright.ir.op import GraphOp
from netwright.ir.types import spec_of
from netwright.runtime.arrays import BOOL, F32, is_float
from netwright.runtime.places import ANY, NATIVE_TARGETS, Place

_LAYERS = (
    *(nn.FcOp, nn.MatMulOp, nn.AttentionOp, nn.SoftmaxOp, nn.LayerNormOp, nn.RmsNormOp, nn.BatchNormOp),
    *(nn.LayerNormGradOp, nn.LayerNormXBackpropOp, nn.LayerNormBetaGammaBackpropOp),
    *(nn.BatchNormGradOp, nn.BatchNormXBackpropOp, nn.BatchNormScaleShiftBackpropOp, nn.NormalCdfOp),
    *(nn.ReduceSumOp, nn.ReduceMeanOp, nn.ReduceProdOp, nn.ReduceMaxOp, nn.ReduceMinOp),
)
_WINDOWS = (nn.ConvOp, nn.Pool1dOp, nn.Pool2dOp, nn.Pool3dOp)
_ELEMENTWISE = (
    *(nn.AddOp, nn.SubOp, nn.MulOp, nn.DivOp, nn.NegOp, nn.AbsOp, nn.MaxOp, nn.MinOp, nn.SqrtOp, nn.ExpOp, nn.TanhOp),
    *(nn.ErfOp, nn.FloorOp, nn.CeilOp, nn.RoundOp, nn.ReluOp, nn.ClipOp, nn.SigmoidOp, nn.GeluOp, nn.SiluOp),
    *(nn.HardSwishOp, nn.EqualOp, nn.LessOp, nn.LessEqualOp, nn.SelectOp, nn.TransposeOp, nn.BroadcastOp, nn.PadOp),
)


def on_floats(op: GraphOp) -> bool:
    return is_float(spec_of(op.operands[0]).dtype)


def _on_f32(op: GraphOp) -> bool:
    return {spec_of(value).dtype for value in (*op.operands, *op.results)} - {BOOL} == {F32}


def _is_a_small_power(op: GraphOp) -> bool:
    exponent = nn.constant_array(op.operands[1])
    return _on_f32(op) and exponent is not None and exponent.size == 1 and exponent.item() in (2, 3)


def built_in() -> Iterator[tuple[type[GraphOp], Place, Callable[[GraphOp], bool]]]:
    """Each op and place, with the test of which such ops it accepts."""
    # The f16 kernel stores its operands and result in f16, and multiplies in f32.
    yield from ((nn.FcOp, Place("host", precision), on_floats) for precision in ("f16", "f32", "f64"))
    windows = [(op, layout) for op in _WINDOWS for layout in ("nchw", "nhwc")]
    yield from ((op, Place("host", ANY, layout), lambda op: True) for op, layout in windows)
    for target in NATIVE_TARGETS:
        yield from ((op, Place(target, "f32"), on_floats) for op in _LAYERS)
        yield from ((op, Place(target, "f32", layout), on_floats) for op, layout in windows)
        yield from ((op, Place(target), _on_f32) for op in _ELEMENTWISE)
        yield nn.PowOp, Place(target), _is_a_small_power
