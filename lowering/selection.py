"""Choosing the best kernel for an op, and recording it in the IR with the conversions that it needs."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Operation
from xdsl.rewriter import InsertPoint, Rewriter

from netwright.dialects import nn
from netwright.dialects.nw import TransferOp
from netwright.ir.locations import errors_in
from netwright.ir.semantics import defined_sizes, rebuilt
from netwright.ir.types import dtype_named, element_type, is_own_type, spec_of
from netwright.lowering import rules  # noqa: F401 (they define our targets and kernels)
from netwright.lowering.conversions import Form, Forms, computes_on_integers, overflow
from netwright.lowering.kernels import DEFAULT_ALIAS, Kernel, kernels_of, takes_kernels
from netwright.lowering.targets import target_named, target_of
from netwright.rewrite.matchers.transposed_ops import passage
from netwright.rewrite.patterns import Decline, ensure
from netwright.rewrite.replacements import inverse, is_identity
from netwright.runtime.arrays import is_float
from netwright.runtime.places import ANY, PRECISIONS, Place
from netwright.support.errors import NetwrightError

_WEIGHTS = {"target": 255, "precision": 127, "layout": 63}


def own_place(op: Operation) -> Place:
    """The precision and layout that `op` has now, which is what `any` asks for."""
    is_typed_by_operand = op.operands and not op.regions and not is_own_type(op.operands[0].type)
    precision = str(element_type(spec_of(op.operands[0]).dtype)) if is_typed_by_operand else ANY
    layout = op.layout.lower() if isinstance(op, nn.WindowOp) else ANY
    return Place("host", precision if precision in PRECISIONS else ANY, layout)


def _completed(place: Place) -> Place:
    target = target_named(place.target)
    return place.filled_from(Place(target.name, target.precision, target.layout))


def _refusal(kernel: Kernel, op: Operation) -> str | None:
    target, precision = target_named(kernel.place.target), kernel.place.precision
    dtypes = [spec_of(x).dtype for x in (*op.operands, *op.results) if not is_own_type(x.type)]
    if precision != ANY and dtypes and is_float(dtype_named(precision)) != is_float(dtypes[0]):
        return f"{element_type(dtypes[0])} cannot be computed in {precision}"
    if not isinstance(op, TransferOp):
        taken = set(map(dtype_named, target.element_types))
        if others := [dtype for dtype in dtypes if taken and dtype not in taken]:
            return f"the target takes no {element_type(others[0])}"
        try:
            if not target.shares_memory:
                _check_can_move(op, precision)
            target.check(op)
        except Decline as reason:
            return str(reason)
    return kernel.refusal(op)


def _check_can_move(op: Operation, precision: str) -> None:
    """To a target with its own memory."""
    types = (*op.operand_types, *op.result_types)
    ensure(all(isinstance(type, TensorType) or is_own_type(type) for type in types), "only tensors are transferred")
    ensure(not defined_sizes(op), "the op takes a size from data")
    if precision in ("f16", "bf16") and own_place(op).precision != precision:
        ensure(not computes_on_integers(op), f"the op computes on integers, which {precision} cannot hold")
    for x in op.operands if precision != ANY else ():
        if reason := overflow(x, dtype_named(precision)):
            raise Decline(reason)


def refusal(op: Operation, place: Place) -> str | None:
    """Why no kernel runs `op` at `place`."""
    asked = _completed(place).filled_from(own_place(op))
    kernels = [kernel for kernel in kernels_of(type(op)) if kernel.place.target == place.target]
    reasons = [_refusal(k, op) or (None if k.place.serves(asked) else f"{k} does not serve {asked}") for k in kernels]
    return None if None in reasons else next(iter(reasons), "the target has no kernel for the op")


def candidates(op: Operation, places: Sequence[Place]) -> list[Kernel]:
    """The kernels that can run `op` at one of `places`, best first."""
    own = own_place(op)
    asked = [_completed(place).filled_from(own) for place in places]
    fitting = [k for k in kernels_of(type(op)) if any(map(k.place.serves, asked)) and not _refusal(k, op)]

    def rank(kernel: Kernel) -> tuple[Fraction, int, bool, int, bool, str]:
        """Among equal scores the earlier place wins, and then a kernel with a lowering of its own, which is there
        because it is better. Then come the more specific place, a kernel that is not the default, and the name.
        """
        earliest = list(map(kernel.place.serves, asked)).index(True)
        return (
            -score(kernel.place, asked),
            earliest,
            kernel.lowering is None,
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
    existing = ", ".join(str(kernel) for kernel in kernels_of(type(op)) if not _refusal(kernel, op))
    raise NetwrightError(
        f"'{op.name}' has no kernel for the places {', '.join(map(str, places))}; its kernels are: {existing or 'none'}"
    )


def _wanted_forms(op: Operation, place: Place, forms: Forms) -> tuple[list[Form], list[Form], dict[str, Any]]:
    """The forms of the operands and of the results at `place`, and the parameters that change."""
    own, values = own_place(op), [*op.operands, *op.results]
    dtypes = [spec_of(value).dtype for value in values]
    perms = [Form.plain(value).perm for value in values]
    changes: dict[str, Any] = {}
    if place.precision not in (ANY, own.precision):
        dtypes = [dtype_named(place.precision) if dtype == dtypes[0] else dtype for dtype in dtypes]
    if isinstance(op, nn.WindowOp) and place.layout not in (ANY, own.layout):
        changes["layout"] = place.layout.upper()
        perms = op.permutations_to_other_layout()
    elif place.layout == ANY:
        # An op that a transpose can pass stays in the layout of an operand, and saves two conversions.
        rank = max(map(len, perms), default=0)
        arrived = (forms.made_as(operand).perm for operand in op.operands)
        perm = next((p for p in arrived if len(p) == rank and not is_identity(p)), None)
        if perm and (way := passage(op, inverse(perm))):
            perms, changes = [*(perm if old else old for old in perms[:-1]), inverse(way.after)], way.changes
    wanted = list(map(Form, dtypes, perms))
    return wanted[: len(op.operands)], wanted[len(op.operands) :], changes


def arriving_layout(op: Operation, forms: Forms) -> str:
    """NHWC for a window op whose operand was computed in that, and would have to be transposed back."""
    if not (isinstance(op, nn.WindowOp) and op.layout == "NCHW"):
        return ANY
    rank = spec_of(op.operands[0]).rank
    return "nhwc" if forms.made_as(op.operands[0]).perm == (0, *range(2, rank), 1) else ANY


def convert_for(op: Operation, place: Place, forms: Forms) -> None:
    """Replace `op` by one in the precision and layout of `place`, between conversions."""
    operands, results, changes = _wanted_forms(op, place, forms)
    if operands == list(map(Form.plain, op.operands)) and not changes:
        return
    new = rebuilt(op, *map(forms.get, op.operands, operands), **changes)
    new.location = op.location
    Rewriter.insert_op(new, InsertPoint.before(op))
    plain = [
        forms.restore(value, form, spec_of(old).dtype) for value, form, old in zip(new.results, results, op.results)
    ]
    Rewriter.replace_op(op, [], plain)


def assign_kernels(choices: Iterable[tuple[Operation, Kernel | None]]) -> None:
    """Record each kernel on its op, with the conversions that it needs. The ops come in program order.

    An op without a kernel stays in the layout in which its operands arrive, if it can.
    """
    forms = Forms()
    for op, kernel in choices:
        with errors_in(op):
            op.attributes.update(kernel.tags if kernel else {})
            convert_for(op, kernel.place if kernel else Place(layout=arriving_layout(op, forms)), forms)
    forms.erase_unused()


def needs_kernel(op: Operation) -> bool:
    return takes_kernels(type(op)) and not target_of(op)
