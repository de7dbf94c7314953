"""Giving values to named sizes. Types are inferred again, which finds what those values make invalid."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeVar

from xdsl.dialects.builtin import ArrayAttr, StringAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.rewriter import Rewriter

from netwright.ir import functions
from netwright.ir.locations import errors_in
from netwright.ir.own_types import with_sizes
from netwright.ir.semantics import defined_sizes, inference, is_graph_op, result_types_of
from netwright.ir.sizes import Size
from netwright.ir.types import TensorSpec
from netwright.support.errors import NetwrightError

_Op = TypeVar("_Op", bound=Operation)


@contextmanager
def _naming(sizes: Mapping[str, Size]) -> Iterator[None]:
    try:
        yield
    except NetwrightError as error:
        error.message += f" (with {', '.join(f'{name} = {size}' for name, size in sizes.items())})"
        raise


def specialize(function: FuncOp, sizes: Mapping[str, Size]) -> None:
    """Substitute `sizes` in place."""
    with _naming(sizes):
        _specialize_regions(function, sizes)
    function.update_function_type()


def assume_equal_sizes(function: FuncOp, symbols: Mapping[str, Size]) -> None:
    """Substitute `symbols`. The inputs keep their own in a tag, and lowering guards that those equal the new ones."""
    inputs = functions.signature_of(function).inputs
    own = (ArrayAttr(StringAttr(size) for size in input.sizes or () if isinstance(size, str)) for input in inputs)
    tags = functions.argument_tags(function)
    function.arg_attrs = functions.tags_attr([{**each, functions.SIZES: names} for each, names in zip(tags, own)])
    specialize(function, symbols)


def literal_twin(op: _Op, operands: Sequence[TensorSpec], sizes: Mapping[str, Size]) -> _Op:
    """A copy of `op`, outside any graph, for operands of these specs."""
    known = {name: size for name, size in sizes.items() if name not in defined_sizes(op)}
    arguments = Block(arg_types=[spec.type for spec in operands]).args
    twin = op.clone(dict(zip(op.operands, arguments)))
    twin.operands = arguments
    with _naming(known):
        specialize_op(twin, known)
    return twin


def _retype(value: SSAValue, type: Attribute) -> None:
    if value.type is not type:
        Rewriter.replace_value_with_new_type(value, type)


def _substitute_in(value: SSAValue, sizes: Mapping[str, Size]) -> None:
    _retype(value, with_sizes(value.type, sizes))


def _specialize_regions(parent: Operation, sizes: Mapping[str, Size]) -> None:
    for block in (block for region in parent.regions for block in region.blocks):
        for argument in block.args:
            _substitute_in(argument, sizes)
        for op in block.ops:
            if is_graph_op(op):
                with errors_in(op):
                    specialize_op(op, sizes)


def specialize_op(op: Operation, sizes: Mapping[str, Size]) -> None:
    """Substitute `sizes` in place, but not in the operands."""
    _specialize_regions(op, sizes)
    for name, attribute in op.properties.items():
        op.properties[name] = with_sizes(attribute, sizes)
    if not inference.of(op):
        # Its results' types are stated, wholly or in the sizes that come from data.
        for result in op.results:
            _substitute_in(result, sizes)
    for result, inferred in zip(op.results, result_types_of(op)):
        _retype(result, inferred)
