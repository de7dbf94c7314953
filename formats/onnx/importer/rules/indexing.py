"""Gathers, scatters, and masks made from positions."""

from netwright.dialects import nn
from netwright.dialects.nn.base import require_rank
from netwright.dialects.nn.movement import with_size
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.known_values import NeedsBinding
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules.positions import coordinate, element_indices, fitted, row, wrapped
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.params import normalize_axis
from netwright.ir.sizes import Shape
from netwright.ir.types import spec_of
from netwright.runtime.arrays import I64, is_unsigned
from netwright.support import limits


def _indices_along_axis(node: Node) -> list[Value]:
    rank = node.spec().rank
    require(node.spec(1).rank == rank, f"the indices must have rank {rank}, but have rank {node.spec(1).rank}")
    return element_indices(node[1], normalize_axis(node.attribute("axis", 0), rank))


@onnx_import("GatherElements")
def gather_elements(node: Node) -> Value:
    return nn.GatherNdOp(node[0], *_indices_along_axis(node))


@onnx_import("ScatterElements", "Scatter")
def scatter_elements(node: Node) -> Value:
    return nn.ScatterNdOp(node[0], node[2], *_indices_along_axis(node), reduction=node.attribute("reduction", "none"))


def _components(tuples: Value) -> list[Value]:
    """One index tensor for each entry of the last axis."""
    spec = spec_of(tuples)
    require_rank("the indices", spec, 1)
    if not isinstance(length := spec.shape[-1], int):
        raise NeedsBinding("the rank would depend on the last size of the indices")
    limits.RANK.check(length)
    return [row(tuples, index, spec.rank - 1) for index in range(length)]


def _as_only_entry(node: Node) -> tuple[Value, Value]:
    """An empty tuple names the whole tensor. Gives that as entry 0 of a new first axis, and a 0 for each tuple."""
    return Term(node[0]).reshape(1, *node.spec().shape), Term.of(0, I64).broadcast(*node.spec(1).shape[:-1])


@onnx_import("GatherND")
def gather_nd(node: Node) -> Value:
    x, positions, batch_rank = node.spec(), node.spec(1).shape[:-1], node.attribute("batch_dims", 0)
    require(0 <= batch_rank < min(x.rank, node.spec(1).rank), f"batch_dims is {batch_rank}, which is out of range")
    components = _components(node[1])
    for size, expected in zip(x.shape[:batch_rank], positions):
        if size != expected:
            agree = nn.EqualOp(Term.of(size), Term.of(expected))
            node.emit(nn.AssertOp(agree, message="the data and the indices must have the same batch sizes"))
    batches = [coordinate(positions, axis) for axis in range(batch_rank)]
    if components:
        return nn.GatherNdOp(node[0], *batches, *components)
    return nn.GatherNdOp(*_as_only_entry(node), *batches)


@onnx_import("ScatterND")
def scatter_nd(node: Node) -> Value:
    shape, reduction = node.spec().shape, node.attribute("reduction", "none")
    if components := _components(node[1]):
        return nn.ScatterNdOp(node[0], node[2], *components, reduction=reduction)
    whole, zeros = _as_only_entry(node)
    return Term(nn.ScatterNdOp(whole, node[2], zeros, reduction=reduction)).reshape(*shape)


def _per_batch(node: Node, index: int, shape: Shape, axis: int) -> Value:
    """An input with one count for each entry of `axis`, made to broadcast to `shape`."""
    name = repr(node.proto.input[index])
    counts = fitted(name, node[index], (shape[axis],))
    node.emit(nn.AssertOp(nn.LessEqualOp(nn.constant(0, I64), counts), message=f"{name} must not be negative"))
    return Term(counts).reshape(*with_size((1,) * len(shape), axis, shape[axis]))


@onnx_import("TensorScatter")
def tensor_scatter(node: Node) -> Value:
    cache, mode = node.spec(), node.attribute("mode", "linear")
    axis = normalize_axis(node.attribute("axis", -2), cache.rank)
    require(axis > 0, "the axis must not be the batch axis")
    require(mode in ("linear", "circular"), f"the mode {mode!r} is not supported")
    require(node.spec(1).rank == cache.rank, "the update and the cache differ in rank")
    shape = (*cache.shape[:axis], node.spec(1).shape[axis])
    *leading, steps = (coordinate(shape, each) for each in range(axis + 1))
    if node.optional(2):
        steps = nn.AddOp(steps, _per_batch(node, 2, shape, 0))
    return nn.ScatterNdOp(
        node[0], node[1], *leading, wrapped(steps, cache.shape[axis]) if mode == "circular" else steps
    )


@onnx_import("ReverseSequence")
def reverse_sequence(node: Node) -> Value:
    require_rank("the input", node.spec(), 2)
    time_axis, batch_axis = node.attribute("time_axis", 0), node.attribute("batch_axis", 1)
    require({time_axis, batch_axis} == {0, 1}, "time_axis and batch_axis must be 0 and 1, in either order")
    shape = node.spec().shape[:2]
    time, lengths = coordinate(shape, time_axis), _per_batch(node, 1, shape, batch_axis)
    mirrored = nn.SubOp(nn.SubOp(lengths, nn.constant(1, I64)), time)
    return nn.GatherNdOp(node[0], *element_indices(nn.SelectOp(nn.LessOp(time, lengths), mirrored, time), time_axis))


def _diagonal_numbers(shape: Shape) -> Value:
    """0 on the main diagonal of the last two axes, and positive above it."""
    return nn.SubOp(coordinate(shape[-2:], 1), coordinate(shape[-2:], 0))


@onnx_import("Trilu")
def trilu(node: Node) -> Value:
    require_rank("the input", node.spec(), 2)
    diagonals, k = _diagonal_numbers(node.spec().shape), Term(node.optional(1) or nn.constant(0, I64)).reshape()
    kept = nn.LessEqualOp(k, diagonals) if node.attribute("upper", 1) else nn.LessEqualOp(diagonals, k)
    return nn.SelectOp(kept, node[0], nn.constant_like(0, node[0]))


@onnx_import("EyeLike")
def eye_like(node: Node) -> Value:
    x = node.spec()
    require(x.rank == 2, f"the input must have rank 2, but has rank {x.rank}")
    ones = nn.EqualOp(_diagonal_numbers(x.shape), nn.constant(node.attribute("k", 0), I64))
    return Term(ones).cast(node.type_attribute("dtype", x.dtype))


@onnx_import("OneHot")
def one_hot(node: Node) -> Value:
    x, depth = node.spec(), node.size_of(Term(node[1]).cast(I64))
    axis = normalize_axis(node.attribute("axis", -1), x.rank + 1)
    shape = (*x.shape[:axis], depth, *x.shape[axis:])
    indices, classes = Term(node[0]).cast(I64).reshape(*with_size(shape, axis, 1)), coordinate(shape, axis)
    # The standard says so from opset 11 on, and ONNX Runtime does so in all.
    if not is_unsigned(x.dtype):
        indices = (indices + depth).where(indices < 0, indices)
    values = Term(node[2]).reshape(2)
    return nn.SelectOp(nn.EqualOp(indices, classes), row(values, 1), row(values, 0))
