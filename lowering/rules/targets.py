"""Our targets. On x86 and arm a kernel is the op's own lowering, which is then compiled."""

from collections.abc import Iterator

from xdsl.ir import Operation

from netwright.dialects import nn
from netwright.ir.types import spec_of
from netwright.lowering.kernels import Kernel
from netwright.lowering.targets import Target, define_target
from netwright.runtime.arrays import F32, F64, is_float, is_storage_type
from netwright.runtime.places import ANY, Place

KERNEL_PASSES = "tile-kernels, expand-math, vectorize"
"""From a native function of linalg ops to what LLVM gets."""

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
    *(nn.ErfcOp, nn.Expm1Op, nn.LogOp, nn.Log1pOp, nn.AtanOp),
    *(nn.ErfOp, nn.FloorOp, nn.CeilOp, nn.RoundOp, nn.ReluOp, nn.ClipOp, nn.SigmoidOp, nn.GeluOp, nn.SiluOp),
    *(nn.HardSwishOp, nn.EqualOp, nn.LessOp, nn.LessEqualOp, nn.SelectOp, nn.TransposeOp, nn.BroadcastOp, nn.PadOp),
    *(nn.SizesOp, nn.CastOp, nn.BitcastOp, nn.NotOp, nn.AndOp, nn.OrOp, nn.XorOp, nn.ShiftLeftOp, nn.ShiftRightOp),
)


def _is_on_floats(op: Operation) -> bool:
    return is_float(spec_of(op.operands[0]).dtype)


def has_native_types(op: Operation) -> bool:
    return not any(is_storage_type(spec_of(value).dtype) for value in (*op.operands, *op.results))


def _has_other_native_types(op: Operation) -> bool:
    return has_native_types(op) and spec_of(op.operands[0]).dtype != F32


def _is_below_f64(op: Operation) -> bool:
    return has_native_types(op) and spec_of(op).dtype != F64


def _is_a_small_power(op: Operation) -> bool:
    exponent = nn.constant_array(op.operands[1])
    return exponent is not None and exponent.size == 1 and exponent.item() in (2, 3)


@define_target("host")
class Host(Target):
    """NumPy. An op that is not listed runs here by its own lowering, in any precision and layout."""

    shares_memory = True

    def kernels(self) -> Iterator[Kernel]:
        # The f16 kernel stores its operands and result in f16, and multiplies in f32.
        yield from (Kernel(nn.FcOp, Place("host", each), accepts=_is_on_floats) for each in ("f16", "f32", "f64"))
        yield Kernel(nn.FcOp, Place(), "integer", accepts=lambda op: not _is_on_floats(op))
        yield Kernel(nn.FcOp, Place(), "bf16", accepts=lambda op: spec_of(op.operands[0]).dtype.name == "bfloat16")
        yield from (Kernel(op, Place("host", ANY, layout)) for op in _WINDOWS for layout in _LAYOUTS)


class NativeTarget(Target):
    """A CPU for which LLVM compiles the loops, after the host has fused them."""

    shares_memory = True
    groups_channels_last = True
    reads_packed_weights = True
    graph_passes = "fuse-quantized"
    buffer_passes = f"pack-operands, carry-in-place, fuse-bands, outline-kernels, promote-functions, {KERNEL_PASSES}"
    final_passes = "outline-loops, group-calls"

    def kernels(self) -> Iterator[Kernel]:
        yield from (Kernel(op, Place(self.name, "f32")) for op in _LAYERS)
        yield from (Kernel(op, Place(self.name, "f32", layout)) for op in _WINDOWS for layout in _LAYOUTS)
        yield from (Kernel(op, Place(self.name), accepts=has_native_types) for op in _ELEMENTWISE)
        for op in (*_LAYERS, *_WINDOWS):
            for layout in _LAYOUTS if op in _WINDOWS else [ANY]:
                yield Kernel(op, Place(self.name, ANY, layout), accepts=_has_other_native_types)
        yield from (Kernel(op, Place(self.name), accepts=_is_below_f64) for op in (nn.SinOp, nn.CosOp))
        yield Kernel(nn.PowOp, Place(self.name), accepts=lambda op: _is_below_f64(op) or _is_a_small_power(op))
        yield Kernel(nn.RemOp, Place(self.name), accepts=lambda op: spec_of(op).dtype.kind == "i")


@define_target("x86")
class X86(NativeTarget):
    pass


@define_target("arm")
class Arm(NativeTarget):
    pass
