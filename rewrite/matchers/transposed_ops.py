"""How an op on transposed operands is the transpose of an op on the operands themselves: f(T x) = T' f'(x)."""

from dataclasses import dataclass, field
from functools import singledispatch
from typing import Any

from xdsl.ir import Operation

from netwright.dialects import nn
from netwright.ir.types import spec_of
from netwright.rewrite.replacements import Perm, inverse


@dataclass(frozen=True)
class Passage:
    """T, T', and the parameters in which f' differs from f."""

    before: Perm
    after: Perm
    changes: dict[str, Any] = field(default_factory=dict)


@singledispatch
def passage(op: Operation, perm: Perm) -> Passage | None:
    """None for an op that a transpose cannot pass. Register a rule here to let it pass another."""
    return None


@passage.register
def _elementwise(op: nn.ElementwiseOp, perm: Perm) -> Passage | None:
    return Passage(perm, perm) if spec_of(op).rank == len(perm) else None


@passage.register
def _along_one_axis(op: nn.ConcatOp | nn.SoftmaxOp | nn.CumulativeOp, perm: Perm) -> Passage:
    return Passage(perm, perm, {"axis": perm[op.axis]})


@passage.register
def _along_every_axis(op: nn.PadOp | nn.SliceOp, perm: Perm) -> Passage:
    lists = {name: [items[axis] for axis in inverse(perm)] for name, items in op.params.items() if items}
    return Passage(perm, perm, lists)


@passage.register
def _reduction(op: nn.ReduceOp, perm: Perm) -> Passage:
    axes = sorted(perm[axis] for axis in op.axes)
    kept = [axis for axis in perm if op.keep_dims or axis not in axes]
    return Passage(perm, tuple(map(sorted(kept).index, kept)), {"axes": axes})
