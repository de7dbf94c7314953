"""From a module at any level to generated Python: the passes that remain, and then the code generator."""

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from netwright.codegen.python.source import Source, generate
from netwright.compiler.model import Options
from netwright.compiler.shared_sizes import with_shared_sizes
from netwright.ir.functions import cpu_of, defined_functions, entry_function, native_functions
from netwright.ir.levels import has_only_graph_ops, needs_lowering
from netwright.ir.placement import native_target, place_of
from netwright.lowering.targets import target_named, targets_in
from netwright.rewrite.pass_manager import run_quickly
from netwright.rewrite.pass_registry import parse_pipeline
from netwright.runtime.cpus import cpu_for, native_places
from netwright.runtime.places import parse_places
from netwright.support.errors import NetwrightError
from netwright.transforms.inline import Inline
from netwright.transforms.lower.assume_appended_caches import AssumeAppendedCaches
from netwright.transforms.lower.lower import Lower
from netwright.transforms.optimize import Optimize
from netwright.transforms.place.generate_code import GenerateCode
from netwright.transforms.split.expand_kept_nodes import ExpandKeptNodes


def _places(module: ModuleOp, options: Options) -> tuple[str, ...]:
    """An op that the IR has placed already runs there, so its target's passes are needed too."""
    listed = options.places or (native_places(options.cpu) if options.cpu else ())
    others = [name for name in targets_in(module) if name not in {place.target for place in parse_places(listed)}]
    return (*(listed or ["host"]), *others) if others else options.places


def _finishing_parts(module: ModuleOp) -> list[ModulePass]:
    """Code comes first for what is partitioned already: `optimize` could bring in ops that its target does not take."""
    places = filter(None, map(place_of, defined_functions(module)))
    targets = [target for target in dict.fromkeys(target_named(each.target) for each in places) if target.has_generator]
    passes = [step for target in targets for step in parse_pipeline(target.graph_passes)]
    return [*passes, GenerateCode()] if targets else []


def remaining_passes(module: ModuleOp, options: Options) -> list[ModulePass]:
    """The rest of the way down, from whichever level `module` is at."""
    if needs_lowering(entry_function(module)):
        lower = Lower(_places(module, options), options.cpu)
        graph_passes = [Inline(), ExpandKeptNodes(), *_finishing_parts(module), Optimize(options.inference)]
        return [*graph_passes, *[AssumeAppendedCaches()] * options.speculates, lower]
    if (options.places or options.inference) and not has_only_graph_ops(entry_function(module)):
        raise NetwrightError("this IR is lowered already, so its places and asserts can no longer be changed")
    target = next(filter(None, map(native_target, module.walk())), None)
    cpus = [*map(cpu_of, native_functions(module).values()), *([cpu_for(target, options.cpu)] if target else [])]
    return [Lower(cpu=cpus[0].name if cpus else "")]


def compile_to_source(module: ModuleOp, options: Options) -> Source:
    """Changes `module`."""
    is_from_graph = has_only_graph_ops(entry_function(module)) and not native_functions(module)
    module = with_shared_sizes(module)
    run_quickly(module, remaining_passes(module, options), is_from_graph=is_from_graph)
    return generate(entry_function(module), is_from_graph=is_from_graph)
