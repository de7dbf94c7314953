"""A simulated matrix unit, in the place of a real device's driver. It knows nothing of the compiler.

The unit multiplies tiles of f16 and sums in f32. It computes only on tiles in its scratchpad, and counts its cycles.
"""

import atexit
import os
import sys
from ast import literal_eval
from itertools import product
from math import prod
from threading import Lock

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

TILE = 32
SCRATCHPAD_BYTES = 128 * 1024
BYTES_PER_CYCLE = 64


class Tiles:
    """Matrices in the unit's memory, padded with zeros to whole tiles.

    The first `batch` axes of `shape` count the matrices, the last counts their columns, and the others their rows.
    """

    def __init__(self, shape, batch):
        self.shape, self.batch, self.rows, self.columns = shape, shape[:batch], prod(shape[batch:-1]), shape[-1]
        self.grid = -(-self.rows // TILE), -(-self.columns // TILE)
        self.padded = np.zeros((*self.batch, self.grid[0] * TILE, self.grid[1] * TILE), np.float16)
        self.matrices = self.padded[..., : self.rows, : self.columns]


def tile(matrix, row, column):
    return matrix[row * TILE : (row + 1) * TILE, column * TILE : (column + 1) * TILE]


def windows(x, taps, strides, pads):
    """For each position of a window over an NHWC image, all that it covers, in one row."""
    padded = np.pad(x, [(0, 0), pads[::2], pads[1::2], (0, 0)])
    seen = sliding_window_view(padded, taps, axis=(1, 2))[:, :: strides[0], :: strides[1]]
    return np.moveaxis(seen, 3, -1).reshape(*seen.shape[:3], prod(seen.shape[3:]))


class MatrixUnit:
    def __init__(self):
        self.cycles, self._scratchpad, self._lock = 0, {}, Lock()

    def run(self, program, arrays):
        """`arrays` fill the registers r0, r1, ... Each line is like `r2 = name r0 r1 key=value`, but the `return`."""
        instructions = {"pack": self.pack, "unfold": self.unfold, "matmul": self.matmul, "unpack": self.unpack}
        registers = {f"r{number}": array for number, array in enumerate(arrays)}
        *steps, (_, *returned) = map(str.split, program)
        with self._lock, np.errstate(all="ignore"):
            for result, _, name, *words in steps:
                operands = [registers[word] for word in words if "=" not in word]
                options = (word.split("=") for word in words if "=" in word)
                registers[result] = instructions[name](*operands, **{key: literal_eval(text) for key, text in options})
        return tuple(registers[name] for name in returned)

    def pack(self, x, batch):
        tiles = Tiles(x.shape, batch)
        tiles.matrices[...] = self._move(x).reshape(tiles.matrices.shape)
        return tiles

    def unfold(self, x, **window):
        return self.pack(windows(x, **window), batch=0)

    def unpack(self, tiles):
        return self._move(tiles.matrices).copy().reshape(tiles.shape)

    def matmul(self, a, b, *addends, relu, block):
        """`block` x `block` tiles of the result are summed at once, so that each tile that is loaded serves `block`."""
        batch = np.broadcast_shapes(a.batch, b.batch)
        y = Tiles((*batch, *a.shape[len(a.batch) : -1], b.columns), len(batch))
        if a.columns != b.rows or any(each.shape not in (y.shape, y.shape[-1:], (1, y.columns)) for each in addends):
            raise ValueError(f"the shapes {', '.join(str(each.shape) for each in (a, b, *addends))} do not fit")
        lhs, rhs = (np.broadcast_to(each.padded, batch + each.padded.shape[-2:]) for each in (a, b))
        starts = [np.broadcast_to(each.matrices, y.matrices.shape) for each in addends]
        blocks = [[range(count)[first : first + block] for first in range(0, count, block)] for count in y.grid]
        for index, rows, columns in product(np.ndindex(batch), *blocks):
            self._scratchpad.clear()
            sums = {at: self._hold(at, np.zeros((TILE, TILE), np.float32)) for at in product(rows, columns)}
            for k in range(a.grid[1]):
                left = {i: self._load(("left", i), tile(lhs[index], i, k)) for i in rows}
                right = {j: self._load(("right", j), tile(rhs[index], k, j)) for j in columns}
                for i, j in sums:
                    sums[i, j] += left[i] @ right[j]
                    self.cycles += TILE
            for at, total in sums.items():
                out = tile(y.matrices[index], *at)
                total = total[: len(out), : out.shape[1]]
                for start in starts:
                    total += self._load("addend", tile(start[index], *at))
                self._move(out)[...] = np.maximum(total, 0) if relu else total
        return y

    def _move(self, data):
        self.cycles += -(-data.nbytes // BYTES_PER_CYCLE)
        return data

    def _hold(self, slot, data):
        self._scratchpad[slot] = data.nbytes
        if sum(self._scratchpad.values()) > SCRATCHPAD_BYTES:
            raise ValueError(f"the scratchpad of {SCRATCHPAD_BYTES // 1024} KiB is full; use a smaller block")
        return data

    def _load(self, slot, data):
        return self._hold(slot, self._move(data)).astype(np.float32)


UNIT = MatrixUnit()

if os.environ.get("MXU_REPORT"):
    atexit.register(lambda: print(f"mxu: {UNIT.cycles} cycles", file=sys.stderr))
