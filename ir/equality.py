"""Whether two modules are the same graphs, whatever the order of their ops and the names of their values.

Each op gets two numbers from a table that both modules share: its `meaning` stands for all that leads to it,
and its `role` also for all that it leads to. The graphs are equal if each role occurs equally often.
"""

from collections import Counter
from collections.abc import Hashable, Iterable

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.traits import Commutative, ConstantLike

from netwright.ir import functions
from netwright.ir.effects import is_pure
from netwright.ir.locations import where
from netwright.ir.op import GraphOp
from netwright.ir.structure import label
from netwright.ir.traits import ControlNode


class _Graph:
    def __init__(self, module: ModuleOp, table: dict[Hashable, int], names_functions: bool) -> None:
        self.table, self.names_functions = table, names_functions
        self.values: dict[SSAValue, Hashable] = {}
        self.inputs: dict[Operation, tuple[int, ...]] = {}
        self.meanings: dict[Operation, int] = {}
        """Each op comes after its operands' producers and after the ops in its regions."""
        self.read_block(module.body.block, None, 0)
        self.roles: dict[Operation, int] = {}
        for op in reversed(self.meanings):
            uses = (
                self.number((self.roles.get(use.operation), result.index, _is_ordered(use.operation) and use.index))
                for result in op.results
                for use in result.uses
            )
            parent = self.roles.get(op.parent_op() or op)
            self.roles[op] = self.number((self.meanings[op], parent, *sorted(uses)))

    def number(self, key: Hashable) -> int:
        return self.table.setdefault(key, len(self.table))

    def read_block(self, block: Block, scope: str | None, depth: int) -> Hashable:
        for argument in block.args:
            self.values[argument] = scope, depth, argument.index, argument.type
        turn = 0
        for op in block.ops:
            # Graph ops are ordered by their edges alone. Below them, program order is what orders effects.
            takes_turn = not (isinstance(op, GraphOp | FuncOp) or is_pure(op))
            turn += takes_turn
            self.read_op(op, scope, depth, turn * takes_turn)
        return tuple(block.arg_types), *sorted(self.meanings[op] for op in block.ops)

    def read_op(self, op: Operation, scope: str | None, depth: int, turn: int) -> None:
        if isinstance(op, FuncOp) and self.names_functions:
            scope = op.sym_name.data
        regions = tuple(tuple(self.read_block(b, scope, depth + 1) for b in region.blocks) for region in op.regions)
        operands = [self.number(self.values.get(operand)) for operand in op.operands]
        self.inputs[op] = tuple(operands if _is_ordered(op) else sorted(operands))
        targets = tuple(block.parent.get_block_index(block) for block in op.successors if block.parent)
        self.meanings[op] = self.number((scope, _identity(op), self.inputs[op], regions, targets, turn))
        self.values.update({result: (self.meanings[op], result.index) for result in op.results})


def _is_ordered(op: Operation) -> bool:
    """The order of a graph op's data always counts, so that a test can see a pass swap them."""
    return not op.has_trait(ControlNode if isinstance(op, GraphOp) else Commutative, value_if_unregistered=False)


def _identity(op: Operation) -> Hashable:
    if isinstance(op, GraphOp):
        # By value, so that an axis is the same from either end.
        params = tuple(op.PARAMS[name].encode(value) for name, value in op.params.items())
        return op.name, params, frozenset((op.plain_properties | op.attributes).items()), tuple(op.result_types)
    if not isinstance(op, FuncOp):
        return label(op)
    all_tags = (*functions.argument_tags(op), *functions.result_tags(op))
    unnamed = tuple(frozenset(item for item in tags.items() if item[0] != functions.NAME) for tags in all_tags)
    return op.name, op.function_type, unnamed, frozenset(op.attributes.items())


def first_difference(a: ModuleOp, b: ModuleOp) -> str | None:
    """A description of the difference that is nearest to the inputs, or None if there is none."""
    table: dict[Hashable, int] = {}
    names_functions = any(len(functions.defined_functions(module)) > 1 for module in (a, b))
    left, right = (_Graph(module, table, names_functions) for module in (a, b))
    if Counter(left.roles.values()) == Counter(right.roles.values()):
        return None
    types = [[function.function_type.inputs for function in functions.defined_functions(m)] for m in (a, b)]
    if not names_functions and types[0] != types[1]:
        return _report("the signatures differ", *(next(iter(functions.defined_functions(m)), None) for m in (a, b)))

    extra, missing = _surplus(left.meanings, right.meanings), _surplus(right.meanings, left.meanings)
    if not extra and not missing:
        op = next(reversed(_surplus(left.roles, right.roles)))
        return _report("equal ops are shared differently", op, next(reversed(_surplus(right.roles, left.roles))))
    # The op around a difference always differs too, and is the last to be blamed.
    if not extra or (missing and extra[0].regions and not missing[0].regions):
        return _report("only the second has this op", None, missing[0])
    op = extra[0]
    siblings = [other for other in missing if other.name == op.name or right.inputs[other] == left.inputs[op] != ()]
    if not siblings:
        return _report("only the first has this op", op, None)
    twin = max(siblings, key=lambda other: (right.inputs[other] == left.inputs[op], other.name == op.name))
    return _report(f"the {_what_differs(op, twin, left.inputs[op] == right.inputs[twin])} differ", op, twin)


def _surplus(numbers: dict[Operation, int], others: dict[Operation, int]) -> list[Operation]:
    """The ops that have no counterpart."""
    available = Counter(others.values())
    surplus = []
    for op, number in numbers.items():
        available[number] -= 1
        if available[number] < 0:
            surplus.append(op)
    return surplus


def _what_differs(a: Operation, b: Operation, same_operands: bool) -> str:
    if a.name != b.name:
        return "ops"
    if not same_operands:
        return "control edges" if a.has_trait(ControlNode, value_if_unregistered=False) else "operands"
    if isinstance(a, FuncOp):
        return "functions"
    if (a.properties, a.attributes) != (b.properties, b.attributes):
        return "constants" if a.has_trait(ConstantLike, value_if_unregistered=False) else "attributes"
    return "types" if a.result_types != b.result_types else "regions" if a.regions else "places of these ops"


def _report(reason: str, a: Operation | None, b: Operation | None) -> str:
    sides: Iterable[tuple[str, Operation | None]] = (("<", a), (">", b))
    return "\n".join([f"{reason}:", *(f"  {sign} {_describe(op)}" for sign, op in sides if op)])


def _describe(op: Operation) -> str:
    text = str(op).partition("\n")[0].removesuffix(" {")
    return f"{text[:300]}{'...' * (len(text) > 300)}" + (f"  ({place})" if (place := where(op)) else "")
