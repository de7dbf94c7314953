"""What a pass did to a module: whether anything, and a diff in which values keep their names."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from difflib import unified_diff
from io import StringIO
from itertools import count

from xdsl.dialects.builtin import ModuleOp, NameLoc
from xdsl.ir import Operation, SSAValue

from netwright.ir.constants import WeightsPrinter
from netwright.ir.locations import node_location


def snapshot(module: ModuleOp) -> list[object]:
    """Equal to a later one if nothing was touched. It is quick, since untouched parts are the same objects."""
    return [
        (op, op.parent, tuple(op.operands), [(x, x.type) for x in _defined(op)], {**op.properties}, {**op.attributes})
        for op in module.walk()
    ]


def _defined(op: Operation) -> list[SSAValue]:
    return [*op.results, *(argument for region in op.regions for block in region.blocks for argument in block.args)]


class NamingPrinter(WeightsPrinter):
    names: dict[SSAValue, str]

    def print_ssa_value(self, value: SSAValue) -> str:
        name = self._ssa_values[value] = self.names.get(value, "<undefined>")
        self.print_string(f"%{name}")
        return name

    def print_op(self, op: Operation) -> None:
        super().print_op(op)
        if isinstance(op.location, NameLoc):
            self.print_string(f" {node_location(op.location.desc.data)}")


class LastingNames:
    """Follows one module. A new value inherits the name of one that it replaces or copies."""

    def __init__(self, module: ModuleOp) -> None:
        self._module, self._numbers = module, count()
        self._names: dict[SSAValue, str] = {}
        self._operands: dict[Operation, tuple[SSAValue, ...]] = {}
        self._by_origin: dict[Hashable, list[str]] = {}

    def update(self) -> dict[SSAValue, str]:
        """The names of the values that the module has now."""
        ops = list(self._module.walk())
        names = {value: self._names[value] for op in ops for value in _defined(op) if value in self._names}
        vacant = set(self._names.values()) - set(names.values())
        for op in ops:
            for old, new in zip(self._operands.get(op, ()), op.operands):
                if new not in names and self._names.get(old) in vacant:
                    names[new] = self._names[old]
                    vacant.remove(names[new])
        by_origin = defaultdict[Hashable, list[str]](list)
        for op in ops:
            for index, value in enumerate(_defined(op)):
                origin = op.name, op.location, index, tuple(names.get(operand) for operand in op.operands)
                if value not in names:
                    copied = next((name for name in self._by_origin.get(origin, ()) if name in vacant), None)
                    names[value] = copied or "_".join(filter(None, [value.name_hint, str(next(self._numbers))]))
                    vacant.discard(names[value])
                by_origin[origin].append(names[value])
        self._names, self._by_origin, self._operands = names, by_origin, {op: tuple(op.operands) for op in ops}
        return names


class TextHistory:
    """The text of one module, from pass to pass."""

    def __init__(self, module: ModuleOp) -> None:
        self._module, self._names = module, LastingNames(module)
        self._lines = self._print()

    def diff(self) -> Iterator[str]:
        """The lines of a unified diff since the last call."""
        before, self._lines = self._lines, self._print()
        return (line for number, line in enumerate(unified_diff(before, self._lines, n=1, lineterm="")) if number > 1)

    def _print(self) -> list[str]:
        printer = NamingPrinter(stream := StringIO())
        printer.names = self._names.update()
        printer.print_op(self._module)
        return stream.getvalue().split("\n")
