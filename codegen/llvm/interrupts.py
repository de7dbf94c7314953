"""Ctrl-C in native code. Python's signal handlers run only when the main thread asks, so long loops ask.

A loop burns fuel, and polls when that is gone. Five times a second, a poll on the main thread runs the handlers. If one
raises an exception, every thread stops at its next poll, and the call ends with that exception.
"""

import ctypes
import time

from netwright.codegen.llvm.writer import LlvmWriter

FUEL = 1 << 18
"""Steps of loops between two polls: about a millisecond."""
POLL = 6
"""The word of a team that holds the address of `poll`, or 0 if the caller takes no signals."""
_PERIOD_NANOSECONDS = 200_000_000
"""Each time, the caller may have to wait some milliseconds for the interpreter's lock."""


def burn(w: LlvmWriter, steps: str) -> str:
    """Gives the fuel that is left."""
    if not w.has_fuel:
        w.has_fuel = True
        w.prologue += ["%fuel = alloca i64", f"store i64 {FUEL}, ptr %fuel"]
    left = w.assign(f"sub i64 {w.assign('load i64, ptr %fuel')}, {steps}")
    w.line(f"store i64 {left}, ptr %fuel")
    return left


def poll(w: LlvmWriter) -> None:
    """Leave the function if the call is interrupted."""
    ask, stop, go_on = (w.fresh(name) for name in ("ask", "interrupted", "polled"))
    function = w.assign(f"load ptr, ptr {w.assign(f'getelementptr i64, ptr %team, i64 {POLL}')}")
    w.line(f"br i1 {w.assign(f'icmp ne ptr {function}, null')}, label %{ask}, label %{go_on}")
    w.start(ask)
    w.line(f"br i1 {w.assign(f'call i1 {function}(ptr %team)')}, label %{stop}, label %{go_on}")
    w.start(stop)
    w.line("ret void" if w.is_task else "ret i32 -1")
    w.start(go_on)


def poll_when_out_of_fuel(w: LlvmWriter) -> None:
    empty, go_on = w.fresh("empty"), w.fresh("fuelled")
    is_empty = w.assign(f"icmp slt i64 {burn(w, '1')}, 0")
    is_empty = w.intrinsic("expect.i1", "i1", [("i1", is_empty), ("i1", "false")])
    w.line(f"br i1 {is_empty}, label %{empty}, label %{go_on}")
    w.start(empty)
    w.line(f"store i64 {FUEL}, ptr %fuel")
    poll(w)
    w.line(f"br label %{go_on}")
    w.start(go_on)


def _python(name: str) -> str:
    """By address: a linker cannot see the symbols of every build of Python."""
    return f"inttoptr (i64 {ctypes.cast(getattr(ctypes.pythonapi, name), ctypes.c_void_p).value} to ptr)"


def interrupts_text(fields: str) -> str:
    """`fields` defines the addresses of a team's words. `run` is called with the interpreter's lock."""
    leave_python, enter_python = _python("PyEval_SaveThread"), _python("PyEval_RestoreThread")
    return f"""
declare i32 @clock_gettime(i32, ptr)
declare i64 @pthread_self()

define internal i64 @now() {{
  %time = alloca [2 x i64]
  call i32 @clock_gettime(i32 {time.CLOCK_MONOTONIC}, ptr %time)
  %both = load [2 x i64], ptr %time
  %seconds = extractvalue [2 x i64] %both, 0
  %rest = extractvalue [2 x i64] %both, 1
  %whole = mul i64 %seconds, 1000000000
  %nanoseconds = add i64 %whole, %rest
  ret i64 %nanoseconds
}}

define i32 @run(ptr %entry, ptr %team, ptr %arguments) {{
  {fields}
  %thread = call i64 @pthread_self()
  store i64 %thread, ptr %caller
  store atomic i64 0, ptr %stopped monotonic, align 8
  %now = call i64 @now()
  store i64 %now, ptr %asked
  %state = call ptr {leave_python}()
  store ptr %state, ptr %python
  %status = call i32 %entry(ptr %team, ptr %arguments)
  call void {enter_python}(ptr %state)
  ret i32 %status
}}

define i1 @poll(ptr %team) {{
entry:
  {fields}
  %flag = load atomic i64, ptr %stopped monotonic, align 8
  %is_stopped = icmp ne i64 %flag, 0
  %thread = call i64 @pthread_self()
  %main = load i64, ptr %caller
  %is_worker = icmp ne i64 %thread, %main
  %is_known = or i1 %is_stopped, %is_worker
  br i1 %is_known, label %known, label %clock
known:
  ret i1 %is_stopped
clock:
  %now = call i64 @now()
  %then = load i64, ptr %asked
  %passed = sub i64 %now, %then
  %is_due = icmp sgt i64 %passed, {_PERIOD_NANOSECONDS}
  br i1 %is_due, label %ask, label %known
ask:
  store i64 %now, ptr %asked
  %state = load ptr, ptr %python
  call void {enter_python}(ptr %state)
  %outcome = call i32 {_python("PyErr_CheckSignals")}()
  call ptr {leave_python}()
  %has_raised = icmp ne i32 %outcome, 0
  %word = zext i1 %has_raised to i64
  store atomic i64 %word, ptr %stopped monotonic, align 8
  ret i1 %has_raised
}}
"""
