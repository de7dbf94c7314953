"""Seeing a small fault behind steps such as quantisation.

One value that rounds to the other side of a step can change all that follows by far more than a fault would. So
where a changed graph reaches a step with nearly the operands that the original had, it is given exactly those.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from netwright.checking.differences import Tolerances, gap
from netwright.checking.domains import varying_values
from netwright.checking.programs import Bounded
from netwright.dialects import nn
from netwright.dialects.nn.elementwise import ComparisonOp
from netwright.ir.types import spec_of
from netwright.runtime.arrays import Array, bit_width, is_float

NEARLY = 10
"""In tolerances."""
UNRELATED = 0.1
"""The relative distance from which two arrays are different values, and not one value with an error."""
_MOST_RECORDS = 1000


def _is_step(op: Operation) -> bool:
    if isinstance(op, nn.CastOp):
        return is_float(source := spec_of(op.x).dtype) and (not is_float(op.to) or bit_width(op.to) < bit_width(source))
    kinds = nn.RoundOp | nn.FloorOp | nn.CeilOp | nn.TopKOp | ComparisonOp
    return isinstance(op, kinds) and is_float(spec_of(op.operands[0]).dtype)


class Steps:
    """The operands that the steps of one run had."""

    def __init__(self, tolerances: Tolerances) -> None:
        self.tolerances = tolerances
        self.operands: defaultdict[object, list[Array]] = defaultdict(list)
        self.count = 0


class _AtSteps(Bounded):
    def __init__(self, function: FuncOp, steps: Steps) -> None:
        super().__init__()
        self.steps, self._varying = steps, varying_values(function)

    def run_op(self, op: Operation, operands: list[Array]) -> Sequence[Array]:
        if _is_step(op):
            operands = [self._see(x) if value in self._varying else x for value, x in zip(op.operands, operands)]
        return super().run_op(op, operands)

    def _see(self, array: Array) -> Array:
        raise NotImplementedError


class Recording(_AtSteps):
    def _see(self, array: Array) -> Array:
        self.steps.count += 1
        if self.steps.count <= _MOST_RECORDS:
            self.steps.operands[array.dtype, array.shape].append(array)
        return array


class Steered(_AtSteps):
    def __init__(self, function: FuncOp, steps: Steps) -> None:
        super().__init__(function, steps)
        self._met: set[tuple[object, int]] = set()
        self._first_miss: float | None = None

    def _see(self, array: Array) -> Array:
        if self._first_miss is not None:
            return array
        key = array.dtype, array.shape
        recorded = self.steps.operands.get(key, [])
        gaps = [gap(array, other) for other in recorded]
        near = [index for index, each in enumerate(gaps) if each <= NEARLY * self.steps.tolerances.of(array.dtype)]
        if not near:
            self._first_miss = min(gaps, default=math.inf)
            return array
        self._met.update((key, index) for index in near)
        return recorded[min(near, key=gaps.__getitem__)]

    @property
    def kept_course(self) -> bool:
        return self._first_miss is None and len(self._met) == self.steps.count

    @property
    def went_astray(self) -> bool:
        """Whether it came to one of the original's steps with an error, and not to a step of another form."""
        return self._first_miss is not None and self._first_miss < UNRELATED
