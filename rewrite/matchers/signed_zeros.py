"""-0.0 and 0.0 are equal as results, but not as divisors: 1 / -0.0 is -inf.

The sign of a zero that comes out of a sum of many terms depends on their order, so nothing may rely on it.
"""

from xdsl.dialects.func import ReturnOp
from xdsl.ir import Operation, SSAValue, Use

from netwright.dialects import nn
from netwright.dialects.nn.epilogues import EpilogueOp
from netwright.ir.effects import is_pure
from netwright.ir.op import GraphOp
from netwright.ir.regions import RegionOp
from netwright.ir.types import spec_of
from netwright.rewrite.matchers.facts import users
from netwright.runtime.arrays import is_float

_SUMS = (nn.MatMulOp, EpilogueOp, nn.ConvTransposeOp, nn.AttentionOp, nn.ReduceSumOp, nn.ReduceMeanOp, nn.LayerNormOp)
_BLIND = (*_SUMS, nn.AbsOp, nn.CosOp, nn.ExpOp, nn.LogOp, nn.SigmoidOp, nn.SoftmaxOp)


def _tells_zeros_apart(use: Use) -> bool:
    op = use.operation
    if isinstance(op, ReturnOp):
        return False
    if isinstance(op, nn.DivOp):
        return use.index == 1
    if isinstance(op, nn.PowOp):
        exponent = nn.constant_array(op.rhs)
        return use.index == 0 and (exponent is None or bool((exponent < 0).any()))
    # What a region yields or is given is not followed.
    return not isinstance(op, GraphOp) or isinstance(op, nn.BitcastOp | nn.KernelOp | RegionOp) or not is_pure(op)


def _passes_zeros_on(op: Operation) -> bool:
    addend = nn.constant_array(op.rhs) if isinstance(op, nn.AddOp | nn.SubOp) else None
    return not isinstance(op, _BLIND) and (addend is None or not addend.all())


def _reached(value: SSAValue) -> list[SSAValue]:
    """The next values, in which the zeros of `value` may still have their signs."""
    results = (result for op in users(value) if _passes_zeros_on(op) for result in op.results)
    return [result for result in results if is_float(spec_of(result).dtype)]


class ZeroSigns:
    """Keeps its answers, so that all of them take linear time. Removing an op that passes zeros on changes none."""

    def __init__(self) -> None:
        self._known: dict[SSAValue, bool] = {}

    def may_matter(self, value: SSAValue) -> bool:
        """Whether a result could be another number if the zeros in `value` changed their signs."""
        known, stack = self._known, [value]
        while stack:
            if (top := stack[-1]) in known:
                stack.pop()
            elif any(map(_tells_zeros_apart, top.uses)):
                known[top] = True
            elif unknown := [later for later in _reached(top) if later not in known]:
                stack += unknown
            else:
                known[top] = any(known[later] for later in _reached(top))
        return known[value]
