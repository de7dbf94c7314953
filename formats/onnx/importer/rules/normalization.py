"""Normalisation by the statistics of a batch, an instance, a group or a neighbourhood."""

from collections.abc import Sequence

from netwright.dialects import nn
from netwright.dialects.nn.base import FLOATS, require_rank
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.node import Node, rule
from netwright.formats.onnx.importer.rules.attributes import takes
from netwright.formats.onnx.importer.rules.layers import epsilon_of, in_common_type
from netwright.formats.onnx.importer.rules.precision import widening
from netwright.formats.onnx.importer.rules.reductions import distinct_axes
from netwright.ir.op import Value, require
from netwright.ir.params import normalize_axis
from netwright.ir.sizes import Size, never_equal, product


def _moments(x: Term, axes: Sequence[int]) -> tuple[Term, Term, Term]:
    """The mean, the distance from it, and the biased variance."""
    mean = x.mean(axes)
    centred = x - mean
    return mean, centred, (centred * centred).mean(axes)


@rule("BatchNormalization")
def batch_normalization(node: Node) -> list[Value]:
    spec = node.spec()
    require_rank("X", spec, 1)
    x, scale, shift, mean, variance = map(Term, in_common_type(*(node[index] for index in range(5))))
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
            running.append(blend.reshape(*node.spec(index).shape).cast(node.spec(index).dtype).value)
        if node.opset < 14:
            # The standard leaves open what is saved. ONNX Runtime and cuDNN save the inverse deviation.
            saved = mean, 1 / (variance + epsilon_of(node)) ** 0.5
            running += [term.reshape(*node.spec(3).shape).cast(spec.dtype).value for term in saved]
    y = x.apply(nn.BatchNormOp, scale, shift, mean, variance, epsilon=epsilon_of(node))
    return [y.reshape(*spec.shape).cast(spec.dtype).value, *running]


def _normalize_groups(node: Node, groups: Size, per_group: Size, params_per_group: Size) -> Value:
    spec = node.spec()
    x = Term(node[0]).widened().reshape(spec.shape[0], groups, per_group, product(spec.shape[2:]))
    scale, shift = (
        Term(node[index]).with_shape(groups * params_per_group).widened().reshape(groups, params_per_group, 1)
        for index in (1, 2)
    )
    _, centred, variance = _moments(x, [2, 3])
    y = centred * (scale / (variance + epsilon_of(node)) ** 0.5) + shift
    return y.reshape(*spec.shape).cast(spec.dtype).value


@rule("InstanceNormalization")
def instance_normalization(node: Node) -> Value:
    require_rank("the input", node.spec(), 2)
    return _normalize_groups(node, node.spec().shape[1], 1, 1)


@rule("GroupNormalization")
def group_normalization(node: Node) -> Value:
    require_rank("X", node.spec(), 2)
    groups, channels = node.attribute("num_groups"), node.spec().shape[1]
    divides = groups > 0 and not never_equal(channels // groups * groups, channels)
    require(divides, f"{groups} groups do not divide {channels} channels")
    # Before opset 21 a whole group has one scale and one bias.
    return _normalize_groups(node, groups, channels // groups, channels // groups if node.opset >= 21 else 1)


@rule("MeanVarianceNormalization", unofficial=True)
@takes(across_channels="INT", normalize_variance="INT")
@widening
def mean_variance_normalization(node: Node) -> Value:
    """The standard's body subtracts the square of the mean from the mean square, which cancels."""
    default = [0, 1, 2, 3] if node.attribute("across_channels", 0) else [0, 2, 3]
    FLOATS.check(node.spec())
    epsilon = node.attribute("epsilon", 1e-9)
    _, centred, variance = _moments(Term(node[0]), distinct_axes(node.attribute("axes", default), node.spec().rank))
    return (centred / (variance**0.5 + epsilon) if node.attribute("normalize_variance", 1) else centred).value


@rule("LRN")
def local_response_normalization(node: Node) -> Value:
    spec, size = node.spec(), node.attribute("size")
    require_rank("X", spec, 2)
    x = Term(node[0]).widened()
    squares = (x * x).reshape(spec.shape[0], 1, spec.shape[1], product(spec.shape[2:]))
    pads = [(size - 1) // 2, 0, size // 2, 0]
    means = squares.apply(nn.Pool2dOp, kind="avg", ksize=[size, 1], pads=pads, exclusive=False).reshape(*spec.shape)
    base: Term = means * node.attribute("alpha", 1e-4) + node.attribute("bias", 1.0)
    return (x / base ** float(node.attribute("beta", 0.75))).cast(spec.dtype).value


@rule("LpNormalization")
def lp_normalization(node: Node) -> Value:
    p, axis = node.attribute("p", 2), normalize_axis(node.attribute("axis", -1), node.spec().rank)
    require(p in (1, 2), f"p must be 1 or 2, not {p}")
    x = Term(node[0]).widened()
    norm: Term = (abs(x) ** p).sum([axis]) ** (1 / p)
    return (x / norm).where(~norm.equals(0), 0).cast(node.spec().dtype).value
