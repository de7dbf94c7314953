"""Memory for outputs that comes back by itself."""

import weakref

import numpy as np

from netwright.runtime.allocators import CheckedAllocator
from netwright.runtime.arrays import Array


class OutputPool(CheckedAllocator):
    """Uses a block again once no array views it, so that a loop with large outputs faults in no new pages."""

    SMALL = 1 << 16
    """`malloc` keeps blocks of fewer bytes anyway."""

    def __init__(self) -> None:
        self._spares: dict[int, list[Array]] = {}

    def __reduce__(self) -> tuple[type["OutputPool"], tuple[()]]:
        return type(self), ()

    def allocate(self, size: int) -> Array:
        if size < self.SMALL:
            return super().allocate(size)
        if size not in self._spares:
            # Sizes that keep changing must not pile up.
            for others in list(self._spares.values()):
                others.clear()
        spares = self._spares.setdefault(size, [])
        try:
            block = spares.pop()
        except IndexError:
            block = super().allocate(size)
        # NumPy follows a view's base no further than to an array on a foreign buffer, so all views keep this one alive.
        view = np.frombuffer(block.data, np.uint8)
        weakref.finalize(view, spares.append, block).atexit = False
        return view
