"""Reading and writing at positions that several index tensors give together."""

from collections.abc import Sequence

from xdsl.irdl import traits_def

from netwright.dialects.nn.base import ANY, COMPARABLE, NUMBERS, require_rank, require_shape
from netwright.dialects.nn.kernel_ops import LibraryOp
from netwright.ir.definition import define_op, operand, result
from netwright.ir.op import require
from netwright.ir.params import Choice
from netwright.ir.sizes import Shape, broadcast_shapes
from netwright.ir.traits import Chooses
from netwright.ir.types import TensorSpec
from netwright.runtime.kernels import indexing


def _selected_shape(x: TensorSpec, indices: Sequence[TensorSpec]) -> Shape:
    require(indices, "there must be an index tensor")
    require(all(index.dtype.kind == "i" for index in indices), "the indices must be signed integers")
    require_rank("the indexed tensor", x, len(indices))
    return broadcast_shapes(*(index.shape for index in indices)) + x.shape[len(indices) :]


@define_op("nn.gather_nd")
class GatherNdOp(LibraryOp):
    """`table[i, j, ...]`, with one index tensor for each of the first axes.

    The indices broadcast against each other. Negative ones count from the end.
    """

    traits = traits_def(Chooses())
    KERNEL = indexing.gather_nd
    table = operand()
    indices = operand(variadic=True)
    result = result()

    def infer(self, table: TensorSpec, *indices: TensorSpec) -> TensorSpec:
        return table.with_shape(_selected_shape(table, indices))


@define_op("nn.scatter_nd")
class ScatterNdOp(LibraryOp):
    """`x`, with `updates` at the positions that `nn.gather_nd` would read.

    A `reduction` combines an element with all of its updates; a mean of integers rounds down. Without one, it is
    open which of several updates stays.
    """

    traits = traits_def(Chooses())
    KERNEL = indexing.scatter_nd
    x = operand()
    updates = operand()
    indices = operand(variadic=True)
    reduction = Choice("none", "add", "mul", "max", "min", "mean", default="none")
    result = result()

    @property
    def WIDENS(self) -> bool:  # type: ignore[override]
        return self.reduction in ("add", "mul")

    def infer(self, x: TensorSpec, updates: TensorSpec, *indices: TensorSpec) -> TensorSpec:
        {"none": ANY, "mean": NUMBERS}.get(self.reduction, COMPARABLE).check(x, updates)
        require_shape("the updates", updates, _selected_shape(x, indices))
        return x
