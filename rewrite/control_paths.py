"""Paths of data and control edges through ops that are about to go."""

from collections.abc import Container, Iterable

from xdsl.ir import Block, Operation

from netwright.dialects import ctrl

_SHORT = 8


def blocks_with(root: Operation, kind: type[Operation]) -> list[Block]:
    """The blocks that hold an op of `kind`, inner ones first."""
    blocks = (block for op in root.walk(region_first=True) for region in op.regions for block in region.blocks)
    return [block for block in blocks if any(isinstance(op, kind) for op in block.ops)]


def predecessors(op: Operation) -> list[Operation]:
    return list(dict.fromkeys([*ctrl.data_producers(op), *ctrl.control_predecessors(op)]))


class Bridges:
    """Finds the ops that stay and that have a path into given ops which runs through `gone` ops alone."""

    def __init__(self, block: Block, gone: Container[Operation]) -> None:
        # Copying each op's whole answer would be quadratic along a chain, and so would searching the chain
        # for each question. So short answers are copied, and long ones are referred to.
        self._sources: dict[Operation, dict[Operation, None]] = {}
        for op in block.ops:
            if op in gone:
                sources: dict[Operation, None] = {}
                for earlier in predecessors(op):
                    known = self._sources.get(earlier)
                    sources |= known if known is not None and len(known) <= _SHORT else {earlier: None}
                self._sources[op] = sources

    def behind(self, ops: Iterable[Operation]) -> list[Operation]:
        """Each of `ops` that stays, and for each that goes, the nearest ops before it that stay."""
        ops = list(ops)
        # Many questions may lead into one chain, so the first long answer on the way is kept. That costs
        # no more than this question does.
        referred = (source for op in ops for source in self._sources.get(op, ()) if source in self._sources)
        if (link := next(referred, None)) is not None:
            self._sources[link] = dict.fromkeys(self._search([link]))
        return self._search(ops)

    def _search(self, ops: list[Operation]) -> list[Operation]:
        found, pending = [], list(dict.fromkeys(ops))
        seen = set(pending)
        for op in pending:
            if op not in self._sources:
                found.append(op)
                continue
            unseen = [source for source in self._sources[op] if source not in seen]
            seen.update(unseen)
            pending += unseen
        return found
