"""Products of quantised codes.

Native code multiplies the codes as they are. The decompositions multiply floats, which BLAS does a hundred times
faster than NumPy does integers.
"""

import numpy as np

from netwright.dialects.nn.base import FLOATS, NUMBERS, Elements, TensorOp, require_rank, require_shape, require_size
from netwright.dialects.nn.convolution import ConvolutionOp, ConvOp
from netwright.dialects.nn.elementwise import ShiftRightOp
from netwright.dialects.nn.matrices import product_shape
from netwright.dialects.nn.sources import constant, constant_array
from netwright.dialects.nn.terms import Term
from netwright.ir.definition import define_op, operand
from netwright.ir.op import Value, require
from netwright.ir.params import Int
from netwright.ir.sizes import Shape, Size, always_at_least, never_equal, product
from netwright.ir.types import TensorSpec, spec_of
from netwright.runtime.arrays import F32, F64, I8, I32, I64, U8, Array, DType

BYTES = Elements("8-bit integer", lambda dtype: dtype in (I8, U8))
LARGEST_STEP = 255
"""Between two codes of 8 bits."""
_EXACT_IN_F32 = 2**24
_MOST_PARTS = 4
"""Of a product that is too deep for f32. So many products in f32 are still faster than one in f64."""


def _require_spread(name: str, spec: TensorSpec, shape: Shape) -> None:
    fits = spec.rank <= len(shape) and all(
        n == 1 or not never_equal(n, m) for n, m in zip(spec.shape[::-1], shape[::-1])
    )
    require(fits, f"{name} must broadcast to {list(shape)}, but has the shape {list(spec.shape)}")


def _parameter(value: Value, dtype: DType, *shape: Size) -> Term:
    """A constant stays one, or a weight that it meets could not be computed at compile time."""
    array, spec = constant_array(value), spec_of(value).with_shape(shape)
    return (
        Term(value).cast(dtype).reshape(*shape)
        if array is None
        else Term.of(array.astype(dtype).reshape(spec.static_shape))
    )


def _centred(codes: Value, zero: Value, dtype: DType) -> Term:
    zeros, values = constant_array(zero), Term(codes).cast(dtype)
    is_zero = zeros is not None and not zeros.any()
    return values if is_zero else (values - _parameter(zero, dtype, *spec_of(zero).shape)).broadcast(*values.shape)


def _exact_type(weight: Value, zero: Array | None, summed_axes: tuple[int, ...]) -> DType:
    """A float type that holds every partial sum, in whatever order the terms are added."""
    bound = product(spec_of(weight).shape[axis] for axis in summed_axes) * LARGEST_STEP
    if zero is not None and (codes := constant_array(weight)) is not None:
        bound = int(np.abs(codes.astype(np.int16) - zero).sum(summed_axes, I64).max(initial=0))
    return F32 if always_at_least(_EXACT_IN_F32, bound * LARGEST_STEP) else F64


def _wrapped(sums: Value) -> Term:
    return (Term(sums).cast(I64) if spec_of(sums).dtype == F64 else Term(sums)).cast(I32)


@define_op("nn.integer_matmul")
class IntegerMatMulOp(TensorOp):
    """(lhs - lhs_zero) @ (rhs - rhs_zero) in i32, for codes of 8 bits. Nothing saturates, and a sum may wrap.

    A zero point has the type of its codes, and broadcasts over them. It does not vary along the summed axis.
    """

    lhs = operand()
    rhs = operand()
    lhs_zero = operand()
    rhs_zero = operand()

    def infer(self, lhs: TensorSpec, rhs: TensorSpec, lhs_zero: TensorSpec, rhs_zero: TensorSpec) -> TensorSpec:
        BYTES.check(lhs, lhs_zero)
        BYTES.check(rhs, rhs_zero)
        shape = product_shape(lhs, rhs)
        _require_spread("lhs_zero", lhs_zero, (*lhs.shape[:-1], 1))
        _require_spread("rhs_zero", rhs_zero, (*rhs.shape[:-2], 1, rhs.shape[-1]))
        return TensorSpec(I32, shape)

    def evaluate(self, lhs: Array, rhs: Array, lhs_zero: Array, rhs_zero: Array) -> object:
        return ((lhs.astype(F64) - lhs_zero) @ (rhs.astype(F64) - rhs_zero)).astype(I64).astype(I32)

    def decompose(self) -> Value:
        dtype = _exact_type(self.rhs, constant_array(self.rhs_zero), (spec_of(self.rhs).rank - 2,))
        depth, most = spec_of(self.rhs).shape[-2], _EXACT_IN_F32 // LARGEST_STEP**2
        if dtype == F32 or not isinstance(depth, int) or depth > _MOST_PARTS * most:
            return _wrapped(_centred(self.lhs, self.lhs_zero, dtype) @ _centred(self.rhs, self.rhs_zero, dtype))
        lhs = _centred(self.lhs, self.lhs_zero, F32).with_shape(*spec_of(self.lhs).shape[:-1], depth)
        rhs, parts = _centred(self.rhs, self.rhs_zero, F32), [(n, min(most, depth - n)) for n in range(0, depth, most)]
        first, *others = (_wrapped(lhs.slice(-1, *part) @ rhs.slice(-2, *part)) for part in parts)
        return sum(others, first)


@define_op("nn.integer_conv")
class IntegerConvOp(ConvolutionOp):
    """`nn.conv` of x - x_zero and weight - weight_zero in i32, for codes of 8 bits. Padding stands for a real 0.

    `x_zero` is a scalar. `weight_zero` is one too, or has an entry for each filter.
    """

    x = operand()
    weight = operand()
    x_zero = operand()
    weight_zero = operand()

    def infer(self, x: TensorSpec, weight: TensorSpec, x_zero: TensorSpec, weight_zero: TensorSpec) -> TensorSpec:
        BYTES.check(x, x_zero)
        BYTES.check(weight, weight_zero)
        shape = self.infer_shape(x, weight)
        require_shape("x_zero", x_zero, ())
        require_shape("weight_zero", weight_zero, self.nchw_shape(1)[: bool(weight_zero.rank)])
        return TensorSpec(I32, tuple(shape))

    def evaluate_nchw(self, x: Array, weight: Array, x_zero: Array, weight_zero: Array) -> Array:
        filters = weight.astype(F64) - weight_zero.reshape(-1, *[1] * (weight.ndim - 1))
        return self.correlate(x.astype(F64) - x_zero, filters).astype(I64).astype(I32)

    def decompose(self) -> Value:
        filters, axes = self.nchw_order(1)[0], tuple(sorted(self.nchw_order(1)[1:]))
        spec = spec_of(self.weight_zero)
        zero = _parameter(self.weight_zero, spec.dtype, spec.count, *[1] * (len(axes) - filters))
        dtype = _exact_type(self.weight, constant_array(zero), axes)
        x, weight = _centred(self.x, self.x_zero, dtype), _centred(self.weight, zero, dtype)
        return _wrapped(ConvOp(x, weight, **self.params))


def unpacked(packed: Array, bits: int) -> Array:
    """The codes in the bytes of the last axis. A byte holds its first code in its lowest bits."""
    codes = np.stack([packed >> shift & 2**bits - 1 for shift in range(0, 8, bits)], -1)
    return codes.reshape(*packed.shape[:-1], packed.shape[-1] * 8 // bits)


def build_unpacked(packed: Term, bits: int) -> Term:
    """As `unpacked`, in a graph."""
    if bits == 8:
        return packed
    *rows, width = packed.shape
    codes: Term = packed.reshape(*rows, width, 1).apply(ShiftRightOp, constant(range(0, 8, bits), U8)) & 2**bits - 1
    return codes.reshape(*rows, width * (8 // bits))


@define_op("nn.block_matmul")
class BlockMatMulOp(TensorOp):
    """x @ W^T in f32, where W is N x K, and is stored as unsigned codes of 2, 4 or 8 `bits`, in B blocks for each row.

    `codes` is N x B x the bytes of a block. A byte holds its first code in its lowest bits. `scales` is N x B, `zeros`
    broadcasts to that, and W = (code - zero) * scale. With `x_scales`, which is ... x B, `x` holds i8 codes in the same
    blocks, and stands for code * scale.
    """

    x = operand()
    codes = operand()
    scales = operand()
    zeros = operand()
    x_scales = operand(optional=True)
    bits = Int(default=4)

    def infer(
        self,
        x: TensorSpec,
        codes: TensorSpec,
        scales: TensorSpec,
        zeros: TensorSpec,
        x_scales: TensorSpec | None = None,
    ) -> TensorSpec:
        require(self.bits in (2, 4, 8), f"bits is {self.bits}, but must be 2, 4 or 8")
        require(codes.dtype == U8 and codes.rank == 3, "the codes must be unsigned bytes of rank 3")
        require(
            (x_scales or x).dtype == F32 and x.dtype == (I8 if x_scales else F32),
            "x must be f32, or i8 with f32 scales",
        )
        FLOATS.check(scales)
        NUMBERS.check(zeros)
        require_rank("x", x, 2)
        columns, blocks, width = codes.shape
        depth = blocks * width * (8 // self.bits)
        require_size(x.shape[-1], depth, f"x has {x.shape[-1]} columns, but a row of the weight has {depth} codes")
        require_shape("the scales", scales, (columns, blocks))
        _require_spread("the zeros", zeros, (columns, blocks))
        if x_scales:
            require_shape("the scales of x", x_scales, (*x.shape[:-1], blocks))
        return TensorSpec(F32, (*x.shape[:-1], columns))

    def evaluate(self, x: Array, codes: Array, scales: Array, zeros: Array, x_scales: Array | None = None) -> object:
        weight = (unpacked(codes, self.bits) - zeros.astype(F32)[..., None]) * scales.astype(F32)[..., None]
        if x_scales is not None:
            x = x * x_scales.repeat(weight.shape[-1], -1)
        return x @ weight.reshape(len(weight), weight.shape[1] * weight.shape[2]).T

    def decompose(self) -> Value:
        x, codes = Term(self.x), build_unpacked(Term(self.codes), self.bits)
        columns, blocks, block = codes.shape
        zeros, scales = (_parameter(each, F32, *spec_of(each).shape, 1) for each in (self.zeros, self.scales))
        weight = ((codes.cast(F32) - zeros) * scales).reshape(columns, blocks * block)
        if self.x_scales:
            rows = x.shape[:-1]
            x = (x.cast(F32).reshape(*rows, blocks, block) * Term(self.x_scales).reshape(*rows, blocks, 1)).reshape(
                *x.shape
            )
        return x @ weight.mT
