"""Modules as text, and as files with their weights beside them."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from io import StringIO
from pathlib import Path

from xdsl.dialects.builtin import (
    AnyFloat,
    DenseIntOrFPElementsAttr,
    DictionaryAttr,
    IntegerAttr,
    ModuleOp,
    NameLoc,
    StringAttr,
    i64,
)
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation
from xdsl.syntax_printer import SyntaxPrinter

from netwright.ir.constants import Constant, WeightsPrinter, dense_to_array, held_constant, print_dense
from netwright.ir.functions import argument_tags
from netwright.ir.locations import node_location
from netwright.ir.versions import versions_in
from netwright.runtime.arrays import Array
from netwright.runtime.weights import is_weights_file, write_weights
from netwright.support.errors import NetwrightError
from netwright.support.links import followed, is_stream
from netwright.support.outputs import write_text
from netwright.support.sidecars import Sidecar
from netwright.text.parser import FORMAT, FORMAT_VERSION, OP_VERSIONS, STORED, WEIGHTS_FILE

SELF_CONTAINED_BYTES = 64 * 1024
"""Text that has no weights file keeps its weights inline up to this total, so that it can be piped."""


@dataclass(frozen=True)
class PrintOptions:
    generic: bool = False
    properties_as_attributes: bool = False
    debuginfo: bool = False
    highlight: bool = False


class _Printer(WeightsPrinter):
    inline_weights = False

    def stores(self, constant: Constant) -> bool:
        return constant.is_weight and not self.inline_weights

    def print_attribute(self, attribute: Attribute) -> None:
        if isinstance(attribute, DenseIntOrFPElementsAttr) and (held := held_constant(attribute)) and self.stores(held):
            return self.print_string(f"dense_resource<{STORED}{held.digest}> : {attribute.type}")
        # xDSL compares floats by value when it looks for a splat, and so loses the sign of zero.
        if isinstance(attribute, DenseIntOrFPElementsAttr) and isinstance(attribute.get_element_type(), AnyFloat):
            try:
                return print_dense(self, dense_to_array(attribute), attribute.type)
            except NetwrightError:
                return self.print_string(f'dense<"0x{attribute.data.data.hex().upper()}"> : {attribute.type}')
        super().print_attribute(attribute)

    def print_op(self, op: Operation) -> None:
        super().print_op(op)
        if isinstance(op.location, NameLoc) and not self.print_debuginfo:
            self.print_string(f" {node_location(op.location.desc.data)}")


class _HighlightingPrinter(_Printer, SyntaxPrinter):
    pass


def _constants(module: ModuleOp) -> Iterator[Constant]:
    for op in module.walk():
        attributes = [*op.properties.values(), *op.attributes.values()]
        if isinstance(op, FuncOp):
            attributes += [attribute for tags in argument_tags(op) for attribute in tags.values()]
        yield from filter(None, map(held_constant, attributes))


def _print(module: ModuleOp, options: PrintOptions, inline_weights: bool, header: dict[str, Attribute]) -> str:
    """`header` is for files. Other text records op versions only where leaving them out would change it."""
    versions = {name: IntegerAttr(number, i64) for name, number in versions_in(module).items() if header or number}
    stream = StringIO()
    printer = (_HighlightingPrinter if options.highlight else _Printer)(
        stream, options.generic, options.properties_as_attributes, options.debuginfo
    )
    printer.inline_weights = inline_weights
    own_attributes = module.attributes
    module.attributes = header | ({OP_VERSIONS: DictionaryAttr(versions)} if versions else {}) | own_attributes
    try:
        printer.print_op(module)
    finally:
        module.attributes = own_attributes
    return stream.getvalue() + "\n"


def module_text(module: ModuleOp, options: PrintOptions = PrintOptions()) -> str:
    weight_bytes = sum(constant.array.nbytes for constant in _constants(module) if constant.is_weight)
    return _print(module, options, inline_weights=weight_bytes <= SELF_CONTAINED_BYTES, header={})


def _weights(module: ModuleOp) -> dict[str, Array]:
    return {constant.digest: constant.array for constant in _constants(module) if constant.is_weight}


def text_and_weights(module: ModuleOp) -> tuple[str, dict[str, Array]]:
    """All of `module`, with its locations, for `parse_module(text, weights=weights)`."""
    header: dict[str, Attribute] = {FORMAT: IntegerAttr(FORMAT_VERSION, i64)}
    return _print(module, PrintOptions(debuginfo=True), inline_weights=False, header=header), _weights(module)


def save_module(module: ModuleOp, path: Path, options: PrintOptions = PrintOptions(), comments: str = "") -> None:
    """Write `path`, and the weights, if there are any, under the same name with the suffix .safetensors."""
    header: dict[str, Attribute] = {FORMAT: IntegerAttr(FORMAT_VERSION, i64)}
    if is_stream(path):
        write_text(path, comments + module_text(module, options))
    elif not (weights := _weights(module)):
        write_text(path, comments + _print(module, options, inline_weights=False, header=header))
    else:
        with _SIDECAR.replacing(path) as new:
            header[WEIGHTS_FILE] = StringAttr(name := _weights_name(followed(path)))
            write_weights(new.with_name(name), weights)
            new.write_bytes((comments + _print(module, options, inline_weights=False, header=header)).encode())


def _weights_name(model: Path) -> str:
    path = _SIDECAR.path_for(model, model.stem if model.suffix.lower() == ".mlir" else model.name)
    if os.path.exists(path) and not is_weights_file(path):
        raise NetwrightError(
            "the weights would replace this file, which is not Netwright's; choose another output name", str(path)
        )
    return path.name


def _reference(name: str) -> bytes:
    return str(StringAttr(name)).encode()


def _relinked(text: bytes, old: str, new: str) -> bytes:
    key = f"{WEIGHTS_FILE} = ".encode()
    return text.replace(key + _reference(old), key + _reference(new))


_SIDECAR = Sidecar(".mlir", ".safetensors", _reference, _relinked)
