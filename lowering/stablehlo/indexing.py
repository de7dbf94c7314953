"""Gathers, scatters and dynamic slices. They all read or write blocks of one shape, at starts that come from data."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from xdsl.ir import Region

from netwright.dialects import nn
from netwright.dialects.nn.base import require_length
from netwright.dialects.nn.movement import with_size
from netwright.dialects.nn.terms import Term
from netwright.ir.op import require
from netwright.ir.sizes import Shape, Size, always_less, maximum, minimum, product
from netwright.lowering.stablehlo.converter import HloConverter, HloNode, converts
from netwright.lowering.stablehlo.elementwise import computable
from netwright.lowering.stablehlo.regions import combining_kind
from netwright.lowering.stablehlo.values import column, counting, joined, other_axes, rearranged, sliced
from netwright.runtime.arrays import I64, extremes, is_integer

_REDUCTIONS = {"second": "none", "add": "add", "multiply": "mul", "maximum": "max", "minimum": "min"}


@dataclass(frozen=True)
class Blocks:
    """For each position of `batch`, a block of `sizes`. It starts at `starts` on some axes, and at 0 on the others."""

    batch: Shape
    sizes: Shape
    starts: Mapping[int, Term]

    @property
    def batch_labels(self) -> list[Hashable]:
        """The label of an axis of the blocks is its number."""
        return [f"batch{axis}" for axis in range(len(self.batch))]

    @property
    def labels(self) -> list[Hashable]:
        """Of the axes of the indices."""
        return [*self.batch_labels, *(axis for axis in sorted(self.starts) if self.sizes[axis] != 1)]

    @property
    def order(self) -> list[int]:
        """The axes with a start come first."""
        return [*sorted(self.starts), *other_axes(len(self.sizes), list(self.starts))]

    def indices(self) -> list[Term]:
        def index(axis: int) -> Term:
            start = rearranged(self.starts[axis], self.batch_labels, self.labels)
            if axis not in self.labels:
                return start
            return start + counting(self.sizes[axis], self.labels.index(axis), len(self.labels))

        return list(map(index, sorted(self.starts)))

    def read(self, x: Term, want: Sequence[Hashable]) -> Term:
        rank = len(x.shape)
        x = sliced(x, [0] * rank, [x.shape[a] if a in self.starts else size for a, size in enumerate(self.sizes)])
        have: Sequence[Hashable] = range(rank)
        if len(self.starts) == 1:
            (axis,) = self.starts
            x, have = x.take(self.indices()[0], axis), [*have[:axis], *self.labels, *have[axis + 1 :]]
        elif self.starts:
            x = x.transpose(*self.order).apply(nn.GatherNdOp, *self.indices())
            have = [*self.labels, *self.order[len(self.starts) :]]
        sizes = dict(zip([*self.batch_labels, *range(rank)], self.batch + self.sizes))
        return rearranged(x, have, want).broadcast(*(sizes[label] for label in want))

    def write(self, x: Term, updates: Term, have: Sequence[Hashable], reduction: str = "none") -> Term:
        """Each axis along which the blocks are not whole must have a start, and at least one axis must."""
        first, *others = self.indices()
        updates = rearranged(updates, have, [*self.labels, *self.order[len(self.starts) :]])
        indices = [first.broadcast(*updates.shape[: len(self.labels)]), *others]
        y = x.transpose(*self.order).apply(nn.ScatterNdOp, updates, *indices, reduction=reduction)
        return rearranged(y, self.order, range(len(x.shape)))


def _index(x: Term) -> Term:
    require(is_integer(x.dtype), "the indices must be integers")
    return (x.apply(nn.MinOp, extremes(I64)[1]) if x.dtype == np.uint64 else x).cast(I64)


def _room(shape: Shape, sizes: Shape) -> list[Size]:
    """The last start on each axis."""
    require_length("the sizes of a slice", sizes, len(shape))
    room = [length - size for length, size in zip(shape, sizes)]
    require(not any(always_less(each, 0) for each in (*room, *sizes)), f"{list(sizes)} does not fit {list(shape)}")
    return room


def _is_within(converter: HloConverter, start: Term, last: Size) -> bool:
    array = converter.known(start)
    return array is not None and all(converter.is_between(index, 0, last) for index in set(array.reshape(-1).tolist()))


def _clamped(converter: HloConverter, starts: Mapping[int, Term], room: Sequence[Size]) -> dict[int, Term]:
    moving = ((axis, start, room[axis]) for axis, start in starts.items() if room[axis] != 0)
    return {axis: x if _is_within(converter, x, last) else x.clip(0, last) for axis, x, last in moving}


def _block_at(node: HloNode, x: Term, sizes: Shape, starts: Sequence[Term]) -> Blocks:
    require([start.shape for start in starts] == [()] * len(x.shape), "each axis needs one scalar as its start")
    return Blocks((), sizes, _clamped(node.converter, dict(enumerate(map(_index, starts))), _room(x.shape, sizes)))


@converts("dynamic_slice")
def dynamic_slice(node: HloNode, x: Term, *starts: Term) -> Term:
    block, numbers = _block_at(node, x, node["slice_sizes"], starts), list(map(node.converter.number, starts))
    if all(isinstance(number, int) for number in numbers):
        return sliced(x, [minimum(maximum(a, 0), b) for a, b in zip(numbers, _room(x.shape, block.sizes))], block.sizes)
    return block.read(x, range(len(x.shape)))


@converts("dynamic_update_slice")
def dynamic_update_slice(node: HloNode, x: Term, update: Term, *starts: Term) -> Term:
    block = _block_at(node, x, update.shape, starts)
    return block.write(x, update, range(len(x.shape))) if block.starts else update


@dataclass(frozen=True)
class _Addressing:
    """The dimension numbers of a gather or a scatter. What they read or write has batch axes and `window` axes."""

    window: Sequence[int]
    collapsed: Sequence[int]
    operand_batching: Sequence[int]
    index_batching: Sequence[int]
    indexed: Sequence[int]
    vector_axis: int

    def starts(self, rank: int, indices: Term) -> tuple[Shape, dict[int, Term]]:
        """The shape of the batch, and the starts by axis."""
        other_axes(rank, self.indexed, self.operand_batching)
        if self.vector_axis == len(indices.shape):
            indices = indices.reshape(*indices.shape, 1)
        other_axes(len(indices.shape), [self.vector_axis], self.index_batching)
        axes = other_axes(len(indices.shape), [self.vector_axis])
        vectors = _index(indices).transpose(*axes, self.vector_axis)
        require(vectors.shape[-1] == len(self.indexed), f"each start must have {len(self.indexed)} indices")
        require(len(self.operand_batching) == len(self.index_batching), "the batching axes must come in pairs")
        starts = {axis: column(vectors, index) for index, axis in enumerate(self.indexed)}
        for axis, paired in zip(self.operand_batching, self.index_batching):
            starts[axis] = counting(indices.shape[paired], axes.index(paired), len(axes))
        return vectors.shape[:-1], starts

    def labels(self, rank: int, batch_rank: int) -> list[Hashable]:
        kept = other_axes(rank, self.collapsed, self.operand_batching)
        require(len(kept) == len(self.window), f"a window has {len(kept)} axes, not {len(self.window)}")
        batch = other_axes(batch_rank + len(kept), self.window)
        labels: dict[int, Hashable] = dict(zip(self.window, kept))
        labels |= {axis: f"batch{index}" for index, axis in enumerate(batch)}
        return [labels[axis] for axis in sorted(labels)]


@converts("gather dynamic_gather")
def gather(node: HloNode, x: Term, indices: Term, *given: Term) -> Term:
    addressing, rank = _Addressing(*node["dimension_numbers"]), len(x.shape)
    sizes = node.converter.sizes(given[0]) if given else node["slice_sizes"]
    batch, starts = addressing.starts(rank, indices)
    blocks = Blocks(batch, sizes, _clamped(node.converter, starts, _room(x.shape, sizes)))
    return blocks.read(x, addressing.labels(rank, len(batch)))


@converts("scatter")
def scatter(node: HloNode, *operands: Term) -> list[Term]:
    count, addressing = len(operands) // 2, _Addressing(*node["scatter_dimension_numbers"])
    require(count and len(operands) % 2, "expected the inputs, the indices, and an update for each input")
    inputs, updates, rank = operands[:count], operands[count + 1 :], len(operands[0].shape)
    batch, starts = addressing.starts(rank, operands[count])
    have = addressing.labels(rank, len(batch))
    require(all(len(x.shape) == len(have) for x in updates), f"the updates must have rank {len(have)}")
    blocks = Blocks(batch, tuple(dict(zip(have, updates[0].shape)).get(axis, 1) for axis in range(rank)), starts)
    if 0 in inputs[0].shape + updates[0].shape:
        return list(inputs)
    region, is_unique = node.region, node.get("unique_indices")
    return scattered(node.converter, blocks, inputs, updates, have, region, is_unique, addressing.operand_batching)


def scattered(
    converter: HloConverter,
    blocks: Blocks,
    inputs: Sequence[Term],
    updates: Sequence[Term],
    have: Sequence[Hashable],
    region: Region,
    is_unique: bool = False,
    in_range: Sequence[int] = (),
) -> list[Term]:
    """As in XLA, a block that does not lie wholly inside is dropped. It is written to a margin, which is then cut."""
    shape = inputs[0].shape
    if not shape:
        vectors, blocks = [x.reshape(1) for x in inputs], replace(blocks, sizes=(1,))
        return [y.reshape() for y in scattered(converter, blocks, vectors, updates, have, region, is_unique)]
    room, zero = _room(shape, blocks.sizes), Term.of(0).broadcast(*[1] * len(blocks.batch))
    starts = {axis: zero for axis, last in enumerate(room) if last != 0} | dict(blocks.starts) or {0: zero}
    unsure = [a for a, start in starts.items() if a not in in_range and not _is_within(converter, start, room[a])]
    if unsure:
        is_inside = starts[unsure[0]].is_between(0, room[unsure[0]])
        for axis in unsure[1:]:
            is_inside &= starts[axis].is_between(0, room[axis])
        edge = unsure[0]
        starts |= {axis: starts[axis].where(is_inside, shape[edge] if axis == edge else 0) for axis in unsure}
        margin = with_size(shape, edge, blocks.sizes[edge])
        inputs = [joined([x, Term.of(0, x.dtype).broadcast(*margin)], edge) for x in inputs]
    results = _combined(converter, replace(blocks, starts=starts), inputs, updates, have, region, is_unique)
    return [sliced(y, [0] * len(shape), shape) for y in results]


def _combined(
    converter: HloConverter,
    blocks: Blocks,
    inputs: Sequence[Term],
    updates: Sequence[Term],
    have: Sequence[Hashable],
    region: Region,
    is_unique: bool,
) -> list[Term]:
    x = inputs[0]
    if (kind := combining_kind(region, x.dtype)) in _REDUCTIONS:
        numbers = (x, updates[0]) if kind == "second" else (computable(x), computable(updates[0]))
        return [blocks.write(*numbers, have, _REDUCTIONS[kind]).cast(x.dtype)]
    if kind == "subtract":
        return [blocks.write(x, -updates[0], have, "add")]
    if is_unique or product(blocks.batch) == 1:
        news = converter.map(region, *(blocks.read(x, have) for x in inputs), *updates, results=len(inputs))
        return [blocks.write(x, new, have) for x, new in zip(inputs, news)]
    # The blocks may overlap, so they take turns.
    count, inner = product(blocks.batch), range(len(blocks.sizes))
    rows = [rearranged(u, have, [*blocks.batch_labels, *inner]).reshape(count, *blocks.sizes) for u in updates]
    starts = {axis: start.broadcast(*blocks.batch).reshape(count) for axis, start in blocks.starts.items()}

    def step(counter: Size, *carried: Term) -> list[Term]:
        index = Term.of(counter)
        one = Blocks((), blocks.sizes, {axis: start.take(index, 0) for axis, start in starts.items()})
        return _combined(converter, one, carried, [row.take(index, 0) for row in rows], inner, region, True)

    return converter.loop(count, step, *inputs)


def take_along_last(x: Term, indices: Term) -> Term:
    rank = len(x.shape)
    leading = [counting(size, axis, rank) for axis, size in enumerate(x.shape[:-1])]
    return x.apply(nn.GatherNdOp, *leading, indices) if leading else x.take(indices, 0)
