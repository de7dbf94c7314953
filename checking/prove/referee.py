"""Whether two graphs differ on one input by more than the pattern is allowed to make them."""

from collections.abc import Callable, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from io import StringIO

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from netwright.checking.differences import Tolerances, arrays_in, difference, form_text, scale_of
from netwright.checking.noise import MARGIN, Jitter, Noise, rounds
from netwright.checking.programs import Bounded
from netwright.checking.prove.values import Point, Points, constants_in
from netwright.dialects import nn
from netwright.interpret.interpreter import Interpreter
from netwright.ir.semantics import meaning, widens
from netwright.ir.traits import Chooses
from netwright.ir.types import TensorSpec, spec_of
from netwright.runtime.arrays import F32, Array, DType, Held, extremes, is_float, is_integer, widened
from netwright.support.errors import NetwrightError

_JITTERS = 24
_ITERATIONS = 20
"""Of the loops before a rewrite, which an edit may have made endless."""


class Excuse(Enum):
    ROUNDING = "rounding, or the sign of a zero"
    OVERFLOW = "a float that overflows, or arithmetic on an infinity"
    WRAPPING = "an integer that wraps"
    UNDEFINED = "an input for which the graph is not defined"
    NAN_CONSTANT = "a constant that is NaN"
    NEGATIVE_ZERO = "a constant that is -0.0"


@dataclass(frozen=True)
class Standard:
    """What a rewrite is held to."""

    exact: bool = False
    excused: frozenset[Excuse] = frozenset()
    """Besides rounding and overflow."""
    zero_signs_count: bool = True


@dataclass(frozen=True)
class Discrepancy:
    text: str
    point: Point
    before: Sequence[Held]
    after: Sequence[Held] | None
    """None if the graph no longer runs."""


def error_text(error: Exception) -> str:
    return error.message if isinstance(error, NetwrightError) else f"it raises {type(error).__name__}: {error}"


def odd_constants(function: FuncOp) -> set[Excuse]:
    numbers = np.concatenate([np.ones(1), *(x.astype(np.float64).reshape(-1) for x in constants_in(function))])
    found = {Excuse.NAN_CONSTANT: np.isnan(numbers), Excuse.NEGATIVE_ZERO: (numbers == 0) & np.signbit(numbers)}
    return {excuse for excuse, places in found.items() if places.any()}


def _float_errors(op: Operation, operands: Sequence[Array]) -> set[str]:
    """NumPy's words for what happens inside `op`, such as "overflow"."""
    seen: set[str] = set()
    wide = [x.astype(widened(x.dtype)) for x in operands] if widens(op) else operands
    with suppress(Exception), np.errstate(all="call", call=lambda error, _: seen.add(error)):
        np.asarray(_meaning_of(op)(op, *wide)).astype(spec_of(op).dtype)
    return seen


def _meaning_of(op: Operation) -> Callable[..., Array]:
    rule = meaning.of(op)
    assert rule
    return rule


def _wraps(op: Operation, operands: Sequence[Array], dtype: DType) -> bool:
    with suppress(Exception), np.errstate(all="ignore"):  # An op on bits takes no floats, and does not wrap.
        ideal, (low, high) = _meaning_of(op)(op, *(x.astype(np.float64) for x in operands)), extremes(dtype)
        return bool(np.any((ideal < low) | (ideal >= high + 1)) or np.any(np.abs(ideal) >= 2.0**63))
    return False


class _Audit(Bounded):
    """Notes where a run leaves the range of its types."""

    def __init__(self) -> None:
        super().__init__()
        self.events: set[Excuse] = set()
        self.has_infinite_constant = False

    def run_op(self, op: Operation, operands: list[Array]) -> Sequence[Array]:
        results = super().run_op(op, operands)
        self._note(Excuse.UNDEFINED, isinstance(op, nn.RandomOp))
        for value, array in zip(op.results, results) if isinstance(op, nn.TensorOp) else ():
            if (stated := self.literal(spec_of(value))).is_static and stated != TensorSpec.of_array(array):
                self.events.add(Excuse.UNDEFINED)
        return results

    def evaluate(self, op: Operation, operands: list[Array]) -> Sequence[Array]:
        results = super().evaluate(op, operands)
        if not all(isinstance(x, np.ndarray) for x in (*operands, *results)) or not results:
            return results
        errors, dtype = _float_errors(op, operands), results[0].dtype
        if is_integer(dtype):
            is_cast = isinstance(op, nn.CastOp) and is_float(operands[0].dtype)
            low, high = extremes(dtype)
            fits = not is_cast or np.all(((x := operands[0].astype(np.float64)) > low - 1) & (x < high + 1))
            self._note(Excuse.UNDEFINED, errors & {"divide by zero", "invalid value"} or not fits)
            self._note(Excuse.WRAPPING, _wraps(op, operands, dtype))
        elif is_float(dtype):
            meets_infinity = any(is_float(x.dtype) and np.isinf(x).any() for x in operands)
            makes_nan = np.isnan(results[0]).any() and rounds(op)
            self._note(Excuse.OVERFLOW, "overflow" in errors or (meets_infinity and makes_nan))
            self.has_infinite_constant |= not operands and not np.isfinite(results[0]).all()
        return results

    def _note(self, event: Excuse, happened: object) -> None:
        self.events |= {event} if happened else set()


def _leaves_zero_signs_open(op: Operation) -> bool:
    """As a maximum and a long sum do."""
    if isinstance(op, nn.MovementOp | nn.SelectOp | nn.ConstantOp):
        return False
    return op.has_trait(Chooses) or not isinstance(op, nn.ElementwiseOp)


class _Shaken(Jitter, Bounded):
    """Moves whole numbers and constants too, since a rewrite may fold them. A cast rounds on purpose, and stays."""

    def __init__(self, standard: Standard, run: int) -> None:
        super().__init__()
        self.standard = standard
        self.jitter(Tolerances(), run)

    def run_op(self, op: Operation, operands: list[Array]) -> Sequence[Array]:
        return Interpreter.run_op(self, op, operands)

    def evaluate(self, op: Operation, operands: list[Array]) -> Sequence[Array]:
        if self.standard.exact or not rounds(op) or isinstance(op, nn.CastOp):
            results = super().evaluate(op, operands)
        else:
            underflows = "underflow" in _float_errors(op, operands)
            # A negative number has only whole powers.
            moved = [x if place and isinstance(op, nn.PowOp) else self.moved(x) for place, x in enumerate(operands)]
            results = [self.moved(y, underflows) for y in super().evaluate(op, moved)]
        is_open = _leaves_zero_signs_open(op) or not self.standard.zero_signs_count
        return list(map(self.with_any_zeros, results)) if is_open else results

    def moved(self, array: Array, underflows: bool = False) -> Array:
        if not _holds_floats(array):
            return array
        shifts = self.rng.choice([-2, -1, 1, 2], array.shape) * self.sign
        least = float(np.nextafter(array.dtype.type(0), array.dtype.type(1)))
        with np.errstate(all="ignore"):
            wide = array.astype(np.float64) * (1 + shifts * self._amplitude(array.dtype))
            return np.asarray(np.where((wide != 0) | underflows, wide + shifts * least, wide)).astype(array.dtype)

    def with_any_zeros(self, array: Array) -> Array:
        if not _holds_floats(array):
            return array
        return np.where((array == 0) & (self.rng.random(array.shape) < 0.5), -array, array)


def _holds_floats(array: Held) -> bool:
    return isinstance(array, np.ndarray) and nn.FLOATS.accepts(array.dtype)


def _run(interpreter: Bounded, function: FuncOp, point: Point, iterations: int = 20 * _ITERATIONS) -> list[Held]:
    interpreter.iterations, interpreter.limit = 0, iterations
    with redirect_stdout(StringIO()):
        return interpreter(function.body, *point.arrays)


def _flat(results: Sequence[Held]) -> list[Array]:
    return [array for value in results for array in arrays_in(value)]


def _audit(function: FuncOp, point: Point) -> _Audit:
    audit = _Audit()
    with suppress(Exception):
        _run(audit, function, point)
    return audit


@dataclass
class Referee:
    before: FuncOp
    after: FuncOp
    standard: Standard
    excuses: set[Excuse] = field(default_factory=set)
    agreed: list[Point] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._interpreters = Bounded(), Bounded()

    def at(self, point: Point) -> Discrepancy | Excuse | None:
        """None if the results agree."""
        try:
            expected = _run(self._interpreters[0], self.before, point, _ITERATIONS)
        except Exception:  # The graph refuses these sizes or indices, so any rewrite of it is right.
            return Excuse.UNDEFINED
        try:
            actual = _run(self._interpreters[1], self.after, point)
        except Exception as error:
            is_undefined = Excuse.UNDEFINED in _audit(self.before, point).events
            failure = Discrepancy(f"the graph now fails: {error_text(error)}", point, expected, None)
            return Excuse.UNDEFINED if is_undefined else failure
        if (text := self._difference(actual, expected, [0.0] * len(_flat(expected)))) is None:
            self.agreed.append(point)
            return None
        if excuse := self._out_of_range(point) or self._noise(point, actual, expected):
            self.excuses |= {excuse} - {Excuse.UNDEFINED}
            return excuse
        return Discrepancy(text, point, expected, actual)

    def _tolerance(self, expected: Array) -> Array | float:
        if self.standard.exact or not _holds_floats(expected):
            return 0.0
        # Constants such as the root of 2 are often written with the digits of f32.
        relative = MARGIN * max(Tolerances().of(expected.dtype), Tolerances().of(F32))
        return relative * np.maximum(scale_of(expected), 0.25)

    def _difference(
        self, actual: Sequence[Held], expected: Sequence[Held], noise: Sequence[Array | float]
    ) -> str | None:
        if list(map(form_text, actual)) != list(map(form_text, expected)):
            return "the results are of other kinds"
        for index, (got, wanted, allowed) in enumerate(zip(_flat(actual), _flat(expected), noise)):
            if (got.dtype, got.shape, got.tobytes()) == (wanted.dtype, wanted.shape, wanted.tobytes()):
                continue
            if found := difference(got, wanted, allowed + self._tolerance(wanted)):
                return f"result {index} {found.text}"
        return None

    @cached_property
    def _overflows_anyway(self) -> bool:
        points = Points(self.before, np.random.default_rng(0))
        audits = (_audit(self.before, points.draw(kind)) for kind in [*points.moderate, *[points.large] * 6])
        return any(Excuse.OVERFLOW in audit.events or audit.has_infinite_constant for audit in audits)

    def _out_of_range(self, point: Point) -> Excuse | None:
        before, after = _audit(self.before, point), _audit(self.after, point)
        if Excuse.UNDEFINED in before.events:
            return Excuse.UNDEFINED
        if self.standard.exact:
            return None
        if excuses := self.standard.excused & (before.events | after.events | odd_constants(self.before)):
            return min(excuses, key=str)
        if Excuse.OVERFLOW in before.events:
            return Excuse.OVERFLOW
        # A new overflow is a fault only on moderate numbers, of which the original has none to fear.
        is_new = Excuse.OVERFLOW in after.events or after.has_infinite_constant > before.has_infinite_constant
        return Excuse.OVERFLOW if is_new and (not point.is_moderate or self._overflows_anyway) else None

    def _noise(self, point: Point, actual: Sequence[Held], expected: Sequence[Held]) -> Excuse | None:
        """Runs both graphs with their last digits moved, until that explains the difference or plainly does not."""
        if [x.shape for x in _flat(actual)] != [x.shape for x in _flat(expected)]:
            return None
        sides = [(self.before, list(map(Noise, _flat(expected)))), (self.after, list(map(Noise, _flat(actual))))]
        for run in range(_JITTERS):
            for function, noises in sides:
                with suppress(Exception):  # Moved numbers may be sizes or indices.
                    for noise, array in zip(noises, _flat(_run(_Shaken(self.standard, run), function, point))):
                        noise.add(array)
            allowed = [a.allowance() + b.allowance() for a, b in zip(sides[0][1], sides[1][1])]
            if self._difference(actual, expected, allowed) is None:
                return Excuse.ROUNDING
        return None
