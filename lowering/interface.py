"""An op's lowering builds its loop nests. One with a place is a kernel, and is preferred there."""

from collections.abc import Callable
from typing import Any, TypeVar, overload

from xdsl.ir import Operation

from netwright.ir.interface import Interface, op_classes
from netwright.lowering.kernels import Kernel, add_kernel, recorded_kernel
from netwright.runtime.places import Place

_Function = TypeVar("_Function", bound=Callable[..., Any])

LOWERINGS: Interface[Callable[..., Any]] = Interface("a lowering")


@overload
def lowering(rule: _Function, /) -> _Function: ...
@overload
def lowering(*, place: str, accepts: Callable[[Any], bool] = ...) -> Callable[[_Function], _Function]: ...
def lowering(
    rule: _Function | None = None, /, *, place: str | None = None, accepts: Callable[[Any], bool] = lambda op: True
) -> Any:
    """Attach `rule(builder, op, *operands)` to the op classes that `op` is annotated with.

    With a `place`, such as "host/f32", it is a kernel: it is preferred there, for the ops that it `accepts`.
    """

    def attach(rule: _Function) -> _Function:
        if place is None:
            return LOWERINGS(rule)
        for kind in op_classes(rule):
            add_kernel(Kernel(kind, Place.parse(place), rule.__name__, rule, accepts), rule.__module__)
        return rule

    return attach(rule) if rule else attach


def lowering_of(op: Operation) -> Callable[..., Any] | None:
    """That of the kernel which was chosen for `op`, or else its own."""
    kernel = recorded_kernel(op)
    return kernel.lowering if kernel and kernel.lowering and not kernel.refusal(op) else LOWERINGS.of(op)
