"""An op's gradient is a function from the gradient of its result to those of its operands.

    @gradient
    def mul(op: nn.MulOp, dy: Term, a: Term, b: Term) -> Gradients:
        return dy * b, dy * a

The rule gives one entry for each operand, and None for one that the result does not vary with. It need not care
which are wanted, nor sum over the axes along which an operand was broadcast. It sees f16 and bf16 as f32.
`Term(op.result)` is the result. For an op with several, `dy` is a tuple, with None for those that nothing needs.
The rule of an op with regions differentiates them with `pullback`.

An op goes through its `decompose` if it has no rule, or if its rule declines, as with `ensure`.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from netwright.autodiff.deferred import Deferred
from netwright.dialects.nn.terms import Term
from netwright.ir.interface import Interface

__all__ = ["Gradients", "Term", "gradient"]

Gradients: TypeAlias = Term | Sequence[Term | Deferred | None]

gradient: Interface[Callable[..., Gradients]] = Interface("a gradient")
"""`rule(op, dy, *operands)` gives the gradient of each operand as a term, or None."""
