"""A verdict on every new version of a standard op since opset 7: it is harmless, or it has a conversion.

A node that would pass a version with neither is declined.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import onnx

from netwright.formats.onnx.exporter.node_upgrade import Raising
from netwright.runtime.arrays import F32

Conversion: TypeAlias = Callable[[Raising], None]

CONVERSIONS: dict[tuple[str, int], Conversion] = {}
"""By op type and version. Each makes a node of the version before into one that gives the same, or declines."""


def _conversion(version: int, op_types: str) -> Callable[[Conversion], Conversion]:
    def register(function: Conversion) -> Conversion:
        CONVERSIONS.update({(op_type, version): function for op_type in op_types.split()})
        return function

    return register


@_conversion(5, "Reshape")
def _shape_is_an_input(r: Raising) -> None:
    r.pop("consumed_inputs")
    r.to_input("shape", 1)


@_conversion(9, "BatchNormalization")
def _statistics_are_per_channel(r: Raising) -> None:
    r.ensure(r.pop("spatial", 1), "it has statistics for each pixel")


@_conversion(9, "Scan")
def _scan_loses_its_batch(r: Raising) -> None:
    r.decline("it has lost its batch axis")


@_conversion(9, "Upsample")
def _scales_are_an_input(r: Raising) -> None:
    r.to_input("scales", 1, F32)


@_conversion(10, "Affine Crop DynamicSlice ImageScaler ParametricSoftplus Scale ScaledTanh")
def _experiments_end(r: Raising) -> None:
    r.decline("it was an experiment, which runtimes have only before opset 10")


@_conversion(10, "Dropout")
def _mask_is_boolean(r: Raising) -> None:
    if any(r.node.output[1:]):
        r.then(1, "Where", r.like_input(1), r.like_input(0))


@_conversion(10, "Slice")
def _bounds_are_inputs(r: Raising) -> None:
    for position, name in enumerate(("starts", "ends", "axes"), 1):
        r.to_input(name, position)


@_conversion(10, "TopK")
def _k_is_an_input(r: Raising) -> None:
    r[1] = r.constant([r.pop("k")])


@_conversion(10, "Upsample")
def _upsample_is_resize(r: Raising) -> None:
    r.node.op_type = "Resize"
    r.set(nearest_mode="floor")


@_conversion(11, "Clip")
def _limits_are_inputs(r: Raising) -> None:
    largest = float(np.finfo(F32).max)
    r[1], r[2] = r.like_input(r.pop("min", -largest)), r.like_input(r.pop("max", largest))


@_conversion(11, "Pad")
def _pads_are_an_input(r: Raising) -> None:
    r.to_input("pads", 1)
    if value := r.pop("value"):
        r[2] = r.like_input(value)


@_conversion(11, "Resize")
def _resize_has_modes(r: Raising) -> None:
    """In ONNX Runtime, opset 10 takes the pixel below on an axis that grows, and the one above on one that shrinks."""
    scales, rounds_down = r.facts(1).array, r.get("nearest_mode") or r.get("mode", b"nearest") != b"nearest"
    r[1], r[2] = "", r[1]
    modes = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    if not (rounds_down or (scales is not None and (scales >= 1).all())):
        one = r.constant(1, F32)
        r[0] = r.helper("Resize", r[0], "", r.helper("Min", r[2], one), **modes | {"nearest_mode": "ceil"})
        r[2] = r.helper("Max", r[2], one)
    r.set(**modes)


@_conversion(11, "Scatter")
def _scatter_is_renamed(r: Raising) -> None:
    r.node.op_type = "ScatterElements"


@_conversion(12, "Dropout")
def _ratio_is_an_input(r: Raising) -> None:
    """The mask is all true now, where ONNX Runtime had it all false."""
    r.to_input("ratio", 1, F32)
    if any(r.node.output[1:]):
        r.then(1, "Not")


@_conversion(13, "Resize")
def _resize_has_optional_inputs(r: Raising) -> None:
    if r[3]:
        r[2] = ""
    if r.get("coordinate_transformation_mode") == b"tf_half_pixel_for_nn":
        is_floor = (r.get("mode", b"nearest"), r.get("nearest_mode")) == (b"nearest", b"floor")
        r.ensure(is_floor, "tf_half_pixel_for_nn is gone")
        r.set(coordinate_transformation_mode="half_pixel", nearest_mode="round_prefer_ceil")


@_conversion(13, "Softmax LogSoftmax Hardmax")
def _softmax_has_one_axis(r: Raising) -> None:
    axis, shape = r.get("axis", 1), r.facts(0).shape
    if axis != -1 and (shape is None or axis != len(shape) - 1):
        # Export writes the meaning better where it has the shape, since a Reshape of opset 13 mistakes a size of 0.
        r.ensure(shape is None, "it runs over several axes")
        r.then(0, "Reshape", r.helper("Shape", r[0]), **({"allowzero": 1} if r.target >= 14 else {}))
        r[0], axis = r.helper("Flatten", r[0], axis=axis), 1
    r.set(axis=axis)


@_conversion(13, "Split")
def _split_is_an_input(r: Raising) -> None:
    r.to_input("split", 1)


@_conversion(13, "Squeeze Unsqueeze ReduceSum")
@_conversion(18, "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd")
@_conversion(18, "ReduceSumSquare")
def _axes_are_an_input(r: Raising) -> None:
    r.to_input("axes", 1)


@_conversion(14, "BatchNormalization")
def _training_is_an_attribute(r: Raising) -> None:
    r.ensure(not any(r.node.output[1:]), "it gives the statistics of training")
    del r.node.output[1:]


@_conversion(16, "RoiAlign")
def _boxes_are_shifted(r: Raising) -> None:
    r.set(coordinate_transformation_mode="output_half_pixel")


@_conversion(18, "Split")
def _split_counts_outputs(r: Raising) -> None:
    if not r[1]:
        r.set(num_outputs=len(r.node.output))


@_conversion(20, "DFT")
def _axis_is_an_input(r: Raising) -> None:
    r.to_input("axis", 2, default=1)


@_conversion(20, "GridSample")
def _modes_are_renamed(r: Raising) -> None:
    r.set(mode=r.get("mode", b"linear").removeprefix(b"bi"))


@_conversion(21, "GroupNormalization")
def _scales_are_per_channel(r: Raising) -> None:
    r.decline("its scale and bias are for each channel now")


@_conversion(24, "Attention")
def _short_masks_are_padded(r: Raising) -> None:
    """A mask of one column used to be broadcast over the keys."""
    mask, key = r.facts(3).shape, r.facts(1).shape
    is_wide = mask and isinstance(mask[-1], int) and mask[-1] != 1
    if r[3] and not (is_wide or (mask and key and not r[4] and mask[-1] == key[-2])):
        new, *past = (r.helper("Shape", keys, start=-2, end=-1) for keys in (r[1], r[4]) if keys)
        r[3] = r.helper("Expand", r[3], r.helper("Add", new, *past) if past else new)


@_conversion(24, "Cast CastLike QuantizeLinear")
def _infinity_saturates(r: Raising) -> None:
    like = {"CastLike": 1, "QuantizeLinear": 2}.get(r.node.op_type)
    to = r.facts(like).element if like and r[like] else r.get("to") or r.get("output_dtype") or onnx.TensorProto.UINT8
    if r.source >= 19 and r.get("saturate", 1):
        r.ensure(to, "the type of its result is not known")
        is_fnuz = to in (onnx.TensorProto.FLOAT8E4M3FNUZ, onnx.TensorProto.FLOAT8E5M2FNUZ)
        r.ensure(not is_fnuz, "an infinity no longer becomes NaN in a fnuz type")


@_conversion(29, "HammingWindow")
def _coefficients_are_attributes(r: Raising) -> None:
    r.set(alpha=25 / 46, beta=21 / 46)


HARMLESS = {
    (op_type, version)
    for version, op_types in {
        8: "Max MaxPool Mean Min Sum",
        9: "Cast Constant Flatten Gemm Greater Less MatMul PRelu",
        10: "AveragePool MaxPool ThresholdedRelu",
        11: """ArgMax ArgMin AveragePool Compress Concat Constant Conv ConvTranspose DepthToSpace Equal Flatten
            Gather Gemm Hardmax If LogSoftmax Loop LpPool MaxPool MaxUnpool NonMaxSuppression OneHot ReduceL1
            ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum
            ReduceSumSquare Scan Slice Softmax Split Squeeze TopK Unsqueeze""",
        12: "ArgMax ArgMin Clip Constant GatherND Max MaxPool Min Pow ReduceMax ReduceMin",
        13: """Abs Add ArgMax ArgMin Cast Ceil Clip Concat Constant DepthToSpace DequantizeLinear Div Dropout Equal
            Erf Exp Expand Flatten Floor Gather GatherElements GatherND Gemm Greater Identity If IsNaN LRN Less
            Log Loop MatMul Max Mean MeanVarianceNormalization Min Mod Mul Neg NegativeLogLikelihoodLoss NonZero
            Pad Pow QuantizeLinear Reciprocal ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean
            ReduceMin ReduceProd ReduceSumSquare Relu Reshape ScatterElements ScatterND Shape Sigmoid Sign Size
            Slice SoftmaxCrossEntropyLoss SpaceToDepth Sqrt Sub Sum Tanh Tile Transpose""",
        14: "Add CumSum Div GRU Identity LSTM Mul RNN Relu Reshape Sub",
        15: "BatchNormalization Pow Shape",
        16: "GreaterOrEqual Identity If LeakyRelu LessOrEqual Loop PRelu Scan ScatterElements ScatterND Where",
        17: "LayerNormalization",
        18: "LpPool OptionalGetElement OptionalHasElement Pad Resize ScatterElements ScatterND",
        19: """AveragePool Cast CastLike Constant DequantizeLinear Equal Identity If Loop Pad QuantizeLinear Reshape
            Resize Scan Shape Size""",
        20: "ConstantOfShape IsInf IsNaN ReduceMax ReduceMin",
        21: """Cast CastLike Constant ConstantOfShape DequantizeLinear Flatten Identity If Loop Pad QLinearMatMul
            QuantizeLinear Reshape Scan Shape Size Squeeze Transpose Unsqueeze""",
        22: """Acos Acosh Asin Asinh Atan Atanh AveragePool Bernoulli Conv ConvTranspose Cos Cosh DeformConv Det
            Dropout Elu EyeLike GRU GlobalAveragePool GlobalLpPool GlobalMaxPool GridSample HardSigmoid HardSwish
            InstanceNormalization LSTM LpNormalization LpPool MaxPool MaxRoiPool MaxUnpool Mish Multinomial
            NegativeLogLikelihoodLoss RNN RandomNormal RandomNormalLike RandomUniform RandomUniformLike RoiAlign
            Round Selu Sin Sinh Softplus Softsign Tan ThresholdedRelu""",
        23: """Cast CastLike Constant ConstantOfShape DequantizeLinear Flatten Identity If Loop Pad QuantizeLinear
            Reshape Scan Shape Size Squeeze Transpose Unsqueeze""",
        24: """Constant ConstantOfShape DequantizeLinear Flatten Identity If Loop Pad Reshape Scan Shape Size
            SplitToSequence Squeeze TopK Transpose Unsqueeze""",
        25: """Attention Cast CastLike Constant ConstantOfShape DequantizeLinear Flatten Identity If Loop Pad
            QuantizeLinear Reshape Scan Shape Size Squeeze Transpose Unsqueeze""",
        27: "Range",
        28: """BitShift Cast Celu Compress DepthToSpace DequantizeLinear Einsum Mod OneHot Optional
            OptionalGetElement OptionalHasElement QuantizeLinear ReduceLogSum ReduceLogSumExp ReverseSequence
            SpaceToDepth Unique""",
        29: "CausalConvWithState GatherND Gemm LinearAttention MeanVarianceNormalization ScatterElements ScatterND",
    }.items()
    for op_type in op_types.split()
}
"""These versions only add types, optional inputs and outputs, or attributes whose defaults keep the meaning; or they
word what runtimes did before. LayerNormalization and ThresholdedRelu ran in ONNX Runtime before they were standard."""
