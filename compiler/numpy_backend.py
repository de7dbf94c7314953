"""The NumPy back end: the module is lowered, and runs as generated Python."""

from xdsl.dialects.builtin import ModuleOp

from netwright.compiler.backends import define_backend
from netwright.compiler.code_generation import compile_to_source
from netwright.compiler.generated_model import GeneratedModel
from netwright.compiler.lazy_module import LazyModule
from netwright.compiler.model import Options
from netwright.ir.functions import entry_function, signature_of
from netwright.ir.levels import needs_lowering


@define_backend("numpy")
def compile_numpy(module: ModuleOp, options: Options) -> GeneratedModel:
    function = entry_function(module)
    signature, source = signature_of(function), compile_to_source(module.clone(), options)
    original = LazyModule(module, needs_lowering(function))
    program = source.program(options.threads)
    if not options.cross_compile:
        program.load()
    return GeneratedModel(signature, options, program, source.weights, original)
