"""Native functions as an LLVM module, with the entries that Python calls.

Every function takes the team of threads first, and returns a status.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate

from llvmlite import ir
from xdsl.dialects.builtin import IndexType, MemRefType, ModuleOp
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Operation, SSAValue

from netwright.codegen.llvm import arithmetic, casts, control_flow, dot_products, memory  # noqa: F401
from netwright.codegen.llvm.abi import from_words, load_words, static_strides, word_types
from netwright.codegen.llvm.bounds import span_of
from netwright.codegen.llvm.builder import I32, PTR, Buffer, LlvmBuilder, LlvmModule
from netwright.codegen.llvm.interrupts import define_poll, define_run
from netwright.codegen.llvm.jit import assembly, image, object_code, printed, quick_object_code
from netwright.codegen.llvm.linker import link
from netwright.codegen.llvm.machine_code import EntryPoint, Parameter, serialized
from netwright.codegen.llvm.scheduler import scheduler
from netwright.ir.calls import reachable
from netwright.ir.functions import cpu_of, native_functions
from netwright.ir.locations import errors_in
from netwright.ir.types import dtype_of
from netwright.runtime.cpus import Cpu
from netwright.runtime.images import Image
from netwright.runtime.threads import default_threads
from netwright.support.errors import NetwrightError

LONG_RUN = 16
"""A function with this many calls and no loop spends its time in its callees, and is not worth optimising. So LLVM's
time follows the number of distinct kernels, and not that of layers."""
PIECE_CHARACTERS, MOST_THREADS = 80_000, 4
"""LLVM compiles pieces of about this much text side by side. They are the same on every machine."""


@dataclass(frozen=True)
class _Definition:
    text: str
    declaration: str
    """Empty for an internal function."""
    family: str | None
    """The same for functions that are optimised together. None in a long run, which is not optimised."""


@dataclass(frozen=True)
class Translation:
    header: str
    definitions: list[_Definition]
    cpu: Cpu
    entries: dict[str, EntryPoint]
    errors: tuple[str, ...]

    @property
    def text(self) -> str:
        return "\n".join([self.header, *(each.text for each in self.definitions)])

    def printed(self) -> str:
        return printed(self.text, self.cpu)

    def assembly(self) -> str:
        return assembly(self.text, self.cpu)

    def _pieces(self) -> list[Set[str | None]]:
        lengths = Counter[str | None]()
        for each in self.definitions:
            lengths[each.family] += len(each.text)
        pieces = defaultdict[int, set[str | None]](set)
        for family, end in zip(lengths, accumulate(n * bool(family) for family, n in lengths.items())):
            pieces[end // PIECE_CHARACTERS if family else -1].add(family)
        return list(pieces.values())

    def _object_code(self, families: Set[str | None]) -> bytes:
        texts = (each.text if each.family in families else each.declaration for each in self.definitions)
        return (quick_object_code if None in families else object_code)("\n".join([self.header, *texts]), self.cpu)

    def image(self) -> Image:
        if (threads := min(len(pieces := self._pieces()), default_threads(), MOST_THREADS)) == 1:
            return link(*map(self._object_code, pieces))
        with ThreadPoolExecutor(threads) as pool:
            return link(*pool.map(self._object_code, pieces))

    def machine_code(self) -> bytes:
        return serialized(self.cpu, scheduler_image(self.cpu), self.image(), self.entries, self.errors)


@cache
def scheduler_image(cpu: Cpu) -> Image:
    module = scheduler(cpu)
    define_run(module)
    define_poll(module)
    return image(str(module), cpu)


_ATTRIBUTES = ("nounwind", '"no-builtins"', '"prefer-vector-width"="512"')


class _Attributes(ir.FunctionAttributes):  # type: ignore[misc]
    """llvmlite's own class refuses string attributes."""

    _known = ir.FunctionAttributes._known | {*_ATTRIBUTES}


def _take_definitions(module: LlvmModule, family: str | None) -> Iterator[_Definition]:
    """Print them, and free their bodies. Kept until the end, those would set off a full garbage collection."""
    for function in (x for x in module.functions if not x.is_declaration):
        function.attributes = _Attributes([*function.attributes, *_ATTRIBUTES])
        text = str(module.globals.pop(function.name))
        function.blocks.clear()
        function.descr_prototype(declaration := list[str]())
        yield _Definition(text, "" if function.linkage else "".join(declaration), family)


def _function(module: LlvmModule, function: FuncOp, is_internal: bool) -> None:
    name = function.sym_name.data
    # A name from the IR becomes a symbol only if it is plain.
    symbol = f"nw.{name if name.isascii() and name.isidentifier() else len(module.translated)}"
    parameters = {f"arg{x.index}.{n}": type for x in function.args for n, type in enumerate(word_types(x.type))}
    b = LlvmBuilder(module, symbol, I32, team=PTR, **parameters)
    b.function.linkage = "internal" * is_internal
    b.function.attributes.add("noinline")
    words = iter(b.function.args[1:])
    b.values = {x: from_words(b, x.type, words, x.index) for x in function.args}
    if module.is_guarded:
        b.values |= {x: replace(y, span=span_of(b, y)) for x, y in b.values.items() if isinstance(y, Buffer)}
    b.translate(function.body.block)
    b.ret(I32(0))
    module.translated[name] = b.function, b.written


def _parameter(argument: SSAValue, is_written: bool) -> Parameter | None:
    type = argument.type
    if isinstance(type, IndexType):
        return None
    if not isinstance(type, MemRefType):
        raise NetwrightError(f"Python gives native code only memrefs and indices, not {type}")
    dtype, strides = dtype_of(type.element_type), static_strides(type)
    return Parameter(dtype, type.get_shape(), None if strides is None else tuple(strides), is_written)


def _entry(module: LlvmModule, function: FuncOp) -> EntryPoint:
    callee, written = module.translated[function.sym_name.data]
    b = LlvmBuilder(module, f"{callee.name}.entry", I32, team=PTR, words=PTR)
    b.ret(b.call(callee, [b.team, *load_words(b, callee.ftype.args[1:])]))
    return EntryPoint(b.function.name, tuple(_parameter(x, x.index in written) for x in function.args))


def _callees(op: Operation) -> set[str]:
    return {each.callee.string_value() for each in op.walk() if isinstance(each, CallOp)}


def _is_long_run(function: FuncOp) -> bool:
    ops = list(function.body.block.ops)
    return sum(isinstance(op, CallOp) for op in ops) >= LONG_RUN and not any(op.regions for op in ops)


def _families(functions: dict[str, FuncOp]) -> dict[str, str]:
    """For each function, one name for all those that are linked to it by calls."""
    members = {name: [name] for name in functions}
    for name, function in functions.items():
        for callee in sorted(_callees(function) & members.keys()):
            if (own := members[name]) is not (other := members[callee]):
                small, large = sorted((own, other), key=len)
                large += small
                members.update(dict.fromkeys(small, large))
    return {name: family[0] for name, family in members.items()}


def _needed(functions: dict[str, FuncOp], called: set[str]) -> dict[str, FuncOp]:
    needed = set(called)
    for name, function in reversed(functions.items()):
        needed |= _callees(function) if name in needed else set()
    return {name: function for name, function in functions.items() if name in needed}


def to_llvm(caller: FuncOp, is_guarded: bool) -> Translation | None:
    """The native functions that `caller` needs, if it needs any."""
    parent, called = caller.parent_op(), set[str]().union(*map(_callees, reachable(caller)))
    assert isinstance(parent, ModuleOp)
    if not (functions := _needed(native_functions(parent), called)):
        return None
    cpu, *others = dict.fromkeys(map(cpu_of, functions.values()))
    if others:
        raise NetwrightError(f"one model cannot run on both {cpu.name} and {others[0].name}")
    module, definitions, entries = LlvmModule(is_guarded, cpu.features), list[_Definition](), {}
    runs = {name for name, function in functions.items() if _is_long_run(function)}
    shared = runs.union(*(_callees(functions[name]) for name in runs))
    families = _families({name: function for name, function in functions.items() if name not in runs})
    for name, function in functions.items():
        with errors_in(function):
            _function(module, function, name not in shared)
        if name in called:
            entries[name] = _entry(module, function)
        definitions += _take_definitions(module, families.get(name))
    return Translation(str(module), definitions, cpu, entries, tuple(module.errors))
