"""LLVM IR to machine code, by llvmlite."""

import platform
import weakref
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from llvmlite import binding as llvm

from netwright.runtime.cpus import Cpu, this_target
from netwright.support.errors import NetwrightError
from netwright.support.locks import hold_during_forks

_ARCHITECTURES = {"x86": ("x86_64", "x86-64"), "arm": ("aarch64", "generic")}
"""The start of LLVM's triple, and its plainest processor, to which `Cpu.features` are added."""

hold_during_forks(llvm.ffi.lib._lock)
llvm.initialize_all_targets()
llvm.initialize_all_asmprinters()


def _machine(cpu: Cpu) -> llvm.TargetMachine:
    architecture, processor = _ARCHITECTURES[cpu.target]
    triple = llvm.get_process_triple() if cpu.target == this_target() else f"{architecture}-unknown-linux-gnu"
    features = ",".join(f"+{feature}" for feature in cpu.features)
    return llvm.Target.from_triple(triple).create_target_machine(processor, features, 2, "pic", "small")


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
            passes.run(module, builder)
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
        return bytes(machine.emit_object(module))


class Loaded:
    """Machine code in this process. It is freed with this object."""

    def __init__(self, code: bytes, cpu: Cpu, symbols: Iterable[str]) -> None:
        if platform.system() == "Windows":
            raise NetwrightError("native code runs on Linux and macOS")
        builder = llvm.JITLibraryBuilder().add_object_img(code).add_current_process()
        for symbol in (symbols := list(symbols)):
            builder.export_symbol(symbol)
        with ExitStack() as stack:
            # Code reaches its constants by 32-bit offsets. JITLink, unlike MCJIT, puts all sections in one block.
            linker = stack.enter_context(llvm.create_lljit_compiler(_machine(cpu), use_jit_link=True))
            library = stack.enter_context(builder.link(linker, "netwright"))
            self.addresses: dict[str, int] = {symbol: library[symbol] for symbol in symbols}
            # The library must be freed before its linker. At exit, threads may still be in the code.
            weakref.finalize(self, stack.pop_all().close).atexit = False
