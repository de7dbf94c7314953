"""Whether two modules are the same graphs, whatever the order of their ops and the names of their values.

Ops are paired from the results backwards, which leaves no choice. Ops that no result needs are then paired
by a fingerprint of what they compute and of what uses them.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, BlockArgument, Operation, OpResult, SSAValue
from xdsl.traits import IsTerminator

from netwright.ir import functions
from netwright.ir.effects import is_pure
from netwright.ir.locations import where
from netwright.ir.structure import label


class _Difference(Exception):
    pass


def first_difference(a: ModuleOp, b: ModuleOp) -> str | None:
    """A description of the difference that is nearest to the results, or None if there is none."""
    left, right = ([op for op in module.ops if isinstance(op, FuncOp)] for module in (a, b))
    if len(left) != 1 or len(right) != 1:
        left, right = (sorted(ops, key=lambda op: op.sym_name.data) for ops in (left, right))
        names = [[op.sym_name.data for op in ops] for ops in (left, right)]
        if names[0] != names[1]:
            return f"the functions differ: {names[0]} against {names[1]}"
    others = [[op for op in module.ops if not isinstance(op, FuncOp)] for module in (a, b)]
    if len(others[0]) != len(others[1]):
        return f"there are {len(others[0])} ops outside functions against {len(others[1])}"
    try:
        _Pairing(a, b).pair_all([*zip(*others), *zip(left, right)])
    except _Difference as difference:
        return str(difference)
    return None


def _identity(op: Operation) -> Hashable:
    if not isinstance(op, FuncOp):
        return label(op)
    all_tags = (*functions.argument_tags(op), *functions.result_tags(op))
    unnamed = tuple(frozenset(item for item in tags.items() if item[0] != functions.NAME) for tags in all_tags)
    return op.name, op.function_type, unnamed, frozenset(op.attributes.items())


def _fingerprints(module: ModuleOp) -> dict[Operation, int]:
    """Equal for ops that a pairing could match: a hash of all that leads to an op, and of all it leads to."""
    ops = list(module.walk())
    upstream: dict[Operation, int] = {}
    for op in ops:
        sources = ((upstream.get(v.op), v.index) if isinstance(v, OpResult) else _position(v) for v in op.operands)
        upstream[op] = hash((_identity(op) if op is not module else None, *sources))
    both: dict[Operation, int] = {}
    for op in reversed(ops):
        uses = ((both.get(use.operation, 0), use.index, result.index) for result in op.results for use in result.uses)
        inner = (both[child] for region in op.regions for block in region.blocks for child in block.ops)
        both[op] = hash((upstream[op], *sorted(uses), *sorted(inner)))
    return both


def _position(value: SSAValue) -> int:
    return value.index if isinstance(value, BlockArgument) else -1


def _describe(op: Operation) -> str:
    text = str(op).partition("\n")[0].removesuffix(" {")
    return f"{text[:300]}{'...' * (len(text) > 300)}" + (f"  ({place})" if (place := where(op)) else "")


class _Pairing:
    def __init__(self, a: ModuleOp, b: ModuleOp) -> None:
        self.fingerprints = _fingerprints(a) | _fingerprints(b)
        self.partners: dict[Operation | Block, Operation | Block] = {a.body.block: b.body.block}
        self.taken: set[Operation] = set()
        self.open_blocks: list[tuple[Block, Block]] = []

    def pair_all(self, pairs: Iterable[tuple[Operation, Operation]]) -> None:
        for pair in pairs:
            self.pair(*pair)
        while self.open_blocks:
            self.pair_leftovers(*self.open_blocks.pop())

    def differ(self, reason: str, a: Operation, b: Operation) -> _Difference:
        return _Difference(f"{reason}:\n  < {_describe(a)}\n  > {_describe(b)}")

    def pair(self, root_a: Operation, root_b: Operation) -> None:
        pending = [(root_a, root_b)]
        while pending:
            a, b = pending.pop()
            if self.partners.get(a) is b:
                continue
            if _identity(a) != _identity(b) or len(a.operands) != len(b.operands):
                raise self.differ(f"the {_what_differs(a, b)} differ", a, b)
            if a in self.partners or b in self.taken or self.partners.get(a.parent or a) is not b.parent:
                raise self.differ("one side shares this op where the other has two, or has it elsewhere", a, b)
            self.partners[a] = b
            self.taken.add(b)
            pending += self.ordered_ops(a, b)
            for index, (x, y) in reversed(list(enumerate(zip(a.operands, b.operands)))):
                if isinstance(x, OpResult) and isinstance(y, OpResult) and x.index == y.index:
                    pending.append((x.op, y.op))
                elif _position(x) != _position(y) or _position(x) < 0 or self.partners.get(x.owner) is not y.owner:
                    raise self.differ(f"operand {index} differs", a, b)

    def ordered_ops(self, a: Operation, b: Operation) -> list[tuple[Operation, Operation]]:
        """The ops inside `a` and `b` whose place is fixed: terminators, and all that touches memory."""
        pairs: list[tuple[Operation, Operation]] = []
        if [len(region.blocks) for region in a.regions] != [len(region.blocks) for region in b.regions]:
            raise self.differ("the regions differ", a, b)
        for x, y in (blocks for regions in zip(a.regions, b.regions) for blocks in zip(*(r.blocks for r in regions))):
            fixed = [[op for op in block.ops if _has_fixed_place(op)] for block in (x, y)]
            if x.arg_types != y.arg_types or len(fixed[0]) != len(fixed[1]):
                raise self.differ("the regions differ", a, b)
            self.partners[x] = y
            self.open_blocks.append((x, y))
            pairs += zip(*fixed)
        return pairs

    def pair_leftovers(self, a: Block, b: Block) -> None:
        candidates: defaultdict[int, list[Operation]] = defaultdict(list)
        for op in b.ops:
            candidates[self.fingerprints[op]].append(op)
        for op in reversed(list(a.ops)):
            twins = candidates[self.fingerprints[op]]
            while twins and twins[-1] in self.taken:
                twins.pop()
            if op not in self.partners:
                twin = twins[-1] if twins else self.nearest(op, b)
                if twin is None:
                    raise _Difference(f"only the first has this op:\n  < {_describe(op)}")
                self.pair(op, twin)
        for op in b.ops:
            if op not in self.taken:
                raise _Difference(f"only the second has this op:\n  > {_describe(op)}")

    def nearest(self, op: Operation, block: Block) -> Operation | None:
        """The graphs differ by now. An op of the same name shows best how."""
        return next((x for x in reversed(list(block.ops)) if x not in self.taken and x.name == op.name), None)


def _has_fixed_place(op: Operation) -> bool:
    """Graph ops are ordered by their edges alone. Below them, program order is what orders effects."""
    return op.has_trait(IsTerminator) or not (is_pure(op) or op.dialect_name() in ("nn", "ctrl"))


def _what_differs(a: Operation, b: Operation) -> str:
    if a.name != b.name:
        return "ops"
    if isinstance(a, FuncOp):
        return "signatures"
    if len(a.operands) != len(b.operands):
        return "operands"
    return "attributes" if (a.properties, a.attributes) != (b.properties, b.attributes) else "types"
