"""torch-mlir's scans, scatters, sorts and attention, with the bodies that it gives them."""

from collections.abc import Sequence

from xdsl.ir import Operation, SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.dialects.tm_tensor import TmAttentionOp, TmScanOp, TmScatterOp, TmSortOp, TmTopKOp
from netwright.ir.op import require
from netwright.ir.sizes import Size
from netwright.lowering.raising.raiser import Raiser, Turns, raising
from netwright.lowering.raising.scalars import comparison
from netwright.lowering.raising.tensors import scatter
from netwright.runtime.arrays import I64
from netwright.support.errors import NetwrightError

_REDUCTIONS = {"add": "addf addi", "mul": "mulf muli", "max": "maximumf maxsi", "min": "minimumf minsi"}


def _only_step(op: TmScanOp | TmScatterOp | TmSortOp | TmTopKOp) -> Operation | None:
    *steps, end = op.body.block.ops
    return steps[0] if len(steps) == 1 and end.operands[0].owner is steps[0] else None


def _reduction(op: TmScanOp | TmScatterOp, total: SSAValue, *known: str) -> tuple[str, SSAValue]:
    """How the body combines `total` with another value, and that value."""
    step = _only_step(op)
    if step and len(others := [x for x in step.operands if x is not total]) == 1:
        for kind in known:
            if step.name.removeprefix("arith.") in _REDUCTIONS[kind].split():
                return kind, others[0]
    raise NetwrightError(f"the body of '{op.name}' is none of {', '.join(known)}")


@raising
def _scan(op: TmScanOp, raiser: Raiser) -> list[Term]:
    require(op.inclusive.value.data, f"'{op.name}' must be inclusive")
    x, axis, start = raiser.term(op.inputs[0]), op.dimension.value.data, raiser.term(op.outputs[1])
    reduction, term = _reduction(op, op.body.block.args[0], "add", "mul")
    require(term is op.body.block.args[1], f"the body of '{op.name}' does not read the elements")
    y = x.apply(nn.CumulativeOp, axis=axis, reduction=reduction)
    if not op.res[1].first_use:
        return [y, start]
    # The second result is written from the second element on.
    return [y, y.take(Term.of(-1), axis).where(Term.of(x.shape[axis]) > 1, start)]


@raising
def _scatter(op: TmScatterOp, raiser: Raiser) -> Term:
    (updates, indices, x), block = raiser.terms(op.operands), op.body.block
    replaces = [list(step.operands) for step in block.ops] == [[block.args[0]]]
    reduction, term = ("none", block.args[0]) if replaces else _reduction(op, block.args[1], *_REDUCTIONS)
    updates, rank = updates if term is block.args[0] else raiser.term(term).broadcast(*updates.shape), len(x.shape)
    axes, first = op.dimension_map.get_values(), rank + 1 - len(updates.shape)
    # The last axes, which an update spans, need no indices.
    count = next(n for n in range(max(axes, default=0) + 1, rank + 1) if x.shape[n:] == updates.shape[n - first + 1 :])
    turns = Turns(updates.shape[: count - first + 1])
    places = dict(enumerate(turns.counters[1:], first))
    for column, axis in enumerate(axes):
        index = turns.spread(indices.take(Term.of(column), 1).cast(I64), [0])
        places[axis] = index + places[axis] if axis in places else index
    return scatter(raiser, x, updates, [places[axis] for axis in range(count)], reduction)


def _best(keys: Term, carried: Sequence[Term], axis: int, count: Size, predicate: str) -> list[Term]:
    """The elements of `carried` at the first `count` keys in order. Of equal keys the earlier comes first."""
    order = keys.apply(nn.TopKOp, k=[count], axis=axis, largest=predicate[1] == "g")
    places = Turns(order.shape).counters
    places[axis] = order
    return [Term(nn.GatherNdOp(x, *places)) for x in carried]


@raising
def _sort(op: TmSortOp, raiser: Raiser) -> list[Term]:
    (predicate, compared), axis = comparison(_only_step(op)), op.dimension.value.data
    is_known = predicate in ("ole", "oge", "sle", "sge") and compared == op.body.block.args[:2]
    require(is_known, f"'{op.name}' must compare the elements of its first operand by <= or >=")
    keys = raiser.term(op.outputs[0])
    return _best(keys, [raiser.fit(x, keys.shape) for x in raiser.terms(op.outputs)], axis, keys.shape[axis], predicate)


@raising
def _top_k(op: TmTopKOp, raiser: Raiser) -> list[Term]:
    (predicate, compared), axis = comparison(_only_step(op)), op.dimension.value.data
    is_known = predicate in ("olt", "ogt", "slt", "sgt") and compared == op.body.block.args
    require(is_known, f"'{op.name}' must compare its elements by < or >")
    x, values, indices = raiser.terms(op.operands)
    positions = Turns(x.shape).counters[axis].cast(indices.dtype).broadcast(*x.shape)
    keys, positions = (Term(nn.ConcatOp(*pair, axis=axis)) for pair in ((x, values), (positions, indices)))
    # Of equal elements, that with the lower index wins.
    pairs = _best(positions, [keys, positions], axis, keys.shape[axis], "slt")
    return _best(pairs[0], pairs, axis, values.shape[axis], predicate)


@raising
def _attention(op: TmAttentionOp, raiser: Raiser) -> Term:
    query, *others = raiser.terms(op.inputs)
    if not isinstance(depth := query.shape[-1], int) or not depth:
        raise NetwrightError(f"'{op.name}' needs a fixed number of features")
    return Term(nn.AttentionOp(query, *others, scale=depth**-0.5, zero_rows="empty"))
