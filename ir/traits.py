"""Facts about ops that checks and passes ask for, so that they need no lists of ops."""

from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.traits import Commutative, OpTrait


@dataclass(frozen=True)
class ControlFlow(OpTrait):
    """Whether the op's regions run depends on data."""


@dataclass(frozen=True)
class Repeats(ControlFlow):
    """The op's regions may run many times."""


@dataclass(frozen=True)
class ControlNode(OpTrait):
    """The op's operands are control edges, and what reads its results runs after all that it waits for."""


@dataclass(frozen=True)
class CommutativeButForZeros(OpTrait):
    """Like `Commutative`, but the order decides between 0.0 and -0.0. Patterns may match both; no pass swaps them."""


@dataclass(frozen=True)
class Discontinuous(OpTrait):
    """The result jumps where an operand changes by a little, so passes keep the rounding of what leads to it."""


@dataclass(frozen=True)
class Chooses(OpTrait):
    """The result leaves some elements out. Their gradient stays zero, even where an earlier slope is infinite."""


def commutes(op: Operation) -> bool:
    """Whether `op` computes on two operands, which a pass may swap."""
    return op.has_trait(Commutative, value_if_unregistered=False) and len(op.operands) == 2 and not op.regions
