"""Loops, branches and calls in LLVM IR. See `scheduler` for how a parallel loop runs."""

from collections.abc import Sequence
from dataclasses import replace

from llvmlite import ir
from llvmlite.ir import Value
from xdsl.dialects import arith, cf, func, scf
from xdsl.dialects.builtin import IndexType, MemRefType, VectorType
from xdsl.ir import Block, SSAValue

from netwright.codegen.interfaces import llvm_translation
from netwright.codegen.llvm.abi import from_words, load_words, to_words
from netwright.codegen.llvm.bounds import check_argument, check_no_alias
from netwright.codegen.llvm.builder import I32, I64, PTR, VOID, Buffer, LlvmBuilder, Span, folded, llvm_type
from netwright.codegen.llvm.interrupts import FUEL, burn, poll, poll_when_out_of_fuel
from netwright.codegen.llvm.scheduler import TASK_PARAMETERS, Field, team_of_one
from netwright.ir.functions import TILE
from netwright.loops.nests import VIEW_OPS
from netwright.support.errors import NetwrightError

_PARALLEL = ir.FunctionType(VOID, [PTR, PTR, PTR, I64]).as_pointer()
_OUTER = scf.ForOp, func.CallOp
_FUEL_OF_A_CALL = FUEL // 256
"""What a task calls does not poll, and is taken to be short."""


def _polls(b: LlvmBuilder, body: Block, stop: Value) -> bool:
    """A poll would slow an innermost loop, and push vectors out of their registers. One axis bounds such a loop,
    unless it comes from outside."""
    is_outer = isinstance(body.parent_op(), scf.ParallelOp) or any(isinstance(op, _OUTER) for op in body.walk())
    is_long = isinstance(count := folded(stop), int) and count > 64 * FUEL
    return is_long or ((is_outer or b.module.is_guarded) and not any(isinstance(x.type, VectorType) for x in body.args))


def _loop(b: LlvmBuilder, body: Block, start: Value, stop: Value, step: Value, initial: Sequence[Value]) -> list[Value]:
    """Gives the carried values at the end."""
    if not (polls := _polls(b, body, stop)):
        burn(b, b.intrinsic("smax", b.minus(stop, start), 0))
    before, head = b.block, b.start(b.label("for"))
    counter, *carried = phis = [b.phi(start.type, "i"), *(b.phi(x.type, "carried") for x in initial)]
    b.values.update(zip(body.args, phis, strict=True))
    with b.when(b.compare("slt", counter, stop), "body"):
        if polls:
            poll_when_out_of_fuel(b)
        yielded = b.translate(body)
        following = b.add(counter, step, flags=[] if b.module.is_guarded else ["nsw"])
        for phi, first, later in zip(phis, [start, *initial], [following, *yielded], strict=True):
            phi.add_incoming(first, before)
            phi.add_incoming(later, b.block)
        b.branch(head)
    return carried


@llvm_translation
def _for(op: scf.ForOp, b: LlvmBuilder, start: Value, stop: Value, step: Value, *initial: Value) -> list[Value]:
    if not isinstance(op.lb.type, IndexType) or any(isinstance(type, MemRefType) for type in op.result_types):
        raise NetwrightError("a loop of native code counts with an index, and carries no memref")
    if b.module.is_guarded:
        b.require(b.compare("sgt", step, 0), "the step of a loop is not positive")
    return _loop(b, op.body.block, start, stop, step, initial)


@llvm_translation
def _while(op: scf.WhileOp, b: LlvmBuilder, *initial: Value) -> list[Value]:
    if any(isinstance(type, MemRefType) for type in (*op.operand_types, *op.result_types)):
        raise NetwrightError("a loop of native code carries no memref")
    before, head = b.block, b.start(b.label("while"))
    carried = [b.phi(x.type, "carried") for x in initial]
    b.values.update(zip(op.before_region.block.args, carried, strict=True))
    condition, *results = b.translate(op.before_region.block)
    b.values.update(zip(op.after_region.block.args, results, strict=True))
    with b.when(condition, "body"):
        poll_when_out_of_fuel(b)
        for phi, first, later in zip(carried, initial, b.translate(op.after_region.block), strict=True):
            phi.add_incoming(first, before)
            phi.add_incoming(later, b.block)
        b.branch(head)
    return results


@llvm_translation
def _if(op: scf.IfOp, b: LlvmBuilder, condition: Value) -> list[Value]:
    if any(isinstance(type, MemRefType) for type in op.result_types):
        raise NetwrightError("a branch of native code gives no memref")
    then, otherwise, end = map(b.label, ("then", "else", "after.if"))
    b.cbranch(condition, then, otherwise)
    arrivals = []
    for label, region in zip((then, otherwise), op.regions):
        b.start(label)
        arrivals += [(b.translate(block), b.block) for block in region.blocks]
        b.branch(end)
    b.start(end)
    results = [b.phi(llvm_type(type), "chosen") for type in op.result_types]
    for yielded, block in arrivals:
        for result, value in zip(results, yielded, strict=True):
            result.add_incoming(value, block)
    return results


@llvm_translation
def _assert(op: cf.AssertOp, b: LlvmBuilder, condition: Value) -> None:
    b.require(condition, op.msg.data)


def _propagate(b: LlvmBuilder, status: Value) -> None:
    b.return_unless(b.compare("eq", status, I32(0)), status)


@llvm_translation
def _call(op: func.CallOp, b: LlvmBuilder, *arguments: Value | Buffer) -> None:
    if op.callee.string_value() not in b.module.translated:
        raise NetwrightError(f"native code can call only a native function that stands before it, and not {op.callee}")
    for x in arguments:
        if isinstance(x, Buffer):
            check_argument(b, x)
    callee, written = b.module.translated[op.callee.string_value()]
    team = team_of_one(b) if b.is_task else b.team
    _propagate(b, b.call(callee, [team, *(word for x in arguments for word in to_words(x))]))
    b.written |= {arguments[index].argument for index in written if index >= 0}
    if b.is_task:
        burn(b, _FUEL_OF_A_CALL)


def _free_values(op: scf.ParallelOp) -> list[SSAValue]:
    """Those that the body uses, and that are defined outside it."""
    ops = list(op.body.walk())
    blocks = {op.body.block, *(block for each in ops for region in each.regions for block in region.blocks)}
    owners = {*ops, *blocks}
    return list(dict.fromkeys(x for each in ops for x in each.operands if x.owner not in owners))


def _outline(b: LlvmBuilder, op: scf.ParallelOp) -> tuple[LlvmBuilder, list[Value]]:
    """The body as a function over a range of iterations, and its words: a status, and then what it captures."""
    task = LlvmBuilder(b.module, b.module.get_unique_name(f"{b.function.name}.task"), VOID, **TASK_PARAMETERS)
    task.function.linkage = "internal"
    task.values = {x: b.values[x] for x in _free_values(op)}
    captured = {x: value for x, value in task.values.items() if not isinstance(x.owner, arith.ConstantOp)}
    if any(isinstance(x.type, VectorType) for x in captured):
        raise NetwrightError("a parallel loop of native code cannot read a vector from outside")
    spans = {x: value.span for x, value in captured.items() if isinstance(value, Buffer) and value.span}
    words = [I32(0), *(word for value in captured.values() for word in to_words(value))]
    words += [word for span in spans.values() for word in (span.start, span.length)]

    loaded = iter(load_words(task, [word.type for word in words])[1:])
    for x, value in captured.items():
        task.values[x] = from_words(task, x.type, loaded, value.argument if isinstance(value, Buffer) else -1)
    for x in spans:
        task.values[x] = replace(task.values[x], span=Span(next(loaded), next(loaded)))
    _loop(task, op.body.block, task.arguments["start"], task.arguments["stop"], I64(1), [])
    task.ret_void()
    check_no_alias(b, [captured[x] for x in spans], task.written)
    return task, words


@llvm_translation
def _parallel(op: scf.ParallelOp, b: LlvmBuilder, start: Value, count: Value, step: Value, *others: Value) -> None:
    if others or (folded(start), folded(step)) != (0, 1) or b.is_task or TILE in op.attributes:
        raise NetwrightError("native code runs one loop of tasks from 0 in parallel; run vectorize for the others")
    task, words = _outline(b, op)
    array = b.stack_words(len(words), "captured")
    for index, word in enumerate(words):
        b.store_word(word, array, index)
    b.call(b.load_word(b.team, Field.PARALLEL, _PARALLEL), [b.team, task.function, array, count])
    poll(b)
    if b.module.is_guarded or any(isinstance(x, (func.CallOp, *VIEW_OPS)) for x in op.body.walk()):
        _propagate(b, b.load_word(array, 0, I32))
    b.written |= task.written
