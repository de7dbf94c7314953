"""A graph as plain data, which is cheap to edit. Its types follow from its leaves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from math import prod
from typing import Any, TypeAlias

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Block, Operation, Region, SSAValue

from netwright.dialects import nn
from netwright.ir.op import GraphOp, require
from netwright.ir.semantics import inference, rebuilt
from netwright.ir.types import TensorSpec, spec_of
from netwright.ir.verify import verify
from netwright.runtime.arrays import Array
from netwright.support.errors import NetwrightError

Ref: TypeAlias = tuple[int, int]
"""A node's number, and which of its results."""


@dataclass(frozen=True, eq=False)
class Leaf:
    """An input, or with `array` a constant."""

    spec: TensorSpec
    array: Array | None = None
    operands: tuple[Ref, ...] = ()

    @cached_property
    def constant(self) -> Operation | None:
        return None if self.array is None else nn.constant(self.array)

    @property
    def key(self) -> object:
        return self.spec, None if self.array is None else self.array.tobytes()


@dataclass(frozen=True)
class Applied:
    """An op. One that is not made from its parameters alone, such as one with regions, is copied from `template`."""

    kind: type[Operation]
    operands: tuple[Ref, ...]
    params: tuple[tuple[str, Any], ...] = ()
    template: Operation | None = None

    @property
    def key(self) -> object:
        return self

    def with_params(self, **changes: Any) -> "Applied":
        return replace(self, params=tuple((dict(self.params) | changes).items()))

    def build(self, operands: Sequence[SSAValue]) -> Operation:
        if self.template is None:
            return self.kind(*operands, **dict(self.params))
        if inference.of(self.template) and not self.template.regions:
            return rebuilt(self.template, *operands)
        read = _read_by(self.template)
        require([x.type for x in read] == [x.type for x in operands], "the op takes other types")
        return self.template.clone(dict(zip(read, operands)))


def _read_by(op: Operation) -> list[SSAValue]:
    return [x for inner in op.walk() for x in inner.operands if not op.is_ancestor(x.owner)]


@lru_cache(maxsize=2**14)
def _prototype(node: Applied, operands: tuple[TensorSpec, ...]) -> Operation | None:
    """The op on values of these specs, if it takes them. Copying it is quicker than inferring its types again."""
    try:
        op = node.build(Block(arg_types=[x.type for x in operands]).args)
        return op if all(map(spec_of, op.results)) else None
    except Exception:  # An op's inference may count on more than it checks.
        return None


@dataclass(frozen=True, eq=False)
class Sketch:
    nodes: Mapping[int, Leaf | Applied] = field(repr=False)
    outputs: tuple[Ref, ...]

    @staticmethod
    def of(function: FuncOp) -> "Sketch":
        """What the results of `function` depend on."""
        nodes: dict[int, Leaf | Applied] = {x.index: Leaf(spec_of(x)) for x in function.args}
        refs: dict[SSAValue, Ref] = {x: (x.index, 0) for x in function.args}
        *ops, end = function.body.block.ops
        for number, op in enumerate(ops, len(nodes)):
            operands = tuple(refs[x] for x in _read_by(op))
            if isinstance(op, nn.ConstantOp):
                nodes[number] = Leaf(spec_of(op), op.data.array)
            elif isinstance(op, GraphOp) and not (op.regions or op.attributes or op.plain_properties):
                nodes[number] = Applied(type(op), operands, tuple(op.params.items()))
            else:
                nodes[number] = Applied(type(op), operands, template=op)
            refs.update((result, (number, result.index)) for result in op.results)
        return Sketch(nodes, tuple(refs[x] for x in end.operands))

    def upstream(self, refs: Sequence[Ref]) -> dict[int, Leaf | Applied]:
        """The nodes that `refs` need, each after its operands."""
        ordered: dict[int, Leaf | Applied] = {}
        pending = [(number, False) for number, _ in reversed(refs)]
        while pending:
            number, is_ready = pending.pop()
            if is_ready:
                ordered[number] = self.nodes[number]
            elif number not in ordered:
                pending += [(number, True), *((x, False) for x, _ in reversed(self.nodes[number].operands))]
        return ordered

    @cached_property
    def live(self) -> dict[int, Leaf | Applied]:
        """An input that nothing reads stays if it names a size."""
        naming = [(n, 0) for n, node in self.nodes.items() if isinstance(node, Leaf) and not node.spec.is_static]
        return self.upstream([*self.outputs, *naming])

    @cached_property
    def leaves(self) -> dict[int, Leaf]:
        return {number: node for number, node in self.live.items() if isinstance(node, Leaf)}

    @cached_property
    def ops(self) -> dict[int, Applied]:
        return {number: node for number, node in self.live.items() if isinstance(node, Applied)}

    @cached_property
    def key(self) -> object:
        """Equal for equal graphs."""
        places = {number: place for place, number in enumerate(self.live)}

        def renumbered(refs: Sequence[Ref]) -> tuple[Ref, ...]:
            return tuple((places[number], index) for number, index in refs)

        nodes = (replace(node, operands=renumbered(node.operands)).key for node in self.live.values())
        return *nodes, renumbered(self.outputs)

    @cached_property
    def _inferred(self) -> tuple[dict[Ref, TensorSpec], int | None]:
        specs: dict[Ref, TensorSpec] = {}
        for number, node in self.live.items():
            if isinstance(node, Leaf):
                specs[number, 0] = node.spec
                continue
            require(all(x in specs for x in node.operands), "an op has lost a result")
            if (op := _prototype(node, tuple(specs[x] for x in node.operands))) is None:
                return specs, number
            specs.update(((number, result.index), spec_of(result)) for result in op.results)
        require(all(x in specs for x in self.outputs), "an op has lost a result")
        return specs, None

    @property
    def specs(self) -> dict[Ref, TensorSpec]:
        """Of the values before `misfit`."""
        return self._inferred[0]

    @property
    def misfit(self) -> int | None:
        """The first op that does not take its operands."""
        return self._inferred[1]

    @property
    def most_elements(self) -> int:
        return max((prod(n if isinstance(n, int) else 3 for n in x.shape) for x in self.specs.values()), default=0)

    @cached_property
    def is_degenerate(self) -> bool:
        """Worth a check, but its neighbours would show little."""
        arrays = (leaf.array.astype(np.float64) for leaf in self.leaves.values() if leaf.array is not None)
        return any(0 in spec.shape for spec in self.specs.values()) or not all((abs(x) < 1e8).all() for x in arrays)

    def is_valid(self) -> bool:
        try:
            verify(self.module())
        except NetwrightError:
            return False
        return True

    def with_nodes(self, changes: Mapping[int, Leaf | Applied]) -> "Sketch":
        return Sketch({**self.nodes, **changes}, self.outputs)

    def adding(self, node: Leaf | Applied) -> tuple["Sketch", Ref]:
        return self.with_nodes({len(self.nodes): node}), (len(self.nodes), 0)

    def module(self) -> ModuleOp:
        block, values = Block(), dict[Ref, SSAValue]()
        for number, node in self.live.items():
            if isinstance(node, Leaf) and node.array is None:
                values[number, 0] = block.insert_arg(node.spec.type, len(block.args))
                continue
            block.add_op(op := self._op(node, [values[x] for x in node.operands]))
            values.update(((number, result.index), result) for result in op.results)
        block.add_op(end := ReturnOp(*(values[x] for x in self.outputs)))
        return ModuleOp([FuncOp("main", (block.arg_types, end.operand_types), Region(block))])

    def _op(self, node: Leaf | Applied, operands: Sequence[SSAValue]) -> Operation:
        like = node.constant if isinstance(node, Leaf) else _prototype(node, tuple(map(spec_of, operands)))
        assert like is not None
        return like.clone(dict(zip(_read_by(like), operands)))
