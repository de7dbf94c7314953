"""How far one array may be from another, and how to say that it is further."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from netwright.ir.types import dtype_named
from netwright.runtime.arrays import Array, DType, Held, is_float
from netwright.support.errors import NetwrightError

_BY_BYTES = {1: 0.0, 2: 1e-2, 4: 1e-5, 8: 1e-12}
_FLOATS = ("f16", "bf16", "f32", "f64")
_ORDINARY_RANGE = 1e4


@dataclass(frozen=True)
class Tolerances:
    """The relative error allowed, by element type, as in `Tolerances({"f32": 1e-4})`. Other types must be equal."""

    chosen: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, tolerance in self.chosen.items():
            if not is_float(dtype_named(name)):
                raise NetwrightError(f"only floats have a tolerance, and {name} is none")
            if not 0 <= tolerance < np.inf:
                raise NetwrightError(f"a tolerance is a finite number that is not negative, not {tolerance}")

    @staticmethod
    def everywhere(tolerance: float) -> "Tolerances":
        return Tolerances(dict.fromkeys(_FLOATS, tolerance))

    def at_least(self, tolerance: float) -> "Tolerances":
        """For a target that states its own. What the user chose stays."""
        chosen = set(map(dtype_named, self.chosen))
        looser = (
            name for name in _FLOATS if dtype_named(name) not in chosen and self.of(dtype_named(name)) < tolerance
        )
        return Tolerances({**self.chosen, **dict.fromkeys(looser, tolerance)})

    def of(self, dtype: DType) -> float:
        default = _BY_BYTES[dtype.itemsize] if is_float(dtype) else 0.0
        return next((value for name, value in self.chosen.items() if dtype_named(name) == dtype), default)


def type_text(array: Array) -> str:
    return f"{array.dtype.name}{list(array.shape)}"


def arrays_in(value: Held) -> list[Array]:
    return [] if value is None else value if isinstance(value, list) else [value]


def form_text(value: Held) -> str:
    return "empty" if value is None else f"a sequence of {len(value)}" if isinstance(value, list) else "a tensor"


def is_identical(actual: Array, expected: Array) -> bool:
    return actual.dtype == expected.dtype and np.array_equal(actual, expected)


def magnitudes(array: Array) -> Array:
    """With 0 for infinities and NaNs."""
    sizes: Array = np.nan_to_num(np.abs(array.astype(np.float64)), nan=0, posinf=0)
    return sizes


def ordinary(sizes: Array) -> Array:
    """Which magnitudes set the scale of an array. A mask's -1e9 must not hide an error in the numbers beside it."""
    nonzero = sizes[sizes > 0]
    return sizes <= _ORDINARY_RANGE * float(np.quantile(nonzero, 0.1, method="lower") if nonzero.size else 0)


def scale_of(expected: Array) -> Array:
    """What each element's error is measured against: the largest ordinary element, or itself if it is larger."""
    sizes = magnitudes(expected)
    scale: Array = np.maximum(sizes, np.max(sizes, where=ordinary(sizes), initial=0))
    return scale


def distances(actual: Array, expected: Array) -> Array:
    """0 between equal infinities and between NaNs, and infinite between either and anything else."""
    with np.errstate(all="ignore"):
        got, wanted = actual.astype(np.float64), expected.astype(np.float64)
        gaps = np.nan_to_num(np.abs(got - wanted), nan=np.inf, posinf=np.inf)
    if not is_float(expected.dtype):
        return np.where(actual == expected, 0.0, np.maximum(gaps, 1))  # f64 cannot tell large integers apart.
    return np.where((got == wanted) | (np.isnan(got) & np.isnan(wanted)), 0.0, gaps)


def gap(actual: Array, expected: Array) -> float:
    """The largest relative error."""
    if actual.shape != expected.shape:
        return np.inf
    return float((distances(actual, expected) / np.maximum(scale_of(expected), 1e-30)).max(initial=0))


@dataclass(frozen=True)
class Difference:
    text: str
    """Goes on from the array's name."""
    error: float = np.inf
    index: tuple[int, ...] | None = None


def difference(actual: Array, expected: Array, allowed: Array | float) -> Difference | None:
    """The worst element that is further from the expected one than `allowed`."""
    if type_text(actual) != type_text(expected):
        return Difference(f"is {type_text(actual)}, not {type_text(expected)}")
    errors = distances(actual, expected)
    wrong = errors > allowed
    if not wrong.any():
        return None
    index = tuple(map(int, np.unravel_index(np.where(wrong, errors, -1).argmax(), errors.shape)))
    error, limit = float(errors[index]), float(np.broadcast_to(allowed, errors.shape)[index])
    text = f"is {actual[index]!s} at {list(index)}, not {expected[index]!s}: an error of {error:.3g}"
    text += f" where {limit:.2g} is allowed" if limit else ""
    return Difference(f"{text}; {wrong.sum()} of {errors.size} elements differ", error, index)
