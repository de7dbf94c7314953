"""LLVM IR to machine code, by llvmlite."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from llvmlite import binding as llvm

from netwright.codegen.llvm.linker import link
from netwright.runtime.cpus import Cpu
from netwright.runtime.images import Image
from netwright.support.errors import OwnFault
from netwright.support.locks import hold_during_forks

_ARCHITECTURES = {"x86": ("x86_64", "x86-64", []), "arm": ("aarch64", "generic", ["reserve-x18"])}
"""The start of LLVM's triple, and its plainest processor, to which features are added. macOS keeps x18 for itself."""

hold_during_forks(llvm.ffi.lib._lock)
llvm.initialize_all_targets()
llvm.initialize_all_asmprinters()


def _machine(cpu: Cpu, level: int = 2) -> llvm.TargetMachine:
    architecture, processor, always = _ARCHITECTURES[cpu.target]
    triple = f"{architecture}-unknown-linux-gnu"  # On any system, since our linker reads ELF.
    features = ",".join(f"+{feature}" for feature in (*cpu.features, *always))
    return llvm.Target.from_triple(triple).create_target_machine(processor, features, level, "pic", "small")


def _unlocked(name: str) -> Any:
    """llvmlite lets one thread into LLVM at a time. Our modules share no context, so the long steps can overlap."""
    return getattr(llvm.ffi.lib, name)._cfn


def _emitted(module: llvm.ModuleRef, machine: llvm.TargetMachine) -> bytes:
    library = llvm.ffi.lib
    with llvm.ffi.OutputString() as error:
        if not (buffer := _unlocked("LLVMPY_TargetMachineEmitToMemory")(machine, module, True, error)):
            raise OwnFault(f"LLVM failed: {error}")
    try:
        return ctypes.string_at(library.LLVMPY_GetBufferStart(buffer), library.LLVMPY_GetBufferSize(buffer))
    finally:
        library.LLVMPY_DisposeMemoryBuffer(buffer)


@contextmanager
def _parsed(text: str, machine: llvm.TargetMachine) -> Iterator[llvm.ModuleRef]:
    # A module must be freed before its context, and the garbage collector keeps no order.
    with llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        yield module


@contextmanager
def _optimized(text: str, machine: llvm.TargetMachine) -> Iterator[llvm.ModuleRef]:
    """The passes of Netwright have shaped the loops. What is left is to tidy up their index arithmetic."""
    with _parsed(text, machine) as module:
        options = llvm.create_pipeline_tuning_options(speed_level=1)
        options.loop_vectorization = options.slp_vectorization = options.loop_unrolling = False
        builder = llvm.create_pass_builder(machine, options)
        with builder.getModulePassManager() as passes:
            # llvmlite's class inherits a destructor that does nothing, and so loses 44 kB each time.
            passes._dispose = partial(llvm.NewPassManager._dispose, passes)
            _unlocked("LLVMPY_RunNewModulePassManager")(passes, module, builder)
        yield module


def printed(text: str, cpu: Cpu) -> str:
    """As LLVM prints it, without llvmlite's quotes around every name."""
    with _parsed(text, _machine(cpu)) as module:
        return str(module)


def assembly(text: str, cpu: Cpu) -> str:
    with _optimized(text, machine := _machine(cpu)) as module:
        return str(machine.emit_assembly(module))


def object_code(text: str, cpu: Cpu) -> bytes:
    with _optimized(text, machine := _machine(cpu)) as module:
        return _emitted(module, machine)


def quick_object_code(text: str, cpu: Cpu) -> bytes:
    """With no optimisation at all, which takes a tenth of the time."""
    with _parsed(text, machine := _machine(cpu, 0)) as module:
        return _emitted(module, machine)


def image(text: str, cpu: Cpu) -> Image:
    return link(object_code(text, cpu))
