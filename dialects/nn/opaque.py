"""An op that Netwright does not know. Passes leave it alone, and it runs only if it is given a kernel."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from xdsl.dialects.builtin import DictionaryAttr, StringAttr, TensorType, UnrankedTensorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation
from xdsl.irdl import irdl_op_definition, var_operand_def, var_result_def

from netwright.dialects.nn.kernel_ops import KernelOp
from netwright.ir.functions import ATTRIBUTES, argument_tags, input_name
from netwright.ir.keywords import read_keywords
from netwright.ir.locations import where
from netwright.ir.op import require
from netwright.ir.params import Flag, NewSizes, Text
from netwright.ir.types import TensorSpec, UnknownType
from netwright.runtime.kernels import library_kernel
from netwright.support.errors import NetwrightError
from netwright.support.registry import Registry

_Function = TypeVar("_Function", bound=Callable[..., Any])
Inference: TypeAlias = Callable[..., TensorSpec | Sequence[TensorSpec]]

REFUSAL = "nw.refusal"
"""On an opaque op: why a known ONNX op was not imported. It can be exported, but running it is an error."""


@dataclass(frozen=True)
class OpaqueKernel:
    function: Callable[..., Any]
    infer: Inference | None


OPAQUE_KERNELS: Registry[str, OpaqueKernel] = Registry("a kernel for the ONNX op {!r}".format)


def opaque_kernel(kind: str, infer: Inference | None = None) -> Callable[[_Function], _Function]:
    """Run the ONNX op `kind`, such as "com.example.Twice", by `function(*arrays, **attributes)`, with no op of its own.

    `infer(*specs, **attributes)` gives the results' specs. Without it, the model must state them.
    """
    require(isinstance(kind, str), 'the decorator takes a name: @opaque_kernel("com.example.Op")')

    def register(function: _Function) -> _Function:
        OPAQUE_KERNELS.add(kind, OpaqueKernel(library_kernel(function), infer), function.__module__)
        return function

    return register


@irdl_op_definition
class OpaqueOp(KernelOp):
    """An ONNX op of the type `kind`. With `untyped_input`, it is a known op whose operand has an unknown type."""

    name = "nn.opaque"
    inputs = var_operand_def()
    kind = Text()
    untyped_input = Flag(default=False)
    new_sizes = NewSizes(default=())
    outputs = var_result_def()

    def result_types_from_operands(self) -> list[Attribute]:
        return list(self.result_types)

    @property
    def kernel(self) -> Callable[..., Any]:
        check_runnable(self)
        return OPAQUE_KERNELS[self.kind].function

    @property
    def keywords(self) -> dict[str, Any]:
        attributes = self.attributes.get(ATTRIBUTES)
        return read_keywords(attributes) if isinstance(attributes, DictionaryAttr) else {}


def unsupported_ops(kinds: Iterable[str], place: str | None = None) -> NetwrightError:
    names = sorted(set(kinds))
    return NetwrightError(f"unsupported op{'s' * (len(names) > 1)}: {', '.join(names)}", place)


def is_left_to_the_run(root: Operation) -> bool:
    """Whether some rank or axis is known only to a run, so that nodes have stayed as the source had them."""
    return any(REFUSAL in op.attributes or _untyped_inputs(op) for op in root.walk())


def _untyped_inputs(op: Operation) -> list[str]:
    pairs = zip(op.args, argument_tags(op)) if isinstance(op, FuncOp) and not op.is_declaration else ()
    return [input_name(x, tags) for x, tags in pairs if isinstance(x.type, UnrankedTensorType | UnknownType)]


def check_runnable(root: Operation) -> None:
    """One error that lists every op in `root` that has no kernel."""
    for name in (name for op in root.walk() for name in _untyped_inputs(op)):
        raise NetwrightError("the input has no shape or holds no numbers, and ranks must be known", f"input {name!r}")
    ops = [op for op in root.walk() if isinstance(op, OpaqueOp) and not op.untyped_input]
    if missing := [op for op in ops if op.kind not in OPAQUE_KERNELS]:
        if isinstance(refusal := missing[0].attributes.get(REFUSAL), StringAttr):
            raise NetwrightError(refusal.data, where(missing[0]))
        raise unsupported_ops((op.kind for op in missing), where(missing[0]))
    for op in ops:
        if not all(isinstance(type, TensorType) for type in op.result_types):
            message = f"the model does not state the result types of {op.kind}; register its kernel with `infer`"
            raise NetwrightError(message, where(op))
