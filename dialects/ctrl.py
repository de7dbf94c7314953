"""Control edges: tokens that order ops which share no data.

    %t1, %d = ctrl.node after(%t0) {
      %0 = nn.relu %x
      ctrl.yield %0
    }

A node starts once the nodes of its tokens have finished, and its results are ready when it has finished.
Ops without control edges are not wrapped, and a pattern that rewrites inside a node cannot lose one.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Self

import numpy as np
from xdsl.ir import Attribute, Block, Dialect, Operation, ParametrizedAttribute, Region, SSAValue, TypeAttribute
from xdsl.irdl import (
    irdl_attr_definition,
    irdl_op_definition,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.traits import Commutative, RecursiveMemoryEffect

from netwright.ir.definition import register_dialect
from netwright.ir.op import InvalidOp, parse_defined_values
from netwright.ir.regions import RegionOp, RunRegion, TerminatorOp
from netwright.ir.traits import ControlNode
from netwright.runtime.arrays import Array


@irdl_attr_definition
class TokenType(ParametrizedAttribute, TypeAttribute):
    name = "ctrl.token"


@irdl_op_definition
class NodeYieldOp(TerminatorOp):
    """The results of a node. The custom syntax leaves out a yield of nothing."""

    name = "ctrl.yield"


@irdl_op_definition
class NodeOp(RegionOp):
    """Wraps any number of ops, so that control edges can lead to them and from them."""

    name = "ctrl.node"
    after = var_operand_def(TokenType)
    token = result_def(TokenType)
    values = var_result_def()
    body = region_def("single_block")
    traits = traits_def(RecursiveMemoryEffect(), Commutative(), ControlNode())

    def result_types_from_operands(self) -> list[Attribute]:
        if self.body.block.args or not isinstance(self.body.block.last_op, NodeYieldOp):
            raise InvalidOp("'ctrl.node': the body takes no arguments, and ends in ctrl.yield")
        types = list(self.yielded.operand_types)
        if TokenType() in types:
            raise InvalidOp("'ctrl.node': a token cannot leave the region that made it")
        return [TokenType(), *types]

    def verify_(self) -> None:
        super().verify_()
        if not all(isinstance(token.owner, NodeOp) and token.owner.parent is self.parent for token in self.after):
            raise InvalidOp("'ctrl.node': a control edge must come from a node in the same block")
        if any(not isinstance(use.operation, NodeOp) for use in self.token.uses):
            raise InvalidOp("'ctrl.node': only another node may use the token")

    @property
    def yielded(self) -> Operation:
        assert self.body.block.last_op is not None
        return self.body.block.last_op

    def evaluate_regions(self, run: RunRegion, *tokens: Array) -> list[Array]:
        return [np.empty(0), *run(self.body)]

    def print(self, printer: Printer) -> None:
        if self.after:
            printer.print_string(" after")
            printer.print_operands(self.after)
        printer.print_op_attributes(self.attributes, print_keyword=True)
        printer.print_string(" ")
        printer.print_region(self.body, print_block_terminators=bool(self.values))

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        tokens = []
        if parser.parse_optional_keyword("after"):
            with parser.in_parens():
                tokens = parse_defined_values(parser)
        extra = parser.parse_optional_attr_dict_with_keyword()
        body = parser.parse_region(())
        if not isinstance(body.blocks[-1].last_op, NodeYieldOp):
            body.blocks[-1].add_op(NodeYieldOp())
        node = cls(*tokens, regions=[body])
        node.attributes.update(extra.data if extra else {})
        return node


CTRL = Dialect("ctrl", [NodeOp, NodeYieldOp], [TokenType])


def wrap(op: Operation) -> NodeOp:
    """`op` if it is a node, and otherwise a node that takes its place and holds it."""
    if isinstance(op, NodeOp):
        return op
    uses = [list(result.uses) for result in op.results]
    node = NodeOp(regions=[Region(Block([NodeYieldOp(*op.results)]))])
    node.location = op.location
    Rewriter.insert_op(node, InsertPoint.before(op))
    op.detach()
    Rewriter.insert_op(op, InsertPoint.before(node.yielded))
    for result, value, users in zip(op.results, node.values, uses):
        value.name_hint = result.name_hint
        for use in users:
            use.operation.operands[use.index] = value
    return node


def unwrap(node: NodeOp) -> None:
    """Put the body in the place of `node`, whose token must be unused."""
    for value, inner in zip(node.values, list(node.yielded.operands)):
        value.replace_all_uses_with(inner)
    Rewriter.erase_op(node.yielded)
    Rewriter.inline_block(node.body.block, InsertPoint.before(node))
    Rewriter.erase_op(node)


def unwrap_loose(nodes: Iterable[NodeOp]) -> None:
    """Unwrap those of `nodes` that have no control edge."""
    for node in nodes:
        if not node.after and node.token.first_use is None:
            unwrap(node)


def add_edges(predecessors: Mapping[Operation, Iterable[Operation]]) -> None:
    """Make each op wait for its predecessors, which come earlier in its block. No edge is doubled."""
    nodes: dict[Operation, NodeOp] = {}

    def node_of(op: Operation) -> NodeOp:
        if op not in nodes:
            nodes[op] = wrap(op)
        return nodes[op]

    for op, earlier in predecessors.items():
        if tokens := [node_of(other).token for other in earlier]:
            node_of(op).operands = list(dict.fromkeys([*node_of(op).after, *tokens]))


def drop_edges(root: Operation) -> None:
    """Leave only program order, which respects every edge, and is the order in which back ends run ops."""
    nodes = [op for op in root.walk() if isinstance(op, NodeOp)]
    for node in nodes:
        node.operands = []
    unwrap_loose(nodes)


def data_inputs(op: Operation) -> Sequence[SSAValue]:
    """The values from outside that `op`, or anything in its regions, reads."""
    inner = dict.fromkeys(op.walk())
    values = dict.fromkeys(operand for each in inner for operand in each.operands)
    return [value for value in values if not isinstance(value.type, TokenType) and _definer(value) not in inner]


def _definer(value: SSAValue) -> Operation | None:
    return value.owner.parent_op() if isinstance(value.owner, Block) else value.owner


def data_producers(op: Operation) -> list[Operation]:
    """The ops in the same block that have a data edge to `op`."""
    owners = dict.fromkeys(value.owner for value in data_inputs(op))
    return [owner for owner in owners if isinstance(owner, Operation) and owner.parent is op.parent]


def control_predecessors(op: Operation) -> list[Operation]:
    owners = (token.owner for token in op.after) if isinstance(op, NodeOp) else ()
    return [owner for owner in owners if isinstance(owner, Operation)]


register_dialect(CTRL)
