"""Blocks with very many arguments, ops with very many operands, and modules with very many symbols.

xDSL copies or searches the whole list for each entry, so compiling would grow with the square of the graph.
"""

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import UnknownLoc
from xdsl.ir import Attribute, Block, BlockArgument, Operation, SSAValue, SSAValues
from xdsl.traits import SymbolOpInterface

MANY_OPERANDS = 256


def pending_argument(block: Block, type: Attribute) -> BlockArgument:
    """Ops may use it at once, but it must go to `set_arguments` in the end."""
    return BlockArgument(type, block, -1, UnknownLoc())


def set_arguments(block: Block, arguments: Sequence[BlockArgument]) -> None:
    """Those that `block` had and that are left out must have no uses."""
    assert not any(x.first_use for x in set(block.args).difference(arguments))
    for index, argument in enumerate(arguments):
        argument.index = index
    block._args = tuple(arguments)


class _OperandList(list[SSAValue]):
    """Stands in for xDSL's tuple."""

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return SSAValues(found) if isinstance(index, slice) else found

    def __eq__(self, other: Any) -> bool:
        return tuple(self) == tuple(other)

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self))


def set_one_of_many_operands(op: Any, index: int, value: SSAValue) -> None:
    if not isinstance(op._operands, _OperandList):
        op._operands = _OperandList(op._operands)
    op._operands[index].remove_use(op._operand_uses[index])
    value.add_use(op._operand_uses[index])
    op._operands[index] = value


def _name_of(op: Operation) -> str | None:
    symbol = op.get_trait(SymbolOpInterface)
    name = symbol.get_sym_attr_name(op) if symbol else None
    return None if name is None else name.data


def find_symbol(table: Operation, name: str) -> Operation | None:
    """The symbols are kept on `table`, until one turns out to be stale."""
    found: Operation | None = vars(table).get("_symbols", {}).get(name)
    if found is None or found.parent_op() is not table or _name_of(found) != name:
        symbols = vars(table)["_symbols"] = {_name_of(op): op for op in reversed(table.regions[0].block.ops)}
        found = symbols.get(name)
    return found
