"""f(broadcast(x), y) = f(x, y), where f broadcasts that far anyway, and f(broadcast(x)) = broadcast(f(x))."""

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.sizes import broadcast_shapes
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.matchers.facts import is_single
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Decline, Pattern, Replacement, ensure, pattern, private_producer, producer
from netwright.rewrite.replacements import moved


@pattern(exact=False)
def user_broadcasts_anyway(op: nn.ElementwiseOp | nn.MatMulOp) -> Replacement:
    sources = [x.owner.x if isinstance(x.owner, nn.BroadcastOp) else None for x in op.operands]
    ensure(any(sources), "no operand is broadcast")
    shapes = [spec_of(operand).shape for operand in op.operands]
    matrix = 2 if isinstance(op, nn.MatMulOp) else 0
    for index, source in enumerate(sources):
        if source is None:
            continue
        shape = spec_of(source).shape
        tried = [*shapes[:index], shape, *shapes[index + 1 :]]
        keeps_matrix = not matrix or shape[-2:] == shapes[index][-2:]
        batch = spec_of(op).shape[: spec_of(op).rank - matrix]
        if keeps_matrix and broadcast_shapes(*(sizes[: len(sizes) - matrix] for sizes in tried)) == batch:
            return op.rebuilt(*op.operands[:index], source, *op.operands[index + 1 :])
    raise Decline("without the broadcast the result would be smaller")


@pattern(exact=True)
def repeated_elements_are_computed_once(op: nn.ElementwiseOp) -> Replacement:
    tensors = [operand for operand in op.operands if not is_single(operand)]
    ensure(len(tensors) == 1, "not exactly one operand has several elements")
    repeat = private_producer(tensors[0], nn.BroadcastOp)
    once = op.rebuilt(*(repeat.x if operand is repeat.result else operand for operand in op.operands))
    return moved(repeat, once, shape=spec_of(op).shape)


@pattern(exact=True)
def last_broadcast_decides(outer: nn.BroadcastOp) -> Replacement:
    return Term(producer(outer.x, nn.BroadcastOp).x).broadcast(*outer.shape)


@define_pass("eliminate-broadcasts")
class EliminateBroadcasts(PatternPass):
    """Remove the broadcasts that their users do anyway, and move the others behind element-wise ops."""

    def patterns(self) -> list[Pattern]:
        return [user_broadcasts_anyway, repeated_elements_are_computed_once, last_broadcast_decides]
