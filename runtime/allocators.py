"""Where compiled models get their memory."""

import threading
from typing import Protocol

import numpy as np

from netwright.runtime.arrays import Array


class Allocator(Protocol):
    def allocate(self, size: int) -> Array:
        """A writable, one-dimensional uint8 array of `size` bytes."""

    def release(self, block: Array) -> None:
        """Take back a block that `allocate` gave. A model's outputs are never released."""


class HeapAllocator:
    """Fresh memory from NumPy, aligned to a cache line."""

    def allocate(self, size: int) -> Array:
        memory = np.empty(size + 64, np.uint8)
        start = -memory.ctypes.data % 64
        return memory[start : start + size]

    def release(self, block: Array) -> None:
        pass


class RecyclingAllocator:
    """Keeps each thread's last released block, so that repeated runs fault in no new pages."""

    def __init__(self) -> None:
        self._heap = HeapAllocator()
        self._spare = threading.local()

    def allocate(self, size: int) -> Array:
        block: Array | None = getattr(self._spare, "block", None)
        if block is None or block.size != size:
            return self._heap.allocate(size)
        self._spare.block = None
        return block

    def release(self, block: Array) -> None:
        self._spare.block = block
