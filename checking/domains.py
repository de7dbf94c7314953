"""Which values make sense for each input of a graph, from the ops that it reaches.

| an input that reaches | gets |
|---|---|
| the indices of a gather or scatter | integers over the whole of the smallest table |
| a cast to `i1` or `1 - x`, or that has "mask" in its name | 0 and 1 |
| a comparison with the positions along an axis | lengths, from 1 to that of the axis |
| a divisor | no 0 |
| a root, a logarithm or a variance | positive numbers |
| a size, an exponent or a shift | integers up to 4 |

An input reaches an op through data movement, casts, added constants and regions.
"""

import math
from collections.abc import Iterator, Mapping

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from netwright.dialects import ctrl, nn
from netwright.dialects.nn.control import CarryingOp
from netwright.dialects.nn.movement import MovementOp
from netwright.ir.functions import argument_tags, input_name, signature_of
from netwright.ir.levels import needs_lowering
from netwright.ir.sizes import Size, substitute
from netwright.ir.types import is_typed, spec_of
from netwright.runtime.arrays import BOOL, is_integer
from netwright.runtime.samples import Domain

_POSITIVE = {("nn.sqrt", 0), ("nn.log", 0), ("nn.log1p", 0), ("nn.batch_norm", 4)}
_POSITIVE |= {(f"nn.layer_norm_{name}", 2) for name in ("grad", "x_backprop", "beta_gamma_backprop")}
_AMOUNTS = {("nn.pow", 1), ("nn.shift_left", 1), ("nn.shift_right", 1)}


def varying_values(function: FuncOp) -> set[SSAValue]:
    """What depends on an input's elements. A pass may fold the rest."""
    values = set[SSAValue](function.args)
    for op in function.body.walk():
        if (
            op.regions
            or isinstance(op, nn.OpaqueOp)
            or (not isinstance(op, nn.ShapeOp) and not values.isdisjoint(op.operands))
        ):
            values.update(op.results, *(block.args for region in op.regions for block in region.blocks))
    return values


def input_domains(function: FuncOp, sizes: Mapping[str, int]) -> dict[str, Domain]:
    """By the inputs' names. Lowered IR says too little, and gives none."""
    if not needs_lowering(function):
        return {}
    names = {input.name for input in signature_of(function).inputs}
    named = ((input_name(argument, tags), argument) for argument, tags in zip(function.args, argument_tags(function)))
    return {
        name: domain_of(argument, sizes, name) for name, argument in named if name in names and is_typed(argument.type)
    }


def domain_of(argument: SSAValue, sizes: Mapping[str, int], name: str = "") -> Domain:
    low, high, nonzero, mask = -math.inf, math.inf, False, "mask" in name.lower()
    whole = is_integer(spec_of(argument).dtype)
    for op, index, (least, most) in _readers(argument):
        if (entries := _entries(op, index)) is not None and whole:
            count = substitute(entries, sizes)
            low, high = max(low, -least), min(high, (count if isinstance(count, int) else 2) - 1 - most)
        elif whole and isinstance(op, nn.LessOp | nn.LessEqualOp) and (iota := _positions(op.operands[1 - index])):
            count = substitute(spec_of(iota).count, sizes)
            low, high = max(low, 1 - least), min(high, count - most if isinstance(count, int) else math.inf)
        elif (op.name, index) in _POSITIVE or (isinstance(op, nn.PowOp) and index == 0 and _takes_roots(op)):
            low = max(low, -least)
        elif isinstance(op, nn.ReadSizesOp):
            low, high = max(low, 1 - least), min(high, 4 - least)
        elif (op.name, index) in _AMOUNTS and whole:
            low, high = max(low, -least), min(high, 4 - least)
        elif isinstance(op, nn.DivOp | nn.RemOp) and index == 1:
            low, nonzero = low if least == most == 0 else max(low, 1 - least), True
        elif whole and least == most == 0:
            mask |= _reads_a_mask(op, index)
    return Domain(low, max(low, high), nonzero, mask and not nonzero and low <= 0)


def _entries(op: Operation, index: int) -> "Size | None":
    """The length of the axis into which an operand points, if it holds indices."""
    if isinstance(op, nn.GatherOp) and index == 1:
        return spec_of(op.operands[0]).shape[op.axis]
    first = {"nn.gather_nd": 1, "nn.scatter_nd": 2, "nn.roi_align": 2}.get(op.name)
    return spec_of(op.operands[0]).shape[index - first] if first is not None and index >= first else None


def _positions(value: SSAValue) -> nn.IotaOp | None:
    """What is compared with the positions along an axis is a length."""
    while isinstance(value.owner, MovementOp | nn.CastOp | nn.AddOp | nn.MulOp):
        value = next((x for x in value.owner.operands if nn.constant_array(x) is None), value.owner.operands[0])
    return value.owner if isinstance(value.owner, nn.IotaOp) else None


def _takes_roots(power: nn.PowOp) -> bool:
    exponent = nn.constant_array(power.rhs)
    return not is_integer(spec_of(power).dtype) and (exponent is None or bool((exponent % 1 != 0).any()))


def _reads_a_mask(op: Operation, index: int) -> bool:
    """As a truth value, or as the `1 - x` of an additive mask."""
    if isinstance(op, nn.SubOp) and index == 1 and not is_integer(spec_of(op).dtype):
        return _span(op.lhs) == (1, 1)
    return isinstance(op, nn.CastOp) and spec_of(op).dtype == BOOL


def _span(value: SSAValue) -> tuple[float, float] | None:
    array = nn.constant_array(value)
    if array is None or not array.size or not math.isfinite(float(array.min()) + float(array.max())):
        return None
    return float(array.min()), float(array.max())


def _readers(argument: SSAValue) -> Iterator[tuple[Operation, int, tuple[float, float]]]:
    """Each op and operand that gets the elements of `argument`, and the least and most that was added on the way."""
    pending, seen = [(argument, 0.0, 0.0)], {argument}
    for value, least, most in pending:
        for use in value.uses:
            yield use.operation, use.index, (least, most)
            if (step := _passed_on(use.operation, use.index)) and step[0] not in seen:
                seen.add(step[0])
                pending.append((step[0], least + step[1], most + step[2]))


def _passed_on(op: Operation, index: int) -> tuple[SSAValue, float, float] | None:
    if isinstance(op, nn.AddOp) and (span := _span(op.operands[1 - index])):
        return op.result, *span
    if isinstance(op, nn.SubOp) and index == 0 and (span := _span(op.rhs)):
        return op.result, -span[1], -span[0]
    if isinstance(op, CarryingOp) and (carried := index - isinstance(op, nn.WhileOp)) >= 0:
        return op.body.block.args[carried], 0, 0
    if isinstance(op, ctrl.NodeYieldOp | nn.YieldOp) and isinstance(parent := op.parent_op(), ctrl.NodeOp | nn.IfOp):
        return parent.values[index], 0, 0
    moves = isinstance(op, MovementOp | nn.GatherNdOp) and _entries(op, index) is None
    converts = isinstance(op, nn.CastOp) and spec_of(op).dtype != BOOL
    return (op.results[0], 0, 0) if moves or converts or (isinstance(op, nn.SelectOp) and index) else None
