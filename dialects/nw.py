"""The border between the host and a target that has its own memory. `partition` and `generate-code` make these ops."""

from collections.abc import Callable
from typing import Any

from xdsl.dialects.builtin import DictionaryAttr
from xdsl.ir import Attribute, Dialect
from xdsl.irdl import irdl_op_definition, var_result_def

from netwright.dialects.nn.base import TensorOp
from netwright.dialects.nn.kernel_ops import KernelOp
from netwright.ir.definition import define_op, operand, register_dialect
from netwright.ir.functions import KEYWORDS
from netwright.ir.keywords import read_keywords
from netwright.ir.op import Value
from netwright.ir.params import Text
from netwright.ir.types import TensorSpec
from netwright.runtime.arrays import Array
from netwright.runtime.kernels import LIBRARY
from netwright.support.errors import NetwrightError
from netwright.support.registry import plugin_hint


class TransferOp(TensorOp):
    """Unless the target has a kernel for it, a transfer copies nothing."""

    x = operand()

    def infer(self, x: TensorSpec) -> TensorSpec:
        return x

    def evaluate(self, x: Array) -> Array:
        return x

    def decompose(self) -> Value:
        return self.operands[0]


@define_op("nw.to_device")
class ToDeviceOp(TransferOp):
    """`x`, in the memory of the op's place."""


@define_op("nw.to_host")
class ToHostOp(TransferOp):
    """`x`, which is in the memory of the op's place, in that of the host."""


@irdl_op_definition
class LaunchOp(KernelOp):
    """Run what a target's code generator made: the library kernel `runner`, which returns the results."""

    name = "nw.launch"
    inputs = operand(variadic=True)
    runner = Text()
    outputs = var_result_def()

    def result_types_from_operands(self) -> list[Attribute]:
        return list(self.result_types)

    @property
    def kernel(self) -> Callable[..., Any]:
        if self.runner not in LIBRARY:
            raise NetwrightError(f"unknown library kernel {self.runner!r}; {plugin_hint()}")
        return LIBRARY[self.runner]

    @property
    def keywords(self) -> dict[str, Any]:
        keywords = self.attributes.get(KEYWORDS)
        return read_keywords(keywords) if isinstance(keywords, DictionaryAttr) else {}


register_dialect(Dialect("nw", [ToDeviceOp, ToHostOp, LaunchOp]))
