"""Library kernels: the work that is no loop nest.

A kernel either returns its results, or fills the arrays that follow its inputs. It never changes an input, and
reports bad data with KernelError. Generated code carries its source, so ours use only NumPy and each other.
"""

from netwright.runtime.kernels import (
    arithmetic,
    effects,
    indexing,
    layers,
    random,
    recurrences,
    searching,
    sequences,
    winograd,
)
from netwright.runtime.kernels.registry import LIBRARY, KernelError, library_kernel

__all__ = [
    "LIBRARY",
    "KernelError",
    "arithmetic",
    "effects",
    "indexing",
    "layers",
    "library_kernel",
    "random",
    "recurrences",
    "searching",
    "sequences",
    "winograd",
]
