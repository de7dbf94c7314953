"""How a kernel's loops are tiled: into tasks for threads, and those into tiles for registers.

for task in parallel(batch x row blocks x column blocks):
    for tile in the rows of the block:
        for row, column in tile:        # unrolled, and the lanes of a vector
            for depth: ...              # the reduction loops
"""

import math
from dataclasses import dataclass, replace

from netwright.loops.native.flat_layout import FlatLoop, Operand
from netwright.loops.native.supported_ops import LONGEST_STRIDE
from netwright.runtime.cpus import Cpu

TASK_ELEMENTS = 4096
"""Of element-wise work: a few microseconds, and so more than handing it to another thread costs."""

LINES_AT_ONCE = 16
SQUARE = 8
"""The side of a tile that is transposed in registers."""
GUESSED_EXTENT = 128
FEW_ROWS = 2


@dataclass(frozen=True)
class Schedule:
    batch: list[FlatLoop]
    rows: list[FlatLoop]
    """Collapsed into one loop."""
    column: FlatLoop
    depth: list[FlatLoop]
    block_rows: int
    block_columns: int
    lanes: int
    tile_rows: int = 1
    sums_across_lanes: bool = False
    """Whether the lanes run along the last axis of the depth, and not along the columns."""
    prefetches: bool = False
    short_rows: int = 0
    """The height of a second kind of tile, which spares the last from repeating rows. 0 if there is none."""
    single_rows: int = 0
    """A task of no more rows than this takes them one at a time, as for a language model's next token."""


def _guess(*axes: FlatLoop) -> int:
    """The trip count of `axes` together, with a guess for each dynamic extent."""
    return max(math.prod(axis.extent if isinstance(axis.extent, int) else GUESSED_EXTENT for axis in axes), 1)


def _tile_rows(rows: list[FlatLoop], most: int) -> int:
    """The last tile repeats its last row, so fewer rows in each may waste less."""
    count = _guess(*rows)
    if not all(isinstance(axis.extent, int) for axis in rows):
        return most
    choices = range(min(count, most - most // 3), min(count, most) + 1)
    return min(choices, key=lambda size: -(-count // size) * (size + 0.6))


def _rows(shared: list[FlatLoop], depth: list[FlatLoop], cpu: Cpu) -> list[FlatLoop]:
    """Collapsing several loops costs divisions for each row of a tile, which only a long reduction makes up for."""
    last = _guess(shared[-1])
    wastes = -last % _tile_rows(shared[-1:], cpu.tile_rows) > last / 32 or last < 8 * cpu.tile_rows
    return shared if wastes and _guess(*depth) >= 64 else shared[-1:]


def _for_tiles(
    outer: list[FlatLoop], column: FlatLoop, depth: list[FlatLoop], inputs: list[Operand], cpu: Cpu
) -> Schedule:
    # A vector that all rows of a tile share is loaded once.
    vectors = [x for x in inputs if column.stride(x) != 0]
    shared = max(([axis for axis in outer if axis.stride(x) == 0] for x in vectors), key=len, default=[])
    rows = _rows(shared, depth, cpu) if shared else outer[-1:]
    # With few columns, it takes more rows to keep the multipliers busy.
    tile = _tile_rows(rows, cpu.tile_rows + 2 * (_guess(column) <= cpu.tile_lanes // 2))
    batch = [axis for axis in outer if axis not in rows]
    # A right side that stays in the cache serves a few rows at a time. A larger one should be read seldom.
    sizes = [x.item_bytes * _guess(*depth, column, *(a for a in batch if a.stride(x) != 0)) for x in vectors]
    # One row alone is soon done, and then only panels can be shared out among threads.
    may_be_few = not all(isinstance(axis.extent, int) for axis in rows)
    is_one_matrix = len(vectors) == 1 or all(x.panel for x in vectors)
    is_large = is_one_matrix and sum(sizes) > cpu.cache_bytes // (32 if may_be_few else 4)
    width = next((x.panel[0] for x in inputs if x.panel), cpu.tile_lanes)
    if is_large:
        wastes = may_be_few or -_guess(*rows) % tile > _guess(*rows) / 40
        short = tile - tile // 3 if wastes and tile == cpu.tile_rows and _guess(*depth) * len(vectors) >= 64 else 0
        plan = Schedule(batch, rows, column, depth, 48 * tile, width, cpu.tile_lanes, tile, prefetches=True)
        return replace(plan, short_rows=short, single_rows=FEW_ROWS * may_be_few)
    columns = width * (max(TASK_ELEMENTS // tile // width, 1) if rows else 1)
    tiles = max(TASK_ELEMENTS // (tile * min(_guess(column), columns)), 1)
    return Schedule(batch, rows, column, depth, tiles * tile, columns, cpu.tile_lanes, tile)


def _for_a_map(outer: list[FlatLoop], column: FlatLoop, all: list[Operand], panel: int | None, cpu: Cpu) -> Schedule:
    rows, width = outer[-1:], panel or TASK_ELEMENTS
    # A transposed operand has a cache line for each column. The next rows should come from the same few lines.
    if across := [axis for x in all if column.stride(x) not in (0, 1) for axis in outer if axis.stride(x) == 1]:
        rows, width = across[:1], panel or LINES_AT_ONCE
    batch, count = [axis for axis in outer if axis not in rows], max(TASK_ELEMENTS // min(_guess(column), width), 1)
    tile, lanes = (min(SQUARE, _guess(*rows)), SQUARE) if across else (1, 2 * cpu.tile_lanes)
    return Schedule(batch, rows, column, [], -(-count // tile) * tile, width, min(lanes, width), tile)


def schedule(
    parallel: list[FlatLoop], depth: list[FlatLoop], inputs: list[Operand], all: list[Operand], cpu: Cpu
) -> Schedule:
    """`inputs` are the operands that the depth loops read. The last of `parallel` is the output's last axis."""
    *outer, column = parallel or [FlatLoop(1)]
    panel = next((x.panel[0] for x in all if x.panel), None)
    if not depth:
        return _for_a_map(outer, column, all, panel, cpu)
    if panel or (column.is_contiguous(all) and column.extent != 1) or not depth[-1].is_contiguous(inputs):
        return _for_tiles(outer, column, depth, inputs, cpu)
    if (
        column.extent != 1
        and {column.stride(x) for x in inputs} <= {*range(LONGEST_STRIDE + 1)}
        and _guess(depth[-1]) < 16
    ):
        return _for_tiles(outer, column, depth, inputs, cpu)
    rows = max(TASK_ELEMENTS // _guess(*depth), 1)
    return Schedule(outer, [column], FlatLoop(1), depth, rows, 1, 2 * cpu.tile_lanes, sums_across_lanes=True)
