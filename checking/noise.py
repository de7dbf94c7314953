"""How much a graph's results owe to rounding.

A right pass may round differently. Cancellation, depth, or a step such as floor, argmax or quantisation can turn that
into a large change. To see how large, the graph runs again with every rounded value moved by a few of its last digits.
"""

from collections.abc import Sequence

import numpy as np
from xdsl.ir import Operation, SSAValue

from netwright.checking.differences import Tolerances, arrays_in, distances, magnitudes, ordinary
from netwright.dialects import nn
from netwright.dialects.nn.elementwise import ComparisonOp
from netwright.dialects.nn.movement import MovementOp
from netwright.interpret.interpreter import Interpreter
from netwright.ir.effects import is_pure
from netwright.runtime.arrays import Array, DType, float_for, is_float

MARGIN = 4
"""How many times the noise that was seen an error may be."""

_WEIGHT_ELEMENTS = 4096

_EXACT = (
    MovementOp,
    nn.ContainerOp,
    ComparisonOp,
    nn.ConstantOp,
    nn.SelectOp,
    nn.GatherNdOp,
    nn.TopKOp,
    nn.NonZeroOp,
    nn.UniqueOp,
)
_EXACT_NAMES = {
    f"nn.{name}"
    for names in ("abs neg relu clip min max reduce_min reduce_max", "floor ceil round bitcast random print assert")
    for name in names.split()
}


def rounds(op: Operation) -> bool:
    return not (isinstance(op, _EXACT) or op.name in _EXACT_NAMES or op.regions)


def _last_digit(dtype: DType) -> float:
    return float(np.nextafter(dtype.type(1), dtype.type(2))) - 1


class Jitter(Interpreter):
    """Runs 2n and 2n + 1 move each value in opposite directions, so that a value near a step crosses it in one."""

    def jitter(self, tolerances: Tolerances, run: int) -> None:
        self.tolerances, self.rng, self.sign = tolerances, np.random.default_rng(run // 2), (-1) ** run
        self._frequency = self.rng.uniform(1e8, 1e9)
        self._fixed: set[SSAValue] = set()

    def rounds(self, op: Operation) -> bool:
        return rounds(op)

    def run_op(self, op: Operation, operands: list[Array]) -> Sequence[Array]:
        if is_pure(op) and not op.regions and self._fixed.issuperset(op.operands):
            self._fixed.update(op.results)
            if any(x.size > _WEIGHT_ELEMENTS for value in operands for x in arrays_in(value)):
                return super().run_op(op, operands)  # Dequantising a weight, say: much work, and no news.
        if not self.rounds(op):
            return super().run_op(op, operands)
        if not isinstance(op, nn.CastOp):
            # Moving the operands stands for the rounding inside the op, as in a sum that cancels.
            operands = [x if value in self._fixed else self.moved(x) for value, x in zip(op.operands, operands)]
        return [self.moved(array) for array in super().run_op(op, operands)]

    def moved(self, array: Array) -> Array:
        if (
            not isinstance(array, np.ndarray)
            or not is_float(array.dtype)
            or not (amplitude := self._amplitude(array.dtype))
        ):
            return array
        wide = array.astype(float_for(array.dtype), copy=False)
        shifts = (2 * self.rng.random(array.shape, np.float32) - 1) * (self.sign * amplitude)
        with np.errstate(all="ignore"):
            # Whole numbers are mostly counts, masks and quantised values, which are exact.
            result = np.where(wide == np.rint(wide), wide, wide + wide * shifts).astype(array.dtype, copy=False)
            # But numbers this large are whole only by rounding. Equal ones move alike, so a masked row stays level.
            if (is_huge := np.abs(wide) > 2 / _last_digit(array.dtype)).any():
                huge = array[is_huge].astype(np.float64)
                shifted = huge * (1 + self.sign * amplitude * np.sin(np.frexp(huge)[0] * self._frequency))
                result[is_huge] = np.where(np.isfinite(shifted.astype(array.dtype)), shifted, huge)
        return result

    def _amplitude(self, dtype: DType) -> float:
        """A tighter tolerance than the default allows less noise, too."""
        if not (default := Tolerances().of(dtype)):
            return 0
        return max(default / 8, _last_digit(dtype)) * min(1, self.tolerances.of(dtype) / default)


class Noise:
    """The furthest that each element of an output has strayed."""

    def __init__(self, expected: Array) -> None:
        self.expected, self.strayed = expected, np.zeros(expected.shape)
        self.changes_shape = False

    def add(self, jittered: Array) -> None:
        if jittered.shape == self.expected.shape:
            self.strayed = np.maximum(self.strayed, distances(jittered, self.expected))
        else:
            self.changes_shape = True

    def allowance(self) -> Array:
        if not is_float(self.expected.dtype) and self.expected.itemsize > 1:
            return np.where(self.strayed > 0, np.inf, 0)  # An index that flips may become any other.
        # A few runs say little about one element, so each also gets the noise that is common among them.
        usual = self.strayed[ordinary(magnitudes(self.expected)) & np.isfinite(self.strayed)]
        common = np.quantile(usual, 0.9) if usual.size and self.expected.dtype != bool else 0
        allowance: Array = MARGIN * np.maximum(self.strayed, common)
        return allowance
