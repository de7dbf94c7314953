"""How values go into a loop, round it and out of it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from xdsl.dialects import arith, scf
from xdsl.ir import Operation, Region, SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.control import CarryingOp
from netwright.tools.viewer.cards import constant_text

LOOPS = (CarryingOp, scf.ForOp, scf.WhileOp)


class Carried(NamedTuple):
    argument: SSAValue
    first: SSAValue
    next: SSAValue


def data_arguments(region: Region) -> Sequence[SSAValue]:
    """All but a loop's counter."""
    arguments = region.blocks[0].args if region.blocks else ()
    return arguments[1:] if isinstance(region.parent, scf.ForOp) else arguments


def _yielded(loop: Operation, region: Region) -> Sequence[SSAValue]:
    """Without the condition for another round."""
    end = region.block.last_op
    has_condition = isinstance(loop, nn.WhileOp) or isinstance(end, scf.ConditionOp)
    return end.operands[has_condition:] if end else ()


def carried_by(loop: Operation) -> list[Carried]:
    arguments = data_arguments(loop.regions[0])
    first = loop.operands[len(loop.operands) - len(arguments) :]
    return list(map(Carried, arguments, first, _yielded(loop, loop.regions[-1])))


def loop_flow(loop: Operation, names: Mapping[SSAValue, str]) -> Iterator[str]:
    def text(value: SSAValue) -> str:
        name = f"%{names[value]}"
        return constant_text(value, name) if isinstance(value.owner, nn.ConstantOp | arith.ConstantOp) else name

    carried = carried_by(loop)
    for argument, first, next in carried:
        yield f"carries {text(argument)}: first {text(first)}, then {text(next)}"
    for index, (result, value) in enumerate(zip(loop.results, _yielded(loop, loop.regions[0]))):
        is_stacked = isinstance(loop, nn.LoopOp) and index >= len(carried)
        yield f"gives {text(result)}: {'every' if is_stacked else 'the last'} {text(value)}"
    operands = (value for region in loop.regions for op in region.walk() for value in op.operands)
    if outer := dict.fromkeys(value for value in operands if not loop.is_ancestor(value.owner)):
        yield f"reads {', '.join(map(text, outer))}"
