"""The step from graphs to linalg on tensors. The rule for each op is in `lowering/rules/`."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import ArrayAttr, ModuleOp, StringAttr, UnitAttr
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from netwright.dialects import ctrl, nn, nw
from netwright.dialects.nn.opaque import check_runnable
from netwright.dialects.nn.terms import Term
from netwright.ir import functions
from netwright.ir.constants import ArgumentData, Constant
from netwright.ir.levels import needs_lowering
from netwright.ir.locations import errors_in
from netwright.ir.op import as_values, require
from netwright.ir.own_types import held_as
from netwright.ir.placement import place_of
from netwright.ir.semantics import (
    decompose,
    defined_sizes,
    is_graph_op,
)
from netwright.ir.sizes import static_shape, symbol
from netwright.ir.types import OwnSpec, TensorSpec, is_own_type, signless, spec_of
from netwright.loops.builder import LoopBuilder
from netwright.loops.cursor import builtin_type
from netwright.loops.kernel_declarations import KernelDeclarations
from netwright.loops.scalars import LoopTensor
from netwright.loops.weights import hand_down_weights
from netwright.lowering import rules  # noqa: F401 (importing them registers them)
from netwright.lowering.interface import lowering_of
from netwright.lowering.targets import target_named
from netwright.lowering.widening import narrow_floats_widen, placed_like
from netwright.rewrite.dead_code import erase_dead_ops
from netwright.rewrite.driver import apply_patterns
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Decline, Replacement, ensure, pattern, producer
from netwright.runtime.arrays import is_unsigned
from netwright.runtime.signature import Input
from netwright.support.errors import NetwrightError


@pattern
def composite_is_its_parts(op: Operation) -> Replacement:
    has_epilogue = isinstance(op, nn.EpilogueOp) and op.has_epilogue
    ensure(has_epilogue or lowering_of(op) is None, "the op has a lowering of its own")
    return parts_of(op)


def parts_of(op: Operation) -> Replacement:
    parts = decompose(op)
    if parts is None:
        raise Decline("the op has no decomposition")
    # Where a symbolic size of x meets a literal one of a parameter, the parts have the literal one.
    pairs = zip(as_values(parts), op.results, strict=True)
    return placed_like(op, [Term(new).broadcast(*spec_of(old).shape) for new, old in pairs])


@pattern
def split_of_a_slice_is_a_slice(op: nn.ReshapeOp) -> Replacement:
    """A slice must be copied before it is reshaped, as each of Q, K and V would be when its heads are split."""
    part, (*outer, _, width) = producer(op.x, nn.SliceOp), (0, 0, *spec_of(op).shape)
    *leading, (start, size, step) = part.ranges or [(0, 0, 0)]
    *rows, length = spec_of(part.x).shape or [0]
    is_split = outer[2:] == rows and leading == [(0, count, 1) for count in rows] and step == 1
    ensure(is_split and static_shape([start, size, length, width]) and width, "the reshape splits no sliced last axis")
    ensure(start // width * width == start and length // width * width == length, "the slice cuts through a piece")
    pieces = Term(part.x).reshape(*rows, length // width, width)
    return pieces.slice(len(rows), start // width, size // width)


def _lower_op(builder: LoopBuilder, op: Operation, operands: Sequence[Any]) -> Sequence[Any]:
    rule = lowering_of(op)
    if rule is None:
        if any(map(is_graph_op, op.walk())):
            raise NetwrightError(f"'{op.name}' has no lowering to loops")
        return builder.keep(op)
    lowered = rule(builder, op, *operands)
    is_several = isinstance(lowered, list) or (isinstance(lowered, tuple) and not _gives_its_own_type(op))
    results = list(lowered) if is_several else [lowered]
    require(len(results) == len(op.results), f"the lowering of '{op.name}' gives {len(results)} results")
    return [_checked(builder, op, result, spec_of(old)) for result, old in zip(results, op.results)]


def _gives_its_own_type(op: Operation) -> bool:
    return len(op.results) == 1 and is_own_type(op.results[0].type)


def _checked(builder: LoopBuilder, op: Operation, result: Any, spec: TensorSpec) -> Any:
    if isinstance(spec, OwnSpec) or (isinstance(result, LoopTensor) and result.spec == spec):
        return result
    is_alike = isinstance(result, LoopTensor) and (result.dtype, result.spec.rank) == (spec.dtype, spec.rank)
    if not (is_alike and any(map(is_own_type, op.operand_types))):
        raise NetwrightError(f"the lowering of '{op.name}' gives {getattr(result, 'spec', result)}, not {spec}")
    # The sizes of what comes out of a plugin's type are known only now.
    return builder.define(op, [builder.conform(result, spec, defined_sizes(op))], [spec])[0]


def _check_targets(function: FuncOp) -> None:
    """Lowering such an op here would run it on the host, and claim that the target did."""
    for op in function.walk():
        with errors_in(op):
            if (place := place_of(op)) and not isinstance(op, nw.TransferOp | nw.LaunchOp):
                target = target_named(place.target)
                if target.has_generator or not (target.shares_memory or place_of(function)):
                    raise NetwrightError(
                        f"'{op.name}' is placed on {target.name}; use lower{{places={target.name},host}}"
                    )


def _tags(name: str, spec: TensorSpec | Input) -> dict[str, Attribute]:
    loses_its_sign = is_unsigned(spec.dtype) and not spec.container
    return {functions.NAME: StringAttr(name)} | ({functions.UNSIGNED: UnitAttr()} if loses_its_sign else {})


def _input_tags(input: Input) -> dict[str, Attribute]:
    tags = _tags(input.name, input)
    if input.container:
        return tags | functions.item_shape_tags(input)
    if names := [StringAttr(size) for size in input.sizes or () if isinstance(size, str)]:
        tags[functions.SIZES] = ArrayAttr(names)
    if input.default is not None:
        tags[functions.DEFAULT] = ArgumentData(Constant(input.default.view(signless(input.dtype))))
    return tags


def _lower_argument(builder: LoopBuilder, old: BlockArgument, new: BlockArgument, input: Input) -> LoopTensor:
    new.name_hint = old.name_hint
    for axis, size in enumerate(() if input.container else input.sizes or ()):
        # The caller has checked that arguments agree on a size that they share.
        if isinstance(size, str) and not builder.sizes.is_defined(size):
            builder.sizes.define(size, builder.sizes.read_axis(new, axis, of_input=True))
    return LoopTensor(held_as(old.type, input.name), new)


def _lower_function(function: FuncOp, library: KernelDeclarations) -> FuncOp:
    signature = functions.signature_of(function)
    block = Block(arg_types=[builtin_type(spec_of(argument)) for argument in function.args])
    builder = LoopBuilder(block, library, _lower_op)
    arguments = list(map(partial(_lower_argument, builder), function.args, block.args, signature.inputs))
    for argument, input in zip(function.args, signature.inputs):
        for own, assumed in zip(input.sizes or (), held_as(argument.type, input.name).shape):
            builder.sizes.assume_equal(symbol(own) if isinstance(own, str) else own, assumed)
    outputs = builder.lower_block(function.body.block, arguments)
    specs = list(map(spec_of, function.function_type.outputs))
    block.add_op(done := ReturnOp(*(builder.conform(y, spec, ()) for y, spec in zip(outputs, specs))))
    block.insert_ops_before(builder.sizes.prologue, block.first_op or done)

    builder.finish_weights()
    weight_tags = [{functions.WEIGHT: ArgumentData(weight)} for weight in builder.weights]
    lowered = FuncOp(
        function.sym_name.data,
        (block.arg_types, done.operand_types),
        Region(block),
        function.sym_visibility,
        arg_attrs=functions.tags_attr([*map(_input_tags, signature.inputs), *weight_tags]),
        res_attrs=functions.tags_attr([_tags(name, y.spec) for name, y in zip(signature.outputs, outputs)]),
    )
    lowered.location = function.location
    lowered.attributes.update(function.attributes)
    return lowered


def lower_graphs(graphs: Iterable[FuncOp], module: ModuleOp) -> list[FuncOp]:
    library, lowered = KernelDeclarations(module), {}
    for graph in graphs:
        check_runnable(graph)
        _check_targets(graph)
        ctrl.drop_edges(graph)
        erase_dead_ops(graph)
        apply_patterns(graph, [narrow_floats_widen, composite_is_its_parts, split_of_a_slice_is_a_slice])
        with errors_in(graph):
            lowered[graph] = _lower_function(graph, library)
    # A call is lowered by the sizes of its callee, so all stay graphs until here.
    for graph, function in lowered.items():
        Rewriter.replace_op(graph, function)
    for function in lowered.values():
        erase_dead_ops(function)
    hand_down_weights(list(lowered.values()))
    return list(lowered.values())


@define_pass("convert-nn-to-linalg")
class ConvertNnToLinalg(ModulePass):
    """Lower `nn` to linalg on tensors. Sizes become index values, and weights become arguments."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        lower_graphs(filter(needs_lowering, functions.defined_functions(op)), op)
