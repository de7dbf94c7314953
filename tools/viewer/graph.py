"""A module at any level as boxes, edges and frames.

What would crowd the picture joins the boxes that use it: constants, buffers and their views, and the fill before a
reduction. Arithmetic on sizes is left out, with its guards. A loop over scalars is one box, and a native kernel is
part of its calls.
"""

from __future__ import annotations

from collections import ChainMap, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from xdsl.dialects import arith, cf, memref, scf, tensor
from xdsl.dialects.builtin import IndexType, MemRefType, ModuleOp, TensorType
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.dialects.linalg.ops import FillOp, GenericOp
from xdsl.ir import Operation, Region, SSAValue
from xdsl.irdl import IRDLOperation
from xdsl.traits import IsTerminator

from netwright.dialects import ctrl, nn
from netwright.ir.functions import CPU, WEIGHT, argument_tags, input_name, is_private, output_names
from netwright.ir.op import GraphOp
from netwright.loops.nests import VIEW_OPS, buffer_of
from netwright.tools.viewer.buffers import Writes, arena_of
from netwright.tools.viewer.cards import Card, constant_text, op_card, op_title, operand_roles, place_text, shape_text
from netwright.tools.viewer.loop_flow import LOOPS, carried_by, data_arguments, loop_flow

_CONSTANTS = (nn.ConstantOp, arith.ConstantOp)
_STORAGE = (tensor.EmptyOp, memref.AllocOp, memref.AllocaOp, memref.ViewOp, *VIEW_OPS)
_DIMS = (tensor.DimOp, memref.DimOp)


@dataclass(frozen=True)
class Frame:
    """Around a function or a region."""

    key: Hashable
    title: str
    parent: Frame | None


@dataclass(eq=False)
class Box:
    key: tuple[Hashable, ...]
    """An op or a function's name, and then which of its arguments or results the box is, if any."""
    card: Card
    frame: Frame | None
    ops: list[Operation]
    """Those that it stands for, its own first."""
    values: Sequence[SSAValue]


class Edge(NamedTuple):
    source: Box
    target: Box
    kind: Literal["data", "control", "carried"] = "data"


@dataclass
class Graph:
    boxes: list[Box] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)


def graph_of(module: ModuleOp, names: Mapping[SSAValue, str]) -> Graph:
    builder = _Builder(module, names)
    return Graph(builder.boxes, list(dict.fromkeys(builder.edges)))


def is_kernel(function: FuncOp) -> bool:
    return function.is_declaration or (
        CPU in function.attributes and not any(isinstance(op, CallOp) for op in function.walk())
    )


def _is_arithmetic(op: Operation) -> bool:
    is_scalar = not any(isinstance(type, TensorType | MemRefType) for type in op.result_types)
    return isinstance(op, cf.AssertOp) or (op.dialect_name() in ("arith", "math") and is_scalar)


def is_minor(op: Operation) -> bool:
    """Whether it only serves the ops that work on arrays."""
    is_terminator = op.has_trait(IsTerminator, value_if_unregistered=False)
    return isinstance(op, (*_CONSTANTS, *_STORAGE, *_DIMS, memref.DeallocOp)) or _is_arithmetic(op) or is_terminator


def _is_opened(op: Operation) -> bool:
    """Whether the regions of `op` are drawn: they are if they work on whole arrays."""
    if not op.regions or op.dialect_name() == "linalg":
        return False
    return any(
        isinstance(inner, GraphOp | CallOp | FuncOp)
        or inner.dialect_name() == "linalg"
        or any(isinstance(type, TensorType | MemRefType) for type in inner.result_types)
        for inner in op.walk()
    )


def _nest_started_by(fill: FillOp) -> GenericOp | None:
    nest = fill.next_op
    while isinstance(nest, (*_CONSTANTS, *_STORAGE)):
        nest = nest.next_op
    if not isinstance(nest, GenericOp) or not all(result.has_one_use() for result in fill.results):
        return None
    return nest if tuple(nest.outputs) == tuple(fill.results or fill.outputs) else None


def _region_names(op: Operation) -> list[str]:
    names = [name for name, _ in op.get_irdl_definition().regions] if isinstance(op, IRDLOperation) else []
    if len(names) != len(op.regions):
        return [f"region {index}" for index in range(len(op.regions))]
    return [name.removesuffix("_region") for name in names]


class _Builder:
    def __init__(self, module: ModuleOp, names: Mapping[SSAValue, str]) -> None:
        self._names = names
        self.boxes: list[Box] = []
        self.edges: list[Edge] = []
        self._writes = Writes(module)
        self._origins = ChainMap[SSAValue, Sequence[Box]]()
        """The boxes that a value comes from, or that last wrote a buffer."""
        self._views = defaultdict[SSAValue, list[SSAValue]](list)
        self._fills: dict[Operation, list[Operation]] = {}
        self._weights: set[SSAValue] = set()
        self._sizes: set[SSAValue] = set()
        self._is_framed = sum(isinstance(op, FuncOp) and not is_kernel(op) for op in module.ops) > 1
        self._region(module.body, None)

    def _sources(self, values: Iterable[SSAValue]) -> list[Box]:
        found: list[Box] = []
        for value in values:
            buffer = buffer_of(value)
            found += self._origins.get(buffer) or self._origins.get(arena_of(buffer), ())
            found += [box for view in self._views.get(buffer, ()) for box in self._origins.get(view, ())]
        return found

    def _connect(self, sources: Iterable[Box], box: Box) -> None:
        self.edges += [Edge(source, box) for source in sources if source is not box]

    def _add(self, box: Box, reads: Iterable[SSAValue], makes: Iterable[SSAValue]) -> Box:
        self.boxes.append(box)
        self._connect(self._sources(reads), box)
        for buffer in map(buffer_of, makes):
            self._origins[buffer] = [box]
            self._origins.update(dict.fromkeys(self._views.get(buffer, ()), ()))
        return box

    def _region(self, region: Region, frame: Frame | None) -> list[Operation]:
        """Draw all but the terminators that leave the region, and give those."""
        exits = []
        for op in (op for block in region.blocks for op in block.ops):
            if op.has_trait(IsTerminator, value_if_unregistered=False) and not op.successors:
                exits.append(op)
            elif isinstance(op, FuncOp):
                self._function(op, frame)
            elif isinstance(op, ctrl.NodeOp):
                self._control_node(op, frame)
            elif _is_opened(op):
                self._opened(op, frame)
            elif not self._leave_out(op):
                box = self._op(op, frame)
                for argument in (argument for block in op.successors for argument in block.args):
                    self._origins[argument] = [*self._origins.get(argument, ()), box]
        return exits

    def _leave_out(self, op: Operation) -> bool:
        if isinstance(op, memref.ViewOp):
            self._views[op.source].append(op.result)
        if isinstance(op, _DIMS) or (_is_arithmetic(op) and self._sizes.issuperset(op.operands)):
            self._sizes.update(op.results)
            return True
        if isinstance(op, FillOp) and (nest := _nest_started_by(op)):
            self._fills[nest] = [op]
            return True
        return isinstance(op, (*_CONSTANTS, *_STORAGE, memref.DeallocOp))

    def _joined(self, values: Iterable[SSAValue]) -> Iterator[Operation]:
        """The constants and the storage behind `values`."""
        for value in values:
            while isinstance(value.owner, VIEW_OPS):
                yield value.owner
                value = value.owner.operands[0]
            if isinstance(value.owner, (*_CONSTANTS, *_STORAGE)):
                yield value.owner

    def _constants(self, values: Iterable[SSAValue], roles: Iterable[str]) -> Iterator[str]:
        for value, role in zip(values, roles):
            if buffer_of(value) in self._weights:
                yield constant_text(value, "weight")
            elif isinstance(value.owner, _CONSTANTS) and not isinstance(value.type, IndexType):
                yield constant_text(value, role)

    def _op(self, op: Operation, frame: Frame | None) -> Box:
        callee = self._writes.callee(op)
        own = [*op.walk(), *self._fills.get(op, ())]
        inner = set(own)
        reads = list(dict.fromkeys(value for each in own for value in each.operands if value.owner not in inner))
        joined = list(dict.fromkeys(self._joined(reads)))
        # A view may take its sizes from data. Its source is the buffer, which is among the reads already.
        sizes = [value for each in joined for value in each.operands if isinstance(value.type, IndexType)]
        kernel = list(callee.walk()) if callee and is_kernel(callee) else []
        made = [*op.results, *self._writes.of(op)]
        shown = [value for value in made if value.first_use] or made
        if op.regions:
            shaped = [value for value in reads if isinstance(value.type, TensorType | MemRefType)]
            constants = self._constants(shaped, ["constant"] * len(shaped))
        else:
            constants = self._constants(op.operands, operand_roles(op))
        flow = loop_flow(op, self._names) if isinstance(op, LOOPS) else ()
        card = op_card(op, constants, shown, [*own[1:], *kernel], callee, flow)
        return self._add(Box((op,), card, frame, [*own, *joined, *kernel], made), [*reads, *sizes], made)

    def _function(self, function: FuncOp, frame: Frame | None) -> None:
        if is_kernel(function):
            return
        symbol = function.sym_name.data
        place = place_text(function)
        title = "private " * is_private(function) + f"@{symbol}" + f" on {place}" * bool(place)
        frame = Frame(symbol, title, frame) if self._is_framed else frame
        for argument, tags in zip(function.args, argument_tags(function)):
            if WEIGHT in tags:
                self._weights.add(argument)
            elif CPU in function.attributes:
                self._sizes.add(argument)
            else:
                card = Card("input", "port", input_name(argument, tags), shapes=(shape_text(argument.type),))
                self._add(Box((symbol, "input", argument.index), card, frame, [function], [argument]), [], [argument])
        for number, exit in enumerate(self._region(function.body, frame)):
            for index, (name, value) in enumerate(zip(output_names(function), exit.operands)):
                constants = tuple(self._constants([value], ["constant"]))
                card = Card("output", "port", name, constants=constants, shapes=(shape_text(value.type),))
                self._add(Box((symbol, number, index), card, frame, [exit, *self._joined([value])], []), [value], [])

    def _control_node(self, node: ctrl.NodeOp, frame: Frame | None) -> None:
        """Control edges run from the last ops of one node to the first of the next."""
        first_box, first_edge = len(self.boxes), len(self.edges)
        self._region(node.body, inside := Frame(node, node.name, frame))
        for result, value in zip(node.values, node.yielded.operands):
            self._origins[result] = self._sources([value])
        if len(self.boxes) == first_box:
            card = op_card(node, self._constants(node.yielded.operands, operand_roles(node.yielded)), node.values, [])
            self._add(Box((node,), card, inside, [], node.results), node.yielded.operands, node.values)
        boxes = self.boxes[first_box:]
        for box in boxes:
            box.ops += [node, node.yielded]
        if len(boxes) == 1:
            boxes[0].frame = frame
        own = set(boxes)
        within = [edge for edge in self.edges[first_edge:] if edge.source in own and edge.kind != "carried"]
        followers, leaders = {edge.target for edge in within}, {edge.source for edge in within}
        earlier = self._sources(node.after)
        self.edges += [Edge(source, box, "control") for source in earlier for box in boxes if box not in followers]
        self._origins[node.token] = [box for box in boxes if box not in leaders]

    def _opened(self, op: Operation, frame: Frame | None) -> None:
        """The regions come first, and the op's own box takes what they yield."""
        is_loop, written = isinstance(op, LOOPS), self._writes.of(op)
        outer = Frame(op, op_title(op), frame)
        given, carried, exits, results = list(op.operands), list[Box](), list[Operation](), list[Box]()
        for index, (name, region) in enumerate(zip(_region_names(op), op.regions)):
            inside = Frame((op, index), name, outer) if len(op.regions) > 1 else outer
            if not is_loop:
                self._origins = self._origins.new_child()  # One branch does not see what the other writes.
            arguments = self._arguments(op, region, given, inside)
            carried += arguments if is_loop and not index else []
            ends = self._region(region, inside)
            given = [value for end in ends for value in end.operands]
            exits += ends
            results += self._sources([*given, *written])
            if not is_loop:
                self._origins = self._origins.parents
        taken = max((len(data_arguments(region)) for region in op.regions), default=0)
        reads = op.operands[: len(op.operands) - taken]
        made = [*op.results, *written]
        yielded = [value for exit in exits for value in exit.operands]
        constants = self._constants([*reads, *yielded], [*operand_roles(op)[: len(reads)], *["yields"] * len(yielded)])
        card = op_card(op, constants, made, [], flow=loop_flow(op, self._names) if is_loop else ())
        ops = [op, *exits, *self._joined([*op.operands, *yielded])]
        box = self._add(Box((op,), card, outer, ops, made), reads, made)
        self._connect(results, box)
        for argument, each in zip(carried, carried_by(op) if is_loop else ()):
            self.edges += [Edge(x, argument, "carried") for x in self._sources([each.next]) if x is not argument]

    def _arguments(self, op: Operation, region: Region, given: Sequence[SSAValue], frame: Frame) -> list[Box]:
        """A box for each argument of `region`. They take the last of the `given` values."""
        arguments = data_arguments(region)
        self._sizes.update(region.block.args[:1] if isinstance(op, scf.ForOp) else ())
        boxes = []
        for index, argument in enumerate(arguments):
            start = given[index - len(arguments) :][:1] if len(given) >= len(arguments) else []
            constants = tuple(self._constants(start, ["from"]))
            title = "carried" if isinstance(op, LOOPS) else "argument"
            card = Card(title, "port", "", (f"%{self._names[argument]}",), constants, (shape_text(argument.type),))
            boxes.append(
                self._add(
                    Box((op, op.get_region_index(region), index), card, frame, [op], [argument]), start, [argument]
                )
            )
        return boxes
