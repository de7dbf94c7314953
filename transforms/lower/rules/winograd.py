"""The kernel `winograd` of `nn.conv`, for 3x3 filters on enough channels and pixels.

Along one axis, y = A^T ((G w) * (B^T x)): A and G evaluate polynomials at six points, and B interpolates.
"""

import numpy as np

from netwright.dialects import nn
from netwright.ir.constants import Constant
from netwright.ir.op import GraphOp
from netwright.ir.sizes import always_less, ceildiv, maximum, minimum
from netwright.ir.types import TensorSpec, spec_of
from netwright.runtime.arrays import F32, Array
from netwright.runtime.kernels.winograd import winograd_conv
from netwright.runtime.places import Place
from netwright.transforms.lower.builder import LoopBuilder
from netwright.transforms.lower.rules.windows import add_bias
from netwright.transforms.lower.scalars import Tensor
from netwright.transforms.place.kernels import Kernel, register

POINTS = (0, 2 / 3, -2 / 3, 3 / 2, -3 / 2)
"""The sixth is infinity. These round several times less than the usual 1 and 2."""

# Below these, the transforms cost more than they save.
FEWEST_CHANNELS, FEWEST_PIXELS = 32, 12

TILES_AT_ONCE = 256


def _evaluation(terms: int) -> Array:
    return np.vstack([np.vander(POINTS, terms, increasing=True), np.eye(terms)[-1]])


def _tensor(array: Array) -> Tensor:
    constant = Constant(array.astype(F32, copy=False))
    return Tensor(constant.spec, constant)


def _gains(op: GraphOp) -> bool:
    assert isinstance(op, nn.ConvOp)
    weight = nn.constant_array(op.weight)
    if weight is None or weight.dtype != F32 or op.groups > 1 or len(op.windows) != 2:
        return False
    fits = all(
        (w.taps, w.stride, w.dilation) == (3, 1, 1) and not always_less(w.count, FEWEST_PIXELS) for w in op.windows
    )
    return fits and not any(always_less(channels, FEWEST_CHANNELS) for channels in op.nchw_shape(1)[:2])


def _lower(b: LoopBuilder, op: nn.ConvOp, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    assert isinstance(weight.source, Constant)
    taps, (batch, height, width, _) = weight.source.array, spec_of(op).shape
    channels, features = taps.shape[2:]
    b.sizes.assume_equal(x.shape[3], channels)
    for window in op.windows:
        b.sizes.assume_at_least(window.count, 1)
    rows, columns = ceildiv(height, 4), ceildiv(width, 4)
    after = [window.after + 4 * tiles - window.count for window, tiles in zip(op.windows, (rows, columns))]
    padded = b.pad(x, [0, *(window.before for window in op.windows), 0], [0, *after, 0], 0)

    g, a = (np.kron(_evaluation(terms), _evaluation(terms)).astype(F32) for terms in (3, 4))
    with np.errstate(all="ignore"):
        filters = (g @ taps.reshape(9, -1)).reshape(36, channels, features)
    matrices = map(_tensor, (filters, np.linalg.inv(_evaluation(6)).T, a.T))
    tiles = minimum(batch * rows * columns, maximum(columns, TILES_AT_ONCE))
    scratch = TensorSpec(F32, (2, 36 * max(channels, features) * tiles))
    whole = TensorSpec(F32, (batch, 4 * rows, 4 * columns, features))
    _, y = b.call(winograd_conv, [padded, weight, *matrices, height, width], scratch, whole)
    return add_bias(b, op, b.slice(y, [(0, size, 1) for size in spec_of(op).shape]), bias)


register(Kernel(nn.ConvOp, Place("host", "f32", "nhwc"), "winograd", _lower, _gains))
