"""The passes by name. Each is imported only when it is asked for."""

import re
from functools import lru_cache
from importlib import import_module

from xdsl.passes import ModulePass
from xdsl.utils.arg_spec import ArgSpec
from xdsl.utils.arg_spec import parse_pipeline as parse_specs
from xdsl.utils.exceptions import ArgSpecParseError

from netwright.runtime.errors import NetwrightError, unknown_name
from netwright.transforms import eliminate, fold, fuse, lower, native, place, split
from netwright.transforms.manager import check_compatible

PASSES = {"optimize": "optimize:Optimize"} | {
    name: f"{folder.__name__.rpartition('.')[2]}.{where}"
    for folder in (eliminate, fold, fuse, split, place, lower, native)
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


@lru_cache(maxsize=32)
def _specs(text: str) -> tuple[ArgSpec, ...]:
    # xDSL allows no space beside a comma, reads 1e-5 as a word, and needs quotes around a place.
    text = re.sub(r'("[^"]*")|\s*,\s*', lambda match: match[1] or ",", text.strip())
    text = re.sub(r'("[^"]*")|([=,][-+]?\d+)(?=[eE][-+]?\d+[ ,}])', lambda m: m[1] or f"{m[2]}.0", text)
    text = re.sub(r'("[^"]*")|(?<=[=,])\w+(/\w+)+', lambda match: match[1] or f'"{match[0]}"', text)
    try:
        return tuple(parse_specs(text))
    except ArgSpecParseError as error:
        raise NetwrightError(f"cannot read the pipeline {text!r}: {str(error).splitlines()[-1].strip()}") from None


def parse_pipeline(text: str) -> list[ModulePass]:
    """The passes of `name,name{option=value ...},...`."""
    passes = []
    for spec in _specs(text):
        cls = pass_named(spec.name)
        try:
            # `from_spec` resolves type hints, which takes longer than most passes do on a small graph.
            passes.append(cls.from_spec(spec) if spec.parameters or cls.required_fields() else cls())
        except ValueError as error:
            raise NetwrightError(f"bad options for the pass {spec.name!r}: {error}") from None
    return passes
