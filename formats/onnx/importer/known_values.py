"""What is known about values during import, since shapes, axes and conditions may be computed by the graph."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from xdsl.dialects.builtin import TensorType
from xdsl.ir import Block, Operation, SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.cost import is_cheap
from netwright.formats.onnx.importer.container_contents import Contents
from netwright.interpret.interpreter import evaluate_on_sizes, evaluate_op
from netwright.ir.effects import is_pure
from netwright.ir.semantics import is_graph_op, needed_sizes
from netwright.ir.sizes import Size, always_at_least
from netwright.ir.types import spec_of
from netwright.runtime.arrays import Array, is_integer
from netwright.support.errors import NetwrightError

_LARGEST = 256
"""Only values with at most this many elements are evaluated, or bound."""


class NeedsBinding(NetwrightError):
    """Only a run can tell how to import a node. Fixing the values of `inputs`, if any, would tell it too."""

    def __init__(self, message: str, inputs: Iterable[str] = ()) -> None:
        remedy = "nw.compile and `netwright run` take such a model in ONNX form, and compile it as it runs"
        super().__init__(f"{message}; {remedy}")
        self.cause = message
        self.inputs = frozenset(inputs)
        self.outputs: Sequence[str] = ()
        """Those of the node that needs it, in the outermost graph."""


def _is_small(value: SSAValue) -> bool:
    return (
        isinstance(value.type, TensorType)
        and spec_of(value).is_static
        and always_at_least(_LARGEST, spec_of(value).count)
    )


class KnownValues(dict[SSAValue, Array]):
    """Numbers, or object arrays that hold size expressions."""

    def __init__(self) -> None:
        super().__init__()
        self.contents: defaultdict[SSAValue, Contents] = defaultdict(Contents)
        self._extents: set[Size] = set()
        self.input_names: dict[SSAValue, str] = {}
        self.inputs_with_defaults: set[str] = set()

    def learn(self, op: Operation) -> None:
        if is_graph_op(op):
            values = self._evaluate(op)
            self.update(zip(op.results, values))
            if values and values[0].dtype == object and self._keeps_signs(op):
                self._extents.update(values[0].flat)

    def is_never_negative(self, size: Size) -> bool:
        """The size of a tensor is not, whatever its expression."""
        return size in self._extents or always_at_least(size, 0)

    def _keeps_signs(self, op: Operation) -> bool:
        if isinstance(op, nn.AddOp | nn.MulOp | nn.DivOp | nn.ReduceProdOp):
            return all(self.is_never_negative(size) for x in op.operands for size in self[x].reshape(-1).tolist())
        return isinstance(op, nn.ShapeOp | nn.SizesOp)

    def _evaluate(self, op: Operation) -> list[Array]:
        if isinstance(op, nn.ConstantOp):
            return [op.data.array]
        if isinstance(op, nn.ShapeOp):
            return [op.sizes]
        if op.regions or not all(operand in self for operand in op.operands):
            return []
        if not is_pure(op) or not all(map(_is_small, op.results)):
            return []
        operands = [self[operand] for operand in op.operands]
        if needed_sizes(op) or any(array.dtype == object for array in operands):
            sizes = evaluate_on_sizes(op, operands)
            return [] if sizes is None else [sizes]
        try:
            return evaluate_op(op, operands) if is_cheap(op, operands) else []
        except NetwrightError:
            return []

    def inputs_that_decide(self, value: SSAValue, integers_only: bool = False) -> set[str] | None:
        """The small graph inputs that, with the input shapes, make `value` known. None if it takes more."""
        names, pending, seen = set(), [value], {value}
        for each in pending:
            if each in self:
                continue
            if each in self.input_names:
                spec = spec_of(each)
                is_vector = spec.rank == 1 and is_integer(spec.dtype) and not spec.is_static and not integers_only
                if not (_is_small(each) or is_vector) or (integers_only and not is_integer(spec.dtype)):
                    return None
                names.add(self.input_names[each])
            elif isinstance(each.owner, Block) or each.owner.regions or isinstance(each.owner, nn.OpaqueOp):
                return None
            else:
                pending += [operand for operand in each.owner.operands if operand not in seen]
                seen.update(each.owner.operands)
        return names

    def as_sizes(self, value: SSAValue, read: Callable[[SSAValue], Array], depth: int = 16) -> Array:
        """`value` as size expressions. `read` names the parts that only the run will know."""
        op = value.owner
        # These ops keep a known entry known.
        if value not in self and depth and isinstance(op, nn.ConcatOp | nn.ReshapeOp | nn.CastOp):
            hold_sizes = all(_is_small(operand) and spec_of(operand).dtype.kind == "i" for operand in op.operands)
            operands = [self.as_sizes(operand, read, depth - 1) for operand in op.operands] if hold_sizes else None
            if operands and (sizes := evaluate_on_sizes(op, operands)) is not None:
                return sizes
        return self[value] if value in self else np.asarray(read(value), object)
