"""The ops of `shape`, `tensor` and `arith` with which torch-mlir computes sizes. A scalar gets rank 0."""

import numpy as np
from xdsl.dialects import arith, tensor

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.op import require
from netwright.ir.sizes import Shape, broadcast_shapes, product
from netwright.lowering.stablehlo.converter import HloNode, conversion, converts
from netwright.lowering.stablehlo.values import Parts, stacked
from netwright.runtime.arrays import I64


def _vector(sizes: Shape) -> Term:
    return Term(nn.SizesOp(values=sizes))


def dim(node: HloNode, x: Term, index: Term) -> Term:
    require((axis := node.converter.number(index)) in range(len(x.shape)), "the axis must be a constant in range")
    return Term.of(x.shape[axis])


def _on_scalars(kind: type[nn.BinaryOp], *kinds: type[arith.SignlessIntegerBinaryOperation]) -> None:
    conversion.attach(lambda node, x, y: x.apply(kind, y), *kinds)


conversion.attach(dim, tensor.DimOp)
conversion.attach(lambda node, *elements: stacked(elements).reshape(*node.shape), tensor.FromElementsOp)
conversion.attach(lambda node, x: x, tensor.CastOp)
conversion.attach(lambda node, x: x.cast(node.dtype), arith.IndexCastOp, arith.TruncIOp, arith.ExtSIOp)
_on_scalars(nn.AddOp, arith.AddiOp)
_on_scalars(nn.SubOp, arith.SubiOp)
_on_scalars(nn.MulOp, arith.MuliOp)
_on_scalars(nn.DivOp, arith.DivSIOp)
_on_scalars(nn.MaxOp, arith.MaxSIOp)
_on_scalars(nn.MinOp, arith.MinSIOp)

converts("shape.shape_of")(lambda node, x: _vector(x.shape))
converts("shape.const_shape")(lambda node: Term.of(np.array(node["shape"], I64)))
converts("shape.num_elements")(lambda node, sizes: Term.of(product(node.converter.sizes(sizes))))
converts("shape.broadcast")(lambda node, *shapes: _vector(broadcast_shapes(*map(node.converter.sizes, shapes))))
# The ops of `nn` that broadcast check their sizes themselves.
converts("shape.cstr_broadcastable")(lambda node, *shapes: ())


@converts("shape.assuming")
def assuming(node: HloNode, witness: Parts) -> list[Parts]:
    return node.converter.run(node.region)
