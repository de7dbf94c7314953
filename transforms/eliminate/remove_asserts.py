"""Remove each assert with the ops that exist only to feed it, and bridge the paths that ran through them."""

from collections import Counter

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter
from xdsl.traits import IsTerminator

from netwright.dialects import ctrl, nn
from netwright.ir.effects import is_pure
from netwright.ir.functions import defined_functions
from netwright.rewrite.control_paths import Bridges
from netwright.rewrite.pass_registry import define_pass


def _has_no_other_effect(op: Operation) -> bool:
    if op.regions and op.dialect_name() in ("nn", "ctrl"):
        return all(_has_no_other_effect(child) for region in op.regions for child in region.ops)
    return isinstance(op, nn.AssertOp) or is_pure(op) or op.has_trait(IsTerminator)


def _holds_assert(op: Operation) -> bool:
    return any(isinstance(inner, nn.AssertOp) for inner in op.walk())


def _collect(block: Block, producers: dict[Operation, list[Operation]]) -> set[Operation]:
    """The asserts, and each producer all of whose data edges lead to collected ops."""
    open_edges = Counter(producer for op in block.ops for producer in producers[op])
    collected = [op for op in block.ops if not open_edges[op] and _holds_assert(op) and _has_no_other_effect(op)]
    for op in collected:
        for producer in producers[op]:
            open_edges[producer] -= 1
            # Sizes have no edges, so an op that defines one may be needed by any later op.
            if (
                not open_edges[producer]
                and _has_no_other_effect(producer)
                and not getattr(producer, "new_symbols", None)
            ):
                collected.append(producer)
    return set(collected)


def _is_one_op(node: ctrl.NodeOp) -> bool:
    """Any other node orders its own readers after all that it holds and reads, even without control edges."""
    body = node.body.block
    return len(body.ops) <= 2 and all(value.owner is body.first_op for value in node.yielded.operands)


def _remove_from(block: Block) -> None:
    producers = {op: ctrl.data_producers(op) for op in block.ops}
    removed = _collect(block, producers)
    bridges = Bridges(block, removed)
    edges = {op: bridges.behind(ctrl.control_predecessors(op)) for op in block.ops if op not in removed}
    for op in edges:
        if op.regions and _holds_assert(op):
            # The op stays for the sake of something else in it. It still waits for what its asserts read.
            for region in op.regions:
                _remove_from(region.block)
            still_read = set(ctrl.data_producers(op))
            edges[op] += [producer for producer in producers[op] if producer not in still_read]
    edges |= bridges.edges_of_new_nodes()

    bereft = {node for op in removed for node in ctrl.control_predecessors(op)}
    nodes = [op for op in edges if isinstance(op, ctrl.NodeOp) and (op.after or op in bereft)]
    for node in nodes:
        node.operands = []
    for op in reversed(producers):
        if op in removed:
            Rewriter.erase_op(op)
    ctrl.add_edges(edges)
    ctrl.unwrap_loose(filter(_is_one_op, nodes))


@define_pass("remove-asserts")
class RemoveAsserts(ModulePass):
    """Remove asserts and what only they need, keeping the order of all else. For inference."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in filter(_holds_assert, defined_functions(op)):
            for block in function.body.blocks:
                _remove_from(block)
