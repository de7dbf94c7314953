"""One node on its way to a newer opset, and what a conversion may do with it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np
import onnx
from numpy.typing import ArrayLike

from netwright.formats.onnx.exporter.graph import Names
from netwright.ir.sizes import Shape
from netwright.runtime.arrays import I64, Array
from netwright.support.errors import NetwrightError

CAST_LIKE_OPSET = 15


class CannotRaise(NetwrightError):
    """The node would mean something else in the other opset."""


@dataclass(frozen=True)
class Facts:
    """What is known of a value."""

    element: int = onnx.TensorProto.UNDEFINED
    shape: Shape | None = None
    array: Array | None = None


@dataclass
class Raising:
    """The node is changed in place. The helpers before and after it are of the target's opset from the start."""

    node: onnx.NodeProto
    source: int
    target: int
    known: Mapping[str, Facts]
    names: Names
    before: list[onnx.NodeProto] = field(default_factory=list)
    after: list[onnx.NodeProto] = field(default_factory=list)

    def decline(self, reason: str) -> NoReturn:
        change = f"{self.node.op_type} has changed between opsets {self.source} and {self.target}"
        raise CannotRaise(f"{change}, and cannot be converted: {reason}")

    def ensure(self, condition: object, reason: str) -> None:
        if not condition:
            self.decline(reason)

    def get(self, name: str, default: Any = None) -> Any:
        found = [onnx.helper.get_attribute_value(each) for each in self.node.attribute if each.name == name]
        return found[0] if found else default

    def pop(self, name: str, default: Any = None) -> Any:
        value = self.get(name, default)
        for attribute in [each for each in self.node.attribute if each.name == name]:
            self.node.attribute.remove(attribute)
        return value

    def set(self, **attributes: Any) -> None:
        for name, value in attributes.items():
            self.pop(name)
            self.node.attribute.append(onnx.helper.make_attribute(name, value))

    def __getitem__(self, position: int) -> str:
        """An input, or "" if it is left out."""
        return str(self.node.input[position]) if position < len(self.node.input) else ""

    def __setitem__(self, position: int, name: str) -> None:
        self.node.input.extend([""] * (position + 1 - len(self.node.input)))
        self.node.input[position] = name

    def facts(self, position: int) -> Facts:
        return self.known.get(self[position], Facts())

    def helper(self, op_type: str, *inputs: str, **attributes: Any) -> str:
        """The output of a new node before this one."""
        output = self.names.fresh(op_type)
        self.before.append(onnx.helper.make_node(op_type, inputs, [output], **attributes))
        return output

    def constant(self, values: ArrayLike, dtype: Any = I64) -> str:
        with np.errstate(over="ignore"):
            return self.helper("Constant", value=onnx.numpy_helper.from_array(np.asarray(values, dtype)))

    def like_input(self, number: float) -> str:
        """A scalar of the first input's element type."""
        if element := self.facts(0).element:
            return self.constant(number, onnx.helper.tensor_dtype_to_np_dtype(element))
        self.ensure(self.target >= CAST_LIKE_OPSET, f"its type is not known, which takes opset {CAST_LIKE_OPSET}")
        return self.helper("CastLike", self.constant(number, np.float32), self[0])

    def to_input(self, name: str, position: int, dtype: Any = I64, default: Any = None) -> None:
        if (value := self.pop(name, default)) is not None:
            self[position] = self.constant(value, dtype)

    def then(self, position: int, op_type: str, *inputs: str, **attributes: Any) -> None:
        """Pass an output through a new node, as the first input of that."""
        output, self.node.output[position] = self.node.output[position], self.names.fresh(self.node.op_type)
        self.after.insert(
            0, onnx.helper.make_node(op_type, [self.node.output[position], *inputs], [output], **attributes)
        )
