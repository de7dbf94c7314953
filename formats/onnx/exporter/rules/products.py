"""Matrix products. Gemm takes in the transposes, scales and sums around a product of two matrices."""

from dataclasses import dataclass, replace

from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.formats.onnx.exporter.graph import Wire
from netwright.formats.onnx.exporter.rules.elementwise import as_attribute, with_number
from netwright.formats.onnx.exporter.writer import GraphWriter, Results
from netwright.formats.onnx.interfaces import onnx_export
from netwright.ir.types import spec_of
from netwright.rewrite.matchers.sensitivity import shows_last_bit
from netwright.runtime.arrays import is_float

_LARGEST_SCALE = 2.0**12


@dataclass(frozen=True)
class _Gemm:
    a: SSAValue
    b: SSAValue
    alpha: float = 1.0
    c: SSAValue | None = None

    def write(self, w: GraphWriter, result: SSAValue) -> Wire:
        (a, flips_a, by_a), (b, flips_b, by_b) = _factor(self.a), _factor(self.b)
        alpha = as_attribute(self.alpha * by_a * by_b, spec_of(a).dtype)
        # Gemm scales the product, which may have overflowed by then, and has other last bits.
        is_moderate = all(1 / _LARGEST_SCALE <= abs(by) <= _LARGEST_SCALE for by in (by_a, by_b))
        if not alpha or not is_moderate or ((by_a, by_b) != (1, 1) and shows_last_bit(result)):
            a, flips_a, b, flips_b, alpha = self.a, False, self.b, False, self.alpha
        c, beta = _scaled(_before_squeezing(self.c)) if self.c else (None, 1.0)
        scales = {name: value for name, value in (("alpha", alpha), ("beta", beta)) if value != 1}
        flips = {name: 1 for name, value in (("transA", flips_a), ("transB", flips_b)) if value}
        return w.compute("Gemm", a, b, c, **scales, **flips) if c or scales or flips else w.compute("MatMul", a, b)  # type: ignore[arg-type]


def _before_squeezing(c: SSAValue) -> SSAValue:
    """A row does as well as a vector."""
    op = c.owner
    is_row = isinstance(op, nn.ReshapeOp) and spec_of(c).rank == 1 and spec_of(op.x).shape == (1, *spec_of(c).shape)
    return op.x if isinstance(op, nn.ReshapeOp) and is_row else c


def _scaled(value: SSAValue) -> tuple[SSAValue, float]:
    """A runtime skips what is scaled by 0, and so would lose a NaN."""
    x, scale = with_number(value, nn.MulOp) or (value, 1.0)
    return (x, scale) if scale else (value, 1.0)


def _factor(value: SSAValue) -> tuple[SSAValue, bool, float]:
    """The matrix behind `value`, whether it is transposed, and by what it is scaled."""
    if isinstance(value.owner, nn.TransposeOp) and value.owner.perm == (1, 0):
        x, scale = _scaled(value.owner.x)
        return x, True, scale
    x, scale = _scaled(value)
    is_transposed = isinstance(x.owner, nn.TransposeOp) and x.owner.perm == (1, 0)
    return x.owner.operands[0] if isinstance(x.owner, nn.TransposeOp) and is_transposed else x, is_transposed, scale


def _product(value: SSAValue) -> _Gemm | None:
    """`value` as a scaled product of two matrices of floats."""
    if spec_of(value).rank != 2 or not is_float(spec_of(value).dtype):
        return None
    x, alpha = _scaled(value)
    op = x.owner
    is_product = isinstance(op, nn.MatMulOp) or (isinstance(op, nn.FcOp) and len(op.operands) == 2)
    if not isinstance(op, nn.MatMulOp | nn.FcOp) or not is_product or (isinstance(op, nn.FcOp) and op.has_epilogue):
        return None
    if spec_of(op.operands[0]).rank != 2 or (x is not value and not x.has_one_use()):
        return None
    return _Gemm(op.operands[0], op.operands[1], alpha)


def _fits(c: SSAValue, product: SSAValue) -> bool:
    """Whether `c` broadcasts to `product` at every size."""
    sizes = zip(reversed(spec_of(c).shape), reversed(spec_of(product).shape))
    return spec_of(c).rank <= 2 and all(size in (1, whole) for size, whole in sizes)


@onnx_export
def matmul(w: GraphWriter, op: nn.MatMulOp) -> Wire:
    gemm = _product(op.result)
    return gemm.write(w, op.result) if gemm else w.compute("MatMul", op.lhs, op.rhs)


@onnx_export
def scaled_product(w: GraphWriter, op: nn.MulOp) -> Wire | None:
    gemm = _product(op.result)
    return gemm.write(w, op.result) if gemm else None


@onnx_export
def product_and_sum(w: GraphWriter, op: nn.AddOp) -> Wire | None:
    for product, c in ((op.lhs, op.rhs), (op.rhs, op.lhs)):
        if product.has_one_use() and (gemm := _product(product)) and _fits(c, product):
            return replace(gemm, c=c).write(w, op.result)
    return None


@onnx_export
def fc(w: GraphWriter, op: nn.FcOp) -> Results:
    if op.has_epilogue or spec_of(op.x).rank != 2 or not is_float(spec_of(op).dtype):
        return None
    return _Gemm(op.x, op.weight, c=op.bias).write(w, op.result)
