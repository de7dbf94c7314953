"""What an import rule sees: one node, with its inputs already in `nn`.

@rule("Softsign")
def softsign(node: Node) -> Value:
    return nn.DivOp(node[0], nn.AddOp(nn.AbsOp(node[0]), nn.constant_like(1, node[0])))
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import onnx
from xdsl.ir import SSAValue

from netwright.frontends.onnx.protos import tensor_array
from netwright.ir.op import Value
from netwright.ir.params import REQUIRED
from netwright.ir.sizes import Size
from netwright.ir.types import TensorSpec, spec_of
from netwright.runtime.arrays import Array
from netwright.runtime.errors import NetwrightError

Rule: TypeAlias = "Callable[[Node], Value | Sequence[Value]]"
_Rule = TypeVar("_Rule", bound=Rule)

RULES: dict[tuple[str, str], Rule] = {}
"""By domain and op type."""


def rule(*op_types: str, domain: str = "") -> Callable[[_Rule], _Rule]:
    def register(function: _Rule) -> _Rule:
        RULES.update({(domain, op_type): function for op_type in op_types})
        return function

    return register


@dataclass(frozen=True)
class Node:
    proto: onnx.NodeProto
    opset: int
    inputs: Sequence[SSAValue | None]
    known: Mapping[SSAValue, Array]
    """The values that are known now, as numbers or as size expressions."""
    folder: Path | None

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

    def spec(self, index: int = 0) -> TensorSpec:
        return spec_of(self[index])

    def wants_output(self, index: int) -> bool:
        return index < len(self.proto.output) and bool(self.proto.output[index])

    def attribute(self, name: str, default: Any = REQUIRED) -> Any:
        for attribute in self.proto.attribute:
            if attribute.name == name:
                value = onnx.helper.get_attribute_value(attribute)
                if isinstance(value, onnx.TensorProto):
                    return tensor_array(value, self.folder)
                return value.decode(errors="replace") if isinstance(value, bytes) else value
        if default is REQUIRED:
            raise NetwrightError(f"the attribute {name!r} is missing")
        return default

    def known_input(self, index: int) -> Array:
        """An input that shapes the result, and so must not depend on the data."""
        if self[index] not in self.known:
            name = self.proto.input[index]
            raise NetwrightError(f"input {name!r} must follow from constants and shapes, not from run-time data")
        return self.known[self[index]]

    def sizes(self, index: int, attribute: str | None = None, default: Any = REQUIRED) -> list[Size]:
        """Integers that newer opsets take as input `index`, and older ones as `attribute`."""
        sizes: list[Size]
        if self.optional(index) is None and (attribute or default is not REQUIRED):
            sizes = self.attribute(attribute, default) if attribute else default
        elif self.known_input(index).dtype.kind in "iuO":
            sizes = self.known_input(index).reshape(-1).tolist()
        else:
            raise NetwrightError(f"input {self.proto.input[index]!r} must hold integers")
        return sizes

    def ints(self, index: int, attribute: str | None = None, default: Any = REQUIRED) -> list[int]:
        """Like `sizes`, for axes and steps, which may not be symbolic."""
        values = self.sizes(index, attribute, default)
        if not all(isinstance(value, int) for value in values or ()):
            raise NetwrightError(f"input {self.proto.input[index]!r} must be constant, but is {values}")
        return values  # type: ignore[return-value]
