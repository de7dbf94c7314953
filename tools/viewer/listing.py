"""The IR as numbered lines that know their ops, with no weights in them."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from io import StringIO

from xdsl.dialects.builtin import ArrayAttr, DenseIntOrFPElementsAttr, FloatAttr, ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue

from netwright.ir.constants import Constant
from netwright.ir.size_syntax import SizesAttr
from netwright.text.diff import NamingPrinter
from netwright.tools.viewer.cards import is_shown

LONGEST_STRING = 200
"""Longer ones hold pieces of the ONNX file, which may have tensors in them."""
LONGEST_SIZES = 60
"""Longer ones would fill most of every line. They get an alias, which is defined after the module."""

_DIGEST = re.compile(r'"[0-9a-f]{32}"')
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')


def _checksum(data: bytes) -> str:
    """Stands for what is left out, so that a change to that still shows."""
    return f"...{zlib.crc32(data):08x}"


def _shortened(string: re.Match[str]) -> str:
    text = string[0]
    if _DIGEST.fullmatch(text):
        return f'{text[:9]}..."'
    return text if len(text) <= LONGEST_STRING else f'{text[:40].rstrip(chr(92))}{_checksum(text.encode())}"'


class _ListingPrinter(NamingPrinter):
    owners: list[Operation]
    """For each line so far, the innermost op that it is part of."""
    aliases: dict[Attribute, str]

    def stores(self, constant: Constant) -> bool:
        return not is_shown(constant.array)

    def print_string_literal(self, string: str) -> None:
        # `_shortened` would catch it too, but xDSL prints a megabyte in a second.
        is_long = len(string) > LONGEST_STRING
        super().print_string_literal(string[:40] + _checksum(string.encode()) if is_long else string)

    def print_attribute(self, attribute: Attribute) -> None:
        if isinstance(attribute, DenseIntOrFPElementsAttr) and len(attribute) > 1:
            self.print_string(f"dense<{_checksum(attribute.data.data)}> : {attribute.type}")
        elif isinstance(attribute, ArrayAttr) and len(attribute) > 8 and isinstance(attribute.data[0], FloatAttr):
            self.print_string(f"[{_checksum(str(attribute).encode())}]")
        elif isinstance(attribute, SizesAttr) and len(text := str(attribute)) > LONGEST_SIZES:
            self.print_string(self.aliases.setdefault(attribute, f"#sizes_{_checksum(text.encode())[-6:]}"))
        else:
            super().print_attribute(attribute)

    def print_op(self, op: Operation) -> None:
        self._give_lines(op.parent_op() or op, self._current_line)
        super().print_op(op)
        self._give_lines(op, self._current_line + 1)

    def _give_lines(self, op: Operation, end: int) -> None:
        self.owners += [op] * (end - len(self.owners))


class Listing:
    def __init__(self, module: ModuleOp, names: dict[SSAValue, str]) -> None:
        printer = _ListingPrinter(stream := StringIO())
        printer.names, printer.owners, printer.aliases = names, [], {}
        printer.print_op(module)
        aliases = [f"{name} = {attribute}" for attribute, name in printer.aliases.items()]
        self.lines = [_STRING.sub(_shortened, line) for line in [*stream.getvalue().split("\n"), *aliases]]
        self.owners = [*printer.owners, *[module] * len(aliases)]
        self._numbers = defaultdict[Operation, list[int]](list)
        for number, op in enumerate(self.owners):
            self._numbers[op].append(number)

    def numbers(self, ops: Iterable[Operation]) -> list[int]:
        """The lines of `ops`, without those of the ops in their regions."""
        return [number for op in dict.fromkeys(ops) for number in self._numbers.get(op, ())]

    def keys(self) -> list[Hashable]:
        """One for each line, and equal in two listings where the line is the same. A brace goes with its op."""
        seen = Counter[Hashable]()
        keys: list[Hashable] = []
        for line, op in zip(self.lines, self.owners):
            key = line.strip(), self.lines[self._numbers[op][0]].strip()
            seen[key] += 1
            keys.append((key, seen[key]))
        return keys
