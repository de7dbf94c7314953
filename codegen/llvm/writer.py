"""Lines of LLVM IR, with a name for each SSA value."""

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from xdsl.dialects.builtin import IndexType, IntegerType, MemRefType, VectorType, f32
from xdsl.ir import Attribute, SSAValue

from netwright.support.errors import NetwrightError


class Span(NamedTuple):
    """An address and a count of bytes, both i64."""

    start: str
    length: str


@dataclass(frozen=True)
class Buffer:
    """A memref. Its offset is in the pointer, and it is part of the function's argument number `argument`."""

    pointer: str
    sizes: Sequence[str]
    strides: Sequence[str]
    argument: int
    span: Span | None = None
    """The memory of that argument, if accesses are checked; see `bounds`."""

    def view(self, pointer: str, sizes: Sequence[str], strides: Sequence[str]) -> "Buffer":
        return replace(self, pointer=pointer, sizes=sizes, strides=strides)


@dataclass
class Unit:
    """What the functions of one LLVM module share."""

    is_guarded: bool
    """Whether the IR may come from outside."""
    definitions: list[str] = field(default_factory=list)
    declarations: dict[str, None] = field(default_factory=dict)
    errors: dict[str, int] = field(default_factory=dict)
    """A function returns 0, or the number of one of these."""
    symbols: dict[str, str] = field(default_factory=dict)
    """LLVM's name for each function that is translated."""
    written: dict[str, set[int]] = field(default_factory=dict)
    """The arguments that each of them writes to."""


def type_text(type: Attribute) -> str:
    if isinstance(type, VectorType) and type.get_num_dims() == 1:
        return f"<{type.get_shape()[0]} x {type_text(type.element_type)}>"
    if isinstance(type, IndexType) or (isinstance(type, IntegerType) and type.bitwidth in (1, 8, 16, 32, 64)):
        return "i64" if isinstance(type, IndexType) else f"i{type.bitwidth}"
    if type != f32:
        raise NetwrightError(f"native code has no type {type}")
    return "float"


def stored_type(type: Attribute) -> str:
    """A boolean takes a byte in memory, as in NumPy."""
    text = type_text(type.element_type if isinstance(type, MemRefType) else type)
    return text.replace("i1>", "i8>") if text != "i1" else "i8"


def overload(type: str) -> str:
    """How the name of an intrinsic says its type."""
    return type.replace("<", "v").replace(" x ", "").replace(">", "").replace("float", "f32")


def float_text(number: float) -> str:
    (rounded,) = struct.unpack("f", struct.pack("f", number))
    return f"0x{struct.pack('>d', rounded).hex().upper()}"


class LlvmWriter:
    """Of one function."""

    def __init__(self, unit: Unit, name: str) -> None:
        self.unit, self.name = unit, name
        self.lines: list[str] = []
        self.texts: dict[SSAValue, str] = {}
        self.buffers: dict[SSAValue, Buffer] = {}
        self.written: set[int] = set()
        self.is_task = self.has_fuel = False
        self.prologue: list[str] = []
        """Instructions that open the function, such as those that take room on the stack."""
        self._count = 0
        self.start("entry")

    def fresh(self, prefix: str = "%v") -> str:
        self._count += 1
        return f"{prefix}{self._count}"

    def line(self, text: str) -> None:
        self.lines.append(f"  {text}")

    def start(self, label: str) -> None:
        self.label = label
        self.lines.append(f"{label}:")

    def assign(self, instruction: str) -> str:
        self.line(f"{(name := self.fresh())} = {instruction}")
        return name

    def __getitem__(self, value: SSAValue) -> str:
        return self.texts[value]

    def typed(self, value: SSAValue) -> str:
        return f"{type_text(value.type)} {self[value]}"

    def intrinsic(self, name: str, result: str, arguments: Iterable[tuple[str, str]], flags: str = "") -> str:
        """`arguments` are pairs of a type and a value."""
        types, values = zip(*arguments)
        self.unit.declarations[f"declare {result} @llvm.{name}({', '.join(t.split(' align')[0] for t in types)})"] = (
            None
        )
        call = f"call {flags}{result} @llvm.{name}({', '.join(map(' '.join, zip(types, values)))})"
        if result != "void":
            return self.assign(call)
        self.line(call)
        return ""

    def multiply(self, a: str, b: str) -> str:
        if a.isdigit() and b.isdigit():
            return str(int(a) * int(b))
        return a if b == "1" else b if a == "1" else self.assign(f"mul i64 {a}, {b}")

    def add(self, a: str, b: str) -> str:
        if a.isdigit() and b.isdigit():
            return str(int(a) + int(b))
        return a if b == "0" else b if a == "0" else self.assign(f"add i64 {a}, {b}")

    def return_unless(self, holds: str, status: str) -> None:
        """A task leaves its status in the first of its words."""
        good, bad = self.fresh("holds"), self.fresh("fails")
        self.line(f"br i1 {holds}, label %{good}, label %{bad}")
        self.start(bad)
        if self.is_task:
            self.line(f"store atomic i32 {status}, ptr %words monotonic, align 4")
        self.line("ret void" if self.is_task else f"ret i32 {status}")
        self.start(good)

    def require(self, holds: str, message: str) -> None:
        self.return_unless(holds, str(self.unit.errors.setdefault(message, len(self.unit.errors) + 1)))

    def finish(self, header: str) -> None:
        label, *rest = self.lines
        lines = [label, *(f"  {text}" for text in self.prologue), *rest]
        self.unit.definitions.append("\n".join([f"define {header} #0 {{", *lines, "}"]))
