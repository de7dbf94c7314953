"""The kernels of the places x86 and arm. Each is the op's own lowering, whose loops are then compiled."""

from netwright.dialects import nn
from netwright.ir.op import GraphOp
from netwright.ir.types import spec_of
from netwright.runtime.arrays import BOOL, F32, is_float
from netwright.runtime.places import ANY, NATIVE_TARGETS, Place
from netwright.transforms.place.kernels import Kernel, register

_LAYERS = (
    *(nn.FcOp, nn.MatMulOp, nn.AttentionOp, nn.SoftmaxOp, nn.LayerNormOp, nn.RmsNormOp, nn.BatchNormOp),
    *(nn.LayerNormGradOp, nn.LayerNormXBackpropOp, nn.LayerNormBetaGammaBackpropOp),
    *(nn.ReduceSumOp, nn.ReduceMeanOp, nn.ReduceProdOp, nn.ReduceMaxOp, nn.ReduceMinOp),
)
_WINDOWS = (nn.ConvOp, nn.Pool1dOp, nn.Pool2dOp, nn.Pool3dOp)
_ELEMENTWISE = (
    *(nn.AddOp, nn.SubOp, nn.MulOp, nn.DivOp, nn.NegOp, nn.AbsOp, nn.MaxOp, nn.MinOp, nn.SqrtOp, nn.ExpOp, nn.TanhOp),
    *(nn.ErfOp, nn.FloorOp, nn.CeilOp, nn.RoundOp, nn.ReluOp, nn.ClipOp, nn.SigmoidOp, nn.GeluOp, nn.SiluOp),
    *(nn.HardSwishOp, nn.EqualOp, nn.LessOp, nn.LessEqualOp, nn.SelectOp, nn.TransposeOp, nn.BroadcastOp, nn.PadOp),
)


def _on_floats(op: GraphOp) -> bool:
    return is_float(spec_of(op.operands[0]).dtype)


def _on_f32(op: GraphOp) -> bool:
    return {spec_of(value).dtype for value in (*op.operands, *op.results)} - {BOOL} == {F32}


def _is_a_square(op: GraphOp) -> bool:
    exponent = nn.constant_array(op.operands[1])
    return _on_f32(op) and exponent is not None and exponent.size == 1 and exponent.item() in (2, 3)


for _target in NATIVE_TARGETS:
    for _op in (*_LAYERS, *_WINDOWS):
        for _layout in ("nchw", "nhwc") if _op in _WINDOWS else (ANY,):
            register(Kernel(_op, Place(_target, "f32", _layout), accepts=_on_floats))
    for _map in _ELEMENTWISE:
        register(Kernel(_map, Place(_target), accepts=_on_f32))
    register(Kernel(nn.PowOp, Place(_target), accepts=_is_a_square))
