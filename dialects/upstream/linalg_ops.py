"""The ops of MLIR's `linalg` that xDSL lacks, or has without their loops. Importing this file adds them there."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

from xdsl.dialects import linalg
from xdsl.dialects.builtin import (
    I64,
    AffineMapAttr,
    ArrayAttr,
    DenseArrayBase,
    DenseIntElementsAttr,
    IntegerAttr,
    TensorType,
    i64,
)
from xdsl.dialects.linalg import ops
from xdsl.dialects.linalg.abstract_ops import ElementwiseOperation, LinalgStructuredOperation, NamedOperation
from xdsl.dialects.linalg.attrs import IteratorTypeAttr
from xdsl.ir import Block, Data, Region, SSAValue
from xdsl.ir.affine import AffineExpr, AffineMap
from xdsl.irdl import (
    IRDLOperation,
    SameVariadicOperandSize,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    var_result_def,
)
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer

from netwright.dialects.upstream import linalg_bodies as bodies
from netwright.dialects.upstream import linalg_syntax as syntax
from netwright.dialects.upstream.checks import element_of, need, shape_of

PRODUCTS = {
    "dot": "k,k->",
    "matvec": "mk,k->m",
    "vecmat": "k,kn->n",
    "matmul_transpose_a": "km,kn->mn",
    "matmul_transpose_b": "mk,nk->mn",
    "batch_matvec": "bmk,bk->bm",
    "batch_vecmat": "bk,bkn->bn",
    "batch_matmul": "bmk,bkn->bmn",
    "batch_matmul_transpose_a": "bkm,bkn->bmn",
    "batch_matmul_transpose_b": "bmk,bnk->bmn",
    "batch_reduce_matmul": "bmk,bkn->mn:bmnk",
    "mmt4d": "mkxz,nkyz->mnxy:mnkxyz",
    "batch_mmt4d": "bmkxz,bnkyz->bmnxy:bmnkxyz",
    "conv_1d": "w,W->w",
    "conv_2d": "hw,HW->hw",
    "conv_3d": "dhw,DHW->dhw",
    "conv_1d_nwc_wcf": "nwc,Wcf->nwf",
    "conv_1d_ncw_fcw": "ncw,fcW->nfw",
    "conv_3d_ndhwc_dhwcf": "ndhwc,DHWcf->ndhwf",
    "conv_3d_ncdhw_fcdhw": "ncdhw,fcDHW->nfdhw",
    "depthwise_conv_1d_nwc_wc": "nwc,Wc->nwc",
    "depthwise_conv_1d_ncw_cw": "ncw,cW->ncw:nwcW",
    "depthwise_conv_1d_nwc_wcm": "nwc,Wcm->nwcm",
    "depthwise_conv_2d_nhwc_hwc": "nhwc,HWc->nhwc",
    "depthwise_conv_2d_nchw_chw": "nchw,cHW->nchw:nhwcHW",
    "depthwise_conv_2d_nhwc_hwcm": "nhwc,HWcm->nhwcm",
    "depthwise_conv_3d_ndhwc_dhwc": "ndhwc,DHWc->ndhwc:ndhwDHWc",
    "depthwise_conv_3d_ncdhw_cdhw": "ncdhw,cDHW->ncdhw:ndhwDHWc",
    "depthwise_conv_3d_ndhwc_dhwcm": "ndhwc,DHWcm->ndhwcm:ndhwmDHWc",
}
"""As for `einsum`, with a letter for each loop. H is a tap, and so the image is read at h * stride + H * dilation.

The order of the loops is that of the output and then of the second input, unless it follows a colon."""
QUANTIZED_PRODUCTS = {
    "quantized_batch_matmul": "bmk,bkn,,->bmn",
    "conv_2d_nhwc_hwcf_q": "nhwc,HWcf,,->nhwf",
    "conv_2d_nhwc_fhwc_q": "nhwc,fHWc,,->nhwf",
    "conv_2d_nchw_fchw_q": "nchw,fcHW,,->nfhw",
    "conv_2d_ngchw_gfchw_q": "ngchw,gfcHW,,->ngfhw",
    "conv_2d_nhwgc_gfhwc_q": "nhwgc,gfHWc,,->nhwgf",
    "conv_3d_ndhwc_dhwcf_q": "ndhwc,DHWcf,,->ndhwf",
    "depthwise_conv_2d_nhwc_hwc_q": "nhwc,HWc,,->nhwc",
    "depthwise_conv_2d_nhwc_hwcm_q": "nhwc,HWcm,,->nhwcm",
}
_POOL_KINDS = {
    "ncw": "sum max",
    "nchw": "sum",
    "nwc": "sum max min max_unsigned min_unsigned",
    "nhwc": "sum max min max_unsigned min_unsigned",
    "ndhwc": "sum max min",
}
POOLS = {
    f"pooling_{layout}_{kind}": f"{layout},{re.sub('[nc]', '', layout).upper()}->{layout}"
    for layout, kinds in _POOL_KINDS.items()
    for kind in kinds.split()
}
_ELEMENTWISE = "abs ceil div div_unsigned erf floor negf powf reciprocal round rsqrt square tanh"


class _KeywordAttr(Data[str]):
    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        with parser.in_angle_brackets():
            return parser.parse_identifier()

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")


@irdl_attr_definition
class TypeFnAttr(_KeywordAttr):
    name = "linalg.type_fn"


@irdl_attr_definition
class ElementwiseKindAttr(_KeywordAttr):
    name = "linalg.elementwise_kind"


def _maps(loop_count: int, *subscripts: Iterable[int]) -> ArrayAttr[AffineMapAttr]:
    return ArrayAttr(AffineMapAttr(AffineMap(loop_count, 0, tuple(map(AffineExpr.dimension, x)))) for x in subscripts)


class _ReducingOp(LinalgStructuredOperation):
    """Each loop that does not move the output is a reduction."""

    def get_iterator_types(self) -> ArrayAttr[IteratorTypeAttr]:
        output = self.get_indexing_maps().data[-1].data
        kinds = IteratorTypeAttr.reduction(), IteratorTypeAttr.parallel()
        return ArrayAttr(kinds[AffineExpr.dimension(loop) in output.results] for loop in range(output.num_dims))


class _MappedOp(_ReducingOp, NamedOperation):
    """Newer versions of MLIR let some ops state their indexing maps."""

    def get_indexing_maps(self) -> ArrayAttr[AffineMapAttr]:
        stated: Any = self.properties.get("indexing_maps")
        return stated or NamedOperation.get_indexing_maps(self)


class _EinsumOp(_MappedOp):
    def subscripts(self) -> str:
        raise NotImplementedError

    def get_default_indexing_maps(self) -> Sequence[AffineMap]:
        subscripts, _, order = self.subscripts().partition(":")
        operands = re.split(",|->", subscripts)
        loops = {x: AffineExpr.dimension(n) for n, x in enumerate(dict.fromkeys(order or operands[-1] + operands[1]))}
        taps = list(filter(str.isupper, operands[1]))
        steps: Any = (self.properties.get(name) for name in ("strides", "dilations"))
        strides, dilations = ([1] * len(taps) if x is None else x.get_values() for x in steps)
        need(len(strides) == len(dilations) == len(taps), "it needs {} strides and dilations", len(taps))
        windows = {x.lower(): loops[x.lower()] * s + loops[x] * d for x, s, d in zip(taps, strides, dilations)}
        tables = [loops | windows, *[loops] * len(operands)]
        return [AffineMap(len(loops), 0, tuple(table[x] for x in axes)) for table, axes in zip(tables, operands)]


def _named(name: str, base: type[Any], body: Callable[..., SSAValue], **fields: Any) -> type[Any]:
    namespace = {"name": f"linalg.{name}", "get_hidden_region": bodies.hidden_region(body), "__module__": __name__}
    return irdl_op_definition(type(f"{name.title().replace('_', '')}Op", (base,), namespace | fields))


def _einsum(name: str, subscripts: str, body: Callable[..., SSAValue]) -> type[Any]:
    fields: dict[str, Any] = {}
    if not subscripts.islower():
        fields = {"strides": opt_prop_def(DenseIntElementsAttr), "dilations": opt_prop_def(DenseIntElementsAttr)}
    elif name in ("batch_matmul", "batch_reduce_matmul"):
        fields = {"indexing_maps": opt_prop_def(ArrayAttr[AffineMapAttr])}
    return _named(name, _EinsumOp, body, subscripts=lambda _: subscripts, **fields)


@irdl_op_definition
class ContractOp(_MappedOp):
    name = "linalg.contract"
    indexing_maps = prop_def(ArrayAttr[AffineMapAttr])
    get_hidden_region = bodies.hidden_region(bodies.product)

    def get_default_indexing_maps(self) -> Sequence[AffineMap]:
        return ()


@irdl_op_definition
class LinalgElementwiseOp(_MappedOp):
    name = "linalg.elementwise"
    kind = prop_def(ElementwiseKindAttr)
    indexing_maps = opt_prop_def(ArrayAttr[AffineMapAttr])

    def get_default_indexing_maps(self) -> Sequence[AffineMap]:
        return [AffineMap.identity(len(shape_of(self.outputs[0])))] * len(self.operands)

    def get_hidden_region(self, inputs: Sequence[SSAValue], outputs: Sequence[SSAValue]) -> Any:  # type: ignore[override]
        need(self.kind.data in bodies.ELEMENTWISE, "'linalg.elementwise' of the kind {!r} is unknown", self.kind.data)
        return bodies.hidden_region(bodies.ELEMENTWISE[self.kind.data])(inputs, outputs)


def _parse_with_body(cls: type[Any], parser: Parser) -> Any:
    """Of `map` and `reduce`. `{ arith.addf }` in front stands for a body that is this one op."""
    if is_short := parser.parse_optional_punctuation("{"):
        kind, properties = parser.ctx.get_op(parser.parse_identifier()), parser.parse_optional_attr_dict()
        parser.parse_punctuation("}")
    inputs, outputs = syntax.parse_operands(parser, "ins"), syntax.parse_operands(parser, "outs")
    entries = {"dimensions": syntax.parse_axes(parser, "dimensions")} if cls is LinalgReduceOp else {}
    attributes = parser.parse_optional_attr_dict()
    if is_short:
        block = Block(arg_types=map(element_of, (*inputs, *outputs)))
        operands = block.args[::-1] if cls is LinalgReduceOp else block.args[:-1]
        step = syntax.assemble(kind, operands, (), block.arg_types[-1:], properties)
        block.add_ops([step, ops.YieldOp(*step.results)])
        body = Region(block)
    else:
        body = parser.parse_region(parser.parse_comma_separated_list(Parser.Delimiter.PAREN, parser.parse_argument))
    return syntax.assemble(cls, inputs, outputs, syntax.tensor_types(outputs), attributes | entries, body)


def _print_head(op: LinalgStructuredOperation, printer: Printer) -> None:
    syntax.print_operands(printer, op.inputs, op.outputs)
    if isinstance(axes := op.properties.get("dimensions"), DenseArrayBase):
        printer.print_string(f" dimensions = {list(axes.get_values())}")
    printer.print_op_attributes(op.attributes)


def _print_body(printer: Printer, body: Region, arguments: Sequence[Any]) -> None:
    with printer.delimited(" (", ") "):
        printer.print_list(arguments, printer.print_block_argument)
    printer.print_region(body, print_entry_block_args=False)


def _other_axes(op: "LinalgBroadcastOp | LinalgReduceOp", rank: int) -> list[int]:
    listed = op.dimensions.get_values()
    others = [axis for axis in range(rank) if axis not in listed]
    need(len(others) + len(listed) == rank, "{} are not different axes of a tensor of rank {}", list(listed), rank)
    return others


@irdl_op_definition
class LinalgBroadcastOp(_ReducingOp):
    name = "linalg.broadcast"
    dimensions = prop_def(DenseArrayBase.constr(i64))
    irdl_options = (SameVariadicOperandSize(),)

    def get_indexing_maps(self) -> ArrayAttr[AffineMapAttr]:
        rank = len(shape_of(self.operands[-1]))
        return _maps(rank, _other_axes(self, rank), range(rank))

    @classmethod
    def parse(cls, parser: Parser) -> Any:
        inputs, outputs = syntax.parse_operands(parser, "ins"), syntax.parse_operands(parser, "outs")
        entries = {"dimensions": syntax.parse_axes(parser, "dimensions"), **parser.parse_optional_attr_dict()}
        body = bodies.hidden_region(lambda b, x, _: x)(inputs, outputs)
        return syntax.assemble(cls, inputs, outputs, syntax.tensor_types(outputs), entries, body)

    def print(self, printer: Printer) -> None:
        _print_head(self, printer)


@irdl_op_definition
class LinalgReduceOp(_ReducingOp):
    name = "linalg.reduce"
    dimensions = prop_def(DenseArrayBase.constr(i64))
    irdl_options = (SameVariadicOperandSize(),)
    parse = classmethod(_parse_with_body)

    def get_indexing_maps(self) -> ArrayAttr[AffineMapAttr]:
        rank, count = len(shape_of(self.operands[0])), len(self.inputs)
        return _maps(rank, *[range(rank)] * count, *[_other_axes(self, rank)] * count)

    def print(self, printer: Printer) -> None:
        _print_head(self, printer)
        _print_body(printer, self.body, self.body.block.args)


@irdl_op_definition
class MapOp(_ReducingOp):
    name = "linalg.map"
    outputs = operand_def()  # type: ignore[assignment]
    parse = classmethod(_parse_with_body)

    @classmethod
    def create(cls, **parts: Any) -> Self:
        """Before MLIR 22 the body has no argument for the output."""
        op = super().create(**parts)
        for block in (block for region in op.regions for block in region.blocks):
            if len(block.args) == len(op.operands) - 1:
                block.insert_arg(element_of(op.operands[-1]), len(block.args))
        return op

    def get_indexing_maps(self) -> ArrayAttr[AffineMapAttr]:
        rank = len(shape_of(self.operands[-1]))
        return _maps(rank, *[range(rank)] * len(self.operands))

    def print(self, printer: Printer) -> None:
        _print_head(self, printer)
        arguments = self.body.block.args
        _print_body(printer, self.body, arguments if arguments[-1].first_use else arguments[:-1])


@irdl_op_definition
class LinalgSoftmaxOp(IRDLOperation):
    name = "linalg.softmax"
    input = operand_def(TensorType)
    output = operand_def(TensorType)
    res = var_result_def(TensorType)
    dimension = prop_def(IntegerAttr[I64])
    assembly_format = """attr-dict `dimension` `(` $dimension `)` `ins` `(` $input `:` type($input) `)`
        `outs` `(` $output `:` type($output) `)` `->` type($res)"""


# The op's one output is no list in MLIR's generic form, but is one to all that reads a linalg op.
_map: Any = MapOp
_map.outputs = property(lambda op: op.operands[-1:])

_ADDED: list[type[Any]] = [
    *(_einsum(name, subscripts, bodies.product) for name, subscripts in PRODUCTS.items()),
    *(_einsum(name, subscripts, bodies.quantized_product) for name, subscripts in QUANTIZED_PRODUCTS.items()),
    *(_einsum(name, subscripts, bodies.POOLING[name.split("_", 2)[2]]) for name, subscripts in POOLS.items()),
    *(_named(name, ElementwiseOperation, bodies.ELEMENTWISE[name]) for name in _ELEMENTWISE.split()),
    *(ContractOp, LinalgElementwiseOp, LinalgBroadcastOp, LinalgReduceOp, MapOp, LinalgSoftmaxOp),
]
_dialect: Any = linalg.Linalg
_dialect._operations[:] = {op.name: op for op in (*_dialect.operations, *_ADDED)}.values()
_dialect._attributes.extend([TypeFnAttr, ElementwiseKindAttr])
