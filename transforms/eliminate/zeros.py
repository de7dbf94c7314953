"""-0.0 and 0.0 are equal as results, but not as divisors: 1 / -0.0 is -inf.

The sign of a zero that comes out of a sum of many terms depends on their order, so nothing may rely on it.
"""

from xdsl.ir import Operation, SSAValue, Use

from netwright.dialects import nn
from netwright.dialects.nn.epilogues import EpilogueOp
from netwright.ir.effects import is_pure
from netwright.ir.op import GraphOp
from netwright.ir.regions import RegionOp
from netwright.ir.types import spec_of
from netwright.runtime.arrays import is_float

FURTHEST = 256
"""How many values are followed. The limit keeps the passes linear."""

_SUMS = (nn.MatMulOp, EpilogueOp, nn.ConvTransposeOp, nn.AttentionOp, nn.ReduceSumOp, nn.ReduceMeanOp, nn.LayerNormOp)
_BLIND = (*_SUMS, nn.AbsOp, nn.CosOp, nn.ExpOp, nn.LogOp, nn.SigmoidOp, nn.SoftmaxOp)


def _tells_zeros_apart(use: Use) -> bool:
    op = use.operation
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


def sign_of_zero_may_matter(value: SSAValue) -> bool:
    """Whether a result could be another number if the zeros in `value` changed their signs."""
    reached, seen = [value], {value}
    for source in reached:
        for use in source.uses:
            if use.operation.name == "func.return":
                continue
            if len(seen) > FURTHEST or _tells_zeros_apart(use):
                return True
            for result in use.operation.results if _passes_zeros_on(use.operation) else ():
                if result not in seen and is_float(spec_of(result).dtype):
                    seen.add(result)
                    reached.append(result)
    return False
