"""Facts about ops that the IR's own checks ask for, so that they need to know no dialect."""

from dataclasses import dataclass

from xdsl.traits import OpTrait


@dataclass(frozen=True)
class ControlFlow(OpTrait):
    """Whether the op's regions run depends on data."""


@dataclass(frozen=True)
class Repeats(ControlFlow):
    """The op's regions may run many times."""


@dataclass(frozen=True)
class ControlNode(OpTrait):
    """The op's operands are control edges, and what reads its results runs after all that it waits for."""
