"""Ctrl-C in native code. Python's signal handlers run only when the main thread asks, so long loops ask.

A loop burns fuel, and polls when that is gone. Five times a second, a poll on the main thread runs the handlers. If one
raises an exception, every thread stops at its next poll, and the call ends with that exception.
"""

import time

from llvmlite import ir

from netwright.codegen.llvm.builder import I1, I32, I64, PTR, VOID, LlvmBuilder, LlvmModule, Word
from netwright.codegen.llvm.scheduler import Field, load_atomic, polling, store_atomic

FUEL = 1 << 18
"""Iterations between two polls: about a millisecond."""
_PERIOD_NANOSECONDS = 200_000_000
"""Each time, the caller may have to wait some milliseconds for the GIL."""
_ENTRY = ir.FunctionType(I32, [PTR, PTR]).as_pointer()


def burn(b: LlvmBuilder, iterations: Word) -> ir.Value:
    """Gives the fuel that is left."""
    if b.fuel is None:
        with b.goto_entry_block():
            b.fuel = b.alloca(I64, name="fuel")
            b.store(I64(FUEL), b.fuel)
    b.store(left := b.minus(b.load(b.fuel), iterations), b.fuel)
    return left


def poll(b: LlvmBuilder) -> None:
    """Leave the function if the call is interrupted."""
    with polling(b) as is_interrupted, b.when(is_interrupted, "interrupted"):
        b.leave(I32(-1))


def poll_when_out_of_fuel(b: LlvmBuilder) -> None:
    with b.when(b.intrinsic("expect", b.compare("slt", burn(b, 1), 0), False), "refuel"):
        b.store(I64(FUEL), b.fuel)
        poll(b)


def _nanoseconds(b: LlvmBuilder) -> ir.Value:
    b.external("clock_gettime", I32, I32(time.CLOCK_MONOTONIC), timespec := b.stack_words(2, "timespec"))
    return b.plus(b.times(b.load_word(timespec, 0), 10**9), b.load_word(timespec, 1))


def define_run(module: LlvmModule) -> None:
    """Python calls an entry through it, and it releases the GIL meanwhile."""
    b = LlvmBuilder(module, "run", I32, function=_ENTRY, team=PTR, words=PTR)
    entry, team, words = b.function.args
    b.store_word(b.external("pthread_self", I64), team, Field.CALLER)
    store_atomic(b, I64(0), Field.IS_STOPPED)
    b.store_word(_nanoseconds(b), team, Field.LAST_POLL)
    b.store_word(state := b.external("PyEval_SaveThread", PTR), team, Field.THREAD_STATE)
    status = b.call(entry, [team, words])
    b.external("PyEval_RestoreThread", VOID, state)
    b.ret(status)


def define_poll(module: LlvmModule) -> None:
    b = LlvmBuilder(module, "poll", I1, team=PTR)
    is_stopped = b.compare("ne", load_atomic(b, Field.IS_STOPPED), 0)
    is_worker = b.compare("ne", b.external("pthread_self", I64), b.load_word(b.team, Field.CALLER))
    with b.when(b.any(is_stopped, is_worker), "known"):
        b.ret(is_stopped)
    now = _nanoseconds(b)
    with b.when(b.compare("sle", b.minus(now, b.load_word(b.team, Field.LAST_POLL)), _PERIOD_NANOSECONDS), "early"):
        b.ret(I1(False))
    b.store_word(now, b.team, Field.LAST_POLL)
    b.external("PyEval_RestoreThread", VOID, b.load_word(b.team, Field.THREAD_STATE, PTR))
    has_raised = b.compare("ne", b.external("PyErr_CheckSignals", I32), I32(0))
    b.external("PyEval_SaveThread", PTR)
    store_atomic(b, b.zext(has_raised, I64), Field.IS_STOPPED)
    b.ret(has_raised)
