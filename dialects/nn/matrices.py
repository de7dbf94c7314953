"""Ops on the matrices that the last two axes hold."""

import numpy as np

from netwright.dialects.nn.base import FLOATS, NUMBERS, TensorOp, require_rank, require_size
from netwright.dialects.nn.kernel_ops import LibraryOp
from netwright.ir.definition import define_op, operand, result
from netwright.ir.sizes import Shape, broadcast_shapes
from netwright.ir.types import TensorSpec
from netwright.runtime.kernels import recurrences


def product_shape(lhs: TensorSpec, rhs: TensorSpec) -> Shape:
    require_rank("lhs", lhs, 2)
    require_rank("rhs", rhs, 2)
    (m, k), (rows, n) = lhs.shape[-2:], rhs.shape[-2:]
    require_size(k, rows, f"lhs has {k} columns, but rhs has {rows} rows")
    return (*broadcast_shapes(lhs.shape[:-2], rhs.shape[:-2]), m, n)


@define_op("nn.matmul")
class MatMulOp(TensorOp):
    """The matrix product over the last two axes. The axes before them broadcast."""

    WIDENS = True
    lhs = operand()
    rhs = operand()

    def infer(self, lhs: TensorSpec, rhs: TensorSpec) -> TensorSpec:
        NUMBERS.check(lhs, rhs)
        return lhs.with_shape(product_shape(lhs, rhs))

    evaluate = staticmethod(np.matmul)


@define_op("nn.determinant")
class DeterminantOp(LibraryOp):
    """The determinants of the square matrices in the last two axes."""

    KERNEL = recurrences.determinant
    WIDENS = True
    x = operand()
    result = result()

    def infer(self, x: TensorSpec) -> TensorSpec:
        FLOATS.check(x)
        require_rank("x", x, 2)
        rows, columns = x.shape[-2:]
        require_size(rows, columns, f"the matrices must be square, but are {rows} x {columns}")
        return x.with_shape(x.shape[:-2])
