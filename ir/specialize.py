"""Giving values to a function's named sizes."""

from collections.abc import Mapping

from xdsl.dialects.func import FuncOp
from xdsl.rewriter import Rewriter

from netwright.ir.locations import errors_in
from netwright.ir.op import GraphOp
from netwright.ir.size_syntax import SizesAttr
from netwright.ir.sizes import substitute
from netwright.ir.types import spec_of
from netwright.runtime.errors import NetwrightError


def specialize(function: FuncOp, sizes: Mapping[str, int]) -> None:
    """Substitute `sizes` in place and infer every type again, which finds what they make invalid."""
    for argument in function.args:
        spec = spec_of(argument)
        literal = spec.with_shape(substitute(size, sizes) for size in spec.shape)
        Rewriter.replace_value_with_new_type(argument, literal.type)
    try:
        for op in list(function.walk(region_first=True)):
            if isinstance(op, GraphOp):
                with errors_in(op):
                    _specialize_op(op, sizes)
    except NetwrightError as error:
        error.message += f" (with {', '.join(f'{name} = {size}' for name, size in sizes.items())})"
        raise
    function.update_function_type()


def _specialize_op(op: GraphOp, sizes: Mapping[str, int]) -> None:
    for name, attribute in op.properties.items():
        if isinstance(attribute, SizesAttr):
            op.properties[name] = SizesAttr(tuple(substitute(size, sizes) for size in attribute.data))
    for result, type in zip(op.results, op.result_types_from_operands()):
        if result.type is not type:
            Rewriter.replace_value_with_new_type(result, type)
