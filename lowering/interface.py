"""An op's lowering builds its loop nests. One with a place is a kernel, and is preferred there."""

from collections.abc import Callable
from typing import Any, TypeVar, overload

from xdsl.ir import Operation

from netwright.ir.interface import Interface, op_classes
from netwright.ir.op import require
from netwright.ir.semantics import GRAPH_INTERFACES
from netwright.lowering.kernels import Kernel, accepts_any, add_kernel, kernels_of, recorded_kernel, takes_kernels
from netwright.runtime.places import NATIVE_TARGETS, Place
from netwright.support.errors import NetwrightError

_Function = TypeVar("_Function", bound=Callable[..., Any])

LOWERINGS: Interface[Callable[..., Any]] = Interface("a lowering")
GRAPH_INTERFACES.append(LOWERINGS)


@overload
def lowering(rule: _Function, /) -> _Function: ...
@overload
def lowering(*, place: str, accepts: Callable[[Any], bool] = ...) -> Callable[[_Function], _Function]: ...
def lowering(
    rule: _Function | None = None, /, *, place: str | None = None, accepts: Callable[[Any], bool] = accepts_any
) -> Any:
    """Attach `rule(builder, op, *operands)` to the op classes that `op` is annotated with.

    With a `place`, such as "host/f32", it is a kernel: it is preferred there, for the ops that it `accepts`.
    """

    def attach(rule: _Function) -> _Function:
        if place is None:
            return LOWERINGS(rule)
        for kind in op_classes(rule):
            kernel = Kernel(kind, Place.parse(place), rule.__name__, rule, accepts)
            _check_can_be_chosen(kernel)
            add_kernel(kernel, rule.__module__)
        return rule

    return attach(rule) if rule else attach


def native_lowering(accepts: Callable[[Any], bool]) -> Callable[[_Function], _Function]:
    """A kernel for each kind of CPU."""

    def attach(rule: _Function) -> _Function:
        for target in NATIVE_TARGETS:
            lowering(place=target, accepts=accepts)(rule)
        return rule

    return attach


def _check_can_be_chosen(kernel: Kernel) -> None:
    kind, never = kernel.op, f"the kernel {kernel.alias} could never be chosen"
    require(hasattr(kind, "name"), f"{never}: {kind.__name__} is a base class; name each op")
    require(takes_kernels(kind), f"{never}: '{kind.name}' takes no kernels; leave out the place")
    for other in kernels_of(kind):
        is_rival = other.place == kernel.place and other.lowering and other.alias != kernel.alias
        if is_rival and (winner := min(kernel, other, key=str)).accepts is accepts_any:
            loser = other if winner is kernel else kernel
            raise NetwrightError(f"the kernel {loser} of '{kind.name}' could never be chosen: {winner} takes every op")


def lowering_of(op: Operation) -> Callable[..., Any] | None:
    """That of the kernel which was chosen for `op`, or else its own."""
    kernel = recorded_kernel(op)
    return kernel.lowering if kernel and kernel.lowering and not kernel.refusal(op) else LOWERINGS.of(op)
