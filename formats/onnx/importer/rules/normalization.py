"""Normalisation by the statistics of a layer, a batch, an instance, a group or a neighbourhood."""

from collections.abc import Sequence

import numpy as np

from netwright.dialects import nn
from netwright.dialects.nn.base import FLOATS, require_rank
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules.float_functions import raised
from netwright.formats.onnx.importer.rules.precision import widening
from netwright.formats.onnx.importer.rules.reductions import distinct_axes
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.params import normalize_axis
from netwright.ir.sizes import Size, never_equal, product
from netwright.ir.types import spec_of
from netwright.runtime.arrays import F32, F64, widened


def _epsilon(node: Node) -> float:
    """The attribute is an f32. Its shortest decimal reads better, and differs only in f64."""
    epsilon = np.float32(node.attribute("epsilon", 1e-5))
    return float(epsilon) if node.spec().dtype == F64 else float(str(epsilon))


def _in_common_type(*values: Value) -> list[Value]:
    dtypes = {spec_of(value).dtype for value in values}
    common = dtypes.pop() if len(dtypes) == 1 else max(map(widened, dtypes))
    return [Term(value).cast(common) for value in values]


@onnx_import("LayerNormalization", attributes={"axis": int, "stash_type": int, "epsilon": float})
def layer_normalization(node: Node) -> list[Value]:
    x, wants_statistics = node.spec(), any(node.proto.output[1:])
    axis = normalize_axis(node.attribute("axis", -1), x.rank)
    # The variance may overflow a narrow type.
    given = Term(node[0]).widened() if wants_statistics else node[0]
    data, gamma, beta = _in_common_type(given, node[1], node.optional(2) or nn.constant_like(0, node[1]))
    # gamma and beta may each broadcast over any axes of x.
    rank = max(spec_of(gamma).rank, spec_of(beta).rank, 1)
    require(rank <= x.rank, "Scale and B must broadcast to X")
    params = [Term(value).broadcast(*x.shape[-rank:]) for value in (gamma, beta)]
    norm = nn.LayerNormOp(data, *params, begin_norm_axis=axis, begin_params_axis=x.rank - rank, epsilon=_epsilon(node))
    statistics = [Term(norm.mean), 1 / norm.deviation(norm.variance)] if wants_statistics else []
    return [Term(norm.y).cast(node.spec(1).dtype), *(_stashed(node, each) for each in statistics)]


def _stashed(node: Node, statistic: Value) -> Value:
    return Term(statistic).cast(node.type_attribute("stash_type", F32))


@onnx_import("RMSNormalization")
@onnx_import("SimplifiedLayerNormalization", attributes={"axis": int, "stash_type": int, "epsilon": float})
def rms_normalization(node: Node) -> list[Value]:
    x, scale = node.spec(), node.spec(1)
    axis, rank = normalize_axis(node.attribute("axis", -1), x.rank), max(scale.rank, 1)
    require(rank <= x.rank, "the scale must broadcast to X")
    data, gamma = _in_common_type(node[0], node[1])
    gamma = Term(gamma).broadcast(*x.shape[-rank:])
    norm = nn.RmsNormOp(data, gamma, begin_norm_axis=axis, begin_params_axis=x.rank - rank, epsilon=_epsilon(node))
    if not node.wants_output(1):
        return [Term(norm).cast(scale.dtype)]
    mean_square = Term(data).widened().square().mean(norm.norm_axes)
    return [Term(norm).cast(scale.dtype), _stashed(node, 1 / norm.deviation(mean_square))]


def _moments(x: Term, axes: Sequence[int]) -> tuple[Term, Term, Term]:
    """The mean, the distance from it, and the biased variance."""
    mean = x.mean(axes)
    centred = x - mean
    return mean, centred, (centred * centred).mean(axes)


@onnx_import("BatchNormalization")
def batch_normalization(node: Node) -> list[Value]:
    spec = node.spec()
    require_rank("X", spec, 1)
    x, scale, shift, mean, variance = map(Term, _in_common_type(*(node[index] for index in range(5))))
    if spec.rank == 1 or not node.attribute("spatial", 1):
        # Every activation is a channel of its own.
        channels = product(spec.shape[1:])
        x = x.reshape(spec.shape[0], channels)
        scale, shift, mean, variance = (param.reshape(channels) for param in (scale, shift, mean, variance))
    running = []
    if node.attribute("training_mode", 0) if node.opset >= 14 else any(node.proto.output[1:]):
        x, scale, shift = x.widened(), scale.widened(), shift.widened()
        momentum, old = node.attribute("momentum", 0.9), (mean, variance)
        mean, _, variance = _moments(x, [0, *range(2, len(x.shape))])
        mean, variance = mean.reshape(x.shape[1]), variance.reshape(x.shape[1])
        for index, before, now in zip((3, 4), old, (mean, variance)):
            blend = before.widened().with_shape(*now.shape) * momentum + now * (1 - momentum)
            running.append(blend.reshape(*node.spec(index).shape).cast(node.spec(index).dtype))
        if node.opset < 14:
            # The standard leaves open what is saved. ONNX Runtime and cuDNN save the inverse deviation.
            saved = mean, 1 / (variance + _epsilon(node)).sqrt()
            running += [term.reshape(*node.spec(3).shape).cast(spec.dtype) for term in saved]
    y = x.apply(nn.BatchNormOp, scale, shift, mean, variance, epsilon=_epsilon(node))
    return [y.reshape(*spec.shape).cast(spec.dtype), *running]


def _image_of_groups(x: Term, groups: Size) -> Term:
    """PyTorch writes a group norm as an instance norm of the image reshaped to N x groups x rest."""
    if isinstance(reshape := x.value.owner, nn.ReshapeOp) and len((image := Term(reshape.x)).shape) > 2:
        batch, channels = image.shape[:2]
        if isinstance(groups, int) and groups and x.shape[:2] == (batch, groups) and isinstance(channels, int):
            return image if channels % groups == 0 else x
    return x


def _normalize_groups(node: Node, groups: Size, params_per_group: Size) -> Value:
    """Only the statistics are reshaped into groups, so that the image can stay in any layout."""
    x = _image_of_groups(Term(node[0]), groups).widened()
    batch, channels, *space = x.shape
    per_group, ones = 1 if groups == channels else channels // groups, [1] * len(space)

    def group_mean(values: Term) -> Term:
        # One axis at a time, the sums are short and so accurate.
        for axis in range(2, len(x.shape)):
            values = values.mean([axis])
        return values.reshape(batch, groups, per_group).mean([2])

    def per_channel(values: Term) -> Term:
        return values.broadcast(*values.shape[:-1], per_group).reshape(*values.shape[:-2], channels, *ones)

    scale, shift = (
        Term(node[index]).with_shape(groups * params_per_group).widened().reshape(groups, params_per_group)
        for index in (1, 2)
    )
    centred = x - per_channel(group_mean(x))
    y = centred * per_channel(scale / (group_mean(centred.square()) + _epsilon(node)).sqrt()) + per_channel(shift)
    return y.reshape(*node.spec().shape).cast(node.spec().dtype)


@onnx_import("InstanceNormalization")
def instance_normalization(node: Node) -> Value:
    require_rank("the input", node.spec(), 2)
    return _normalize_groups(node, node.spec().shape[1], 1)


@onnx_import("GroupNormalization")
def group_normalization(node: Node) -> Value:
    require_rank("X", node.spec(), 2)
    groups, channels = node.attribute("num_groups"), node.spec().shape[1]
    divides = groups > 0 and not never_equal(channels // groups * groups, channels)
    require(divides, f"{groups} groups do not divide {channels} channels")
    # Before opset 21 a whole group has one scale and one bias.
    return _normalize_groups(node, groups, channels // groups if node.opset >= 21 else 1)


@onnx_import("MeanVarianceNormalization", attributes={"across_channels": int, "normalize_variance": int})
@widening
def mean_variance_normalization(node: Node) -> Value:
    """The standard's body subtracts the square of the mean from the mean square, which cancels."""
    default = [0, 1, 2, 3] if node.attribute("across_channels", 0) else [0, 2, 3]
    FLOATS.check(node.spec())
    epsilon = node.attribute("epsilon", 1e-9)
    _, centred, variance = _moments(Term(node[0]), distinct_axes(node.attribute("axes", default), node.spec().rank))
    return centred / (variance.sqrt() + epsilon) if node.attribute("normalize_variance", 1) else centred


@onnx_import("LRN")
def local_response_normalization(node: Node) -> Value:
    spec, size = node.spec(), node.attribute("size")
    require_rank("X", spec, 2)
    x = Term(node[0]).widened()
    squares = (x * x).reshape(spec.shape[0], 1, spec.shape[1], product(spec.shape[2:]))
    pads = [(size - 1) // 2, 0, size // 2, 0]
    means = squares.apply(nn.Pool2dOp, kind="avg", ksize=[size, 1], pads=pads, exclusive=False).reshape(*spec.shape)
    base: Term = means * node.attribute("alpha", 1e-4) + node.attribute("bias", 1.0)
    return (x / raised(base, float(node.attribute("beta", 0.75)))).cast(spec.dtype)


@onnx_import("LpNormalization")
def lp_normalization(node: Node) -> Value:
    p, axis = node.attribute("p", 2), normalize_axis(node.attribute("axis", -1), node.spec().rank)
    require(p in (1, 2), f"p must be 1 or 2, not {p}")
    x = Term(node[0]).widened()
    norm = raised(raised(abs(x), p).sum([axis]), 1 / p)
    return (x / norm).where(norm != 0, 0).cast(node.spec().dtype)
