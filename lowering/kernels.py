"""The registry of kernels. A kernel is one way to carry out an op at a place."""

from collections.abc import Callable
from dataclasses import dataclass

from xdsl.dialects.builtin import StringAttr
from xdsl.dialects.func import CallOp
from xdsl.ir import Attribute, Operation
from xdsl.irdl import IRDLOperation

from netwright.dialects import nn
from netwright.ir.op import GraphOp
from netwright.ir.placement import ALIAS, PLACE, place_of
from netwright.ir.types import spec_of
from netwright.rewrite.patterns import Decline
from netwright.runtime.arrays import BOOL, F32
from netwright.runtime.places import NATIVE_TARGETS, Place
from netwright.support.registry import Registry

DEFAULT_ALIAS = "default"


def accepts_any(op: Operation) -> bool:
    return True


@dataclass(frozen=True)
class Kernel:
    op: type[Operation]
    place: Place
    alias: str = DEFAULT_ALIAS
    lowering: Callable[..., object] | None = None
    """A rule like those of `@lowering`, which may call a library function. By default, the op's own."""
    accepts: Callable[[Operation], bool] = accepts_any

    def __str__(self) -> str:
        return str(self.place) + (f" ({self.alias})" if self.alias != DEFAULT_ALIAS else "")

    def refusal(self, op: Operation) -> str | None:
        """Why it does not take `op`. `accepts` may give a reason by declining, as a pattern does."""
        try:
            return None if self.accepts(op) else f"the kernel {self} does not accept the op"
        except Decline as reason:
            return str(reason)

    @property
    def tags(self) -> dict[str, Attribute]:
        """What records this kernel on an op."""
        alias: dict[str, Attribute] = {ALIAS: StringAttr(self.alias)} if self.alias != DEFAULT_ALIAS else {}
        return {PLACE: StringAttr(str(self.place))} | alias


KERNELS: Registry[tuple[type[Operation], Place, str], Kernel] = Registry(
    lambda key: f"the kernel {Kernel(*key)} of '{key[0].name}'"
)


def add_kernel(kernel: Kernel, module: str) -> None:
    KERNELS.add((kernel.op, kernel.place, kernel.alias), kernel, module)


def takes_kernels(kind: type[Operation]) -> bool:
    has_regions = issubclass(kind, IRDLOperation) and kind.get_irdl_definition().regions
    return not (has_regions or issubclass(kind, nn.ConstantOp | nn.OpaqueOp | CallOp))


def kernels_of(op: type[Operation]) -> list[Kernel]:
    """Unless it names places on `host` for its own lowering, that runs there in any precision and layout."""
    kernels = [KERNELS[key] for key in KERNELS if key[0] is op]
    if issubclass(op, GraphOp) and op.NATIVE:
        kernels += [Kernel(op, Place(target), accepts=is_on_f32) for target in NATIVE_TARGETS]
    is_placed = any(kernel.place.target == "host" and kernel.lowering is None for kernel in kernels)
    return kernels if is_placed else [*kernels, Kernel(op, Place())]


def is_on_f32(op: Operation) -> bool:
    return {spec_of(value).dtype for value in (*op.operands, *op.results)} - {BOOL} == {F32}


def recorded_kernel(op: Operation) -> Kernel | None:
    alias = op.attributes.get(ALIAS)
    key = type(op), place_of(op) or Place(), alias.data if isinstance(alias, StringAttr) else DEFAULT_ALIAS
    return KERNELS.get(key)
