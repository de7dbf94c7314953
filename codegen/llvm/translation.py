"""Native functions as an LLVM module: control flow, calls, and the entries that Python calls.

Every function takes the team of threads first, and returns a status. See `team` for how a parallel loop runs.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from xdsl.dialects import arith, cf, scf
from xdsl.dialects.builtin import IndexType, MemRefType, ModuleOp, VectorType
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Block, Operation, SSAValue

from netwright.codegen.llvm.bounds import check_apart, check_passed, with_span
from netwright.codegen.llvm.interrupts import FUEL, burn, poll, poll_when_out_of_fuel
from netwright.codegen.llvm.jit import assembly, object_code
from netwright.codegen.llvm.machine_code import Entry, MachineCode, Parameter
from netwright.codegen.llvm.memory import buffer_from_words, from_words, static_strides, to_words, words_of
from netwright.codegen.llvm.scalars import translate
from netwright.codegen.llvm.writer import LlvmWriter, Span, Unit, type_text
from netwright.ir.calls import reachable
from netwright.ir.functions import cpu_of, native_functions
from netwright.ir.locations import errors_in
from netwright.ir.types import dtype_of
from netwright.runtime.cpus import Cpu
from netwright.support.errors import NetwrightError


@dataclass(frozen=True)
class Translation:
    text: str
    cpu: Cpu
    entries: dict[str, Entry]
    errors: tuple[str, ...]

    def assembly(self) -> str:
        return assembly(self.text, self.cpu)

    def load(self, threads: int | None) -> MachineCode:
        return MachineCode(object_code(self.text, self.cpu), self.cpu, self.entries, self.errors, threads)


def _block(w: LlvmWriter, block: Block) -> list[str]:
    """Translate all but the terminator, and give the texts of its operands."""
    *ops, end = block.ops
    for op in ops:
        with errors_in(op):
            translate(op, w)
    return [w[operand] for operand in end.operands]


def _polls(w: LlvmWriter, body: Block, stop: str) -> bool:
    """A poll would slow an innermost loop, and push vectors out of their registers. One axis bounds such a loop,
    unless it comes from outside."""
    is_outer = isinstance(body.parent_op(), scf.ParallelOp) or any(isinstance(op, scf.ForOp) for op in body.walk())
    is_long = stop.isdigit() and int(stop) > 64 * FUEL
    return is_long or ((is_outer or w.unit.is_guarded) and not any(isinstance(x.type, VectorType) for x in body.args))


def _loop(
    w: LlvmWriter, bounds: Sequence[str], body: Block, initial: Sequence[str], inside: Callable[[], list[str]]
) -> list[str]:
    """Gives the carried values at the end."""
    (start, stop, step), before = bounds, w.label
    if not (polls := _polls(w, body, stop)):
        span = w.assign(f"sub i64 {stop}, {start}")
        burn(w, w.intrinsic("smax.i64", "i64", [("i64", span), ("i64", "0")]))
    head, loop, end = (w.fresh(name) for name in ("head", "loop", "end"))
    w.texts.update({argument: w.fresh() for argument in body.args})
    counter = w[body.args[0]]
    w.line(f"br label %{head}")
    w.start(head)
    place_of_phis = len(w.lines)
    w.line(f"br i1 {w.assign(f'icmp slt i64 {counter}, {stop}')}, label %{loop}, label %{end}")
    w.start(loop)
    if polls:
        poll_when_out_of_fuel(w)
    carried = inside()
    following = [w.assign(f"add {'nsw ' * (not w.unit.is_guarded)}i64 {counter}, {step}"), *carried]
    w.line(f"br label %{head}")
    w.lines[place_of_phis:place_of_phis] = [
        f"  {w[x]} = phi {type_text(x.type)} [{first}, %{before}], [{later}, %{w.label}]"
        for x, first, later in zip(body.args, [start, *initial], following, strict=True)
    ]
    w.start(end)
    return [w[argument] for argument in body.args[1:]]


@translate.register
def _(op: scf.ForOp, w: LlvmWriter) -> None:
    if not isinstance(op.lb.type, IndexType) or any(isinstance(type, MemRefType) for type in op.result_types):
        raise NetwrightError("a loop of native code counts with an index, and carries no memref")
    if w.unit.is_guarded:
        w.require(w.assign(f"icmp sgt i64 {w[op.step]}, 0"), "the step of a loop is not positive")
    bounds, initial = [w[op.lb], w[op.ub], w[op.step]], [w[value] for value in op.iter_args]
    w.texts.update(zip(op.results, _loop(w, bounds, op.body.block, initial, lambda: _block(w, op.body.block))))


@translate.register
def _(op: scf.IfOp, w: LlvmWriter) -> None:
    if op.results:
        raise NetwrightError("native code cannot run an scf.if with results")
    then, otherwise, end = (w.fresh(name) for name in ("then", "else", "end"))
    w.line(f"br i1 {w[op.cond]}, label %{then}, label %{otherwise}")
    for label, region in ((then, op.true_region), (otherwise, op.false_region)):
        w.start(label)
        for block in region.blocks:
            _block(w, block)
        w.line(f"br label %{end}")
    w.start(end)


@translate.register
def _(op: cf.AssertOp, w: LlvmWriter) -> None:
    w.require(w[op.arg], op.msg.data)


def _word(w: LlvmWriter, words: str, index: int) -> str:
    return w.assign(f"getelementptr i64, ptr {words}, i64 {index}")


def _load_words(w: LlvmWriter, words: str, types: Iterable[str]) -> list[str]:
    return [w.assign(f"load {type}, ptr {_word(w, words, index)}") for index, type in enumerate(types)]


@translate.register
def _(op: scf.ParallelOp, w: LlvmWriter) -> None:
    """The body becomes a function over a range of tasks. What it reads from outside travels in an array of words.

    The first word is for the status of a check that fails."""
    if op.results or [w[x] for x in (*op.lowerBound, *op.step)] != ["0", "1"] or not isinstance(op.parent_op(), FuncOp):
        raise NetwrightError("native code runs one loop of tasks from 0 in parallel; run vectorize for the others")
    inner = {
        value
        for each in op.walk()
        for value in (*each.results, *(x for r in each.regions for b in r.blocks for x in b.args))
    }
    outer = [x for each in op.body.walk() for x in each.operands if x not in inner]
    task = LlvmWriter(w.unit, w.fresh(f"{w.name}.task"))
    task.is_task = True
    task.texts = {x: w[x] for x in outer if isinstance(x.owner, arith.ConstantOp)}
    captured = [x for x in dict.fromkeys(outer) if x not in task.texts]
    if any(isinstance(x.type, VectorType) for x in captured):
        raise NetwrightError("a parallel loop of native code cannot read a vector from outside")
    buffers = {x: w.buffers[x] for x in captured if x in w.buffers}
    spans = {x: buffer.span for x, buffer in buffers.items() if buffer.span}
    types = ["i32", *(type for x in captured for type in words_of(x.type)), *["i64", "i64"] * len(spans)]
    given = ["0", *(word for x in captured for word in to_words(w, x)), *chain(*spans.values())]

    words = iter(_load_words(task, "%words", types)[1:])
    for x in captured:
        from_words(task, x, words, buffers[x].argument if x in buffers else -1)
    task.buffers |= {x: replace(task.buffers[x], span=Span(next(words), next(words))) for x in spans}
    _loop(task, ["%start", "%stop", "1"], op.body.block, [], lambda: _block(task, op.body.block))
    task.line("ret void")
    task.finish(f"internal void @{task.name}(ptr %words, i64 %start, i64 %stop, ptr %team)")

    w.prologue.append(f"{(array := w.fresh())} = alloca i64, i64 {len(types)}")
    check_apart(w, list(buffers.values()), task.written)
    for index, (type, word) in enumerate(zip(types, given, strict=True)):
        w.line(f"store {type} {word}, ptr {_word(w, array, index)}")
    parallel = w.assign("load ptr, ptr %team")
    w.line(f"call void {parallel}(ptr %team, ptr @{task.name}, ptr {array}, i64 {w[op.upperBound[0]]})")
    poll(w)
    if w.unit.is_guarded:
        _pass_on(w, w.assign(f"load i32, ptr {array}"))
    w.written |= task.written


def _pass_on(w: LlvmWriter, status: str) -> None:
    w.return_unless(w.assign(f"icmp eq i32 {status}, 0"), status)


def _call(w: LlvmWriter, name: str, types: Iterable[str], words: Iterable[str]) -> str:
    arguments = ", ".join(["ptr %team", *map(" ".join, zip(types, words, strict=True))])
    return w.assign(f"call i32 @{w.unit.symbols[name]}({arguments})")


@translate.register
def _(op: CallOp, w: LlvmWriter) -> None:
    name = op.callee.string_value()
    if name not in w.unit.symbols:
        raise NetwrightError(f"native code can call only a native function that stands before it, and not {op.callee}")
    if w.is_task:
        raise NetwrightError("a parallel loop of native code can hold no call")
    for x in op.operands:
        if w.unit.is_guarded and isinstance(x.type, MemRefType):
            check_passed(w, x, buffer_from_words(w, x.type, iter(to_words(w, x)), -1))
    types = [type for x in op.operands for type in words_of(x.type)]
    _pass_on(w, _call(w, name, types, [word for x in op.operands for word in to_words(w, x)]))
    w.written |= {w.buffers[op.operands[index]].argument for index in w.unit.written[name]}


def _symbol(unit: Unit, name: str) -> str:
    """A name from the IR stays out of the text unless it is plain."""
    return f"nw.{name}" if name.isascii() and name.isidentifier() else f"nw.{len(unit.symbols)}"


def _function(unit: Unit, function: FuncOp) -> None:
    w = LlvmWriter(unit, _symbol(unit, function.sym_name.data))
    parameters = [(type, w.fresh()) for argument in function.args for type in words_of(argument.type)]
    words = (name for _, name in parameters)
    for argument in function.args:
        from_words(w, argument, words, argument.index)
    if unit.is_guarded:
        w.buffers = {argument: with_span(w, argument) for argument in w.buffers}
    _block(w, function.body.block)
    w.line("ret i32 0")
    w.finish(f"internal i32 @{w.name}({', '.join(['ptr %team', *map(' '.join, parameters)])}) noinline")
    unit.symbols[function.sym_name.data], unit.written[function.sym_name.data] = w.name, w.written


def _parameter(argument: SSAValue, is_written: bool) -> Parameter | None:
    type = argument.type
    if isinstance(type, IndexType):
        return None
    if not isinstance(type, MemRefType):
        raise NetwrightError(f"Python gives native code only memrefs and indices, not {type}")
    strides = static_strides(type)
    return Parameter(
        dtype_of(type.element_type), type.get_shape(), None if strides is None else tuple(strides), is_written
    )


def _entry(unit: Unit, function: FuncOp) -> Entry:
    name = function.sym_name.data
    w, types = LlvmWriter(unit, f"{unit.symbols[name]}.entry"), [t for x in function.args for t in words_of(x.type)]
    w.line(f"ret i32 {_call(w, name, types, _load_words(w, '%words', types))}")
    w.finish(f"i32 @{w.name}(ptr %team, ptr %words)")
    return Entry(w.name, tuple(_parameter(x, x.index in unit.written[name]) for x in function.args))


def _callees(op: Operation) -> set[str]:
    return {each.callee.string_value() for each in op.walk() if isinstance(each, CallOp)}


def to_llvm(caller: FuncOp, is_guarded: bool) -> Translation | None:
    """The native functions that `caller` needs, if it needs any."""
    module = caller.parent_op()
    assert isinstance(module, ModuleOp)
    functions, called = native_functions(module), set[str]().union(*map(_callees, reachable(caller)))
    needed = set(called)
    for name, function in reversed(functions.items()):
        needed |= _callees(function) if name in needed else set()
    functions, unit = {name: function for name, function in functions.items() if name in needed}, Unit(is_guarded)
    if not functions:
        return None
    cpu, *others = dict.fromkeys(map(cpu_of, functions.values()))
    if others:
        raise NetwrightError(f"one model cannot run on both {cpu.name} and {others[0].name}")
    for function in functions.values():
        with errors_in(function):
            _function(unit, function)
    entries = {name: _entry(unit, function) for name, function in functions.items() if name in called}
    attributes = 'attributes #0 = { nounwind "no-builtins" "prefer-vector-width"="512" }'
    text = "\n\n".join([*unit.definitions, "\n".join(unit.declarations), attributes]) + "\n"
    return Translation(text, cpu, entries, tuple(unit.errors))
