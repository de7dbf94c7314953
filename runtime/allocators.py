"""Where compiled models get their memory."""

import threading
import weakref
from typing import Any, Protocol

import numpy as np

from netwright.runtime.arrays import Array, owner_of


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


class CountingAllocator:
    """Counts the bytes that pass through another allocator. A block counts until it is released or dropped."""

    def __init__(self, inner: Allocator | None = None) -> None:
        self.live = self.peak = self.allocations = 0
        self._inner = inner or HeapAllocator()
        self._lock = threading.RLock()
        self._open: dict[int, weakref.finalize[Any, Any]] = {}

    def allocate(self, size: int) -> Array:
        block = self._inner.allocate(size)
        with self._lock:
            self.allocations += 1
            self.live += size
            self.peak = max(self.peak, self.live)
            if size:
                self._open[block.ctypes.data] = weakref.finalize(owner_of(block), self._close, block.ctypes.data, size)
        return block

    def release(self, block: Array) -> None:
        if block.size and (close := self._open.get(block.ctypes.data)):
            close()
        self._inner.release(block)

    def _close(self, address: int, size: int) -> None:
        with self._lock:
            self.live -= size
            self._open.pop(address, None)
