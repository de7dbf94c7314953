"""The `nn` dialect: neural-network graphs on tensors with static ranks and symbolic sizes."""

from xdsl.ir import Dialect

from netwright.dialects.nn.activations import ClipOp, GeluOp, ReluOp, SigmoidOp
from netwright.dialects.nn.base import PureOp, TensorOp
from netwright.dialects.nn.control import ControlOp, IfOp, LoopOp, WhileOp, YieldOp
from netwright.dialects.nn.convolution import ConvOp
from netwright.dialects.nn.effects import AssertOp, PrintOp
from netwright.dialects.nn.elementwise import (
    AbsOp,
    AddOp,
    AndOp,
    BinaryOp,
    CastOp,
    CeilOp,
    CosOp,
    DivOp,
    ElementwiseOp,
    EqualOp,
    ErfOp,
    ExpOp,
    FloorOp,
    LessEqualOp,
    LessOp,
    LogOp,
    MaxOp,
    MinOp,
    MulOp,
    NegOp,
    NotOp,
    OrOp,
    PowOp,
    RemOp,
    SelectOp,
    SinOp,
    SqrtOp,
    SubOp,
    TanhOp,
    UnaryOp,
    XorOp,
    cast,
    size_scalar,
)
from netwright.dialects.nn.gradients import LayerNormBetaGammaBackpropOp, LayerNormGradOp, LayerNormXBackpropOp
from netwright.dialects.nn.indexing import GatherNdOp, ScatterNdOp
from netwright.dialects.nn.layers import DftOp, RoiAlignOp
from netwright.dialects.nn.library import KernelOp, LibraryOp, ReadSizesOp
from netwright.dialects.nn.linear import FcOp, MatMulOp
from netwright.dialects.nn.movement import (
    BroadcastOp,
    ConcatOp,
    GatherOp,
    PadOp,
    ReshapeOp,
    SliceOp,
    TransposeOp,
    broadcast,
    reshape,
    slice_axis,
)
from netwright.dialects.nn.normalization import BatchNormOp, LayerNormOp, SoftmaxOp, along_channels
from netwright.dialects.nn.opaque import OpaqueOp, UnknownType
from netwright.dialects.nn.pooling import Pool1dOp, Pool2dOp, Pool3dOp, PoolOp
from netwright.dialects.nn.random import RandomOp
from netwright.dialects.nn.recurrences import CumulativeOp, DeterminantOp
from netwright.dialects.nn.reductions import ReduceMaxOp, ReduceMeanOp, ReduceMinOp, ReduceOp, ReduceProdOp, ReduceSumOp
from netwright.dialects.nn.searching import NonMaxSuppressionOp, NonZeroOp, TopKOp, UniqueOp
from netwright.dialects.nn.sources import ConstantOp, IotaOp, ShapeOp, SizesOp, constant, constant_array, constant_like
from netwright.dialects.nn.transposed_convolution import ConvTransposeOp
from netwright.dialects.nn.windows import WindowOp
from netwright.ir.constants import ConstantAttr
from netwright.ir.size_syntax import SizesAttr

__all__ = [
    "NN",
    "AbsOp",
    "AddOp",
    "AndOp",
    "AssertOp",
    "BatchNormOp",
    "BinaryOp",
    "BroadcastOp",
    "CastOp",
    "CeilOp",
    "ClipOp",
    "ConcatOp",
    "ConstantOp",
    "ControlOp",
    "ConvOp",
    "ConvTransposeOp",
    "CosOp",
    "CumulativeOp",
    "DeterminantOp",
    "DftOp",
    "DivOp",
    "ElementwiseOp",
    "EqualOp",
    "ErfOp",
    "ExpOp",
    "FcOp",
    "FloorOp",
    "GatherNdOp",
    "GatherOp",
    "GeluOp",
    "IfOp",
    "IotaOp",
    "KernelOp",
    "LayerNormBetaGammaBackpropOp",
    "LayerNormGradOp",
    "LayerNormOp",
    "LayerNormXBackpropOp",
    "LessEqualOp",
    "LessOp",
    "LibraryOp",
    "LogOp",
    "LoopOp",
    "MatMulOp",
    "MaxOp",
    "MinOp",
    "MulOp",
    "NegOp",
    "NonMaxSuppressionOp",
    "NonZeroOp",
    "NotOp",
    "OpaqueOp",
    "OrOp",
    "PadOp",
    "Pool1dOp",
    "Pool2dOp",
    "Pool3dOp",
    "PoolOp",
    "PowOp",
    "PrintOp",
    "PureOp",
    "RandomOp",
    "ReadSizesOp",
    "ReduceMaxOp",
    "ReduceMeanOp",
    "ReduceMinOp",
    "ReduceOp",
    "ReduceProdOp",
    "ReduceSumOp",
    "ReluOp",
    "RemOp",
    "ReshapeOp",
    "RoiAlignOp",
    "ScatterNdOp",
    "SelectOp",
    "ShapeOp",
    "SigmoidOp",
    "SinOp",
    "SizesOp",
    "SliceOp",
    "SoftmaxOp",
    "SqrtOp",
    "SubOp",
    "TanhOp",
    "TensorOp",
    "TopKOp",
    "TransposeOp",
    "UnaryOp",
    "UniqueOp",
    "WhileOp",
    "WindowOp",
    "XorOp",
    "YieldOp",
    "along_channels",
    "broadcast",
    "cast",
    "constant",
    "constant_array",
    "constant_like",
    "reshape",
    "size_scalar",
    "slice_axis",
]

NN = Dialect(
    "nn",
    [op for op in map(globals().get, __all__) if isinstance(op, type) and "name" in vars(op)],
    [ConstantAttr, SizesAttr, UnknownType],
)
