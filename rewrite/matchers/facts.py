"""What can be known about a value from the ops around it."""

from itertools import islice

from xdsl.ir import Operation, SSAValue

from netwright.dialects import nn
from netwright.ir.types import spec_of
from netwright.rewrite.patterns import Decline, constant
from netwright.runtime.arrays import Array

MANY_USERS = 128
"""A pattern that looks at all the siblings of an op would take quadratic time, so beyond this it declines."""


def has_many_users(value: SSAValue) -> bool:
    return any(True for _ in islice(value.uses, MANY_USERS, None))


def users(value: SSAValue) -> list[Operation]:
    return [use.operation for use in value.uses]


def is_single(value: SSAValue) -> bool:
    """Whether `value` has one element, in whatever rank."""
    return all(size == 1 for size in spec_of(value).shape)


def uniform(value: SSAValue, role: str = "an operand") -> Array:
    """The one element, as an array of rank 0, that a constant or its broadcast repeats bit for bit."""
    array = constant(value.owner.x if isinstance(value.owner, nn.BroadcastOp) else value, role)
    bits = array.reshape(-1).view(f"u{array.itemsize}")
    # The last element tells most weights from a repeated value without reading them.
    if not bits.size or bits[-1] != bits[0] or (bits != bits[0]).any():
        raise Decline(f"{role} does not repeat one value")
    return array.reshape(-1)[:1].reshape(())


def is_uniformly(value: SSAValue, number: float) -> bool:
    try:
        return bool(uniform(value).item() == number)
    except Decline:
        return False
