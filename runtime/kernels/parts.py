"""Where generated code and kernels offer work to other threads."""

from collections.abc import Callable

from netwright.runtime.arrays import Array

WORK_FOR_A_THREAD = 2**19
"""Elements times passes over them: about 100 microseconds, and so more than waking a thread takes."""


def in_parts(step: Callable[..., object], passes: int, *arrays: Array) -> None:
    """`step` could also take matching parts of `arrays`, cut along any axis but the last, and all at once.

    It does about `passes` cheap operations for each element of the first. A runner may put threads in this place.
    """
    step(*arrays)
