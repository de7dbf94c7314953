"""Paths of data and control edges through ops that are about to go."""

from collections.abc import Container, Iterable

from xdsl.ir import Block, Operation, Region
from xdsl.rewriter import InsertPoint, Rewriter

from netwright.dialects import ctrl

MOST_SOURCES = 128
"""Where more paths than this meet, they keep their meeting point, since each pair of ends would need an edge."""


def blocks_with(root: Operation, kind: type[Operation]) -> list[Block]:
    """The blocks that hold an op of `kind`, inner ones first."""
    blocks = (block for op in root.walk(region_first=True) for region in op.regions for block in region.blocks)
    return [block for block in blocks if any(isinstance(op, kind) for op in block.ops)]


def predecessors(op: Operation) -> list[Operation]:
    return list(dict.fromkeys([*ctrl.data_producers(op), *ctrl.control_predecessors(op)]))


class Bridges:
    """Finds the ops that stay and that have a path into given ops which runs through `gone` ops alone."""

    def __init__(self, block: Block, gone: Container[Operation]) -> None:
        self._sources: dict[Operation, list[Operation]] = {}
        self._crowded: dict[Operation, list[Operation]] = {}
        self._nodes: dict[Operation, Operation] = {}
        for op in block.ops:
            if op in gone:
                self._sources[op] = self._nearest(predecessors(op))
                if len(self._sources[op]) > MOST_SOURCES:
                    self._crowded[op], self._sources[op] = self._sources[op], [op]

    def _nearest(self, ops: Iterable[Operation]) -> list[Operation]:
        return list(dict.fromkeys(source for op in ops for source in self._sources.get(op, [op])))

    def _staying(self, ops: list[Operation]) -> list[Operation]:
        """An empty node takes the place of one that goes and is crowded."""
        for op in ops:
            if op in self._crowded and op not in self._nodes:
                self._nodes[op] = ctrl.NodeOp(regions=[Region(Block([ctrl.NodeYieldOp()]))])
                self._nodes[op].location = op.location
                Rewriter.insert_op(self._nodes[op], InsertPoint.before(op))
        return [self._nodes.get(op, op) for op in ops]

    def behind(self, ops: Iterable[Operation]) -> list[Operation]:
        """Each of `ops` that stays, and for each that goes, the nearest ops before it that stay."""
        return self._staying(self._nearest(ops))

    def edges_of_new_nodes(self) -> dict[Operation, list[Operation]]:
        """After the last question."""
        nodes, crowded = self._nodes, self._crowded
        return {nodes[op]: self._staying(crowded[op]) for op in reversed(crowded) if op in nodes}
