"""How much a run on made-up inputs may take. A small file must not hold up its check for minutes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from xdsl.dialects.func import FuncOp

from netwright.dialects import nn
from netwright.dialects.nn.cost import Cost
from netwright.runtime.arrays import Array
from netwright.support import limits
from netwright.support.errors import NetwrightError

_STEP = 50_000
"""An op on small arrays takes about as long as this many elements do."""


class TooCostly(NetwrightError):
    """The run was given up for want of time or memory, which says nothing about its results."""


@dataclass
class Budget:
    data: int
    """The elements of the weights and inputs."""
    program: int
    """The ops, and a share of the weights, since those of a recurrent layer are used for many steps."""
    slack: int = 1
    """How many times the limits may be spent."""
    elements: int = 0
    steps: int = 0

    @staticmethod
    def of(function: FuncOp, inputs: Mapping[str, Array], slack: int = 1) -> "Budget":
        ops = list(function.walk())
        weights = sum(op.data.array.size for op in ops if isinstance(op, nn.ConstantOp))
        given = sum(x.size for x in inputs.values() if isinstance(x, np.ndarray))
        return Budget(weights + given + 1, len(ops) + weights // 100, slack)

    @property
    def time(self) -> int:
        """What has been spent, in elements."""
        return self.elements + _STEP * self.steps

    def spend(self, cost: Cost) -> None:
        self.elements += cost.elements
        self.steps += cost.steps
        for limit, amount, units in (
            (limits.CHECKED_ARRAY, cost.largest, self.data),
            (limits.CHECKED_ELEMENTS, self.elements, self.data),
            (limits.CHECKED_STEPS, self.steps, self.program),
        ):
            if amount > self.slack * limit.allowance(units):
                raise TooCostly(limit.exceeded().message)
