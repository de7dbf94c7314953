"""What a model takes and gives."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from netwright.runtime.arrays import Array, Container, DType, Held
from netwright.runtime.input_checks import bind_inputs, take_any


def numbered_symbol(name: str, number: int) -> str:
    """Axes that a model calls `seq` need not be equal, so their symbols are `seq`, `seq'2`, `seq'3` and so on."""
    return f"{name}'{number}"


def declared_name(symbol: str) -> str:
    return re.sub(r"'\d+$", "", symbol)


@dataclass(frozen=True, eq=False)
class Input:
    name: str
    dtype: DType
    shape: tuple[int | str, ...] | None
    """A string is the declared name of a size that each run chooses. None allows any rank."""
    default: Array | None = None
    container: Container = Container.TENSOR
    """In a sequence or an optional, `shape` only tells what the model expects of each tensor."""
    sizes: tuple[int | str, ...] | None = field(init=False)
    """`shape` as it was given, with the symbol of each size."""

    def __post_init__(self) -> None:
        declared = self.shape and tuple(declared_name(size) if isinstance(size, str) else size for size in self.shape)
        vars(self).update(sizes=self.shape, shape=declared)


@dataclass(frozen=True)
class Signature:
    inputs: tuple[Input, ...]
    outputs: tuple[str, ...]

    @property
    def size_names(self) -> list[str]:
        return list(dict.fromkeys(size for input in self.inputs for size in input.shape or () if isinstance(size, str)))

    @cached_property
    def shared_symbols(self) -> set[str]:
        """Those of several axes, which must agree."""
        counts = Counter(size for input in self.inputs for size in input.sizes or ())
        return {size for size, count in counts.items() if isinstance(size, str) and count > 1}

    def symbols(self, dims: Mapping[str, int]) -> dict[str, int]:
        """The value of each symbol whose declared name is in `dims`."""
        symbols = (size for input in self.inputs for size in input.sizes or () if isinstance(size, str))
        return {symbol: dims[declared_name(symbol)] for symbol in symbols if declared_name(symbol) in dims}

    def bind(self, values: Mapping[str, Held]) -> tuple[list[Held], dict[str, int]]:
        """Read-only arrays in argument order, and the value that they give to each symbol."""
        return bind_inputs(self.inputs, values, take_any)
