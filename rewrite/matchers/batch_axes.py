"""Reshapes and transposes that only rearrange a batch of matrices, and so can pass a matrix product."""

from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.op import Value
from netwright.ir.sizes import Shape
from netwright.ir.types import spec_of
from netwright.rewrite.matchers.attention_masks import unscaled
from netwright.rewrite.matchers.subexpressions import has_one_user
from netwright.rewrite.replacements import Perm, composed, inverse


@dataclass(frozen=True)
class Rebatching:
    """From the batch axes `before` to those `after`, by `perm` or else by a reshape."""

    before: Shape
    after: Shape
    perm: Perm | None = None

    @staticmethod
    def match(value: SSAValue, besides: Operation | None = None) -> tuple[SSAValue, "Rebatching", float]:
        """`value` as a tensor that is rebatched, and multiplied by a factor."""
        source, scale = unscaled(value)
        shape, kind, perm = spec_of(value).shape, type(source.owner), tuple(range(spec_of(value).rank))
        unmoved = source, Rebatching(shape[:-2], shape[:-2]), scale
        while isinstance(op := source.owner, nn.ReshapeOp | nn.TransposeOp) and type(op) is kind:
            if not has_one_user(source, besides):
                return unmoved
            perm = composed(op.perm, perm) if isinstance(op, nn.TransposeOp) else perm
            source, factor = unscaled(op.x)
            scale *= factor
        before = spec_of(source).shape
        if before[-2:] != shape[-2:] or perm[-2:] != (len(shape) - 2, len(shape) - 1):
            return unmoved
        return source, Rebatching(before[:-2], shape[:-2], perm if kind is nn.TransposeOp else None), scale

    @property
    def inverse(self) -> "Rebatching":
        return Rebatching(self.after, self.before, self.perm and inverse(self.perm))

    def __call__(self, matrices: Value) -> Term:
        """Their batch must broadcast to `before`. This builds ops."""
        x = Term(matrices)
        if self.perm:
            return x.reshape(*[1] * (len(self.perm) - len(x.shape)), *x.shape).transpose(*self.perm)
        if self.before == self.after:
            return x
        return x.broadcast(*self.before, *x.shape[-2:]).reshape(*self.after, *x.shape[-2:])
