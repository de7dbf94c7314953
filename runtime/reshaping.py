"""The rules of a reshape's target, for sizes that are integers or symbolic expressions."""

import math
from collections.abc import Sequence
from typing import Any

from netwright.support.errors import NetwrightError


def resolve_target(shape: Sequence[Any], target: Sequence[Any], allow_zero: bool = False) -> tuple[Any, ...]:
    """`target` with each 0 replaced by the size in `shape` (unless `allow_zero`), and -1 by what is left."""
    sizes = list(target)
    if sizes.count(-1) > 1:
        raise NetwrightError(f"only one entry of the target {sizes} may be -1")
    for axis, size in enumerate(target):
        if isinstance(size, int) and size < -1:
            raise NetwrightError(f"entry {axis} of the target is {size}, but the only negative entry is -1")
        if size == 0 and not allow_zero:
            if axis >= len(shape):
                raise NetwrightError(f"entry {axis} of the target is 0, but the input has rank {len(shape)}")
            sizes[axis] = shape[axis]
    count = math.prod(shape)
    if -1 in sizes:
        known = -math.prod(sizes)
        if known == 0 or (isinstance(count, int) and isinstance(known, int) and count % known):
            raise NetwrightError(f"the -1 in {list(target)} has no value: {known} does not divide {count}")
        sizes[sizes.index(-1)] = count // known
    surplus = math.prod(sizes) - count
    if isinstance(surplus, int) and surplus:
        raise NetwrightError(f"the input has {count} elements, but the target {sizes} has {math.prod(sizes)}")
    return tuple(sizes)
