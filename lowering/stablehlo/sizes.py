"""The ops of `shape`, with which torch-mlir computes sizes."""

import numpy as np

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.sizes import Shape, broadcast_shapes, product
from netwright.lowering.stablehlo.converter import HloNode, converts
from netwright.lowering.stablehlo.values import Parts
from netwright.runtime.arrays import I64


def _vector(sizes: Shape) -> Term:
    return Term(nn.SizesOp(values=sizes))


converts("shape.shape_of")(lambda node, x: _vector(x.shape))
converts("shape.const_shape")(lambda node: Term.of(np.array(node["shape"], I64)))
converts("shape.num_elements")(lambda node, sizes: Term.of(product(node.converter.sizes(sizes))))
converts("shape.broadcast")(lambda node, *shapes: _vector(broadcast_shapes(*map(node.converter.sizes, shapes))))
# The ops of `nn` that broadcast check their sizes themselves.
converts("shape.cstr_broadcastable")(lambda node, *shapes: ())


@converts("shape.assuming")
def assuming(node: HloNode, witness: Parts) -> list[Parts]:
    return node.converter.run(node.region)
