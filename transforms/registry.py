"""The passes by name. Each is imported only when it is asked for."""

import re
from importlib import import_module

from xdsl.passes import ModulePass

from netwright.ir.additions import absent_plugins, add, find_plugins, taken
from netwright.runtime.errors import NetwrightError, unknown_name
from netwright.transforms import differentiate, eliminate, fold, fuse, lower, native, place, split
from netwright.transforms.manager import check_compatible
from netwright.transforms.pipeline_syntax import pass_specs, with_options

PASSES = {"optimize": "optimize:Optimize"} | {
    name: f"{folder.__name__.rpartition('.')[2]}.{where}"
    for folder in (eliminate, fold, fuse, split, differentiate, place, lower, native)
    for name, where in folder.PASSES.items()
}
"""Each folder lists its own passes, as `name: "module:class"`."""

ADDED: dict[str, type[ModulePass]] = {}
"""The passes of plugins."""


def add_pass(cls: type[ModulePass]) -> None:
    """Let pipelines name `cls`. It may take the place of one of xDSL's, but not of ours."""
    if not re.fullmatch(r"[A-Za-z_][\w-]*", cls.name, re.ASCII):
        raise NetwrightError(f"a pass's name is like 'my-pass', not {cls.name!r}")
    if cls.name in PASSES:
        raise taken(f"the pass {cls.name!r}", "Netwright")
    add(ADDED, cls.name, cls, f"the pass {cls.name!r}", cls.__module__)


def pass_names() -> list[str]:
    """Ours, and those of plugins."""
    find_plugins()
    return [*PASSES, *ADDED]


def pass_named(name: str) -> type[ModulePass]:
    """One of our passes, a plugin's, or else one of xDSL's."""
    find_plugins()
    if name in ADDED:
        return ADDED[name]
    if name in PASSES:
        module, _, cls = PASSES[name].partition(":")
        found: type[ModulePass] = getattr(import_module(f"netwright.transforms.{module}"), cls)
        return found
    from xdsl.transforms import get_all_passes

    stock = get_all_passes()
    if name not in stock:
        error = unknown_name("pass", name, [*PASSES, *ADDED, *stock])
        raise NetwrightError(error.message + absent_plugins())
    return stock[name]()


def is_compatible(name: str) -> bool:
    """Whether there is a pass of this name, and it understands the present versions of its ops."""
    try:
        check_compatible(pass_named(name))
    except NetwrightError:
        return False
    return True


def parse_pipeline(text: str) -> list[ModulePass]:
    """The passes of `name,name{option=value ...},...`."""
    return [with_options(pass_named(spec.name), spec) for spec in pass_specs(text)]
