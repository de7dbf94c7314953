"""The native back end is the NumPy back end, with this CPU before `host` among its places."""

from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp

import netwright.codegen.llvm.jit  # noqa: F401  # It says so if llvmlite is missing.
from netwright.compiler.backends import define_backend
from netwright.compiler.generated_model import GeneratedModel
from netwright.compiler.model import Options
from netwright.compiler.numpy_backend import compile_numpy
from netwright.ir.functions import entry_function
from netwright.ir.levels import needs_lowering
from netwright.runtime.cpus import cpu_for, native_places, runs_here
from netwright.support.errors import NetwrightError


@define_backend("native")
def compile_native(module: ModuleOp, options: Options) -> GeneratedModel:
    default = native_places(options.cpu)
    if not runs_here(cpu := cpu_for(default[0], options.cpu)) and not (options.cross_compile and options.cpu):
        raise NetwrightError(f"this machine cannot run code for {cpu.name}")
    places = options.places or default * needs_lowering(entry_function(module))
    return compile_numpy(module, replace(options, places=places, cpu=cpu.name))
