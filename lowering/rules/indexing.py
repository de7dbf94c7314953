"""Gathers and scatters. NumPy has them as library kernels, and native code as scalar loops after the same checks."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from xdsl.ir import Operation

from netwright.dialects import nn
from netwright.ir.sizes import Shape, Size, always_at_least, broadcast_shapes, product, symbols_in
from netwright.ir.types import spec_of
from netwright.loops.builder import MAXIMUM, MINIMUM, PRODUCT, SUM, LoopBuilder
from netwright.loops.procedures import Integer, Memory, Procedure, call_procedure
from netwright.loops.scalars import LoopTensor, Scalar
from netwright.lowering.interface import lowering, native_lowering
from netwright.lowering.rules.control import lower_kernel_op
from netwright.lowering.rules.targets import has_native_types
from netwright.runtime.arrays import I64
from netwright.runtime.kernels import indexing

LONG_ROW = 64
"""Elements that take NumPy longer to move than to find."""
FEW_ELEMENTS = 64
"""Such as sizes. They are not worth compiling code for."""
REDUCTIONS = {"add": SUM, "mul": PRODUCT, "max": MAXIMUM, "min": MINIMUM}


def _counter_in(op: nn.GatherOp) -> "Size | None":
    """The one index, if it comes from the counter of the loop around it. A guard can check that for all trips."""
    loop, source = op.parent_op(), op.indices.owner
    if not (isinstance(loop, nn.LoopOp) and isinstance(source, nn.SizesOp) and len(source.values) == 1):
        return None
    (index,) = source.values
    return index if always_at_least(index, 0) and symbols_in(index) & symbols_in(loop.counter[0]) else None


@lowering
def lower_gather(b: LoopBuilder, op: nn.GatherOp, table: LoopTensor, indices: LoopTensor) -> list[LoopTensor]:
    if (index := _counter_in(op)) is not None:
        ranges = [(index, 1, 1) if axis == op.axis else (0, size, 1) for axis, size in enumerate(table.shape)]
        return [b.reshape(b.slice(table, ranges), spec_of(op).shape)]
    return b.call(indexing.gather, [table, indices, op.axis], spec_of(op))


@lowering
def lower_scatter(
    b: LoopBuilder, op: nn.ScatterNdOp, x: LoopTensor, updates: LoopTensor, *indices: LoopTensor
) -> list[LoopTensor]:
    # As for the gradient of an embedding, whose table is too large to copy for a few rows.
    if op.reduction == "add" and len(indices) == 1 and always_at_least(product(x.shape[1:]), LONG_ROW):
        return [b.update(indexing.add_rows, [updates, *indices], x)]
    return lower_kernel_op(b, op, x, updates, *indices)


def is_worth_compiling(op: Operation) -> bool:
    specs = [spec_of(x) for x in (*op.operands, *op.results)]
    is_small = all(always_at_least(FEW_ELEMENTS, spec.count) for spec in specs)
    return has_native_types(op) and not is_small and all(spec.count != 0 for spec in specs)


def _checked(b: LoopBuilder, indices: Sequence[LoopTensor], shape: Shape) -> list[LoopTensor]:
    """`indices` into an array of `shape`, with the rank that they broadcast to."""
    positions = broadcast_shapes(*(x.shape for x in indices))
    loops = b.loops(positions)
    stretched = [b.stretched(x, loops) for x in indices]
    for x, size in zip(stretched, shape):
        if not (x.is_constant and always_at_least(size, int(max(x.array.max(), ~x.array.min())) + 1)):
            b.call(indexing.check_used_indices, [x, size, product(positions)])
        for own, extent in zip(reversed(x.shape), reversed(positions)):
            b.sizes.assume_equal(own, 1 if own == 1 else extent)
    return [b.reshape(x, (1,) * (len(positions) - x.spec.rank) + x.shape) for x in stretched]


@contextmanager
def _positions(p: Procedure, sizes: Sequence[Scalar], in_tasks: bool) -> Iterator[list[Integer]]:
    with ExitStack() as loops:
        counters: list[Integer] = []
        for size in sizes:
            counters.append(0 if size.literal == 1 else loops.enter_context((p.tasks if in_tasks else p.loop)(size)))
            in_tasks &= size.literal == 1
        yield counters


def _subscripts(indices: Sequence[Memory], position: Sequence[Integer], sizes: Sequence[Scalar]) -> Iterator[Scalar]:
    for x, size in zip(indices, sizes):
        index = x[*(0 if extent.literal == 1 else i for extent, i in zip(x.shape, position))].cast(I64)
        yield (index < 0).select(index + size, index)


def _gather(p: Procedure, y: Memory, table: Memory, *indices: Memory) -> None:
    *outer, width = y.shape
    with _positions(p, outer, in_tasks=True) as (batch, *position):
        row = [batch, *_subscripts(indices, position, table.shape[1:])]
        with p.lanes(width) as lane:
            y[batch, *position, lane] = table[*row, lane]


def _gathered(b: LoopBuilder, op: Operation, table: LoopTensor, axis: int, *indices: LoopTensor) -> LoopTensor:
    """With an index for each axis from `axis` on."""
    end = axis + len(indices)
    batch, sizes, width = product(table.shape[:axis]), table.shape[axis:end], product(table.shape[end:])
    y = b.empty(table.spec.with_shape([batch, *broadcast_shapes(*(x.shape for x in indices)), width]))
    (y,) = call_procedure(b, _gather, [y], b.reshape(table, [batch, *sizes, width]), *_checked(b, indices, sizes))
    return b.reshape(y, spec_of(op).shape)


def _takes_short_rows(op: nn.GatherOp) -> bool:
    are_long = always_at_least(product(spec_of(op.table).shape[op.axis + 1 :]), LONG_ROW)
    return is_worth_compiling(op) and not are_long and _counter_in(op) is None


@native_lowering(_takes_short_rows)
def gather_in_loops(b: LoopBuilder, op: nn.GatherOp, table: LoopTensor, indices: LoopTensor) -> LoopTensor:
    return _gathered(b, op, table, op.axis, b.reshape(indices, [indices.spec.count]))


@native_lowering(is_worth_compiling)
def gather_nd_in_loops(b: LoopBuilder, op: nn.GatherNdOp, table: LoopTensor, *indices: LoopTensor) -> LoopTensor:
    return _gathered(b, op, table, 0, *indices)


def _scatter(p: Procedure, y: Memory, updates: Memory, *indices: Memory, reduction: str) -> None:
    *outer, width = updates.shape
    with _positions(p, outer, in_tasks=False) as position:
        row = list(_subscripts(indices, position, y.shape))
        with p.lanes(width) as lane:
            update = updates[*position, lane]
            y[*row, lane] = update if reduction == "none" else REDUCTIONS[reduction].combine(y[*row, lane], update)


@native_lowering(lambda op: is_worth_compiling(op) and op.reduction != "mean")
def scatter_in_loops(
    b: LoopBuilder, op: nn.ScatterNdOp, x: LoopTensor, updates: LoopTensor, *indices: LoopTensor
) -> LoopTensor:
    sizes, row = x.shape[: len(indices)], x.shape[len(indices) :]
    positions = broadcast_shapes(*(index.shape for index in indices))
    if updates.shape != positions + row:
        b.call(indexing.check_updates, [x, updates, *indices])
    rows, y = b.reshape(updates, [*positions, product(row)]), b.reshape(x, [*sizes, product(row)])
    (y,) = call_procedure(b, _scatter, [y], rows, *_checked(b, indices, sizes), reduction=op.reduction)
    return b.reshape(y, x.shape)
