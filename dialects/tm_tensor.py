"""The ops that torch-mlir writes beside linalg, for what is no loop nest. Only those on tensors are known."""

from typing import Any

from xdsl.dialects.builtin import I64, BoolAttr, DenseArrayBase, IntegerAttr, TensorType, i1, i64
from xdsl.dialects.utils import AbstractYieldOperation
from xdsl.ir import Attribute, Dialect
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    prop_def,
    region_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsTerminator, Pure, RecursiveMemoryEffect

from netwright.dialects.upstream import linalg_syntax as syntax
from netwright.dialects.upstream.checks import agree, checked_block, element_of, need, shape_of
from netwright.ir.definition import register_dialect
from netwright.ir.semantics import verifier

_KEYWORDS = ("dimension", "inclusive", "unique_indices")
"""The properties that are written as `dimension(1)`."""


class TmTensorOp(IRDLOperation):
    inputs = var_operand_def(TensorType)
    outputs = var_operand_def(TensorType)
    res = var_result_def(TensorType)
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(RecursiveMemoryEffect())

    @classmethod
    def parse(cls, parser: Parser) -> Any:
        entries = parser.parse_optional_attr_dict()
        for keyword in (key for key in _KEYWORDS if key in cls.get_irdl_definition().properties):
            parser.parse_keyword(keyword)
            with parser.in_parens():
                entries[keyword] = parser.parse_attribute()
        entries |= parser.parse_optional_attr_dict()
        inputs, outputs = syntax.parse_operands(parser, "ins"), syntax.parse_operands(parser, "outs")
        regions = [parser.parse_region() for _ in cls.get_irdl_definition().regions]
        return syntax.assemble(cls, inputs, outputs, syntax.parse_result_types(parser), entries, *regions)

    def print(self, printer: Printer) -> None:
        hidden = (*_KEYWORDS, "operandSegmentSizes")
        printer.print_op_attributes(
            {key: x for key, x in (self.properties | self.attributes).items() if key not in hidden}
        )
        for keyword in (key for key in _KEYWORDS if key in self.properties):
            printer.print_string(f" {keyword}({str(self.properties[keyword]).removesuffix(' : i64')})")
        syntax.print_operands(printer, self.inputs, self.outputs)
        for region in self.regions:
            printer.print_string(" ")
            printer.print_region(region)
        syntax.print_result_types(printer, self)


@irdl_op_definition
class TmYieldOp(AbstractYieldOperation[Attribute]):
    name = "tm_tensor.yield"
    traits = traits_def(IsTerminator(), Pure())


@irdl_op_definition
class TmScanOp(TmTensorOp):
    """The running results of `body(before, element)` along an axis, and the last of them."""

    name = "tm_tensor.scan"
    dimension = prop_def(IntegerAttr[I64])
    inclusive = prop_def(BoolAttr)
    body = region_def("single_block")


@irdl_op_definition
class TmScatterOp(TmTensorOp):
    """The output, with `body(update, element)` for each slice of the first input, where the second says."""

    name = "tm_tensor.scatter"
    dimension_map = prop_def(DenseArrayBase.constr(i64))
    unique_indices = prop_def(BoolAttr, default_value=BoolAttr.from_bool(True))
    body = region_def("single_block")


@irdl_op_definition
class TmSortOp(TmTensorOp):
    """The outputs, sorted together. The body gets two neighbours of each, and says whether they are in order."""

    name = "tm_tensor.sort"
    dimension = prop_def(IntegerAttr[I64])
    body = region_def("single_block")


@irdl_op_definition
class TmTopKOp(TmTensorOp):
    """The best of the input and of the first output, and their indices. The body says whether one beats another."""

    name = "tm_tensor.topk"
    dimension = prop_def(IntegerAttr[I64])
    body = region_def("single_block")


@irdl_op_definition
class TmAttentionOp(TmTensorOp):
    """Scaled dot-product attention of a query, a key, a value and perhaps a mask."""

    name = "tm_tensor.attention"


@verifier
def _results(op: TmTensorOp) -> None:
    need(op.outputs and op.result_types == op.outputs.types, "the results must have the types of the outputs")


@verifier
def _scan(op: TmScanOp) -> None:
    need((len(op.inputs), len(op.outputs)) == (1, 2), "it takes one input and two outputs")
    need(0 <= op.dimension.value.data < len(shape_of(op.inputs[0])), "there is no such axis")
    checked_block(op.body, [element_of(op.inputs[0])] * 2, TmYieldOp.name, [element_of(op.outputs[0])])


@verifier
def _scatter(op: TmScatterOp) -> None:
    need((len(op.inputs), len(op.outputs)) == (2, 1), "it takes two inputs and one output")
    (updates, indices), axes, rank = (
        map(shape_of, op.inputs),
        op.dimension_map.get_values(),
        len(shape_of(op.outputs[0])),
    )
    need(updates and agree(indices, [updates[0], len(axes)]), "each update needs an index for each axis of the map")
    need(len(set(axes) & set(range(rank))) == len(axes), "the map {} does not fit the output", list(axes))
    is_covered = len(updates) <= rank + 1 and set(range(rank + 1 - len(updates))) <= set(axes)
    need(is_covered, "the indices and the updates do not fit the rank of the output")
    checked_block(op.body, [element_of(op.inputs[0])] * 2, TmYieldOp.name, [element_of(op.outputs[0])])


@verifier
def _sort(op: TmSortOp) -> None:
    need(op.outputs and not op.inputs, "it takes only outputs")
    need(all(agree(shape_of(x), shape_of(op.outputs[0])) for x in op.outputs), "the outputs differ in shape")
    need(0 <= op.dimension.value.data < len(shape_of(op.outputs[0])), "there is no such axis")
    checked_block(op.body, [element_of(x) for x in op.outputs for _ in range(2)], TmYieldOp.name, [i1])


@verifier
def _top_k(op: TmTopKOp) -> None:
    need((len(op.inputs), len(op.outputs)) == (1, 2), "it takes one input and two outputs")
    need(agree(*map(shape_of, op.outputs)), "the outputs differ in shape")
    need(0 <= op.dimension.value.data < len(shape_of(op.inputs[0])), "there is no such axis")
    checked_block(op.body, [element_of(op.inputs[0]), element_of(op.outputs[0])], TmYieldOp.name, [i1])


@verifier
def _attention(op: TmAttentionOp) -> None:
    need(len(op.inputs) in (3, 4) and len(op.outputs) == 1, "it takes three or four inputs and one output")
    need(not op.attributes.keys() & {"is_causal", "scale"}, "neither a scale nor `is_causal` is supported")


register_dialect(Dialect("tm_tensor", [TmYieldOp, TmScanOp, TmScatterOp, TmSortOp, TmTopKOp, TmAttentionOp]))
