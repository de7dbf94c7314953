"""The registry of kernels. A kernel is one way to carry out an op at a place."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Attribute, Operation

from netwright.dialects import nn
from netwright.ir.op import GraphOp
from netwright.ir.placement import ALIAS, PLACE, place_of
from netwright.ir.types import element_type, spec_of
from netwright.runtime.errors import NetwrightError
from netwright.runtime.places import ANY, PRECISIONS, Place
from netwright.transforms.place.built_in import built_in, on_floats

DEFAULT_ALIAS = "default"
_WEIGHTS = {"target": 255, "precision": 127, "layout": 63}


@dataclass(frozen=True)
class Kernel:
    op: type[GraphOp]
    place: Place
    alias: str = DEFAULT_ALIAS
    lowering: Callable[..., object] | None = None
    """A rule like those of `@lowering`, which may call a library function. By default, the op's own."""
    accepts: Callable[[GraphOp], bool] = lambda op: True

    def __str__(self) -> str:
        return str(self.place) + (f" ({self.alias})" if self.alias != DEFAULT_ALIAS else "")

    @property
    def tags(self) -> dict[str, Attribute]:
        """What records this kernel on an op."""
        alias: dict[str, Attribute] = {ALIAS: StringAttr(self.alias)} if self.alias != DEFAULT_ALIAS else {}
        return {PLACE: StringAttr(str(self.place))} | alias


KERNELS: defaultdict[type[Operation], dict[tuple[Place, str], Kernel]] = defaultdict(dict)


def register(kernel: Kernel) -> None:
    if (kernel.place, kernel.alias) in KERNELS[kernel.op]:
        raise NetwrightError(f"'{kernel.op.name}' already has the kernel {kernel}")
    KERNELS[kernel.op][kernel.place, kernel.alias] = kernel


def kernels_of(op: type[GraphOp]) -> list[Kernel]:
    """An op that has registered no kernel on `host` runs there by its lowering, in any precision and layout."""
    kernels = list(KERNELS.get(op, {}).values())
    return kernels if any(kernel.place.target == "host" for kernel in kernels) else [*kernels, Kernel(op, Place())]


def recorded_kernel(op: Operation) -> Kernel | None:
    alias = op.attributes.get(ALIAS)
    key = place_of(op) or Place(), alias.data if isinstance(alias, StringAttr) else DEFAULT_ALIAS
    return KERNELS.get(type(op), {}).get(key)


def own_place(op: GraphOp) -> Place:
    """The precision and layout that `op` has now, which is what `any` asks for."""
    precision = str(element_type(spec_of(op.operands[0]).dtype)) if op.operands and not op.regions else ANY
    layout = op.layout.lower() if isinstance(op, nn.WindowOp) else ANY
    return Place("host", precision if precision in PRECISIONS else ANY, layout)


def candidates(op: GraphOp, places: Sequence[Place]) -> list[Kernel]:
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


def best_kernel(op: GraphOp, places: Sequence[Place]) -> Kernel:
    for kernel in candidates(op, places):
        return kernel
    existing = ", ".join(str(kernel) for kernel in kernels_of(type(op)) if kernel.accepts(op))
    raise NetwrightError(
        f"'{op.name}' has no kernel for the places {', '.join(map(str, places))}; its kernels are: {existing or 'none'}"
    )


for _op, _place, _accepts in built_in():
    register(Kernel(_op, _place, accepts=_accepts))
register(Kernel(nn.FcOp, Place(), "integer", accepts=lambda op: not on_floats(op)))
register(Kernel(nn.FcOp, Place(), "bf16", accepts=lambda op: spec_of(op.operands[0]).dtype.name == "bfloat16"))
