"""From `affine` to `scf`, `arith` and `memref`. xDSL's pass knows few of the ops, and its `mod` can be negative."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

from xdsl.dialects import affine, arith, memref, scf
from xdsl.dialects.builtin import FloatAttr, IndexType, IntegerAttr, IntegerType
from xdsl.ir import Block, Region, SSAValue
from xdsl.ir.affine import AffineBinaryOpExpr, AffineBinaryOpKind, AffineDimExpr, AffineExpr, AffineMap, AffineSymExpr
from xdsl.pattern_rewriter import RewritePattern
from xdsl.rewriter import InsertPoint, Rewriter

from netwright.dialects.upstream.affine_syntax import REDUCTIONS, AffineMaxOp, AffineParallelOp
from netwright.ir.op import detached_ops, require
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Replacement, pattern

_ARITHMETIC: dict[AffineBinaryOpKind, Any] = {
    AffineBinaryOpKind.Add: arith.AddiOp,
    AffineBinaryOpKind.Mul: arith.MuliOp,
    AffineBinaryOpKind.FloorDiv: arith.FloorDivSIOp,
    AffineBinaryOpKind.CeilDiv: arith.CeilDivSIOp,
    AffineBinaryOpKind.Mod: lambda a, b: arith.SubiOp(a, arith.MuliOp(arith.FloorDivSIOp(a, b), b)),
}
_COMBINERS: dict[str, tuple[Any, Any]] = {
    "addf": (arith.AddfOp, 0.0),
    "mulf": (arith.MulfOp, 1.0),
    "maximumf": (arith.MaximumfOp, -math.inf),
    "minimumf": (arith.MinimumfOp, math.inf),
    "maxnumf": (arith.MaxnumfOp, math.nan),
    "minnumf": (arith.MinnumfOp, math.nan),
    "addi": (arith.AddiOp, 0),
    "muli": (arith.MuliOp, 1),
    "ori": (arith.OrIOp, 0),
    "andi": (arith.AndIOp, -1),
    "maxu": (arith.MaxUIOp, 0),
    "minu": (arith.MinUIOp, -1),
    "maxs": (arith.MaxSIOp, lambda bits: -(1 << bits - 1)),
    "mins": (arith.MinSIOp, lambda bits: (1 << bits - 1) - 1),
}
"""For each reduction, its op and its neutral element."""


def _index(number: int) -> SSAValue:
    return arith.ConstantOp(IntegerAttr(number, IndexType())).result


def _value(expression: AffineExpr, operands: Sequence[SSAValue], dims: int) -> SSAValue:
    if isinstance(expression, AffineBinaryOpExpr):
        sides = (_value(side, operands, dims) for side in (expression.lhs, expression.rhs))
        return SSAValue.get(_ARITHMETIC[expression.kind](*sides))
    if isinstance(expression, AffineDimExpr | AffineSymExpr):
        return operands[expression.position + dims * isinstance(expression, AffineSymExpr)]
    return _index(expression.eval([], []))


def _values(map: AffineMap, operands: Sequence[SSAValue]) -> list[SSAValue]:
    return [_value(result, operands, map.num_dims) for result in map.results]


def _combined(kind: Any, values: Sequence[SSAValue]) -> SSAValue:
    return reduce(lambda a, b: kind(a, b).result, values)


def _moved(region: Region) -> Region:
    region.move_blocks(new := Region())
    return new


@pattern
def index_is_arithmetic(op: affine.ApplyOp | affine.MinOp | AffineMaxOp) -> Replacement:
    return _combined(arith.MaxSIOp if isinstance(op, AffineMaxOp) else arith.MinSIOp, _values(op.map.data, op.operands))


@pattern
def load_computes_its_indices(op: affine.LoadOp) -> Replacement:
    return memref.LoadOp.get(op.memref, _values(op.map.data, op.indices))


@pattern
def store_computes_its_indices(op: affine.StoreOp) -> Replacement:
    return memref.StoreOp.get(op.value, op.memref, _values(op.map.data, op.indices))


@pattern
def yield_changes_its_dialect(op: affine.YieldOp) -> Replacement:
    return scf.YieldOp(*op.arguments)


@pattern
def loop_computes_its_bounds(op: affine.ForOp) -> Replacement:
    start = _combined(arith.MaxSIOp, _values(op.lowerBoundMap.data, op.lowerBoundOperands))
    stop = _combined(arith.MinSIOp, _values(op.upperBoundMap.data, op.upperBoundOperands))
    return scf.ForOp(start, stop, _index(op.step.value.data), op.inits, _moved(op.body))


@pattern
def branch_computes_its_condition(op: affine.IfOp) -> Replacement:
    dims, predicates = op.condition.data.num_dims, {"==": "eq", ">=": "sge", "<=": "sle"}
    tests = [
        arith.CmpiOp(_value(x.lhs - x.rhs, op.operands, dims), _index(0), predicates[x.kind.value]).result
        for x in op.condition.data.constraints
    ]
    holds = _combined(arith.AndIOp, tests or [arith.ConstantOp.from_int_and_width(1, 1).result])
    return scf.IfOp(holds, op.result_types, _moved(op.then_region), _moved(op.else_region))


def _neutral(reduction: str, type: Any) -> SSAValue:
    is_integer = isinstance(type, IntegerType | IndexType)
    require(reduction in _COMBINERS and reduction.endswith("f") != is_integer, f"cannot reduce {type} by {reduction!r}")
    number = _COMBINERS[reduction][1]
    number = number(type.bitwidth if isinstance(type, IntegerType) else 64) if callable(number) else number
    return arith.ConstantOp(IntegerAttr(number, type) if is_integer else FloatAttr(number, type)).result


@pattern
def parallel_loops_run_in_order(op: AffineParallelOp) -> Replacement:
    starts, stops = (
        [_combined(kind, _values(map, operands)) for map in maps]
        for kind, (maps, operands) in zip((arith.MaxSIOp, arith.MinSIOp), op.bounds())
    )
    reductions, done = [REDUCTIONS[kind.value.data] for kind in op.reductions], list(op.body.ops)[-1]
    blocks = [Block(arg_types=[IndexType(), *op.result_types]) for _ in op.steps]
    carried = [list(map(_neutral, reductions, op.result_types)), *(block.args[1:] for block in blocks)]
    loops = list(map(scf.ForOp, starts, stops, (_index(step.value.data) for step in op.steps), carried, blocks))
    for block, inner in zip(blocks, loops[1:]):
        block.add_ops(detached_ops([inner, scf.YieldOp(*inner.results)]))
    Rewriter.inline_block(op.body.block, InsertPoint.at_end(blocks[-1]), [block.args[0] for block in blocks])
    totals = [_COMBINERS[name][0](*pair) for name, *pair in zip(reductions, carried[-1], done.operands)]
    blocks[-1].insert_ops_before(totals, done)
    done.operands = [total.result for total in totals]
    return loops[0]


@define_pass("lower-affine")
class LowerAffine(PatternPass):
    """Turn the ops of `affine` into loops and branches of `scf`, arithmetic on indices, and loads and stores."""

    def patterns(self) -> list[RewritePattern]:
        return [
            index_is_arithmetic,
            load_computes_its_indices,
            store_computes_its_indices,
            yield_changes_its_dialect,
            loop_computes_its_bounds,
            branch_computes_its_condition,
            parallel_loops_run_in_order,
        ]
