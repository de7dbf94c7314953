"""The threads that share the tasks of parallel loops. Python wakes them once for a call, not for each loop.

The caller publishes a loop, and takes tasks from it like any worker. So it waits only for tasks that a worker has
begun, never for a worker that has no core or, after a fork, does not exist. Whoever waits spins, and then yields.
A worker that finds no work for about a millisecond goes back to Python, and sleeps.
"""

import ctypes
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from queue import SimpleQueue

from netwright.codegen.llvm.interrupts import POLL, interrupts_text
from netwright.codegen.llvm.jit import Loaded, object_code
from netwright.runtime.cpus import Cpu

# The words of a team. Those that threads fight over have a cache line each.
_PARALLEL, _THREADS, _IS_IN_A_CALL, _TASK, _WORDS, _COUNT, _UNTAKEN, _UNFINISHED, _SIZE = 0, 1, 2, 3, 4, 5, 16, 32, 48
_CALLER, _STOPPED, _ASKED, _PYTHON = 7, 8, 24, 25
_SPINS, _YIELDS = 2000, 3000

_PAUSES = {
    "x86": ("declare void @llvm.x86.sse2.pause()", "call void @llvm.x86.sse2.pause()"),
    "arm": ("declare void @llvm.aarch64.hint(i32)", "call void @llvm.aarch64.hint(i32 1)"),
}


def _fields() -> str:
    names = {"threads": _THREADS, "busy": _IS_IN_A_CALL, "task": _TASK, "words": _WORDS, "count": _COUNT}
    names |= {"untaken": _UNTAKEN, "unfinished": _UNFINISHED, "poll": POLL}
    names |= {"caller": _CALLER, "stopped": _STOPPED, "asked": _ASKED, "python": _PYTHON}
    return "\n  ".join(f"%{name} = getelementptr i64, ptr %team, i64 {index}" for name, index in names.items())


def team_text(cpu: Cpu) -> str:
    (declaration, pause), fields = _PAUSES[cpu.target], _fields()
    return f"""
{declaration}
declare i32 @sched_yield()

define internal void @wait(i64 %attempts) {{
  %is_early = icmp ult i64 %attempts, {_SPINS}
  br i1 %is_early, label %spin, label %yield
spin:
  {pause}
  ret void
yield:
  call i32 @sched_yield()
  ret void
}}

define internal i1 @is_interrupted(ptr %team) {{
  {fields}
  %function = load ptr, ptr %poll
  %is_deaf = icmp eq ptr %function, null
  br i1 %is_deaf, label %no, label %ask
no:
  ret i1 false
ask:
  %answer = call i1 %function(ptr %team)
  ret i1 %answer
}}

; Run a share of the tasks that are left, if any are. Shares shrink, so that the threads end together.
define internal i1 @take(ptr %team) {{
  {fields}
  br label %look
look:
  %left = load atomic i64, ptr %untaken monotonic, align 8
  %is_empty = icmp eq i64 %left, 0
  br i1 %is_empty, label %none, label %claim
none:
  ret i1 false
claim:
  %size = load i64, ptr %threads
  %shares = shl i64 %size, 1
  %less = sub i64 %left, 1
  %quotient = udiv i64 %less, %shares
  %share = add i64 %quotient, 1
  %rest = sub i64 %left, %share
  %swap = cmpxchg ptr %untaken, i64 %left, i64 %rest acquire monotonic
  %is_ours = extractvalue {{i64, i1}} %swap, 1
  br i1 %is_ours, label %check, label %look
check:
  %flag = load atomic i64, ptr %stopped monotonic, align 8
  %is_stopped = icmp ne i64 %flag, 0
  br i1 %is_stopped, label %finish, label %run
run:
  %function = load ptr, ptr %task
  %arguments = load ptr, ptr %words
  %all = load i64, ptr %count
  %start = sub i64 %all, %left
  %stop = add i64 %start, %share
  call void %function(ptr %arguments, i64 %start, i64 %stop, ptr %team)
  br label %finish
finish:
  atomicrmw sub ptr %unfinished, i64 %share release
  ret i1 true
}}

define void @parallel(ptr %team, ptr %function, ptr %arguments, i64 %all) {{
entry:
  {fields}
  %size = load i64, ptr %threads
  %is_alone = icmp eq i64 %size, 1
  %is_small = icmp sle i64 %all, 1
  %is_serial = or i1 %is_alone, %is_small
  br i1 %is_serial, label %serial, label %publish
serial:
  call void %function(ptr %arguments, i64 0, i64 %all, ptr %team)
  ret void
publish:
  store ptr %function, ptr %task
  store ptr %arguments, ptr %words
  store i64 %all, ptr %count
  store atomic i64 %all, ptr %unfinished monotonic, align 8
  store atomic i64 %all, ptr %untaken release, align 8
  br label %help
help:
  %took = call i1 @take(ptr %team)
  br i1 %took, label %help, label %barrier
barrier:
  %attempts = phi i64 [0, %help], [%next, %again]
  %open = load atomic i64, ptr %unfinished acquire, align 8
  %is_done = icmp eq i64 %open, 0
  br i1 %is_done, label %done, label %again
again:
  call i1 @is_interrupted(ptr %team)
  call void @wait(i64 %attempts)
  %next = add i64 %attempts, 1
  br label %barrier
done:
  ret void
}}

define void @work(ptr %team) {{
entry:
  {fields}
  br label %look
look:
  %attempts = phi i64 [0, %entry], [0, %look], [%next, %idle]
  %took = call i1 @take(ptr %team)
  br i1 %took, label %look, label %idle
idle:
  call void @wait(i64 %attempts)
  %next = add i64 %attempts, 1
  %is_patient = icmp ult i64 %next, {_SPINS + _YIELDS}
  %flag = load atomic i64, ptr %busy monotonic, align 8
  %is_needed = icmp ne i64 %flag, 0
  %stays = or i1 %is_patient, %is_needed
  br i1 %stays, label %look, label %done
done:
  ret void
}}
"""


@dataclass(frozen=True)
class Runtime:
    code: Loaded
    parallel: int
    work: int
    poll: int
    run: int


@cache
def runtime(cpu: Cpu) -> Runtime:
    text = team_text(cpu) + interrupts_text(_fields())
    code = Loaded(object_code(text, cpu), cpu, ["parallel", "work", "poll", "run"])
    return Runtime(code, **code.addresses)


class Team:
    def __init__(self, cpu: Cpu, threads: int) -> None:
        self._runtime = runtime(cpu)  # Workers keep it alive until the process ends.
        self._together = self._words(threads)
        self._lock, self._alarms = threading.Lock(), SimpleQueue[None]()
        self._sleepers: list[None] = [None] * (threads - 1)
        for _ in range(threads - 1):
            threading.Thread(target=self._work, name="netwright", daemon=True).start()

    def _words(self, threads: int) -> "ctypes.Array[ctypes.c_int64]":
        words = (ctypes.c_int64 * _SIZE)()
        words[_PARALLEL], words[_THREADS] = self._runtime.parallel, threads
        return words

    def _work(self) -> None:
        work = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(self._runtime.work)
        while True:
            self._alarms.get()
            work(self._together)
            self._sleepers.append(None)
            # A call may have begun while this thread waited for the interpreter's lock, and found nobody asleep.
            if self._together[_IS_IN_A_CALL]:
                self._wake()

    def _wake(self) -> None:
        with suppress(IndexError):
            while self._sleepers:
                self._alarms.put(self._sleepers.pop())

    def call(self, entry: Callable[..., int], words: object) -> int:
        """A caller that finds the team at work for another does its tasks alone."""
        poll = self._runtime.poll if threading.get_ident() == threading.main_thread().ident else 0
        if not self._lock.acquire(blocking=False):
            alone = self._words(1)
            alone[POLL] = poll
            return entry(alone, words)
        try:
            self._together[POLL] = poll
            self._together[_IS_IN_A_CALL] = 1
            self._wake()
            return entry(self._together, words)
        finally:
            self._together[_IS_IN_A_CALL] = 0
            self._lock.release()


team = cache(Team)
"""All models with the same number of threads share them."""

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=team.cache_clear)
