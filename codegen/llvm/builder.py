"""llvmlite's builder, with what our translations share: types, constant folding, intrinsics and run-time checks."""

import operator
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, TypeAlias

from llvmlite import ir
from xdsl.dialects.builtin import IndexType, IntegerType, MemRefType, VectorType, bf16, f16, f32, f64
from xdsl.ir import Attribute, Block, SSAValue

from netwright.codegen.interfaces import llvm_translation
from netwright.ir.locations import errors_in
from netwright.support.errors import NetwrightError

I1, I8, I16, I32, I64 = map(ir.IntType, (1, 8, 16, 32, 64))
F32, PTR, VOID = ir.FloatType(), ir.PointerType(), ir.VoidType()
_FLOATS: dict[Attribute, ir.Type] = {f32: F32, f64: ir.DoubleType(), f16: I16, bf16: I16}
"""Narrow floats are only moved and converted, so they are held as their bits."""

Word: TypeAlias = int | ir.Value
"""An int stands for an i64 constant, and a bool for an i1."""

_COMPARISONS = {"eq": operator.eq, "ult": operator.lt, "ule": operator.le}


@dataclass(frozen=True)
class Span:
    """An address and a count of bytes."""

    start: Word
    length: Word


@dataclass(frozen=True)
class Buffer:
    """A memref. Its offset is in the pointer, and it is part of the function's argument number `argument`."""

    type: MemRefType
    pointer: ir.Value
    sizes: Sequence[Word]
    strides: Sequence[Word]
    argument: int
    span: Span | None = None
    """The memory of that argument, if accesses are checked; see `bounds`."""

    def view(self, type: MemRefType, pointer: ir.Value, sizes: Sequence[Word], strides: Sequence[Word]) -> "Buffer":
        return Buffer(type, pointer, sizes, strides, self.argument, self.span)


def llvm_type(type: Attribute) -> ir.Type:
    if isinstance(type, IndexType):
        return I64
    if isinstance(type, VectorType) and type.get_num_dims() == 1:
        return ir.VectorType(llvm_type(type.element_type), type.get_shape()[0])
    if isinstance(type, IntegerType) and type.bitwidth in (1, 8, 16, 32, 64):
        return ir.IntType(type.bitwidth)
    if type not in _FLOATS:
        raise NetwrightError(f"native code has no type {type}")
    return _FLOATS[type]


def like(type: ir.Type, element: ir.Type) -> ir.Type:
    """`element`, in as many lanes as `type` has."""
    return ir.VectorType(element, type.count) if isinstance(type, ir.VectorType) else element


def as_value(word: Word) -> ir.Value:
    return (I1 if isinstance(word, bool) else I64)(word) if isinstance(word, int) else word


def folded(word: Word) -> Word:
    """The number, if `word` is an i64 constant."""
    return word.constant if isinstance(word, ir.Constant) and word.type is I64 else word


def _mangled(type: ir.Type) -> str:
    return f"v{type.count}{type.element.intrinsic_name}" if isinstance(type, ir.VectorType) else type.intrinsic_name


class LlvmModule(ir.Module):  # type: ignore[misc]
    def __init__(self, is_guarded: bool = False, features: Sequence[str] = ()) -> None:
        super().__init__("netwright")
        self.features = features
        """Those of the CPU."""
        self.is_guarded = is_guarded
        """Whether the IR may come from outside, and so has its accesses checked."""
        self.errors: dict[str, int] = {}
        """A function returns 0, or the number of one of these."""
        self.translated: dict[str, tuple[ir.Function, set[int]]] = {}
        """For each native function by its name: its translation, and the arguments that it writes to."""


class LlvmBuilder(ir.IRBuilder):  # type: ignore[misc]
    """Builds one function. Its parameter `team` is the state that the threads share; see `team`."""

    def __init__(self, module: LlvmModule, name: str, result: ir.Type, /, **parameters: ir.Type) -> None:
        function = ir.Function(module, ir.FunctionType(result, parameters.values()), name)
        for argument, parameter in zip(function.args, parameters):
            argument.name = parameter
        super().__init__(function.append_basic_block("entry"))
        self.arguments = dict(zip(parameters, function.args))
        self.team, self.is_task = self.arguments["team"], result == VOID
        self.values: dict[SSAValue, Any] = {}
        """A `Buffer` for each memref, and an `ir.Value` for all else."""
        self.written: set[int] = set()
        """The arguments that the function writes to."""
        self.fuel: ir.Value | None = None
        self.alone: ir.Value | None = None
        self.stack_bytes = 0
        self._known: tuple[ir.Block, dict[Hashable, Any]] = self.block, {}
        """What `once` has built on the way to the end of this block."""

    def translate(self, block: Block) -> list[ir.Value]:
        """All ops but the terminator, whose operands it gives."""
        *ops, terminator = block.ops
        try:
            for op in ops:
                if (rule := llvm_translation.of(op)) is None:
                    raise NetwrightError(f"native code cannot run '{op.name}'")
                results = rule(op, self, *[self.values[x] for x in op.operands])
                if op.results:
                    results = results if isinstance(results, list) else [results]
                    self.values.update(zip(op.results, map(as_value, results), strict=True))
        except NetwrightError:
            with errors_in(op):
                raise
        return [self.values[x] for x in terminator.operands]

    def insert(self, kind: type[ir.Instruction], *arguments: Any) -> ir.Value:
        """For an instruction that llvmlite's builder has no method for."""
        self._insert(instruction := kind(self.block, *arguments))
        return instruction

    def frozen(self, x: ir.Value) -> ir.Value:
        """Some number in the place of poison."""
        return self.insert(ir.Instruction, x.type, "freeze", [x])

    def external(self, name: str, result: ir.Type, *words: Word, flags: Sequence[str] = ()) -> ir.Value:
        """Call a function that is defined elsewhere."""
        arguments, module = list(map(as_value, words)), self.module
        if name not in module.globals:
            ir.Function(module, ir.FunctionType(result, [x.type for x in arguments]), name)
        return self.call(module.globals[name], arguments, fastmath=flags)

    def intrinsic(
        self, name: str, *words: Word, result: ir.Type = None, types: Sequence[ir.Type] = (), flags: Sequence[str] = ()
    ) -> ir.Value:
        """It is overloaded on `types`, by default the `result`, which by default is the type of the first operand."""
        result = as_value(words[0]).type if result is None else result
        return self.external(".".join(["llvm", name, *map(_mangled, types or [result])]), result, *words, flags=flags)

    def once(self, build: Callable[..., Any], *arguments: Hashable) -> Any:
        """Build it only once in straight-line code. Each layer of a model has the same sizes, and the same checks."""
        if self._known[0] is not self.block:
            self._known = self.block, {}
        if (key := (build, *arguments)) not in (known := self._known[1]):
            known[key] = build(*arguments)
        return known[key]

    # Index arithmetic that folds, since most sizes and strides are constants.

    def plus(self, a: Word, b: Word) -> Word:
        a, b = folded(a), folded(b)
        if isinstance(a, int) and isinstance(b, int):
            return a + b
        return a if b == 0 else b if a == 0 else self.once(self.add, as_value(a), as_value(b))

    def minus(self, a: Word, b: Word) -> Word:
        a, b = folded(a), folded(b)
        return a - b if isinstance(a, int) and isinstance(b, int) else self.once(self.sub, as_value(a), as_value(b))

    def times(self, a: Word, b: Word) -> Word:
        a, b = folded(a), folded(b)
        if isinstance(a, int) and isinstance(b, int):
            return a * b
        if 0 in (a, b):
            return 0
        return a if b == 1 else b if a == 1 else self.once(self.mul, as_value(a), as_value(b))

    def product(self, words: Sequence[Word]) -> Word:
        return reduce(self.times, words, 1)

    def compare(self, predicate: str, a: Word, b: Word) -> Word:
        a, b = folded(a), folded(b)
        if predicate in _COMPARISONS and isinstance(a, int) and isinstance(b, int):
            return _COMPARISONS[predicate](a % 2**64, b % 2**64)
        return self.once(self.insert, ir.ICMPInstr, predicate, as_value(a), as_value(b))

    def all(self, *conditions: Word) -> Word:
        open = [x for x in conditions if x is not True]
        return False not in conditions and reduce(partial(self.once, self.and_), open or [True])

    def any(self, *conditions: Word) -> Word:
        open = [x for x in conditions if x is not False]
        return True in conditions or reduce(partial(self.once, self.or_), open or [False])

    # Arrays of 64-bit words: the arguments of entries and tasks, and the team.

    def stack_words(self, count: int, name: str) -> ir.Value:
        with self.goto_entry_block():
            words = self.alloca(I64, count, name)
        words.type = PTR  # llvmlite would let it hold only i64.
        return words

    def element(self, array: ir.Value, index: Word, type: ir.Type = I64) -> ir.Value:
        return self.once(self._element, array, as_value(index), type)

    def _element(self, array: ir.Value, index: ir.Value, type: ir.Type) -> ir.Value:
        return self.gep(array, [index], source_etype=type)

    def load_word(self, words: ir.Value, index: int, type: ir.Type = I64) -> ir.Value:
        return self.load(self.element(words, index), typ=type)

    def store_word(self, word: Word, words: ir.Value, index: int) -> None:
        self.store(as_value(word), self.element(words, index))

    # Control flow. Unlike llvmlite's `if_then`, it keeps the blocks in the order of the source, with short labels.

    def label(self, name: str) -> ir.Block:
        return ir.Block(self.function, name)

    def start(self, block: ir.Block) -> ir.Block:
        """Go on in `block`, into which the present one falls unless it has ended."""
        if not self.block.is_terminated:
            self.branch(block)
        self.function.blocks.append(block)
        self.position_at_end(block)
        return block

    @contextmanager
    def when(self, condition: Word, name: str) -> Iterator[None]:
        then, end = self.label(name), self.label(f"after.{name}")
        self.cbranch(as_value(condition), then, end)
        self.start(then)
        yield
        self.start(end)

    def return_unless(self, condition: Word, status: ir.Value) -> None:
        """A task leaves its status in the first of its words."""
        holds, fails = self.label("holds"), self.label("fails")
        if self._known[0] is self.block:
            self._known = holds, self._known[1]
        self.cbranch(as_value(condition), holds, fails)
        self.start(fails)
        if self.is_task:
            self.insert(ir.StoreAtomicInstr, status, self.arguments["words"], "monotonic", 4)
        self.leave(status)
        self.start(holds)

    def leave(self, status: ir.Value) -> ir.Instruction:
        return self.ret_void() if self.is_task else self.ret(status)

    def require(self, condition: Word, message: str) -> None:
        """Unless it holds, the call ends, and Python raises an error with `message`."""
        if condition is not True:
            errors = self.module.errors
            self.once(self.return_unless, condition, I32(errors.setdefault(message, len(errors) + 1)))
