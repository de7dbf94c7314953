"""Where kernels and compiled models get their memory."""

from dataclasses import dataclass, field

from netwright.runtime.allocators import Allocator, CheckedAllocator, RecyclingAllocator


@dataclass
class Context:
    """Either allocator may be replaced at any time. All targets share memory, so nothing is copied between them."""

    host: Allocator = field(default_factory=CheckedAllocator)
    """For what a model hands to its caller: the outputs."""
    device: Allocator = field(default_factory=RecyclingAllocator)
    """For what kernels work in: a model's arena, and the results of eager kernels."""

    @staticmethod
    def using(allocator: Allocator) -> "Context":
        """A context that takes all its memory from one allocator."""
        return Context(allocator, allocator)
