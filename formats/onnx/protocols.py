"""What the ONNX rules of a plugin may rely on. These are protocols, so that naming them does not import `onnx`."""

from collections.abc import Sequence
from typing import Any, Protocol

from xdsl.ir import Operation, SSAValue

from netwright.ir.sizes import Size
from netwright.ir.types import TensorSpec
from netwright.runtime.arrays import DType


class OnnxNode(Protocol):
    """A node, whose inputs are imported already."""

    @property
    def kind(self) -> str:
        """The domain and op type, as `onnx_import` names them."""

    @property
    def opset(self) -> int:
        """The version of the node's domain."""

    def __getitem__(self, index: int) -> SSAValue:
        """An input that must be there."""

    def optional(self, index: int) -> SSAValue | None:
        """An input that may be left out."""

    @property
    def operands(self) -> list[SSAValue]:
        """All inputs of a variadic op."""

    def spec(self, index: int = 0) -> TensorSpec:
        """The element type and shape of an input."""

    def attribute(self, name: str, default: Any = ...) -> Any:
        """Without a default, it must be there."""

    def ints(self, index: int) -> list[int]:
        """The integers in an input that must be known now, such as axes."""

    def sizes(self, index: int) -> list[Size]:
        """The integers in an input, as sizes that may be symbolic."""

    def wants_output(self, index: int) -> bool:
        """Whether the node has that output."""


class OnnxWriter(Protocol):
    """Writes nodes. An operand is a value of the graph, a new op, or what another method gave."""

    @property
    def opset(self) -> int:
        """The version of the standard domain that is written."""

    def node(self, op_type: str, *operands: Any, gives: DType | None = None, **attributes: Any) -> Any:
        """A standard node with one output, whose element type is `gives`, or else that of the first operand."""

    def compute(self, op_type: str, *operands: Any, gives: DType | None = None, **attributes: Any) -> Any:
        """Like `node`, but it computes in a wider element type if the op lacks that of the first operand."""

    def custom_node(self, op: Operation, kind: str, *operands: Any, **attributes: Any) -> Sequence[Any]:
        """A node of another domain, such as "com.example.Rope", whose outputs are the results of `op`."""

    def ints(self, sizes: Sequence[Size]) -> Any:
        """An i64 vector."""
