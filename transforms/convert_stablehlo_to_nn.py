"""StableHLO, as JAX and torch-mlir write it, becomes plain `nn`."""

import re
from collections.abc import Mapping

from xdsl.context import Context
from xdsl.dialects.builtin import DYNAMIC_INDEX, FunctionType, ModuleOp, NoneAttr, TensorType
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, Block
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from netwright.dialects.nn.terms import Term
from netwright.dialects.stablehlo.definition import HloOp
from netwright.ir.calls import reachable
from netwright.ir.functions import argument_tags, defined_functions, entry_points, input_name, result_tags, tags_attr
from netwright.ir.locations import errors_in
from netwright.ir.sizes import symbol
from netwright.ir.types import TensorSpec, dtype_of
from netwright.lowering.stablehlo.converter import HloConverter
from netwright.rewrite.dead_code import erase_dead_ops
from netwright.rewrite.pass_registry import define_pass
from netwright.support.errors import Unsupported

_ANNOTATIONS = ("jax.", "mhlo.", "sdy.", "stablehlo.", "tf.", "torch.")


def _unannotated(attributes: Mapping[str, Attribute]) -> dict[str, Attribute]:
    return {name: value for name, value in attributes.items() if not name.startswith(_ANNOTATIONS)}


def _input_type(type: Attribute, name: str) -> Attribute:
    if not isinstance(type, TensorType):
        raise Unsupported(f"the input {name!r} is not a ranked tensor, but {type}")
    shape = [symbol(f"{name}_{axis}") if size == DYNAMIC_INDEX else size for axis, size in enumerate(type.get_shape())]
    return TensorSpec(dtype_of(type.element_type), tuple(shape)).type if type.encoding == NoneAttr() else type


def _converted_body(function: FuncOp) -> Block:
    for argument in function.args:
        # In the generic syntax, MLIR numbers the arguments through the whole module.
        if re.fullmatch(r"(arg\d+)?", argument.name_hint or ""):
            argument.name_hint = f"arg{argument.index}"
    names = map(input_name, function.args, argument_tags(function))
    block = Block(arg_types=list(map(_input_type, function.function_type.inputs, names)))
    for new, old in zip(block.args, function.args):
        new.name_hint = old.name_hint
    with (converter := HloConverter()).inside(block):
        results = converter.run(function.body, *map(Term, block.args))
    for type, result in zip(function.function_type.outputs, results):
        if not isinstance(result, Term):
            raise Unsupported(f"an output must be a tensor of real numbers, not {type}")
    block.add_op(ReturnOp(*(result.value for result in results)))
    return block


def _replace_body(function: FuncOp, block: Block) -> None:
    function.body.erase_block(function.body.block, safe_erase=False)
    function.body.add_block(block)
    assert block.last_op
    function.function_type = FunctionType.from_lists(block.arg_types, block.last_op.operand_types)
    function.arg_attrs = tags_attr(list(map(_unannotated, argument_tags(function))))
    function.res_attrs = tags_attr(list(map(_unannotated, result_tags(function))))
    function.attributes = _unannotated(function.attributes)
    erase_dead_ops(function)


def _has_stablehlo(function: FuncOp) -> bool:
    return any(isinstance(op, HloOp) for callee in reachable(function) for op in callee.walk())


@define_pass("convert-stablehlo-to-nn")
class ConvertStablehloToNn(ModulePass):
    """Convert StableHLO and `chlo` to `nn`, and drop their annotations. Calls and composites are inlined."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        own = [x for x in op.walk() if isinstance(x, HloOp)]
        helpers = {name for x in own for name in (*x.get("called_computations", ()), x.get("decomposition"))}
        models = [function for function in entry_points(op) if function.sym_name.data not in helpers]
        sources, bodies = list(filter(_has_stablehlo, defined_functions(op))), {}
        for function in (function for function in models if function in sources):
            with errors_in(function):
                bodies[function] = _converted_body(function)
        inlined = set(reachable(*sources))
        for function, block in bodies.items():
            _replace_body(function, block)
        for unused in [*inlined.difference(reachable(*models)), *(x for x in own if x.parent_op() is op)]:
            Rewriter.erase_op(unused)
        op.attributes = _unannotated(op.attributes) if own else op.attributes
