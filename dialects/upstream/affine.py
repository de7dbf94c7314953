"""What we attach to the ops of xDSL's `affine`."""

from collections.abc import Sequence

from xdsl.dialects import affine
from xdsl.dialects.builtin import IndexType
from xdsl.ir import SSAValue
from xdsl.ir.affine import AffineBinaryOpExpr, AffineBinaryOpKind, AffineExpr, AffineMap, AffineSet

from netwright.dialects.upstream.affine_syntax import REDUCTIONS, AffineMaxOp, AffineParallelOp
from netwright.dialects.upstream.checks import checked_block, need, shape_of
from netwright.ir.semantics import purity, verifier

_DIVISIONS = (AffineBinaryOpKind.Mod, AffineBinaryOpKind.FloorDiv, AffineBinaryOpKind.CeilDiv)


def _check_use(map: AffineMap | AffineSet, operands: Sequence[SSAValue]) -> None:
    count = map.num_dims + map.num_symbols
    need([x.type for x in operands] == [IndexType()] * count, "{} takes {} indices", map, count)
    results: Sequence[AffineExpr] = map.results if isinstance(map, AffineMap) else [x.lhs for x in map.constraints]
    for part in (part for result in results for part in result.dfs()):
        if isinstance(part, AffineBinaryOpExpr) and part.kind in _DIVISIONS:
            need(part.rhs.eval([], []) > 0, "the divisor in {} must be positive", part)


def _check_bound(map: AffineMap, operands: Sequence[SSAValue]) -> None:
    need(map.results, "{} needs a result", map)
    _check_use(map, operands)


@verifier
def _index(op: affine.ApplyOp | affine.MinOp | AffineMaxOp) -> None:
    _check_bound(op.map.data, op.operands)


@verifier
def _access(op: affine.LoadOp | affine.StoreOp) -> None:
    need(len(op.map.data.results) == len(shape_of(op.memref)), "it needs one index for each axis")
    _check_use(op.map.data, op.indices)


@verifier
def _branch(op: affine.IfOp) -> None:
    _check_use(op.condition.data, op.operands)
    for region in op.regions if op.results or op.else_region.blocks else [op.then_region]:
        checked_block(region, (), "affine.yield", op.result_types)


@verifier
def _loop(op: affine.ForOp) -> None:
    need(op.step.value.data > 0, "the step must be positive")
    _check_bound(op.lowerBoundMap.data, op.lowerBoundOperands)
    _check_bound(op.upperBoundMap.data, op.upperBoundOperands)
    checked_block(op.body, [IndexType(), *op.result_types], "affine.yield", op.result_types)


@verifier
def _parallel_loop(op: AffineParallelOp) -> None:
    need(min((step.value.data for step in op.steps), default=0) > 0, "it needs loops, with positive steps")
    for maps, operands in op.bounds():
        need(len(maps) == len(op.steps), "each loop needs two bounds and a step")
        for map in maps:
            _check_bound(map, operands)
    kinds = [kind.value.data for kind in op.reductions]
    need(len(kinds) == len(op.results) and set(kinds) <= set(range(len(REDUCTIONS))), "each result needs a reduction")
    checked_block(op.body, [IndexType()] * len(op.steps), "affine.yield", op.result_types)


purity.attach(lambda op: True, affine.MinOp, affine.ForOp)
