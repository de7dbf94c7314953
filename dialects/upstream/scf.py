"""What we attach to the ops of xDSL's `scf`."""

from xdsl.dialects import scf
from xdsl.dialects.builtin import (
    IndexType,
    i1,
)

from netwright.dialects.upstream.checks import (
    checked_block,
    need,
)
from netwright.ir.functions import TILE
from netwright.ir.semantics import verifier


@verifier
def _branch(op: scf.IfOp) -> None:
    for region in op.regions if op.results or op.false_region.blocks else [op.true_region]:
        checked_block(region, (), "scf.yield", op.result_types)


@verifier
def _counted_loop(op: scf.ForOp) -> None:
    need([x.type for x in op.iter_args] == list(op.result_types), "the results must have the carried types")
    checked_block(op.body, [op.lb.type, *op.result_types], "scf.yield", op.result_types)


@verifier
def _open_loop(op: scf.WhileOp) -> None:
    checked_block(op.before_region, op.operand_types, "scf.condition", [i1, *op.result_types])
    checked_block(op.after_region, op.result_types, "scf.yield", op.operand_types)


@verifier
def _parallel_loop(op: scf.ParallelOp) -> None:
    checked_block(op.body, [IndexType()] * len(op.upperBound), "scf.reduce", op.result_types)
    if TILE in op.attributes:
        need(len(op.upperBound) == 2, "a tile has two loops, for rows and columns")
        need(not any(TILE in inner.attributes for inner in op.body.walk()), "a tile cannot hold another")
