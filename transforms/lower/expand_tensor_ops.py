"""Each op on tensors in terms of the few that `bufferize` turns into views, loads, stores and nests."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate, count, filterfalse
from typing import Any

import numpy as np
from xdsl.context import Context
from xdsl.dialects import arith, cf, ml_program, tensor
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ArrayAttr,
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    FunctionType,
    IndexType,
    IntegerAttr,
    ModuleOp,
    TensorType,
    i64,
)
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.dialects.linalg.ops import IndexOp, YieldOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.traits import SymbolTable

from netwright.dialects.upstream.checks import element_of, shape_of
from netwright.dialects.upstream.tensor import GenerateOp, global_value, kept_axes
from netwright.ir.constants import ArgumentData, Constant, dense_to_array
from netwright.ir.functions import WEIGHT, argument_tags, defined_functions, function_around, tags_attr
from netwright.ir.levels import needs_lowering
from netwright.ir.locations import errors_in
from netwright.ir.types import builtin_shape
from netwright.loops.indices import Index, IndexBuilder, dynamic, mixed
from netwright.loops.nests import Access, generic
from netwright.loops.weights import hand_down_weights
from netwright.rewrite.pass_registry import define_pass
from netwright.transforms.lower.convert_nn_to_linalg import lower_graphs


def _groups(groups: Sequence[Sequence[int]]) -> ArrayAttr[ArrayAttr[IntegerAttr]]:
    return ArrayAttr(ArrayAttr(IntegerAttr(axis, i64) for axis in group) for group in groups)


def _unit_groups(kept: Sequence[int], rank: int) -> list[range]:
    """Each axis that a slice drops joins a neighbour."""
    return [range(start, stop) for start, stop in zip([0, *kept[1:]], [*kept[1:], rank])] if kept else []


class _TensorBuilder:
    """Puts new ops before `op`, at its location."""

    def __init__(self, op: Operation) -> None:
        self._op, self.indices = op, IndexBuilder(self.add)

    def place(self, new: Operation) -> None:
        for inner in new.walk():
            inner.location = self._op.location
        Rewriter.insert_op(new, InsertPoint.before(self._op))

    def add(self, new: Operation) -> SSAValue:
        self.place(new)
        return new.results[0]

    def shape(self, x: SSAValue) -> list[Index]:
        return [self.indices.size_of(x, axis) for axis in range(len(shape_of(x)))]

    def empty(self, like: SSAValue, sizes: Sequence[Index]) -> SSAValue:
        return self.add(tensor.EmptyOp(dynamic(sizes), TensorType(element_of(like), builtin_shape(sizes))))

    def cast(self, x: SSAValue, type: Any) -> SSAValue:
        return x if x.type == type else self.add(tensor.CastOp(x, type))

    def map(self, inputs: Sequence[SSAValue], output: SSAValue, body: Block) -> SSAValue:
        reads = [Access.over(x, range(len(shape_of(x)))) for x in (*inputs, output)]
        return self.add(generic(reads[:-1], reads[-1], body, len(shape_of(output))))

    def generate(self, output: SSAValue, region: Region) -> SSAValue:
        body, (*steps, end) = Block(arg_types=[element_of(output)]), region.block.ops
        values: dict[SSAValue, SSAValue] = {}
        for counter in (x for x in region.block.args if x.first_use):
            body.add_op(read := IndexOp(counter.index))
            values[counter] = read.result
        body.add_ops([step.clone(values) for step in steps])
        body.add_op(YieldOp(values.get(end.operands[0], end.operands[0])))
        return self.map([], output, body)

    def _ranges(
        self, starts: Sequence[Index], sizes: Sequence[Index]
    ) -> tuple[list[list[SSAValue]], dict[str, Attribute]]:
        lists = {"offsets": starts, "sizes": sizes, "strides": [1] * len(sizes)}
        properties = {f"static_{name}": DenseArrayBase.from_list(i64, builtin_shape(x)) for name, x in lists.items()}
        return list(map(dynamic, lists.values())), dict(properties)

    def extract(self, x: SSAValue, starts: Sequence[Index], sizes: Sequence[Index]) -> SSAValue:
        values, properties = self._ranges(starts, sizes)
        type = TensorType(element_of(x), builtin_shape(sizes))
        return self.add(tensor.ExtractSliceOp.build(operands=[x, *values], result_types=[type], properties=properties))

    def insert(self, part: SSAValue, whole: SSAValue, starts: Sequence[Index]) -> SSAValue:
        values, properties = self._ranges(starts, self.shape(part))
        operands: list[Any] = [part, whole, *values]
        return self.add(tensor.InsertSliceOp.build(operands=operands, result_types=[whole.type], properties=properties))

    def collapse(self, x: SSAValue, groups: Sequence[Sequence[int]], type: Attribute) -> SSAValue:
        properties = {"reassociation": _groups(groups)}
        return self.add(tensor.CollapseShapeOp.create(operands=[x], result_types=[type], properties=properties))

    def expand(self, x: SSAValue, groups: Sequence[Sequence[int]], sizes: Sequence[Index]) -> SSAValue:
        shape = builtin_shape(sizes)
        properties = {"reassociation": _groups(groups), "static_output_shape": DenseArrayBase.from_list(i64, shape)}
        operands, type = [x, *dynamic(sizes)], TensorType(element_of(x), shape)
        return self.add(tensor.ExpandShapeOp.create(operands=operands, result_types=[type], properties=properties))


def _pad(op: tensor.PadOp, b: _TensorBuilder) -> SSAValue:
    x, sizes, i = op.source, b.shape(op.source), b.indices
    low, high = mixed(op.static_low.get_values(), op.low), mixed(op.static_high.get_values(), op.high)
    padded = b.generate(b.empty(x, [i.add(i.add(a, n), z) for a, n, z in zip(low, sizes, high)]), op.region)
    if not all(isinstance(amount, int) and amount >= 0 for amount in low + high):
        # A negative amount crops.
        kept = [i.add(i.add(i.min(a, 0), n), i.min(z, 0)) for a, n, z in zip(low, sizes, high)]
        x = b.extract(x, [i.max(i.sub(0, a), 0) for a in low], kept)
    return b.insert(x, padded, [i.max(a, 0) for a in low])


def _concat(op: tensor.ConcatOp, b: _TensorBuilder) -> SSAValue:
    axis, shape = op.dim.value.data, b.shape(op.inputs[0])
    lengths: list[Index] = [0, *(b.indices.size_of(x, axis) for x in op.inputs)]
    *starts, shape[axis] = accumulate(lengths, b.indices.add)
    whole = b.empty(op.result, shape)
    for x, start in zip(op.inputs, starts):
        # A slice could be smaller than the whole along the other axes too, and leave gaps.
        for other, (size, wanted) in enumerate(zip(b.shape(x), shape)):
            if other != axis and size != wanted:
                b.place(
                    cf.AssertOp(b.indices.compare("eq", size, wanted), "the operands of 'tensor.concat' differ in size")
                )
        whole = b.insert(x, whole, [start if other == axis else 0 for other in range(len(shape))])
    return whole


def _generate(op: GenerateOp, b: _TensorBuilder) -> SSAValue:
    return b.generate(b.empty(op.result, mixed(shape_of(op.result), op.dynamic_sizes)), op.region)


def _splat(op: tensor.SplatOp, b: _TensorBuilder) -> SSAValue:
    output = b.empty(op.result, mixed(shape_of(op.result), op.dynamicSizes))
    return b.map([], output, Block([YieldOp(op.input)], arg_types=[op.input.type]))


def _from_elements(op: tensor.FromElementsOp, b: _TensorBuilder) -> SSAValue:
    y = b.empty(op.result, shape_of(op.result))
    for element, place in zip(op.elements, np.ndindex(shape_of(op.result)), strict=True):
        y = b.add(tensor.InsertOp(element, y, list(map(b.indices.value, place))))
    return y


def _reshape(op: tensor.ReshapeOp, b: _TensorBuilder) -> SSAValue:
    def size(axis: int) -> SSAValue:
        stated = b.add(tensor.ExtractOp(op.shape, [b.indices.value(axis)], element_of(op.shape)))
        return stated if stated.type == IndexType() else b.add(arith.IndexCastOp(stated, IndexType()))

    source, target, x = shape_of(op.source), shape_of(op.result), op.source
    sizes: list[Index] = [size(axis) if stated == DYNAMIC_INDEX else stated for axis, stated in enumerate(target)]

    def flat(shape: Sequence[int]) -> Attribute:
        return TensorType(element_of(x), [DYNAMIC_INDEX if DYNAMIC_INDEX in shape else math.prod(shape)])

    row = b.collapse(x, [range(len(source))], flat(source)) if source else b.expand(x, [], [1])
    row = b.cast(row, flat(target))
    return b.expand(row, [range(len(target))], sizes) if target else b.collapse(row, [], op.result.type)


def _extract_slice(op: tensor.ExtractSliceOp, b: _TensorBuilder) -> SSAValue | None:
    sizes, kept = op.static_sizes.get_values(), kept_axes(op)
    if len(kept) == len(sizes):
        return None
    part = op.create(
        operands=op.operands, result_types=[TensorType(element_of(op.source), sizes)], properties=op.properties
    )
    type = TensorType(element_of(op.source), [sizes[axis] for axis in kept])
    return b.collapse(b.add(part), _unit_groups(kept, len(sizes)), type)


def _insert_slice(op: tensor.InsertSliceOp, b: _TensorBuilder) -> SSAValue | None:
    sizes, kept = mixed(op.static_sizes.get_values(), op.sizes), kept_axes(op)
    if len(kept) == len(sizes):
        return None
    part = b.expand(op.source, _unit_groups(kept, len(sizes)), sizes)
    return b.add(op.create(operands=[part, *op.operands[1:]], result_types=op.result_types, properties=op.properties))


def _elementwise(op: Operation, b: _TensorBuilder) -> SSAValue | None:
    if len(op.results) != 1 or not isinstance(op.results[0].type, TensorType):
        return None
    body = Block(arg_types=map(element_of, (*op.operands, *op.results)))
    step = op.create(operands=body.args[:-1], result_types=body.arg_types[-1:], properties=op.properties)
    body.add_ops([step, YieldOp(*step.results)])
    return b.map(op.operands, b.empty(op.results[0], b.shape(op.operands[-1])), body)


def _weight(op: arith.ConstantOp | ml_program.GlobalLoadConstantOp, b: _TensorBuilder) -> SSAValue | None:
    function, dense = function_around(op), op.value if isinstance(op, arith.ConstantOp) else global_value(op)
    if not (function and isinstance(dense, DenseIntOrFPElementsAttr) and isinstance(dense.type, TensorType)):
        return None
    tags = [*argument_tags(function), {WEIGHT: ArgumentData(Constant(dense_to_array(dense)))}]
    weight = function.body.blocks[0].insert_arg(dense.type, len(function.args))
    weight.name_hint, function.arg_attrs = "weight", tags_attr(tags)
    function.function_type = FunctionType.from_lists(
        [x.type for x in function.args], function.function_type.outputs.data
    )
    return weight


_RULES: dict[str, Callable[[Any, _TensorBuilder], SSAValue | None]] = {
    "tensor.pad": _pad,
    "tensor.concat": _concat,
    "tensor.generate": _generate,
    "tensor.splat": _splat,
    "tensor.from_elements": _from_elements,
    "tensor.reshape": _reshape,
    "tensor.extract_slice": _extract_slice,
    "tensor.insert_slice": _insert_slice,
    "arith.constant": _weight,
    "ml_program.global_load_const": _weight,
    "arith": _elementwise,
    "math": _elementwise,
}
"""By the name of an op, or else of its dialect."""


def _call_as_a_graph(op: Operation, module: ModuleOp) -> None:
    """For an op that is no nest, and whose equivalent in `nn` has a lowering."""
    # Models from other formats need not wait for these rules.
    from netwright.lowering.raising import raised_function

    names = (f"{op.name.partition('.')[2]}_{number}" for number in count())
    name, b = next(name for name in names if not SymbolTable.lookup_symbol(module, name)), _TensorBuilder(op)
    function = FuncOp(name, (op.operand_types, op.result_types), visibility="private")
    values: dict[SSAValue, SSAValue] = {}
    outer = dict.fromkeys(x.owner for step in op.walk() if step is not op for x in step.operands)
    constants = [x.clone(values) for x in outer if isinstance(x, arith.ConstantOp) and not op.is_ancestor(x)]
    copy = op.clone(values)
    copy.operands = function.args
    function.body.block.add_ops([*constants, copy, ReturnOp(*copy.results)])
    module.body.block.add_op(graph := raised_function(function))
    function.drop_all_references()
    (lowered,) = lower_graphs([graph], module)
    b.add(call := CallOp(name, op.operands, lowered.function_type.outputs.data))
    Rewriter.replace_op(op, [], list(map(b.cast, call.results, op.result_types)))


@define_pass("expand-tensor-ops")
class ExpandTensorOps(ModulePass):
    """Turn pads, concats, arithmetic on tensors and the like into linalg and slices, and constants into weights."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        has_changed = False
        for function in filterfalse(needs_lowering, defined_functions(op)):
            ops = [
                x for x in function.walk(region_first=True) if x.results and isinstance(x.results[0].type, TensorType)
            ]
            for old in ops:
                with errors_in(old):
                    has_changed |= self._expand(old, op)
        if has_changed:
            hand_down_weights(list(filterfalse(needs_lowering, defined_functions(op))))

    def _expand(self, op: Operation, module: ModuleOp) -> bool:
        if op.name == "linalg.softmax" or op.dialect_name() == "tm_tensor":
            _call_as_a_graph(op, module)
            return True
        rule, b = _RULES.get(op.name) or _RULES.get(op.dialect_name()), _TensorBuilder(op)
        if (new := rule(op, b) if rule else None) is not None:
            Rewriter.replace_op(op, [], [b.cast(new, op.results[0].type)])
        return new is not None
