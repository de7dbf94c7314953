"""From a scalar expression to the block and the operands of a `linalg.generic`."""

from collections.abc import Callable, Sequence

from xdsl.dialects import arith
from xdsl.dialects.builtin import i64
from xdsl.dialects.linalg.ops import IndexOp, YieldOp
from xdsl.ir import Block, Operation, SSAValue

from netwright.ir.sizes import Size
from netwright.loops import nests
from netwright.loops.nests import Access, element_type_of
from netwright.loops.scalars import (
    Compute,
    Counter,
    Emitted,
    Load,
    Loop,
    LoopTensor,
    Scalar,
    SizeValue,
    Subscript,
    constant_op,
    scalar_type,
)
from netwright.loops.sizes import SizeLowering
from netwright.runtime.arrays import I64, DType


class Body:
    """A loop that is not among `loops` has extent 1, and its counter is 0."""

    def __init__(self, loops: Sequence[Loop], sizes: SizeLowering, value_of: Callable[[LoopTensor], SSAValue]) -> None:
        self.block = Block()
        self.inputs: dict[Access, SSAValue] = {}
        self._numbers = {loop: number for number, loop in enumerate(loops)}
        self._sizes, self._value_of = sizes, value_of
        self._emitted: dict[Scalar, SSAValue] = {}

    def argument(self, access: Access) -> SSAValue:
        if access not in self.inputs:
            self.inputs[access] = self.block.insert_arg(element_type_of(access.value), len(self.inputs))
        return self.inputs[access]

    def gives_extent(self, number: int) -> bool:
        return any(subscript.loop == number for access in self.inputs for subscript in access.subscripts)

    def finish(self, element: SSAValue, dtype: DType, combine: Callable[[Scalar, Scalar], Scalar] | None) -> Block:
        output = self.block.insert_arg(scalar_type(dtype), len(self.inputs))
        if combine:
            element = self.emit(combine(Emitted(dtype, output), Emitted(dtype, element)))
        self.block.add_op(YieldOp(element))
        return self.block

    def emit(self, scalar: Scalar) -> SSAValue:
        if scalar not in self._emitted:
            self._emitted[scalar] = self._emit(scalar)
        return self._emitted[scalar]

    def _add(self, op: Operation) -> SSAValue:
        self.block.add_op(op)
        return op.results[0]

    def _emit(self, scalar: Scalar) -> SSAValue:
        match scalar:
            case Emitted():
                return scalar.value
            case Compute():
                operands = [self.emit(operand) for operand in scalar.operands]
                return self._add(scalar.build(*operands)) if scalar.build else operands[0]
            case Counter() if scalar.loop in self._numbers:
                return self._add(arith.IndexCastOp(self._add(IndexOp(self._numbers[scalar.loop])), i64))
            case Counter():
                return self._add(constant_op(I64, 0))
            case SizeValue():
                return self._add(arith.IndexCastOp(self._sizes.indices.value(self._sizes.index(scalar.size)), i64))
            case Load():
                pairs = zip(scalar.subscripts, scalar.tensor.shape, strict=True)
                subscripts = tuple(self._subscript(*pair) for pair in pairs)
                if scalar.literal is None:
                    return self.argument(Access(self._value_of(scalar.tensor), subscripts))
        return self._add(constant_op(scalar.dtype, scalar.literal))

    def _subscript(self, subscript: Subscript, length: Size) -> nests.Subscript:
        """Loops check nothing, so this is where each subscript is proved or guarded to stay in range."""
        if isinstance(subscript, int):
            self._sizes.assume_at_least(length, subscript + 1)
            return nests.Subscript((), subscript)
        if isinstance(subscript, Loop):
            self._sizes.assume_equal(length, subscript.extent)
            number = self._numbers.get(subscript)
            return nests.Subscript() if number is None else nests.Subscript.of_loop(number)
        steps = subscript.steps
        numbered = (
            nests.Subscript.of_loop(self._numbers[loop]) * step for loop, step in steps if loop in self._numbers
        )
        result = sum(numbered, nests.Subscript())
        reach = sum((loop.extent - 1) * step for loop, step in steps) + 1
        if result.loop is not None:
            self._sizes.assume_equal(length, reach)
        else:
            self._sizes.assume_at_least(length, reach)
        return result
