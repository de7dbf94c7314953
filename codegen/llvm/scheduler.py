"""The machine code by which a team of threads shares the tasks of a parallel loop.

The caller publishes a loop, and takes tasks from it like any worker. So it waits only for tasks that a worker has
begun, never for a worker that has no core or, after a fork, does not exist. Whoever waits spins, and then yields.
A worker that finds no work for about a millisecond goes back to Python, and sleeps.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

from llvmlite import ir

from netwright.codegen.llvm.builder import I1, I32, I64, PTR, VOID, LlvmBuilder, LlvmModule
from netwright.runtime.cpus import Cpu


class Field(IntEnum):
    """The words of a team. Those that threads contend for have a cache line each."""

    PARALLEL, THREADS, IS_IN_A_CALL = 0, 1, 2
    TASK, WORDS, COUNT, UNTAKEN, UNFINISHED = 3, 4, 5, 16, 32
    POLL, CALLER, IS_STOPPED, LAST_POLL, THREAD_STATE = 6, 7, 8, 24, 25
    """POLL is null if the caller takes no signals."""


TEAM_WORDS = 48
TASK_PARAMETERS = {"words": PTR, "start": I64, "stop": I64, "team": PTR}
_TASK = ir.FunctionType(VOID, TASK_PARAMETERS.values()).as_pointer()
_POLL = ir.FunctionType(I1, [PTR]).as_pointer()
_SPINS, _YIELDS = 2000, 3000
_PAUSES = {"x86": ("llvm.x86.sse2.pause", []), "arm": ("llvm.aarch64.hint", [I32(1)])}


def load_atomic(b: LlvmBuilder, field: Field, ordering: str = "monotonic") -> ir.Value:
    return b.load_atomic(b.element(b.team, field), ordering, 8, typ=I64)


def store_atomic(b: LlvmBuilder, value: ir.Value, field: Field, ordering: str = "monotonic") -> None:
    b.insert(ir.StoreAtomicInstr, value, b.element(b.team, field), ordering, 8)


@contextmanager
def polling(b: LlvmBuilder) -> Iterator[ir.Value]:
    """If the caller takes signals, enter with whether the call is interrupted."""
    function = b.load_word(b.team, Field.POLL, _POLL)
    with b.when(b.compare("ne", function, PTR(None)), "poll"):
        yield b.call(function, [b.team])


def team_of_one(b: LlvmBuilder) -> ir.Value:
    """For what a task calls: it runs its own tasks in order, and takes no signals."""
    if b.alone is None:
        b.alone = b.stack_words(TEAM_WORDS, "alone")
        with b.goto_entry_block():
            fields = {Field.PARALLEL: b.load_word(b.team, Field.PARALLEL), Field.THREADS: 1, Field.POLL: 0}
            for field, word in fields.items():
                b.store_word(word, b.alone, field)
    return b.alone


def _back_off(b: LlvmBuilder, attempts: ir.Value, cpu: Cpu) -> ir.Value:
    """Gives the new number of attempts, which `attempts` points to."""
    count, (pause, arguments) = b.load_word(attempts, 0), _PAUSES[cpu.target]
    with b.if_else(b.compare("ult", count, _SPINS)) as (early, late):
        with early:
            b.external(pause, VOID, *arguments)
        with late:
            b.external("sched_yield", I32)
    b.store_word(count := b.plus(count, 1), attempts, 0)
    return count


def _take(module: LlvmModule) -> ir.Function:
    """Runs a share of the tasks that are left, and says whether any were. Shares shrink, so threads end together."""
    b = LlvmBuilder(module, "take", I1, team=PTR)
    b.function.linkage = "internal"
    look = b.start(b.label("look"))
    left = load_atomic(b, Field.UNTAKEN)
    with b.when(b.compare("eq", left, 0), "none"):
        b.ret(I1(False))
    share = b.plus(b.udiv(b.minus(left, 1), b.times(b.load_word(b.team, Field.THREADS), 2)), 1)
    claim = b.cmpxchg(b.element(b.team, Field.UNTAKEN), left, b.minus(left, share), "acquire", "monotonic")
    with b.when(b.not_(b.extract_value(claim, 1)), "lost"):
        b.branch(look)
    with b.when(b.compare("eq", load_atomic(b, Field.IS_STOPPED), 0), "run"):
        task, words = b.load_word(b.team, Field.TASK, _TASK), b.load_word(b.team, Field.WORDS, PTR)
        start = b.minus(b.load_word(b.team, Field.COUNT), left)
        b.call(task, [words, start, b.plus(start, share), b.team])
    b.atomic_rmw("sub", b.element(b.team, Field.UNFINISHED), share, "release")
    b.ret(I1(True))
    return b.function


def _parallel(module: LlvmModule, take: ir.Function, cpu: Cpu) -> None:
    b = LlvmBuilder(module, "parallel", VOID, team=PTR, task=_TASK, words=PTR, count=I64)
    team, task, words, count = b.function.args
    with b.when(b.any(b.compare("eq", b.load_word(team, Field.THREADS), 1), b.compare("sle", count, 1)), "serial"):
        b.call(task, [words, I64(0), count, team])
        b.ret_void()
    for field, word in {Field.TASK: task, Field.WORDS: words, Field.COUNT: count}.items():
        b.store_word(word, team, field)
    store_atomic(b, count, Field.UNFINISHED)
    store_atomic(b, count, Field.UNTAKEN, "release")
    help = b.start(b.label("help"))
    with b.when(b.call(take, [team]), "took"):
        b.branch(help)
    b.store_word(0, attempts := b.stack_words(1, "attempts"), 0)
    barrier = b.start(b.label("barrier"))
    with b.when(b.compare("ne", load_atomic(b, Field.UNFINISHED, "acquire"), 0), "wait"):
        with polling(b):
            pass  # The workers see the outcome, and stop.
        _back_off(b, attempts, cpu)
        b.branch(barrier)
    b.ret_void()


def _work(module: LlvmModule, take: ir.Function, cpu: Cpu) -> None:
    b = LlvmBuilder(module, "work", VOID, team=PTR)
    attempts, busy = b.stack_words(1, "attempts"), b.start(b.label("busy"))
    b.store_word(0, attempts, 0)
    look = b.start(b.label("look"))
    with b.when(b.call(take, [b.team]), "took"):
        b.branch(busy)
    is_patient = b.compare("ult", _back_off(b, attempts, cpu), _SPINS + _YIELDS)
    with b.when(b.any(is_patient, b.compare("ne", load_atomic(b, Field.IS_IN_A_CALL), 0)), "stay"):
        b.branch(look)
    b.ret_void()


def scheduler(cpu: Cpu) -> LlvmModule:
    """With `parallel(team, task, words, count)` for the caller, and `work(team)` for the workers."""
    take = _take(module := LlvmModule())
    _parallel(module, take, cpu)
    _work(module, take, cpu)
    return module
