"""Ops that are not loop nests. One library kernel is both their reference semantics and their lowering."""

from collections.abc import Callable
from typing import Any, ClassVar

from netwright.dialects.nn.base import INTEGERS, PureOp, require_size
from netwright.ir.definition import define_op, operand, result
from netwright.ir.op import GraphOp
from netwright.ir.params import NewSizes
from netwright.ir.types import TensorSpec
from netwright.runtime.arrays import BOOL, Array
from netwright.runtime.kernels import indexing


class KernelOp(GraphOp):
    """`kernel(*operands, **keywords)` allocates and returns the result, or a tuple of them.

    A size that depends on the data is a parameter of the kind `NewSizes`, which the result's shape then defines.
    """

    KERNEL: ClassVar[Callable[..., Any]]

    @property
    def kernel(self) -> Callable[..., Any]:
        return type(self).KERNEL

    @property
    def keywords(self) -> dict[str, Any]:
        """By default all parameters, which must be numbers, strings or tuples of them."""
        return {name: value for name, value in self.params.items() if not isinstance(self.PARAMS[name], NewSizes)}

    def evaluate(self, *operands: Array) -> Any:
        return self.kernel(*operands, **self.keywords)


class LibraryOp(KernelOp, PureOp):
    pass


@define_op("nn.read_sizes")
class ReadSizesOp(LibraryOp):
    """Define the symbolic sizes `sizes` as the elements of `x`, which must not be negative.

    The result has no elements. Its shape is those sizes and a 0.
    """

    KERNEL = indexing.read_sizes
    x = operand()
    sizes = NewSizes()
    result = result()

    def infer(self, x: TensorSpec) -> TensorSpec:
        INTEGERS.check(x)
        require_size(x.count, len(self.sizes), f"x has {x.count} elements, but there are {len(self.sizes)} names")
        return TensorSpec(BOOL, (*self.sizes, 0))
