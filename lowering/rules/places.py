"""Which of our ops have a kernel at which place. On x86 and arm it is the op's own lowering, which is then compiled."""

from collections.abc import Callable, Iterable

from xdsl.ir import Operation

from netwright.dialects import nn
from netwright.ir.types import spec_of
from netwright.lowering.kernels import Kernel, add_kernel, is_on_f32
from netwright.runtime.arrays import is_float
from netwright.runtime.places import ANY, NATIVE_TARGETS, Place

_LAYERS = (
    *(nn.FcOp, nn.MatMulOp, nn.AttentionOp, nn.SoftmaxOp, nn.LayerNormOp, nn.RmsNormOp, nn.BatchNormOp),
    *(nn.LayerNormGradOp, nn.LayerNormXBackpropOp, nn.LayerNormBetaGammaBackpropOp),
    *(nn.BatchNormGradOp, nn.BatchNormXBackpropOp, nn.BatchNormScaleShiftBackpropOp, nn.NormalCdfOp),
    *(nn.ReduceSumOp, nn.ReduceMeanOp, nn.ReduceProdOp, nn.ReduceMaxOp, nn.ReduceMinOp),
)
_WINDOWS = (nn.ConvOp, nn.Pool1dOp, nn.Pool2dOp, nn.Pool3dOp)
_LAYOUTS = ("nchw", "nhwc")
_ELEMENTWISE = (
    *(nn.AddOp, nn.SubOp, nn.MulOp, nn.DivOp, nn.NegOp, nn.AbsOp, nn.MaxOp, nn.MinOp, nn.SqrtOp, nn.ExpOp, nn.TanhOp),
    *(nn.ErfOp, nn.FloorOp, nn.CeilOp, nn.RoundOp, nn.ReluOp, nn.ClipOp, nn.SigmoidOp, nn.GeluOp, nn.SiluOp),
    *(nn.HardSwishOp, nn.EqualOp, nn.LessOp, nn.LessEqualOp, nn.SelectOp, nn.TransposeOp, nn.BroadcastOp, nn.PadOp),
)


def _is_on_floats(op: Operation) -> bool:
    return is_float(spec_of(op.operands[0]).dtype)


def _is_a_small_power(op: Operation) -> bool:
    exponent = nn.constant_array(op.operands[1])
    return is_on_f32(op) and exponent is not None and exponent.size == 1 and exponent.item() in (2, 3)


def _place(
    ops: Iterable[type[Operation]], place: Place, accepts: Callable[[Operation], bool] = lambda op: True
) -> None:
    for op in ops:
        add_kernel(Kernel(op, place, accepts=accepts), __name__)


# The f16 kernel stores its operands and result in f16, and multiplies in f32.
for _precision in ("f16", "f32", "f64"):
    _place([nn.FcOp], Place("host", _precision), _is_on_floats)
add_kernel(Kernel(nn.FcOp, Place(), "integer", accepts=lambda op: not _is_on_floats(op)), __name__)
add_kernel(
    Kernel(nn.FcOp, Place(), "bf16", accepts=lambda op: spec_of(op.operands[0]).dtype.name == "bfloat16"), __name__
)
for _layout in _LAYOUTS:
    _place(_WINDOWS, Place("host", ANY, _layout))
for _target in NATIVE_TARGETS:
    _place(_LAYERS, Place(_target, "f32"), _is_on_floats)
    for _layout in _LAYOUTS:
        _place(_WINDOWS, Place(_target, "f32", _layout), _is_on_floats)
    _place(_ELEMENTWISE, Place(_target), is_on_f32)
    _place([nn.PowOp], Place(_target), _is_a_small_power)
