"""Smaller versions of a case. Each function gives ways to make one, which raise NetwrightError if it is not valid."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TypeAlias

import numpy as np
from xdsl.dialects.builtin import TensorType
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from netwright.checking.cases import Case, CaseDraft
from netwright.dialects import ctrl, nn
from netwright.dialects.nn.control import CarryingOp
from netwright.ir.constants import ArgumentData, Constant
from netwright.ir.op import GraphOp, require
from netwright.ir.size_syntax import SizesAttr
from netwright.ir.sizes import Size, symbol_name
from netwright.ir.types import spec_of, symbols_of
from netwright.runtime.arrays import Array, is_integer
from netwright.runtime.samples import DEFAULT_SIZE

Edits: TypeAlias = Iterator[Callable[[], Case]]

_TARGETS = (2, 3, 4, 8)


def literal_sizes(case: Case) -> Edits:
    """All the inputs' named sizes, or else one of them, at their present values."""
    names = sorted(symbols_of(case.function.body.block.arg_types))
    for group in dict.fromkeys([tuple(names), *((name,) for name in names)]) if names else ():
        yield CaseDraft(case, {name: case.trace[1].get(name, DEFAULT_SIZE) for name in group}).finish


def fewer_outputs(case: Case) -> Edits:
    def keep(positions: list[int]) -> Case:
        draft = CaseDraft(case)
        draft.end.operands = [draft.end.operands[position] for position in positions]
        return draft.finish()

    every = range(len(case.function.function_type.outputs))
    if len(every) > 1:
        yield from (partial(keep, [position]) for position in every)
    if len(every) > 2:
        yield from (partial(keep, [other for other in every if other != position]) for position in every)


def fewer_regions(case: Case) -> Edits:
    """The ops of one region, run once, in the place of the op that holds it."""

    def hoist(original: Operation, index: int) -> Case:
        draft = CaseDraft(case)
        op = draft.twins[original]
        block = op.regions[index].block
        *_, end = block.ops
        yielded = list(end.operands)
        Rewriter.erase_op(end)
        for argument, initial in zip(block.args, op.operands[isinstance(op, nn.WhileOp) :]):
            yielded = [initial if value is argument else value for value in yielded]
            argument.replace_all_uses_with(initial)
        for inner in list(block.ops):
            inner.detach()
            Rewriter.insert_op(inner, InsertPoint.before(op))
        results = [result for result in op.results if not isinstance(result.type, ctrl.TokenType)]
        for result, value in zip(results, yielded[isinstance(op, nn.WhileOp) :]):
            if result.type == value.type:
                result.replace_all_uses_with(value)
        if isinstance(op, nn.LoopOp):
            draft.sizes[str(symbol_name(op.counter[0]))] = 0
        draft.cut([op])
        draft.set_outputs([*draft.end.operands, *yielded])
        return draft.finish()

    for op in case.ops:
        if isinstance(op, nn.IfOp | CarryingOp | ctrl.NodeOp):
            yield from (partial(hoist, op, index) for index in range(len(op.regions)))


def bypasses(case: Case) -> Edits:
    """An op's users read its operand. Unlike a cut, this keeps the path from the ops before it to those after it."""

    def bypass(original: Operation, index: int) -> Case:
        draft = CaseDraft(case)
        op = draft.twins[original]
        op.results[0].replace_all_uses_with(op.operands[index])
        Rewriter.erase_op(op)
        return draft.finish()

    for op in (op for op in case.ops if len(op.results) == 1):
        yield from (partial(bypass, op, i) for i, x in enumerate(op.operands) if x.type == op.results[0].type)


def smaller_sizes(case: Case) -> Edits:
    """One size shrinks wherever it occurs, alone or with its multiples, as 32 must with 384 = 12 x 32."""
    sizes = sorted({size for size in _sizes_in(case) if size > 2}, reverse=True)
    for size in sizes:
        for target in dict.fromkeys(target for target in (*_TARGETS, size // 2) if 1 < target < size):
            multiples = {other: other // size * target for other in sizes if other % size == 0}
            for change in [multiples, {size: target}][: 1 + (len(multiples) > 1)]:
                yield from (partial(_resized, case, change, keeps_end) for keeps_end in (False, True))


def _sizes_in(case: Case) -> list[int]:
    values = [*case.function.args, *(result for op in case.ops for result in op.results)]
    shapes = [spec_of(value).shape for value in values if isinstance(value.type, TensorType)]
    shapes += [array.shape for array in case.arrays or ()]
    return [size for shape in shapes for size in shape if isinstance(size, int)]


def _resized(case: Case, change: Mapping[int, int], keeps_end: bool) -> Case:
    """Arrays keep the start of each axis that shrinks, or its end."""

    def resize(size: Size) -> Size:
        return change.get(size, size) if isinstance(size, int) else size

    def crop(array: Array, value: SSAValue) -> Array:
        kept = ((size, change.get(size, size)) for size in array.shape)
        array = np.asarray(array[tuple(slice(old - new, old) if keeps_end else slice(new) for old, new in kept)])
        if is_integer(array.dtype) and (table := _table_length(value)) in change:
            array = np.asarray(array % change[table]).astype(array.dtype)
        return array

    draft = CaseDraft(case)
    for op in list(draft.function.body.walk()):
        if isinstance(op, nn.ConstantOp):
            op.properties.update(op.PARAMS["data"].store(Constant(crop(op.data.array, op.result))))
        elif isinstance(op, GraphOp):
            for name, attribute in op.properties.items():
                if isinstance(attribute, SizesAttr):
                    op.properties[name] = SizesAttr(tuple(map(resize, attribute.data)))
            if (groups := op.params.get("groups", 1)) in change:
                op.properties.update(op.PARAMS["groups"].store(change[groups]))
    # Every array is cropped before any type changes, since indices follow the old length of their table.
    draft.arrays = {x: crop(draft.arrays[x], x) for x in draft.block.args if x in draft.arrays}
    draft.defaults = {x: ArgumentData(Constant(crop(data.data.array, x))) for x, data in draft.defaults.items()}
    for block in (block for op in draft.function.walk() for region in op.regions for block in region.blocks):
        for argument in block.args:
            draft.retype(argument, spec_of(argument).with_shape(map(resize, spec_of(argument).shape)))
    smaller = draft.finish()
    # A size that is only inferred, such as that of a convolution's result, comes back as it was.
    require(sum(_sizes_in(smaller)) < sum(_sizes_in(case)), "nothing has shrunk")
    return smaller


def _table_length(value: SSAValue) -> int:
    """Of the first table that `value` indexes, or 0."""
    gathers = (use.operation for use in value.uses if use.index == 1)
    lengths = (spec_of(op.operands[0]).shape[op.axis] for op in gathers if isinstance(op, nn.GatherOp))
    return next((length for length in lengths if isinstance(length, int)), 0)
