"""What stock `xdsl-opt` gets through the entry point `xdsl.universe`. Our own commands never import this.

Every `xdsl-opt` in the environment imports it, so all in it is lazy. One name that two universes have would stop
them all, so a pass whose name is taken gets the prefix `nw-`, and a dialect whose name is taken is left out.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import IO, Any

from xdsl.context import Context
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, DictionaryAttr, IntegerAttr, ModuleOp, StringAttr, i64
from xdsl.dialects.func import FuncOp
from xdsl.ir import Dialect
from xdsl.passes import ModulePass
from xdsl.universe import XDSL_UNIVERSE, Universe
from xdsl.utils.frontend import Frontend

from netwright.compiler.plugins import load_installed
from netwright.dialects import dialects
from netwright.support.errors import NetwrightError
from netwright.transforms import PASSES, pass_named

_FRONTENDS = ("netwright", "onnx", "onnxtxt")


def _keep_weights_in_the_text() -> None:
    """xDSL's printer writes no file beside it."""
    from netwright.ir.constants import WeightsPrinter

    WeightsPrinter.others_inline = True


def _dialect(load: Callable[[], Dialect]) -> Dialect:
    _keep_weights_in_the_text()
    return load()


def _complete(module: ModuleOp) -> None:
    """Do what our parser does and xDSL's does not."""
    from netwright.ir import functions
    from netwright.ir.constants import ArgumentData, Constant, dense_to_array
    from netwright.ir.versions import versions_in
    from netwright.text.parser import OP_VERSIONS

    stated = getattr(module.attributes.get(OP_VERSIONS), "data", {})
    for name, version in versions_in(module).items():
        if stated.get(name, IntegerAttr(0, i64)) != IntegerAttr(version, i64):
            raise NetwrightError(f"'{name}' was saved at another version; read the file with `-f netwright`")
    for function in (op for op in module.ops if isinstance(op, FuncOp) and op.arg_attrs):
        all_tags = [dict(tags) for tags in functions.argument_tags(function)]
        for tags in all_tags:
            for tag in tags.keys() & {functions.WEIGHT, functions.DEFAULT}:
                if isinstance(data := tags[tag], StringAttr):
                    raise NetwrightError("the weights are in a file beside the text; read it with `-f netwright`")
                if isinstance(data, DenseIntOrFPElementsAttr):
                    tags[tag] = ArgumentData(Constant(dense_to_array(data)))
        function.arg_attrs = functions.tags_attr(all_tags)


def _state_versions(module: ModuleOp) -> None:
    """As our printer would. Text that says nothing holds ops of version 0."""
    from netwright.ir.versions import versions_in
    from netwright.text.parser import OP_VERSIONS

    module.attributes.pop(OP_VERSIONS, None)
    if versions := {name: IntegerAttr(number, i64) for name, number in versions_in(module).items() if number}:
        module.attributes[OP_VERSIONS] = DictionaryAttr(versions)


@cache
def _pass(name: str, alias: str) -> type[ModulePass]:
    """Our pass, under our pass manager and verifier."""
    from netwright.ir.verify import verify
    from netwright.rewrite.pass_manager import run_passes

    own: Any = pass_named(name)

    def apply(self: ModulePass, ctx: Context, op: ModuleOp) -> None:
        _keep_weights_in_the_text()
        _complete(op)
        verify(op)
        run_passes(
            op, [own(**{field.name: getattr(self, field.name) for field in fields(own) if field.init})], context=ctx
        )
        _state_versions(op)

    return type(own.__name__, (own,), {"name": alias, "apply": apply, "__doc__": own.__doc__})


@cache
def _frontend(suffix: str) -> type[Frontend]:
    @dataclass(frozen=True)
    class Reader(Frontend):
        """Netwright's own readers, which find the weights beside a file."""

        name = suffix

        def parse(self, ctx: Context, input: IO[bytes], input_name: str) -> ModuleOp:
            from netwright.formats.loading import as_module, read_bytes_as

            _keep_weights_in_the_text()
            format = "mlir" if suffix == "netwright" else suffix
            module = as_module(read_bytes_as(input.read(), format, input_name, Path(input_name).parent))
            _state_versions(module)
            return module

    return Reader


def _universe() -> Universe:
    load_installed()
    entries = (entry for entry in entry_points(group="xdsl.universe") if entry.module != __name__)
    others = [XDSL_UNIVERSE, *(other for entry in entries if isinstance(other := entry.load(), Universe))]
    aliases = {name: f"nw-{name}" if any(name in u.all_passes for u in others) else name for name in PASSES}
    return Universe(
        all_passes={alias: partial(_pass, name, alias) for name, alias in aliases.items()},
        all_dialects={
            name: partial(_dialect, load)
            for name, load in dialects().items()
            if not any(name in other.all_dialects for other in others)
        },
        all_frontends={
            name: partial(_frontend, name)
            for name in _FRONTENDS
            if not any(name in other.all_frontends for other in others)
        },
    )


UNIVERSE = _universe()
