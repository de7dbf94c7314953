"""op(x) with its axes permuted = op'(x with its axes permuted), where op' differs only in its parameters."""

from collections.abc import Sequence
from typing import Any

from netwright.dialects import nn
from netwright.ir.op import GraphOp
from netwright.ir.types import spec_of


def permuted_params(op: GraphOp, perm: Sequence[int]) -> dict[str, Any] | None:
    """The parameters that change if axis i of the result and of `permuted_operands` is their old axis `perm[i]`."""

    def reordered(*names: str) -> dict[str, Any]:
        return {name: [values[axis] for axis in perm] for name in names if (values := getattr(op, name))}

    match op:
        case nn.ElementwiseOp():
            return {}
        case nn.GatherOp() if spec_of(op.indices).rank == 1:
            return {"axis": perm.index(op.axis)}
        case nn.ConcatOp() | nn.SoftmaxOp():
            return {"axis": perm.index(op.axis)}
        case nn.ReduceOp() if op.keep_dims:
            return {"axes": sorted(map(perm.index, op.axes))}
        case nn.SliceOp():
            return reordered("starts", "sizes", "steps")
        case nn.PadOp():
            return reordered("low", "high")
    return None


def permuted_operands(op: GraphOp) -> list[bool]:
    return [spec_of(x).rank > 0 and not (isinstance(op, nn.GatherOp) and i) for i, x in enumerate(op.operands)]
