"""(a @ b)^T = b^T @ a^T, which has fewer transposes if a or b is transposed itself."""

from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.ir.op import Value
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.matchers.constant_growth import is_replaceable
from netwright.rewrite.matchers.subexpressions import piece
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Pattern, Replacement, constant, ensure, pattern
from netwright.rewrite.replacements import Perm, moved, transposed


def _swap(x: Value) -> Perm:
    rank = spec_of(x).rank
    return (*range(rank - 2), rank - 1, rank - 2)


def _added_ops(x: SSAValue) -> int:
    if not isinstance(x.owner, nn.TransposeOp):
        return 0 if is_replaceable(x) else 1
    return (x.owner.perm != _swap(x)) - x.has_one_use()


def _swapped(x: SSAValue) -> Value:
    return nn.constant(constant(x).swapaxes(-1, -2)) if is_replaceable(x) else transposed(x, _swap(x))


@pattern(exact=False)
def transposed_product_swaps_its_factors(op: nn.TransposeOp) -> Replacement:
    product = piece(op.x, nn.MatMulOp)
    ensure(op.perm == _swap(op), "the transpose does not swap just rows and columns")
    ensure(any(isinstance(x.owner, nn.TransposeOp) for x in product.operands), "neither factor is transposed")
    ensure(sum(map(_added_ops, product.operands)) <= 0, "no fewer transposes would be left")
    return moved(product, _swapped(product.rhs), _swapped(product.lhs))


@define_pass("fold-matmul-transposes")
class FoldMatmulTransposes(PatternPass):
    """Fold the transpose of a matrix product into its factors, where that leaves fewer transposes."""

    def patterns(self) -> list[Pattern]:
        return [transposed_product_swaps_its_factors]
