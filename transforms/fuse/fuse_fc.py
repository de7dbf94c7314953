"""x @ W + b = fc(x, W, b), where W is a matrix and b has one entry per column."""

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.matchers.subexpressions import piece
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Pattern, Replacement, ensure, operand_and_other, pattern


@pattern(exact=False)
def matmul_with_bias_is_fc(add: nn.AddOp) -> Replacement:
    product, bias = operand_and_other(add, nn.MatMulOp)
    matmul = piece(product, nn.MatMulOp)
    ensure(spec_of(matmul.rhs).rank == 2, "the weight is a batch of matrices")
    y, addend = spec_of(product), spec_of(bias)
    per_column = 1 <= addend.rank <= y.rank and addend.shape == (1,) * (addend.rank - 1) + y.shape[-1:]
    ensure(per_column, "the addend is not one value for each column")
    return nn.FcOp(matmul.lhs, matmul.rhs, Term(bias).reshape(*y.shape[-1:]), in_num_col_dims=y.rank - 1)


@define_pass("fuse-fc")
class FuseFc(PatternPass):
    """Fuse a matrix product and its bias into `nn.fc`."""

    def patterns(self) -> list[Pattern]:
        return [matmul_with_bias_is_fc]
