"""attention(q, repeat(k), repeat(v)) = attention(q in groups, k, v), where k and v broadcast along each group.

PyTorch repeats a head with an expand and a reshape, which would copy the whole cache for every token.
"""

from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.placement import place_of
from netwright.ir.sizes import Shape
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Pattern, Replacement, ensure, pattern, producer


def _split(shape: Shape, axis: int, groups: Shape) -> Shape:
    return (*shape[:axis], *groups, *shape[axis + 1 :])


def _split_perm(perm: tuple[int, ...], axis: int) -> list[int]:
    """With the `axis` of the result, and the one that it comes from, each in two."""
    return [new for old in perm for new in ([old, old + 1] if old == perm[axis] else [old + (old > perm[axis])])]


def _groups(x: SSAValue, axis: int) -> Shape:
    """How many heads `x` repeats along `axis`, and how often."""
    if isinstance(x.owner, nn.TransposeOp):
        return _groups(x.owner.x, x.owner.perm[axis])
    repeat = producer(producer(x, nn.ReshapeOp).x, nn.BroadcastOp)
    groups, source = repeat.shape[axis : axis + 2], (1,) * len(repeat.shape) + spec_of(repeat.x).shape
    ensure(len(groups) == 2 and repeat.shape == _split(spec_of(x).shape, axis, groups), "the reshape merges other axes")
    ensure(source[-len(repeat.shape) :][axis + 1] == 1, "the broadcast does not repeat each head in a row")
    return groups


def _grouped(x: SSAValue, axis: int) -> Term:
    """`x`, with the `axis` that has `_groups` in two."""
    if isinstance(x.owner, nn.TransposeOp):
        return _grouped(x.owner.x, x.owner.perm[axis]).transpose(*_split_perm(x.owner.perm, axis))
    return Term(producer(x, nn.ReshapeOp).x)


def _in_groups(op: nn.AttentionOp) -> Term:
    ensure(place_of(op) is None, "the op has its kernel already")
    ensure(all(spec_of(x).rank > 2 for x in op.operands[:3]), "there is no axis of heads")
    key, value = ((x, spec_of(x).rank - 3) for x in (op.key, op.value))
    groups, heads = _groups(*key), spec_of(op).shape[-3]
    ensure(_groups(*value) == groups and groups[0] * groups[1] == heads, "keys and values are repeated differently")
    others = [Term(x) for x in (op.query, op.mask) if x]
    ensure(all(x.shape[-3:-2] in ((), (1,), (heads,)) for x in others), "the number of heads is in doubt")

    def split(x: Term) -> Term:
        rank = len(x.shape)
        return x if rank < 3 else x.reshape(*_split(x.shape, rank - 3, groups if x.shape[-3] == heads else (1, 1)))

    query, *mask = map(split, others)
    return Term(op.rebuilt(query, _grouped(*key), _grouped(*value), *mask))


@pattern
def repeated_heads_broadcast(op: nn.AttentionOp) -> Replacement:
    return _in_groups(op).reshape(*spec_of(op).shape)


@pattern
def groups_merge_after_the_transpose(op: nn.TransposeOp) -> Replacement:
    """Attention can then write its result in the transposed order."""
    merge = producer(op.x, nn.ReshapeOp)
    shape, axis = spec_of(producer(merge.x, nn.AttentionOp)).shape, len(op.perm) - 3
    is_merge = axis >= 0 and shape == _split(spec_of(merge).shape, axis, shape[-4:-2])
    ensure(is_merge and op.x.has_one_use(), "the reshape does more than merge the groups, or has other users")
    return Term(merge.x).transpose(*_split_perm(op.perm, op.perm.index(axis))).reshape(*spec_of(op).shape)


@define_pass("share-heads")
class ShareHeads(PatternPass):
    """Let a group of query heads read one head of keys and values, and not a copy for each."""

    def patterns(self) -> list[Pattern]:
        return [repeated_heads_broadcast, groups_merge_after_the_transpose]
