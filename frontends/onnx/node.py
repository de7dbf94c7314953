"""What an import rule sees: one node, with its inputs already in `nn`.

@rule("Softsign")
def softsign(node: Node) -> Value:
    return nn.DivOp(node[0], nn.AddOp(nn.AbsOp(node[0]), nn.constant_like(1, node[0])))
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np
import onnx
from xdsl.ir import Block, Region, SSAValue

from netwright.dialects import nn
from netwright.frontends.onnx.functions import domain_of
from netwright.frontends.onnx.known import KnownValues, NeedsBinding
from netwright.frontends.onnx.ordering import node_name
from netwright.frontends.onnx.protos import tensor_array
from netwright.ir import limits
from netwright.ir.op import Value, require
from netwright.ir.params import REQUIRED
from netwright.ir.sizes import Size, SizeExpr
from netwright.ir.types import TensorSpec, spec_of
from netwright.runtime.arrays import Array
from netwright.runtime.errors import NetwrightError

if TYPE_CHECKING:
    from netwright.frontends.onnx.graphs import Scope


@dataclass(frozen=True)
class TensorSequence:
    """An ONNX sequence. It exists only during import."""

    tensors: tuple[SSAValue, ...]


Rule: TypeAlias = "Callable[[Node], Value | Sequence[Value] | TensorSequence]"
_Rule = TypeVar("_Rule", bound=Rule)

RULES: dict[tuple[str, str], Rule] = {}
"""By domain and op type."""
UNOFFICIAL: set[str] = set()
"""The ops that ONNX Runtime runs in opsets of the standard that lack them."""
SEQUENCE_READERS: set[Rule] = set()
"""The rules whose first input is a sequence."""


def rule(
    *op_types: str, domain: str = "", reads_sequence: bool = False, unofficial: bool = False
) -> Callable[[_Rule], _Rule]:
    def register(function: _Rule) -> _Rule:
        RULES.update({(domain, op_type): function for op_type in op_types})
        if unofficial:
            UNOFFICIAL.update(op_types)
        if reads_sequence:
            SEQUENCE_READERS.add(function)
        return function

    return register


@dataclass(frozen=True)
class Node:
    proto: onnx.NodeProto
    opset: int
    inputs: Sequence[SSAValue | None]
    scope: "Scope"

    @property
    def kind(self) -> str:
        return ".".join(filter(None, (domain_of(self.proto), self.proto.op_type)))

    @property
    def known(self) -> KnownValues:
        """The values that are known now, as numbers or as size expressions."""
        return self.scope.shared.known

    def optional(self, index: int) -> SSAValue | None:
        return self.inputs[index] if index < len(self.inputs) else None

    def __getitem__(self, index: int) -> SSAValue:
        value = self.optional(index)
        if value is None:
            raise NetwrightError(f"input {index} is missing")
        return value

    @property
    def operands(self) -> list[SSAValue]:
        """All inputs of a variadic op, which needs one at least."""
        return [self[index] for index in range(max(len(self.inputs), 1))]

    @property
    def sequence(self) -> tuple[SSAValue, ...]:
        """The tensors in the first input, for a rule that `reads_sequence`."""
        entry = self.scope.names.get(next(iter(self.proto.input), ""))
        if not isinstance(entry, TensorSequence):
            raise NetwrightError("input 0 must be a sequence")
        return entry.tensors

    def spec(self, index: int = 0) -> TensorSpec:
        return spec_of(self[index])

    def wants_output(self, index: int) -> bool:
        return index < len(self.proto.output) and bool(self.proto.output[index])

    def attribute(self, name: str, default: Any = REQUIRED) -> Any:
        for attribute in self.proto.attribute:
            if attribute.name == name:
                value = onnx.helper.get_attribute_value(attribute)
                if isinstance(value, onnx.TensorProto):
                    return tensor_array(value, self.scope.shared.folder)
                return value.decode(errors="replace") if isinstance(value, bytes) else value
        if default is REQUIRED:
            raise NetwrightError(f"the attribute {name!r} is missing")
        # A default is an f32 too, as a model of f64 can tell.
        return float(np.float32(default)) if isinstance(default, float) else default

    def emit(self, values: Value | Sequence[Value]) -> list[SSAValue]:
        """Add new ops to the graph now. A rule needs this only to learn their values, or to use them in a region."""
        return self.scope.emit(values, node_name(self.proto))

    def fresh_size(self, hint: str) -> SizeExpr:
        """A name for a size that an op of this node will define."""
        return self.scope.shared.fresh_size(hint)

    def expand(self) -> list[SSAValue]:
        """The results by the standard's own definition of the op, for the forms that a rule leaves to it."""
        return self.scope.expand(self)

    def inline(self, graph: onnx.GraphProto, inputs: Sequence[Value]) -> list[SSAValue]:
        require(len(inputs) == len(graph.input), f"a subgraph takes {len(graph.input)} inputs, not {len(inputs)}")
        values = dict(zip((input.name for input in graph.input), self.emit(inputs)))
        return self.scope.nested(self.scope.block).import_graph(graph, values)

    def region(self, specs: Sequence[TensorSpec], build: Callable[..., Sequence[Value]]) -> Region:
        """A region that yields `build(this node inside the region, *arguments)`."""
        inner = replace(self, scope=self.scope.nested(Block(arg_types=[spec.type for spec in specs])))
        block = inner.scope.block
        try:
            block.add_op(nn.YieldOp(*inner.emit(list(build(inner, *block.args)))))
        except BaseException:
            block.drop_all_references()
            raise
        return Region(block)

    def known_input(self, index: int) -> Array:
        """The numbers in an input that decides ranks or axes. A graph input is bound when the model runs."""
        value = self[index]
        if value in self.known and self.known[value].dtype != object:
            return self.known[value]
        cause = f"input {self.proto.input[index]!r} must be constant, not run-time data"
        inputs = self.known.inputs_that_decide(value)
        raise NetwrightError(cause) if inputs is None else NeedsBinding(cause, inputs)

    def sizes_of(self, source: Value) -> list[Size]:
        """The integers in `source` as size expressions. Those that come from data must not be negative."""
        (value,) = self.emit(source)
        require(spec_of(value).dtype.kind in "iu", f"sizes must be integers, not {spec_of(value)}")
        inputs = self.known.inputs_that_decide(value, integers_only=True)
        if inputs and self.scope.shared.may_bind:
            raise NeedsBinding("sizes come from an input", inputs)
        if inputs and inputs <= self.known.inputs_with_defaults:
            # Such a default is meant as a constant, and often holds a -1, which no size read from data may.
            raise NeedsBinding(f"sizes come from the initializer {min(inputs)!r}, which is also an input: freeze it")
        if isinstance(count := spec_of(value).count, int):
            limits.PARTS.check(count)
        sizes: list[Size] = self.known.as_sizes(value, self._read_sizes).reshape(-1).tolist()
        return sizes

    def size_of(self, source: Value) -> Size:
        sizes = self.sizes_of(source)
        require(len(sizes) == 1, f"expected one size, but got {len(sizes)}")
        return sizes[0]

    def _read_sizes(self, value: SSAValue) -> Array:
        spec = spec_of(value)
        if not spec.is_static:
            raise NeedsBinding("the number of sizes is not known", self.known.inputs_that_decide(value) or ())
        names = [self.fresh_size("size") for _ in range(math.prod(spec.static_shape))]
        self.emit(nn.ReadSizesOp(value, sizes=names))
        sizes = np.array(names, object).reshape(spec.static_shape)
        if value.owner is self.scope.block or value.owner.parent is self.scope.block:
            self.known[value] = sizes  # Names that are read in a region mean nothing outside it.
        return sizes

    def sizes(self, index: int, attribute: str | None = None, default: Any = REQUIRED) -> list[Size]:
        """Integers that newer opsets take as input `index`, and older ones as `attribute`."""
        if self.optional(index) is None and (attribute or default is not REQUIRED):
            sizes: list[Size] = self.attribute(attribute, default) if attribute else default
            return sizes
        return self.sizes_of(self[index])

    def ints(self, index: int, attribute: str | None = None, default: Any = REQUIRED) -> list[int]:
        """Like `sizes`, for axes and steps, which may not be symbolic."""
        if self.optional(index) is None:
            return self.sizes(index, attribute, default)  # type: ignore[return-value]
        require(self.spec(index).dtype.kind in "iu", f"input {self.proto.input[index]!r} must hold integers")
        values: list[int] = [] if self.spec(index).count == 0 else self.known_input(index).reshape(-1).tolist()
        return values
