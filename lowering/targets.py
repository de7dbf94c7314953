"""A target is a processor that ops can be placed on: `host`, `x86`, `arm`, or a plugin's own.

@define_target("mxu")
class MatrixUnit(Target):
    ops = (nn.MatMulOp,)
    element_types = ("f32",)
    precision = "f16"
    tolerance = 1e-2
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from netwright.dialects import nn
from netwright.ir.functions import function_around
from netwright.ir.op import require
from netwright.ir.placement import place_of
from netwright.ir.types import dtype_named
from netwright.lowering.kernels import KERNELS, Kernel, add_kernel
from netwright.runtime.arrays import Array
from netwright.runtime.places import ANY, Place
from netwright.support.errors import NetwrightError, unknown_name
from netwright.support.registry import Registry, absent_plugins


@dataclass(frozen=True)
class Executable:
    """What a code generator makes of a function. A run calls `kernel(*arguments, *constants, **keywords)`."""

    kernel: Callable[..., Any]
    """A library kernel that returns a tuple of the function's results."""
    constants: Sequence[Array] = ()
    keywords: Mapping[str, Any] = field(default_factory=dict)
    """Numbers, strings and tuples of them, such as the text of the program."""


class Target:
    """The base class of targets. A subclass sets the attributes that differ."""

    name: str
    ops: Sequence[type[Operation]] = ()
    """The ops that it takes, beside those that have a `@lowering` for its place."""
    element_types: Sequence[str] = ()
    """An op is taken only if its operands and results have these, before any conversion. By default any will do."""
    precision: str = ANY
    """Its ops are converted to this element type."""
    layout: str = ANY
    """Its convolutions and pools are converted to this layout."""
    tolerance: float = 0
    """The relative error that a check allows in the results of a model that uses it."""
    shares_memory: bool = False
    """If so, its ops stay among the host's. Otherwise `partition` moves them into functions, between transfers."""
    groups_channels_last: bool = False
    """Whether `choose-layouts` should give grouped convolutions the layout NHWC."""
    reads_packed_weights: bool = False
    """Whether `precompute-weights` should leave quantised and narrow weights of products as they are."""
    graph_passes: str = ""
    """A pipeline that `lower` runs after `partition`."""
    buffer_passes: str = ""
    """A pipeline that `lower` runs after `bufferize`."""
    final_passes: str = ""
    """A pipeline that `lower` runs last."""

    def check(self, op: Any) -> None:
        """Decline an op as a pattern does, with `ensure(condition, reason)`."""

    def kernels(self) -> Iterable[Kernel]:
        """By default, one for each of `ops`."""
        for op in self.ops:
            yield Kernel(op, Place(self.name, self.precision, self.layout if issubclass(op, nn.WindowOp) else ANY))

    def generate(self, function: FuncOp) -> Executable:
        """The code generator, for each function after `graph_passes`. Without one, they are lowered to loops."""
        raise NotImplementedError

    @property
    def has_generator(self) -> bool:
        return type(self).generate is not Target.generate


_Target = TypeVar("_Target", bound=Target)

TARGETS: Registry[str, Target] = Registry("the target {!r}".format)


def define_target(name: str) -> Callable[[type[_Target]], type[_Target]]:
    """Register a subclass of `Target`, so that `name` can stand in a place."""
    is_name = isinstance(name, str) and name != ANY and re.fullmatch(r"[a-z]\w*", name, re.ASCII) and name.islower()
    require(is_name, 'the decorator takes a name in lower case: @define_target("npu")')

    def define(cls: type[_Target]) -> type[_Target]:
        require(issubclass(cls, Target), f"{cls.__name__} must derive from Target")
        cls.name, target = name, cls()
        require(not (target.shares_memory and target.has_generator), "a code generator needs a memory of its own")
        list(map(dtype_named, target.element_types))
        TARGETS.add(name, target, cls.__module__)
        for kernel in target.kernels():
            add_kernel(kernel, cls.__module__)
        return cls

    return define


def target_named(name: str) -> Target:
    """A kernel's place is enough to make a target, as an op's name makes a dialect."""
    if name in TARGETS:
        return TARGETS[name]
    implied = {place.target for _, place, _ in KERNELS}
    if name not in implied:
        raise NetwrightError(unknown_name("target", name, sorted({*TARGETS, *implied})).message + absent_plugins())
    (target := Target()).name = name
    return target


def target_of(op: Operation) -> str | None:
    """The name of the target that `op`, or the function around it, is placed on."""
    function = function_around(op)
    place = (function and place_of(function)) or place_of(op)
    return place.target if place else None


def targets_in(root: Operation) -> list[str]:
    return list(dict.fromkeys(place.target for op in root.walk() if op.attributes and (place := place_of(op))))
