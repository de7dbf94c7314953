"""Compiling a module to Python."""

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from netwright.backends.base import Options
from netwright.backends.kept import KeptModule
from netwright.backends.numpy.running import NumpyModel
from netwright.backends.numpy.source import Source, generate
from netwright.ir.functions import entry_function, is_graph, signature_of
from netwright.runtime.errors import NetwrightError
from netwright.runtime.program import GuardFailed as GuardFailed
from netwright.runtime.program import Program
from netwright.transforms.lower.pipeline import Lower
from netwright.transforms.manager import run_quickly
from netwright.transforms.optimize import Optimize


def lower(module: ModuleOp, options: Options) -> FuncOp:
    """Take `module` the rest of the way down, in place, from whichever level it is at."""
    if is_graph(entry_function(module)):
        run_quickly(module, [Optimize(options.inference), Lower(options.places)])
    elif options.places or options.inference:
        raise NetwrightError("this IR is lowered already, so its places and asserts can no longer be changed")
    else:
        run_quickly(module, [Lower()])
    return entry_function(module)


def compile_to_source(module: ModuleOp, options: Options) -> Source:
    return generate(lower(module, options))


def compile_model(module: ModuleOp, options: Options) -> NumpyModel:
    """Takes over `module`, which has one function."""
    function = entry_function(module)
    signature, source = signature_of(function), compile_to_source(module.clone(), options)
    kept = KeptModule(module, is_graph(function))
    return NumpyModel(signature, options, Program(source.text), source.weights, kept)
