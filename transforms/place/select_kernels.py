"""Give each op the best kernel for the valid places, and convert tensors where neighbours disagree."""

from collections.abc import Iterable
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import CallOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from netwright.dialects import nn
from netwright.ir.locations import errors_in
from netwright.ir.placement import place_of
from netwright.ir.semantics import (
    is_graph_op,
    rebuilt,
)
from netwright.ir.types import dtype_named, spec_of
from netwright.lowering import rules  # noqa: F401 (some of them are kernels)
from netwright.lowering.conversions import Form, Forms
from netwright.lowering.kernels import Kernel, best_kernel, own_place
from netwright.rewrite.matchers.transposed_ops import passage
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.replacements import inverse, is_identity
from netwright.runtime.places import ANY, Place, parse_places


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


def assign_kernels(choices: Iterable[tuple[Operation, Kernel]]) -> None:
    """Record each kernel on its op, with the conversions that it needs. The ops come in program order."""
    forms = Forms()
    for op, kernel in choices:
        with errors_in(op):
            op.attributes.update(kernel.tags)
            convert_for(op, kernel.place, forms)
    forms.erase_unused()


def needs_kernel(op: Operation) -> bool:
    return not (op.regions or isinstance(op, nn.ConstantOp | nn.OpaqueOp | CallOp) or place_of(op))


@define_pass("select-kernels")
class SelectKernels(ModulePass):
    """Pick a kernel for each op that has none yet, and insert layout and precision conversions."""

    places: tuple[str, ...] = ()
    """The valid places, best first. The default is `host`, which changes no precision or layout."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        places, choices = parse_places(self.places), []
        for each in op.walk():
            with errors_in(each):
                if is_graph_op(each) and needs_kernel(each):
                    choices.append((each, best_kernel(each, places)))
        assign_kernels(choices)
