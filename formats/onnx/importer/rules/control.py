"""If, Loop and Scan."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import onnx
from xdsl.ir import Operation, Region, SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.control import yielded_specs
from netwright.dialects.nn.movement import with_size
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.container_contents import Contents
from netwright.formats.onnx.importer.graphs import import_subgraph
from netwright.formats.onnx.importer.kept_nodes import has_ops
from netwright.formats.onnx.importer.known_values import NeedsBinding
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules.positions import row
from netwright.formats.onnx.importer.rules.sequences import as_optional, concatenated, inserted, unwrapped
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.params import normalize_axis
from netwright.ir.sizes import Size, maximum, symbols_in
from netwright.ir.types import TensorSpec, spec_of
from netwright.runtime.arrays import I64, Container
from netwright.support import limits
from netwright.support.errors import NetwrightError


def _is_known_true(node: Node, value: SSAValue | None) -> bool:
    return value is None or (value in node.known and bool(node.known[value].all()))


def _when_run(node: Node, graph: onnx.GraphProto, inputs: Sequence[Value] = ()) -> list[SSAValue]:
    """A subgraph that may never run, or only on other sizes, is wrong only once a run finds it so."""
    try:
        return import_subgraph(node, graph, inputs)
    except (NeedsBinding, limits.LimitExceeded):
        raise
    except NetwrightError as error:
        need = NeedsBinding(error.message)
        need.where = error.where
        raise need from None


def _yielded(region: Region) -> Sequence[SSAValue]:
    return region.block.last_op.operands if region.block.last_op else ()


def _require_same_kinds(first: Sequence[TensorSpec], second: Sequence[TensorSpec], what: str) -> None:
    require(len(first) == len(second), f"{what} in number")
    for index, (a, b) in enumerate(zip(first, second)):
        require((a.dtype, a.container) == (b.dtype, b.container), f"{what} in type: value {index} is {a} and {b}")
        if a.rank != b.rank:
            raise NeedsBinding(f"{what} in rank: value {index} has {a.rank} and {b.rank}")


@onnx_import("If", keep=False)
def if_(node: Node) -> Sequence[Value]:
    graphs = [node.attribute(name) for name in ("then_branch", "else_branch")]
    (condition,) = node.emit(Term(node[0]).reshape())
    if condition in node.known:
        return import_subgraph(node, graphs[0 if node.known[condition] else 1], [])
    return _branches(node, condition, *(partial(_when_run, graph=graph) for graph in graphs))


def _branches(node: Node, condition: Value, *builds: Callable[[Node], Sequence[Value]]) -> list[SSAValue]:
    mark = len(node.scope.shared.new_symbols)
    branches = [node.region([], build) for build in builds]
    inner_symbols, contents = node.scope.shared.new_symbols[mark:], node.known.contents
    then, otherwise = (yielded_specs(branch) for branch in branches)
    _require_same_kinds(then, otherwise, "the results of the branches differ")
    pairs = [pair for a, b in zip(then, otherwise) for pair in zip(a.shape, b.shape)]
    shapes = [a if a == b else node.fresh_size("branch") for a, b in pairs]
    new_sizes = [size for size, (a, b) in zip(shapes, pairs) if a != b]
    results = node.emit(nn.IfOp(condition, regions=branches, shapes=shapes if new_sizes else (), new_sizes=new_sizes))
    for result, a, b in zip(results, *map(_yielded, branches)):
        contents[result] = contents[a].joined(contents[b]).outside(inner_symbols)
    return results


@dataclass(frozen=True)
class _Body:
    region: Region
    varying: list[Size]
    """The sizes of carried values that change from one iteration to the next."""
    contents: list[Contents]
    """What the carried sequences and optionals may hold."""

    def results(self, node: Node, loop: Operation) -> list[SSAValue]:
        results = node.emit(loop)
        node.known.contents.update(zip(results, self.contents))
        return results


def _carrying_body(
    node: Node,
    initial: Sequence[SSAValue],
    build: Callable[..., Sequence[Value]],
    mark: int,
    skip: int = 0,
    stacks: int = 0,
) -> _Body:
    """A body whose arguments fit both the initial and the yielded values.

    The sizes that are named from `mark` on are the loop's own. `skip` values are yielded before the carried ones.
    The last `stacks` values are sequences that the body only adds to, which saves one attempt at the body, and so at
    all the loops inside it.
    """
    known, symbols = node.known.contents, node.scope.shared.new_symbols
    specs, contents = [spec_of(x) for x in initial], [known[x].outside(()) for x in initial]
    varying: list[Size] = []

    def attempt(inner: Node, *carried: SSAValue) -> Sequence[Value]:
        known.update(zip(carried, contents))
        return build(inner, *carried)

    while True:
        body, count, read = node.region(specs, attempt), len(varying), contents[: len(contents) - stacks]
        updated = _yielded(body)[skip : skip + len(specs)]
        require(len(updated) == len(specs), "the body gives too few outputs")
        _require_same_kinds(specs, list(map(spec_of, updated)), "the carried values change")
        for index, (spec, new) in enumerate(zip(specs, map(spec_of, updated))):
            shape = [a if a == b or a in varying else node.fresh_size("carried") for a, b in zip(spec.shape, new.shape)]
            varying += [size for size, old in zip(shape, spec.shape) if size != old]
            specs[index] = spec.with_shape(shape)
        contents = [old.joined(known[new].outside(symbols[mark:])) for old, new in zip(contents, updated)]
        if len(varying) == count and contents[: len(read)] == read:
            return _Body(body, varying, contents)
        body.drop_all_references()


def _empty_stacks(node: Node, rows: Sequence[TensorSpec]) -> list[SSAValue]:
    """Rows whose number or shape only the run will know are gathered in sequences."""
    require(not any(spec.container for spec in rows), "only tensors can be stacked")
    stacks = node.emit([nn.SequenceOp(of=spec.dtype) for spec in rows])
    node.known.contents.update(dict.fromkeys(stacks, Contents(is_empty=True)))
    return stacks


def _appended(node: Node, stacks: Sequence[SSAValue], rows: Sequence[Value]) -> list[SSAValue]:
    return [inserted(node, stack, row) for stack, row in zip(stacks, node.emit(rows), strict=True)]


def _stacked(node: Node, stack: SSAValue) -> SSAValue:
    shape = (0, *(size or 0 for size in node.known.contents[stack].shape or ()))
    has_rows = nn.LessOp(nn.constant(0, I64), nn.SequenceLengthOp(stack))
    return _branches(
        node,
        has_rows,
        lambda inner: [concatenated(inner, stack, 0, new_axis=True)],
        lambda inner: [Term.of(0, spec_of(stack).dtype).broadcast(*shape)],
    )[0]


def counted_loop(
    node: Node, trips: Size, initial: Sequence[Value], step: Callable[..., Sequence[Value]]
) -> list[SSAValue]:
    """`step(inner node, counter, *carried)` gives the next carried values, and then the values to stack.

    What `step` reads from outside must have gone through `node.emit`.
    """
    starts, mark = node.emit(initial), len(node.scope.shared.new_symbols)
    counter, count = node.fresh_size("step"), len(starts)

    def loop_of(body: _Body, starts: Sequence[SSAValue]) -> list[SSAValue]:
        loop = nn.LoopOp(*starts, regions=[body.region], trips=[trips], counter=[counter], new_sizes=body.varying)
        return body.results(node, loop)

    def gathering(inner: Node, *carried: SSAValue) -> Sequence[Value]:
        outputs = step(inner, counter, *carried[:count])
        return [*outputs[:count], *_appended(inner, carried[count:], outputs[count:])]

    body = _carrying_body(node, starts, lambda inner, *carried: step(inner, counter, *carried), mark)
    rows, inner_symbols = yielded_specs(body.region)[count:], node.scope.shared.new_symbols[mark:]
    if all(symbols_in(size).isdisjoint(inner_symbols) for spec in rows for size in spec.shape):
        return loop_of(body, starts)
    body.region.drop_all_references()
    starts += _empty_stacks(node, rows)
    results = loop_of(_carrying_body(node, starts, gathering, mark, stacks=len(rows)), starts)
    return [*results[:count], *(_stacked(node, stack) for stack in results[count:])]


class _MayStopEarly(NetwrightError):
    pass


def _run_body(node: Node, graph: onnx.GraphProto, count: Value, carried: Sequence[SSAValue]) -> list[SSAValue]:
    """The condition, the carried values and the rows. Older exporters make vectors of the counter and the condition."""
    shapes = ((1,) if info.type.tensor_type.shape.dim else () for info in graph.input)
    given = [x.reshape(*shape) for x, shape in zip((Term(count), Term.of(True)), shapes)]
    again, *outputs = _when_run(node, graph, [*given, *carried])
    # A body that takes an optional may give what that holds.
    pairs = zip(carried, outputs)
    updated = [as_optional(node, new) if Container.OPTIONAL in spec_of(old).container else new for old, new in pairs]
    return [again, *updated, *outputs[len(carried) :]]


def _gathers_rows(node: Node, ops: Sequence[Operation]) -> bool:
    return any(isinstance(op, nn.SequenceOp) for op in ops)


@onnx_import("Loop", takes_containers=True, keep=_gathers_rows)
def loop(node: Node) -> Sequence[Value]:
    graph, given = node.attribute("body"), [node[index] for index in range(2, len(node.inputs))]
    require(len(graph.input) == len(given) + 2, f"the body must take {len(given) + 2} inputs")
    require(len(graph.output) > len(given), "the body gives too few outputs")
    require(node.optional(0) or node.optional(1), "the loop has neither a trip count nor a condition, and never ends")
    pairs = zip(given, graph.input[2:])
    initial = [as_optional(node, x) if info.type.HasField("optional_type") else x for x, info in pairs]
    results = _loop(node, graph, initial)
    is_plain = (info.type.WhichOneof("value") in ("tensor_type", "sequence_type") for info in graph.output[1:])
    return [unwrapped(node, result) if plain else result for result, plain in zip(results, is_plain)]


def _loop(node: Node, graph: onnx.GraphProto, initial: Sequence[SSAValue]) -> list[SSAValue]:
    def step(inner: Node, counter: Size, *carried: SSAValue) -> Sequence[Value]:
        again, *outputs = _run_body(inner, graph, Term.of(counter), carried)
        # Without a condition input, the loop ignores the condition that its body gives.
        if node.optional(1) and not _is_known_true(inner, again):
            raise _MayStopEarly("the loop may stop early")
        return outputs

    if node.optional(0) and _is_known_true(node, node.optional(1)):
        with suppress(_MayStopEarly):
            (trips,) = node.signed_sizes_of(Term(node[0]).reshape())
            return counted_loop(node, maximum(trips, 0), initial, step)
    return _conditional_loop(node, graph, initial)


def _conditional_loop(node: Node, graph: onnx.GraphProto, initial: Sequence[SSAValue]) -> list[SSAValue]:
    """A while loop, which carries its counter too."""
    (limit,) = node.emit(Term(node[0]).reshape()) if node.optional(0) else [None]
    size = len(initial)

    def within_limit(condition: Value, count: Value) -> Value:
        condition = Term(condition).reshape()
        return nn.AndOp(condition, nn.LessOp(count, limit)) if limit else condition

    def trial(inner: Node, count: Value, *carried: SSAValue) -> Sequence[Value]:
        inner.known.contents.update((new, node.known.contents[old].outside(())) for new, old in zip(carried, initial))
        return _run_body(inner, graph, count, carried)

    def step(inner: Node, count: Value, *carried: SSAValue) -> Sequence[Value]:
        again, *outputs = _run_body(inner, graph, count, carried[:size])
        following = nn.AddOp(count, nn.constant(1, I64))
        condition = within_limit(again if node.optional(1) else nn.constant(True), following)
        return [condition, following, *outputs[:size], *_appended(inner, carried[size:], outputs[size:])]

    starts = node.emit([nn.constant(0, I64), *initial])
    if len(graph.output) > size + 1:
        # A first import of the body tells the types of the rows.
        first = node.region([spec_of(start) for start in starts], trial)
        starts += _empty_stacks(node, yielded_specs(first)[size + 1 :])
        first.drop_all_references()
    (condition,) = node.emit(within_limit(node.optional(1) or nn.constant(True), starts[0]))
    body = _carrying_body(node, starts, step, len(node.scope.shared.new_symbols), skip=1, stacks=len(starts) - size - 1)
    _, *results = body.results(node, nn.WhileOp(condition, *starts, regions=[body.region], new_sizes=body.varying))
    return [*results[:size], *(_stacked(node, stack) for stack in results[size:])]


def _scan(node: Node, operands: Sequence[Value], directions: Sequence[int]) -> list[Value]:
    graph, count = node.attribute("body"), node.attribute("num_scan_inputs")
    require(0 < count <= len(operands) == len(graph.input), "num_scan_inputs or the body does not fit the inputs")
    states, sequences = operands[:-count], operands[-count:]
    listed = node.attribute("scan_input_axes", [0] * count)
    require(len(listed) == len(directions or listed) == count, "each scan input needs one axis and one direction")
    axes = [normalize_axis(axis, spec_of(x).rank) for axis, x in zip(listed, sequences)]
    trips = spec_of(sequences[0]).shape[axes[0]]
    # The reshape refuses a sequence of another length.
    inputs = node.emit([Term(x).reshape(*with_size(spec_of(x).shape, axis, trips)) for x, axis in zip(sequences, axes)])

    def step(inner: Node, counter: Size, *carried: Value) -> Sequence[Value]:
        indices = (trips - 1 - counter if backwards else counter for backwards in directions or [0] * count)
        return _when_run(inner, graph, [*carried, *map(row, inputs, indices, axes)])

    results: list[Value] = list(counted_loop(node, trips, states, step))
    stacked = len(results) - len(states)
    output_axes, flips = (node.attribute(f"scan_output_{name}", [0] * stacked) for name in ("axes", "directions"))
    require(len(output_axes) == len(flips) == stacked, "each scan output needs one axis and one direction")
    for index, (axis, backwards) in enumerate(zip(output_axes, flips), len(states)):
        y = Term(results[index]).reversed(0) if backwards else results[index]
        perm = list(range(1, spec_of(y).rank))
        perm.insert(normalize_axis(axis, spec_of(y).rank), 0)
        results[index] = nn.TransposeOp(y, perm=perm) if perm[0] else y
    return results


@onnx_import("Scan", keep=has_ops)
def scan(node: Node) -> Sequence[Value]:
    if node.opset >= 9:
        return _scan(node, node.operands, node.attribute("scan_input_directions", []))
    # In opset 8 every input and output has a batch axis first.
    require(node.optional(0) is None, "sequence_lens is not supported")
    operands, directions = [node[index] for index in range(1, len(node.inputs))], node.attribute("directions", [])
    return counted_loop(
        node,
        node.spec(1).shape[0],
        [],
        lambda inner, item: _scan(inner, inner.emit([row(x, item) for x in operands]), directions),
    )
