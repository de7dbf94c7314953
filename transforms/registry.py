"""The passes by name. Each is imported only when it is asked for."""

from importlib import import_module

from xdsl.passes import ModulePass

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
"""The passes of users; see `plugins`."""


def register_pass(cls: type[ModulePass]) -> None:
    """Let pipelines name `cls`. A name that is ours, or that another module has taken, is refused."""
    if cls.name in PASSES or ADDED.get(cls.name, cls).__module__ != cls.__module__:
        raise NetwrightError(f"there is a pass called {cls.name!r} already")
    ADDED[cls.name] = cls


def pass_named(name: str) -> type[ModulePass]:
    """One of our passes, a registered one, or else one of xDSL's."""
    if name in ADDED:
        return ADDED[name]
    if name in PASSES:
        module, _, cls = PASSES[name].partition(":")
        found: type[ModulePass] = getattr(import_module(f"netwright.transforms.{module}"), cls)
        return found
    from xdsl.transforms import get_all_passes

    stock = get_all_passes()
    if name not in stock:
        raise unknown_name("pass", name, [*PASSES, *ADDED, *stock])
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
