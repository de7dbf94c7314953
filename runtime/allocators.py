"""Where compiled models get their memory."""

import weakref
from typing import Any, Protocol

import numpy as np

from netwright.runtime.arrays import Array, owner_of
from netwright.support.locks import Lock
from netwright.support.memory import check_fits


class Allocator(Protocol):
    def allocate(self, size: int) -> Array:
        """A writable, one-dimensional uint8 array of `size` bytes."""

    def release(self, block: Array) -> None:
        """Take back a block that `allocate` gave. A model's outputs are never released."""


def end_run(allocator: Allocator) -> None:
    """Tell an allocator that keeps memory between runs, and so has a method `end_run`, that one is over."""
    if method := getattr(allocator, "end_run", None):
        method()


class HeapAllocator:
    """Fresh memory from NumPy, aligned to a cache line."""

    def allocate(self, size: int) -> Array:
        memory = np.empty(size + 64, np.uint8)
        start = -memory.ctypes.data % 64
        return memory[start : start + size]

    def release(self, block: Array) -> None:
        pass

    def clear(self) -> None:
        pass


class CheckedAllocator(HeapAllocator):
    """Refuses a block that does not fit in the free memory. Generated code carries the plain one, which is short."""

    def allocate(self, size: int) -> Array:
        check_fits(size, "a block of its values")
        return super().allocate(size)


class ArenaCache(HeapAllocator):
    """Keeps released blocks, so that repeated runs fault in no new pages. Callers that overlap get one each.

    A block serves requests down to a `SLACK`th of its size, and is dropped after `PATIENCE` runs without it.
    """

    SLACK, PATIENCE = 4, 8

    def __init__(self) -> None:
        self._runs = 0
        self._spares: dict[int, tuple[Array, int]] = {}
        """Each block with the count of runs when it came back. Whoever pops an entry owns it, so there is no
        lock, which a fork could leave held."""

    def __reduce__(self) -> tuple[type["ArenaCache"], tuple[()]]:
        return type(self), ()

    def allocate(self, size: int) -> Array:
        spares = self._spares.copy()
        # The smallest first, and of equal ones the latest, so that those which no caller needs grow old.
        by_size = sorted((block.size, -released, key) for key, (block, released) in spares.items())
        for capacity, _, key in by_size:
            # `spares` holds the block, so its key, an id, cannot have come to mean another.
            if size <= capacity <= self.SLACK * size and self._spares.pop(key, None) is not None:
                return spares[key][0][:size]
        outgrown = [key for capacity, _, key in by_size if capacity < size <= self.SLACK * capacity]
        spares.clear()
        if not outgrown:
            return super().allocate(size)
        self._spares.pop(outgrown[-1], None)
        # Sizes that grow tend to go on, as a cache of keys and values does.
        return super().allocate(size + size // 8)[:size]

    def release(self, block: Array) -> None:
        memory = owner_of(block)
        start = -memory.ctypes.data % 64
        self._spares[id(memory)] = memory[start : start + memory.size - 64], self._runs

    def end_run(self) -> None:
        self._runs += 1
        for key, (_, released) in self._spares.copy().items():
            if self._runs - released > self.PATIENCE:
                self._spares.pop(key, None)

    def clear(self) -> None:
        """Give back all the memory that is not in use."""
        self._spares.clear()


class RecyclingAllocator(ArenaCache, CheckedAllocator):
    """An `ArenaCache` whose new blocks must fit in the free memory."""


class CountingAllocator:
    """Counts the bytes that pass through another allocator. A block counts until it is released or dropped."""

    def __init__(self, inner: Allocator | None = None) -> None:
        self.live = self.peak = self.allocations = 0
        self._inner = inner or CheckedAllocator()
        self._lock = Lock()
        self._open: dict[int, weakref.finalize[Any, Any]] = {}

    def __reduce__(self) -> tuple[type["CountingAllocator"], tuple[Allocator]]:
        return type(self), (self._inner,)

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

    def end_run(self) -> None:
        end_run(self._inner)

    def _close(self, address: int, size: int) -> None:
        with self._lock:
            self.live -= size
            self._open.pop(address, None)
