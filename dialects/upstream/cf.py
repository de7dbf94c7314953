"""What we attach to the ops of xDSL's `cf`."""

from collections.abc import Sequence
from typing import TypeAlias

from xdsl.dialects import cf
from xdsl.ir import Block, SSAValue

from netwright.dialects.upstream.checks import need
from netwright.ir.semantics import verifier

Branch: TypeAlias = cf.BranchOp | cf.ConditionalBranchOp | cf.SwitchOp
Edge: TypeAlias = tuple[Block, Sequence[SSAValue]]


def edges(op: Branch) -> tuple[Edge, list[tuple[int, Edge]]]:
    """The edge that `op` takes by default, and those that it takes for certain values of its first operand."""
    if isinstance(op, cf.BranchOp):
        return (op.successor, op.arguments), []
    if isinstance(op, cf.ConditionalBranchOp):
        return (op.else_block, op.else_arguments), [(1, (op.then_block, op.then_arguments))]
    values = op.case_values.get_values() if op.case_values else ()
    return (op.default_block, op.default_operands), list(zip(values, zip(op.case_blocks, op.case_operand)))


@verifier
def _branch(op: Branch) -> None:
    default, cases = edges(op)
    need(len(dict(cases)) == len(op.successors) - 1, "each case needs a value of its own")
    for block, values in [default, *dict(cases).values()]:
        given, wanted = (", ".join(str(x.type) for x in each) for each in (values, block.args))
        need(given == wanted, "it passes ({}) to a block that takes ({})", given, wanted)
        need(block.prev_block, "no branch may lead to the first block")
