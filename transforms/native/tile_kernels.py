"""From a kernel's linalg ops to scalar loops in tasks and tiles; see `schedule`. Its sums stay in registers."""

from dataclasses import dataclass
from functools import partial

from xdsl.context import Context
from xdsl.dialects import arith
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import ReturnOp
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.ir import Block
from xdsl.passes import ModulePass

from netwright.ir.functions import native_functions
from netwright.ir.locations import errors_in
from netwright.ir.sizes import product
from netwright.loops.indices import Index, IndexBuilder
from netwright.loops.native.block_builder import BlockBuilder
from netwright.loops.native.kernel import Addresses, NativeKernel
from netwright.loops.native.native_nest import NativeNest
from netwright.loops.native.schedule import TASK_ELEMENTS
from netwright.loops.native.tile_body import Prefetch, as_tile, store_element
from netwright.rewrite.pass_registry import define_pass

LINE_BYTES, BYTES_AHEAD = 64, 4096


@dataclass(frozen=True)
class _Strip:
    """One row of tiles."""

    first: Index
    height: int
    prefetch: Prefetch | None


class _Tiler:
    def __init__(self, kernel: NativeKernel) -> None:
        self.kernel, self.plan = kernel, kernel.plan
        self.rows = kernel.index(product(axis.extent for axis in self.plan.rows))
        self.columns = kernel.index(self.plan.column.extent)
        self.row_blocks = kernel.top.indices.ceildiv(self.rows, self.plan.block_rows)
        self.column_blocks = kernel.top.indices.ceildiv(self.columns, self.plan.block_columns)

    def build(self) -> Block:
        top, batch = self.kernel.top, self.kernel.index(product(axis.extent for axis in self.plan.batch))
        tasks = top.indices.product([batch, self.row_blocks, self.column_blocks])
        steps = top.indices.product(
            [batch, self.rows, self.columns, self.kernel.index(product(x.extent for x in self.plan.depth))]
        )
        if not self.plan.batch or (isinstance(steps, int) and steps > TASK_ELEMENTS):
            top.parallel([tasks], self.task)
        else:
            # A few short rows, as of one token's heads, are not worth waking other threads for.
            is_little = top.indices.compare("sle", steps, TASK_ELEMENTS)
            count, share = (
                top.add(arith.SelectOp(is_little, *map(top.indices.value, x))).result for x in ((1, tasks), (tasks, 1))
            )
            top.parallel([count], partial(self.tasks, share))
        top.add(ReturnOp())
        return top.block

    def tasks(self, count: Index, b: BlockBuilder, first: Index) -> None:
        b.loop((first, b.indices.add(first, count), 1), lambda b, number, _: self.task(b, number))

    def task(self, b: BlockBuilder, number: Index) -> None:
        kernel, plan, indices = self.kernel, self.plan, b.indices
        number, column_block = indices.divmod(number, self.column_blocks)
        number, row_block = indices.divmod(number, self.row_blocks)
        row, column = indices.mul(row_block, plan.block_rows), indices.mul(column_block, plan.block_columns)
        end = self.rows if self.row_blocks == 1 else indices.min(indices.add(row, plan.block_rows), self.rows)
        is_even = isinstance(self.columns, int) and self.columns % plan.block_columns == 0
        columns = plan.block_columns if is_even else indices.min(indices.sub(self.columns, column), plan.block_columns)
        starts = kernel.advanced(b, {x: kernel.index(x.offset) for x in kernel.operands}, plan.batch, number)
        starts = self.at_column(b, starts, column)

        def row_of_tiles(height: int, b: BlockBuilder, first: Index, _: object) -> None:
            prefetch = self.prefetch(b, starts, height, b.indices.sub(first, row), b.indices.sub(end, row))
            self.panels(b, _Strip(first, height, prefetch), starts, columns)

        start = row
        if plan.single_rows:
            are_few = indices.compare("sle", indices.sub(end, row), plan.single_rows)
            start = b.add(arith.SelectOp(are_few, indices.value(end), indices.value(row))).result
            b.loop((row, start, 1), partial(row_of_tiles, 1))
        middle = self.end_of_full_tiles(indices, start, end) if plan.short_rows else end
        b.loop((start, middle, plan.tile_rows), partial(row_of_tiles, plan.tile_rows))
        if plan.short_rows:
            b.loop((middle, end, plan.short_rows), partial(row_of_tiles, plan.short_rows))

    def end_of_full_tiles(self, indices: IndexBuilder, row: Index, end: Index) -> Index:
        """As many tiles are short as can be without needing one more: 128 rows are 20 x 6 + 2 x 4."""
        tall, count = self.plan.tile_rows, indices.sub(end, row)
        tiles = indices.ceildiv(count, tall)
        short, _ = indices.divmod(indices.sub(indices.mul(tiles, tall), count), tall - self.plan.short_rows)
        return indices.add(row, indices.mul(indices.sub(tiles, indices.min(short, tiles)), tall))

    def at_column(self, b: BlockBuilder, starts: Addresses, column: Index) -> Addresses:
        """`column` is the first of a panel, if there are any."""
        strides = {x: self.kernel.index(x.panel[1] if x.panel else self.plan.column.stride(x)) for x in starts}
        return {x: b.indices.add(start, b.indices.mul(column, strides[x])) for x, start in starts.items()}

    def panels(self, b: BlockBuilder, strip: _Strip, starts: Addresses, columns: Index) -> None:
        """A tile is contiguous along its columns, so it lies within one panel."""
        width = next((x.panel[0] for x in starts if x.panel), self.plan.block_columns)
        if width == self.plan.block_columns:
            return self.tile(b, strip, starts, columns)
        rest = columns % width if isinstance(columns, int) else 0
        whole = b.indices.sub(columns, rest)

        def panel(b: BlockBuilder, column: Index, _: object) -> None:
            count = width if isinstance(columns, int) else b.indices.min(b.indices.sub(columns, column), width)
            self.tile(b, strip, self.at_column(b, starts, column), count)

        b.loop((0, whole, width), panel)
        if rest:
            self.tile(b, strip, self.at_column(b, starts, whole), rest)

    def prefetch(self, b: BlockBuilder, starts: Addresses, height: int, done: Index, rows: Index) -> Prefetch | None:
        """Between them, the tiles of a task prefetch the next task's weights, which hides the latency of memory.

        A single row does no more than read the weights, and looks only a little ahead."""
        kernel, plan, indices = self.kernel, self.plan, b.indices
        packed = [x for x in kernel.inputs if x.panel]
        if not (plan.prefetches and packed and (first := packed[0]).panel):
            return None
        width, stride = first.panel
        if height == 1:
            line, ahead = LINE_BYTES // first.item_bytes, BYTES_AHEAD // first.item_bytes
            count = max(width * len(packed) // line, 1)
            return Prefetch(first.memory, indices.add(starts[first], ahead), width * len(packed) // count, count)
        rate = indices.ceildiv(width, indices.ceildiv(rows, plan.tile_rows))
        start = Prefetch(first.memory, indices.add(starts[first], kernel.index(width * stride)), rate, len(packed))
        depth = kernel.index(product(axis.extent for axis in plan.depth))
        return start.after(b, indices.mul(indices.ceildiv(done, plan.tile_rows), depth))

    def tile(self, b: BlockBuilder, strip: _Strip, starts: Addresses, columns: Index) -> None:
        kernel, plan = self.kernel, self.plan
        if plan.sums_across_lanes:
            return store_element(kernel, b, kernel.advanced(b, starts, plan.rows, strip.first))
        is_whole = strip.height == 1 or (isinstance(self.rows, int) and self.rows % plan.tile_rows == 0)
        rows = strip.height if is_whole else b.indices.min(b.indices.sub(self.rows, strip.first), strip.height)

        def element(b: BlockBuilder, row: Index, column: Index) -> None:
            at_row = kernel.advanced(b, starts, plan.rows, b.indices.add(strip.first, row))
            store_element(kernel, b, kernel.advanced(b, at_row, [plan.column], column), strip.prefetch)

        as_tile(b.parallel([rows, columns], element), strip.height, plan.lanes)


@define_pass("tile-kernels")
class TileKernels(ModulePass):
    """Turn each native kernel into scalar loops, cut into tasks for threads and tiles for registers."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in native_functions(op).values():
            if nests := [NativeNest(x) for x in function.body.ops if isinstance(x, LinalgStructuredOperation)]:
                with errors_in(function):
                    body = _Tiler(NativeKernel(function, nests)).build()
                function.body.erase_block(0)
                function.body.add_block(body)
