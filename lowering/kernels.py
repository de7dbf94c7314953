"""The registry of kernels. A kernel is one way to carry out an op at a place."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Attribute, Operation

from netwright.dialects import nn
from netwright.ir.op import GraphOp
from netwright.ir.placement import ALIAS, PLACE, place_of
from netwright.ir.types import element_type, spec_of
from netwright.runtime.arrays import BOOL, F32
from netwright.runtime.places import ANY, NATIVE_TARGETS, PRECISIONS, Place
from netwright.support.errors import NetwrightError
from netwright.support.registry import Registry

DEFAULT_ALIAS = "default"
_WEIGHTS = {"target": 255, "precision": 127, "layout": 63}


@dataclass(frozen=True)
class Kernel:
    op: type[Operation]
    place: Place
    alias: str = DEFAULT_ALIAS
    lowering: Callable[..., object] | None = None
    """A rule like those of `@lowering`, which may call a library function. By default, the op's own."""
    accepts: Callable[[Operation], bool] = lambda op: True

    def __str__(self) -> str:
        return str(self.place) + (f" ({self.alias})" if self.alias != DEFAULT_ALIAS else "")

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


def own_place(op: Operation) -> Place:
    """The precision and layout that `op` has now, which is what `any` asks for."""
    precision = str(element_type(spec_of(op.operands[0]).dtype)) if op.operands and not op.regions else ANY
    layout = op.layout.lower() if isinstance(op, nn.WindowOp) else ANY
    return Place("host", precision if precision in PRECISIONS else ANY, layout)


def candidates(op: Operation, places: Sequence[Place]) -> list[Kernel]:
    """The kernels that can run `op` at one of `places`, best first."""
    own = own_place(op)
    asked = [place.filled_from(own) for place in places]
    fitting = [k for k in kernels_of(type(op)) if k.accepts(op) and any(map(k.place.serves, asked))]

    def rank(kernel: Kernel) -> tuple[Fraction, int, int, bool, str]:
        """Among equal scores, the kernel for the earlier place wins, then the more specific one, then the name.

        A default loses to another kernel of its place, which is there because it is better where it accepts the op.
        """
        earliest = list(map(kernel.place.serves, asked)).index(True)
        return (
            -score(kernel.place, asked),
            earliest,
            str(kernel.place).count(ANY),
            kernel.alias == DEFAULT_ALIAS,
            str(kernel),
        )

    return sorted(fitting, key=rank)


def score(place: Place, asked: Sequence[Place]) -> Fraction:
    """The best match with any of `asked`, of which place i of n counts (n - i) / n."""

    def points(other: Place) -> int:
        return sum(w for part, w in _WEIGHTS.items() if getattr(place, part) in (ANY, getattr(other, part)))

    return max(points(other) * Fraction(len(asked) - i, len(asked)) for i, other in enumerate(asked))


def best_kernel(op: Operation, places: Sequence[Place]) -> Kernel:
    for kernel in candidates(op, places):
        return kernel
    existing = ", ".join(str(kernel) for kernel in kernels_of(type(op)) if kernel.accepts(op))
    raise NetwrightError(
        f"'{op.name}' has no kernel for the places {', '.join(map(str, places))}; its kernels are: {existing or 'none'}"
    )
