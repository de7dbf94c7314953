"""The body of a nest as a chain of whole-array statements.

Each value is computed at its own shape, along only the loops that it depends on, and where possible
into memory that is there already: the output, or a temporary that has just died.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from xdsl.dialects import arith, cf, memref
from xdsl.dialects.builtin import f32, f64
from xdsl.dialects.linalg.ops import IndexOp
from xdsl.ir import Operation, SSAValue

from netwright.codegen.python import helpers, scalars
from netwright.codegen.python.writer import PythonWriter, dtype_of_value
from netwright.ir.locations import where
from netwright.loops.nests import orders_zeros
from netwright.runtime.arrays import DType
from netwright.support.errors import NetwrightError

_ROUNDED_ONCE = (arith.AddfOp, arith.SubfOp, arith.MulfOp, arith.DivfOp)
"""On f16, NumPy too computes these in f32, but converts slowly."""


@dataclass(frozen=True)
class ArrayExpression:
    text: str
    loops: frozenset[int]
    """The loops along which the array is longer than 1."""
    dtype: DType
    is_scratch: bool = False


class Chain:
    def __init__(
        self, writer: PythonWriter, terms: dict[SSAValue, ArrayExpression], counters: Sequence[ArrayExpression]
    ) -> None:
        self.writer, self.terms, self.counters = writer, terms, counters
        self.temporaries: list[str] = []
        self.makes_arrays = False
        self.merged: set[Operation] = set()
        """Ops whose work the statement of their first operand has done."""

    def term(self, value: SSAValue) -> ArrayExpression:
        """A value from outside the nest is a scalar."""
        return self.terms.get(value) or ArrayExpression(self.writer[value], frozenset(), dtype_of_value(value))

    def run(
        self,
        ops: Sequence[Operation],
        results: Sequence[SSAValue],
        output: ArrayExpression | None = None,
        in_output: Collection[SSAValue] = (),
    ) -> list[ArrayExpression]:
        """Emit `ops`. `output` may be written as soon as none of the values `in_output` is needed."""
        self.reads_left = Counter([*(operand for op in ops for operand in op.operands), *results])
        self.output, self.in_output = output, set(in_output)
        for op in ops:
            if isinstance(op, cf.AssertOp):
                self.check(op)
                continue
            if len(op.results) != 1 or op.regions:
                raise NetwrightError(f"the numpy back end cannot run '{op.name}' in a nest")
            self.reads_left.subtract(op.operands)
            term = self.terms[op.results[0]] = self.emit(op, is_last=op is ops[-1])
            if output and term.text == output.text:
                self.in_output = {op.results[0]}
        return [self.term(value) for value in results]

    def check(self, op: cf.AssertOp) -> None:
        self.reads_left.subtract(op.operands)
        with self.writer.block(f"if not np.all({self.term(op.arg).text})"):
            self.writer.line(f"raise {self.writer.helper(helpers.ModelError)}({op.msg.data!r}, {where(op)!r})")

    def emit(self, op: Operation, is_last: bool) -> ArrayExpression:
        if isinstance(op, IndexOp):
            return self.counters[op.dim.value.data]
        dtype = dtype_of_value(op.results[0])
        if (number := scalars.constant_value(op)) is not None:
            return ArrayExpression(scalars.literal_text(number, dtype), frozenset(), dtype)
        operands = [self.term(operand) for operand in op.operands]
        if op in self.merged:
            return operands[0]
        texts, loops = [term.text for term in operands], frozenset().union(*(term.loops for term in operands))
        if isinstance(op, memref.DimOp):
            return ArrayExpression(f"np.array({texts[0]}.shape)[{texts[1]}]", loops, dtype)
        if isinstance(op, memref.LoadOp):
            place = f"{self.writer.helper(helpers.inside)}({where(op)!r}, {', '.join(texts)})"
            return self.temporary(f"{texts[0]}[{place}]", loops, dtype)
        ufunc = scalars.ufunc_of(op)
        if ufunc and loops and dtype == np.float16 and isinstance(op, _ROUNDED_ONCE):
            wide = ", ".join(f"{self.writer.helper(helpers.from_half)}({text})" for text in texts)
            return self.temporary(f"{self.writer.helper(helpers.to_half)}({ufunc}({wide}))", loops, dtype)
        if bounds := self.clip_bounds(op):
            ufunc, texts = f"{texts[0]}.clip", bounds
        elif isinstance(op, arith.NegfOp):
            # NumPy 2.4's `negative` reads the wrong elements at some strides, if `out` is not contiguous either.
            ufunc, texts = "np.multiply", [*texts, scalars.literal_text(-1, dtype)]
        if ufunc and (target := self.target(op, ArrayExpression("", loops, dtype), is_last)):
            self.writer.line(f"{ufunc}({', '.join(texts)}, out={target.text})")
            return target
        value = f"{ufunc}({', '.join(texts)})" if ufunc else scalars.expression(self.writer, op, texts)
        return self.temporary(value, loops, dtype)

    def temporary(self, value: str, loops: frozenset[int], dtype: DType) -> ArrayExpression:
        self.makes_arrays |= bool(loops)
        self.temporaries.append(self.writer.assign(value, "t"))
        return ArrayExpression(self.temporaries[-1], loops, dtype, is_scratch=bool(loops))

    def clip_bounds(self, op: Operation) -> list[str] | None:
        """`clip` is three times as fast as `maximum` with a scalar, and does the work of `minimum` for free."""
        if not isinstance(op, arith.MaximumfOp | arith.MinimumfOp) or op.result.type not in (f32, f64):
            return None
        x, bound = self.term(op.lhs), self.term(op.rhs)
        if not x.loops or bound.loops or orders_zeros(op):
            return None
        if isinstance(op, arith.MinimumfOp):
            return ["-np.inf", bound.text]
        user = op.result.get_user_of_unique_use()
        is_bound = isinstance(user, arith.MinimumfOp) and not orders_zeros(user)
        if user and is_bound and (high := scalars.constant_value(user.operands[1].owner)) is not None:
            self.merged.add(user)
            return [bound.text, scalars.literal_text(high, x.dtype)]
        return [bound.text, "np.inf"]

    def target(self, op: Operation, wanted: ArrayExpression, is_last: bool) -> ArrayExpression | None:
        dead = [self.term(v) for v in op.operands if not self.reads_left[v] and self.term(v).is_scratch]
        is_free = self.output and not any(self.reads_left[value] for value in self.in_output)
        free = [self.output] if self.output and is_free else []
        for term in free + dead if is_last else dead + free:
            if (term.loops, term.dtype) == (wanted.loops, wanted.dtype):
                return term
        return None

    def release(self) -> None:
        if self.temporaries:
            self.writer.line(f"del {', '.join(self.temporaries)}")
