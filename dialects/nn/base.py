"""What the ops of `nn` share."""

from collections.abc import Callable
from dataclasses import dataclass

from xdsl.irdl import traits_def
from xdsl.traits import Pure

from netwright.ir.definition import result
from netwright.ir.op import GraphOp, require
from netwright.ir.sizes import Shape, Size, never_equal
from netwright.ir.types import TensorSpec, element_type
from netwright.runtime.arrays import BOOL, DType, is_float, is_integer, is_storage_type
from netwright.support.errors import NetwrightError


class PureOp(GraphOp):
    """An op without effects, which declares each of its results with `result()`."""

    traits = traits_def(Pure())


class TensorOp(PureOp):
    """A pure op with one result."""

    result = result()


@dataclass(frozen=True)
class Elements:
    """A family of element types that an op accepts."""

    description: str
    accepts: Callable[[DType], bool]

    def check(self, *operands: TensorSpec | None) -> DType:
        """The one element type of `operands`, which must be of this family."""
        first, *others = (spec.dtype for spec in operands if spec)
        for other in others:
            if other != first:
                raise NetwrightError(f"the element types {element_type(first)} and {element_type(other)} differ")
        if not self.accepts(first):
            raise NetwrightError(f"expected {self.description} elements, but got {element_type(first)}")
        return first


ANY = Elements("any", lambda dtype: True)
COMPARABLE = Elements("boolean or numeric", lambda dtype: not is_storage_type(dtype))
FLOATS = Elements("floating-point", lambda dtype: is_float(dtype) and not is_storage_type(dtype))
INTEGERS = Elements("integer", lambda dtype: is_integer(dtype) and not is_storage_type(dtype))
NUMBERS = Elements("numeric", lambda dtype: dtype != BOOL and not is_storage_type(dtype))
BITS = Elements("boolean or integer", lambda dtype: not is_float(dtype) and not is_storage_type(dtype))


def require_size(actual: Size, expected: Size, message: str) -> None:
    """Sizes that only might differ pass here, and are compared when the model runs."""
    require(not never_equal(actual, expected), message)


def require_shape(name: str, spec: TensorSpec, expected: Shape) -> None:
    fits = spec.rank == len(expected) and not any(map(never_equal, spec.shape, expected))
    require(fits, f"{name} must have the shape {list(expected)}, but has {list(spec.shape)}")


def require_rank(name: str, spec: TensorSpec, least: int) -> None:
    require(spec.rank >= least, f"{name} must have rank {least} or more, but has rank {spec.rank}")


def require_length(name: str, values: Shape, length: int) -> None:
    require(len(values) == length, f"{name} must have {length} entries, but has {len(values)}")
