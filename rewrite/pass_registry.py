"""The passes by name."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, dataclass_transform

from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import RewritePattern

from netwright.ir.op import require
from netwright.rewrite.driver import PatternPass, pattern_name
from netwright.rewrite.nested_pass import nested
from netwright.rewrite.pass_manager import check_compatible
from netwright.rewrite.pipeline_syntax import pass_specs, with_options
from netwright.support.errors import NetwrightError, unknown_name
from netwright.support.registry import Registry, absent_plugins

_Pass = TypeVar("_Pass", bound=ModulePass)

PASSES: Registry[str, type[ModulePass]] = Registry("the pass {!r}".format)

STAGES = ("start", "before-fusion", "after-fusion", "end")
"""Where a pass can join `optimize`."""
_JOINED: Registry[tuple[str, str], ModulePass] = Registry("{0[1]!r} at the stage {0[0]} of optimize".format)


@dataclass_transform(frozen_default=True)
def define_pass(name: str, *, optimize: str | None = None) -> Callable[[type[_Pass]], type[_Pass]]:
    """Make a `ModulePass` a frozen dataclass, whose fields are its options, and give it a name in pipelines.

    `optimize` is the stage at which it joins that pipeline: "start", "before-fusion", "after-fusion" or "end".
    """
    require(isinstance(name, str), 'the decorator takes a name: @define_pass("my-pass")')

    def define(cls: type[_Pass]) -> type[_Pass]:
        require(issubclass(cls, ModulePass), f"{cls.__name__} must derive from PatternPass, Pipeline or ModulePass")
        cls.name = name
        if "__dataclass_fields__" not in vars(cls):
            dataclass(frozen=True)(cls)
        add_pass(cls)
        if optimize is not None:
            if optimize not in STAGES:
                raise unknown_name("stage", optimize, STAGES)
            require(not cls.required_fields(), f"'{name}' joins `optimize`, so each of its options needs a default")
            _JOINED.add((optimize, name), cls(), cls.__module__)
        return cls

    return define


def pattern_pass(name: str, *patterns: RewritePattern, doc: str = "", optimize: str | None = None) -> type[PatternPass]:
    """`define_pass` for a pass that has no options, and applies `patterns` until none matches."""
    for each in patterns:
        require(isinstance(each, RewritePattern), f"{getattr(each, '__name__', each)} needs the decorator @pattern")
    doc = doc or f"Apply {', '.join(map(pattern_name, patterns))}."
    members = {"__module__": sys._getframe(1).f_globals["__name__"], "__doc__": doc, "patterns": lambda self: patterns}
    return define_pass(name, optimize=optimize)(type(name.title().replace("-", ""), (PatternPass,), members))


def add_pass(cls: type[ModulePass]) -> None:
    """It may take the place of one of xDSL's."""
    require(re.fullmatch(r"[A-Za-z_][\w-]*", cls.name, re.ASCII), f"a pass's name is like 'my-pass', not {cls.name!r}")
    PASSES.add(cls.name, cls, cls.__module__)


def defer_passes(package: str) -> None:
    """Each file of `package` defines the pass of its name, as fuse_gelu.py does `fuse-gelu`. None is imported yet."""
    (folder,) = sys.modules[package].__path__
    for file in sorted(Path(folder).rglob("[!_]*.py")):
        module = ".".join([package, *file.relative_to(folder).with_suffix("").parts])
        PASSES.defer(file.stem.replace("_", "-"), module)


def passes_at(stage: str) -> list[ModulePass]:
    return [step for (own, _), step in _JOINED.items() if own == stage]


def stock_passes() -> dict[str, Callable[[], type[ModulePass]]]:
    from xdsl.transforms import get_all_passes

    return get_all_passes()


def pass_named(name: str) -> type[ModulePass]:
    """A registered pass, or else one of xDSL's."""
    if name in PASSES:
        return PASSES[name]
    stock = stock_passes()
    if name not in stock:
        error = unknown_name("pass", name, [*PASSES, *stock])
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
    """The passes of `name,name{option=value ...},func.func(name,...),...`."""
    return [nested(anchors, with_options(pass_named(spec.name), spec)) for anchors, spec in pass_specs(text)]
