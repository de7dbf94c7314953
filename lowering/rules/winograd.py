"""The kernel `winograd` of `nn.conv`, for 3x3 filters on enough channels and pixels.

Along one axis, y = A^T ((G w) * (B^T x)): A and G evaluate polynomials at a few points, and B interpolates.
A tile is 4 x 4 pixels. In native code a small map has tiles of 2 x 2, whose filters take less memory.

It takes constant f32 filters without stride, dilation or groups.
Its rounding error is a few times that of the direct sum, and is shared by a tile, so no result is exact. It is not
used where the weights or the ops after it would show that, and at run time it leaves uneven tiles to the direct sum.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from xdsl.ir import Operation

from netwright.dialects import nn
from netwright.ir.sizes import Shape, Size, always_less, ceildiv, maximum, minimum, product
from netwright.ir.traits import Discontinuous
from netwright.ir.types import TensorSpec, spec_of
from netwright.loops.builder import SUM, LoopBuilder
from netwright.loops.scalars import LoopTensor
from netwright.lowering.kernels import Kernel, add_kernel
from netwright.lowering.rules.windows import add_bias
from netwright.runtime.arrays import F32, Array, is_float
from netwright.runtime.kernels.winograd import redo_swamped_pixels, winograd_conv
from netwright.runtime.places import NATIVE_TARGETS, Place

POINTS = {4: (0, 2 / 3, -2 / 3, 3 / 2, -3 / 2), 2: (0, 1, -1)}
"""By the side of a tile. The last point is infinity. The five round several times less than with the usual 1 and 2."""

# Below these, the transforms and the larger filters cost more than they save.
FEWEST_CHANNELS, FEWEST_PIXELS = 32, {4: 12, 2: 6}

TILES_AT_ONCE = 256

LARGEST_WEIGHT = 1e12
"""With this, and inputs whose squares are finite, no transform overflows."""
_LAST_DIGITS = 0xFFF
_STEPS = (nn.TopKOp, nn.NonZeroOp, nn.UniqueOp, nn.NonMaxSuppressionOp, nn.YieldOp)
"""These jump too, where their operand changes by a little. What a region yields is not followed."""


def _evaluation(side: int, terms: int) -> Array:
    return np.vstack([np.vander(POINTS[side], terms, increasing=True), np.eye(terms)[-1]])


def _interpolation(side: int) -> Array:
    return np.linalg.inv(_evaluation(side, side + 2)).T


def _tensor(array: Array) -> LoopTensor:
    return LoopTensor.of(array.astype(F32, copy=False))


def _side(op: nn.ConvOp, sides: Sequence[int]) -> int | None:
    """The first of `sides` that gains, if any does."""
    weight = nn.constant_array(op.weight)
    if weight is None or weight.dtype != F32 or op.groups > 1 or len(op.windows) != 2:
        return None
    is_plain = all((w.taps, w.stride, w.dilation) == (3, 1, 1) for w in op.windows)
    if not is_plain or any(always_less(channels, FEWEST_CHANNELS) for channels in op.nchw_shape(1)[:2]):
        return None
    return next((n for n in sides if not any(always_less(w.count, FEWEST_PIXELS[n]) for w in op.windows)), None)


def _always_rounds(filters: Array) -> bool:
    """Whether the direct sum with `filters`, which are features x channels x 3 x 3, is exact only on zeros.

    It may be exact with weights of few digits, such as integers and those of f16, and with zeros among the weights.
    A feature or a channel that is zero throughout does no harm.
    """
    is_set = filters != 0
    features, channels = is_set.any((1, 2, 3)), is_set.any((0, 2, 3))
    is_dense = np.count_nonzero(is_set) == features.sum() * channels.sum() * 9
    is_long = (filters.view(np.uint32) & _LAST_DIGITS).any((1, 2, 3))
    return bool(is_dense and np.all(is_long == features) and max(filters.max(), -filters.min()) < LARGEST_WEIGHT)


def _reaches_a_step(op: Operation) -> bool:
    """Whether the last digits of the result may decide something, before another product has mixed them."""
    seen, waiting = set[Operation](), [op]
    while waiting:
        for user in {use.operation for result in waiting.pop().results for use in result.uses} - seen:
            jumps = user.has_trait(Discontinuous) or isinstance(user, _STEPS)
            if jumps or user.regions or (isinstance(user, nn.CastOp) and not is_float(user.to)):
                return True
            seen.add(user)
            waiting += [user] * (not isinstance(user, nn.ConvOp | nn.FcOp | nn.MatMulOp | nn.ShapeOp))
    return False


def _suits(sides: Sequence[int], op: Operation) -> bool:
    assert isinstance(op, nn.ConvOp)
    if not _side(op, sides) or _reaches_a_step(op):
        return False
    weight = nn.constant_array(op.weight)
    assert weight is not None
    return _always_rounds(weight.transpose(op.nchw_order(1)))


@dataclass(frozen=True)
class _Tiles:
    """What both forms of the kernel start from."""

    x: LoopTensor
    """Padded to whole tiles."""
    weight: LoopTensor
    filters: LoopTensor
    """Points x points x channels x features."""
    side: int
    sizes: tuple[Size, Size]
    """The height and width that matter."""
    counts: tuple[Size, Size, Size]
    """Of images, and of the rows and columns of tiles in each."""

    @property
    def result_shape(self) -> Shape:
        images, rows, columns = self.counts
        return images, self.side * rows, self.side * columns, self.filters.shape[-1]


def _by_library(b: LoopBuilder, tiles: _Tiles) -> LoopTensor:
    backward = _tensor(np.kron(_evaluation(4, 4), _evaluation(4, 4)).T)
    at_once = minimum(product(tiles.counts), maximum(tiles.counts[2], TILES_AT_ONCE))
    scratch = TensorSpec(F32, (2, 36 * maximum(*tiles.filters.shape[2:]) * at_once))
    operands = [tiles.x, tiles.weight, tiles.filters, _tensor(_interpolation(4)), backward, *tiles.sizes]
    return b.call(winograd_conv, operands, scratch, TensorSpec(F32, tiles.result_shape))[1]


def _by_loops(b: LoopBuilder, tiles: _Tiles) -> LoopTensor:
    x, side = tiles.x, tiles.side
    forward, backward = _tensor(_interpolation(side)), _tensor(_evaluation(side, side).T)
    n, row, column, w, c, f = b.loops([*tiles.counts, x.shape[2], *tiles.filters.shape[2:]])
    u, v, tap, i, j = b.loops([side + 2] * 3 + [side] * 2)
    half = b.reduce(SUM, [n, row, u, w, c], [tap], forward[u, tap] * x[n, row * side + tap * 1, w, c])
    tile = [u, v, n, row, column]
    points = b.reduce(SUM, [*tile, c], [tap], forward[v, tap] * half[n, row, u, column * side + tap * 1, c])
    products = b.reduce(SUM, [*tile, f], [c], points[*tile, c] * tiles.filters[u, v, c, f])
    half = b.reduce(SUM, [n, row, i, v, column, f], [u], backward[i, u] * products[*tile, f])
    pixels = b.reduce(SUM, [n, row, i, column, j, f], [v], backward[j, v] * half[n, row, i, v, column, f])
    y = b.reshape(pixels, tiles.result_shape)
    *pixel, f = b.loops(y.shape)
    energy = b.reduce(SUM, pixel, [f], y[*pixel, f] * y[*pixel, f])
    return b.update(redo_swamped_pixels, [x, tiles.weight, energy, *tiles.sizes], y, side=side)


def _lower(
    form: Callable[[LoopBuilder, _Tiles], LoopTensor],
    sides: Sequence[int],
    b: LoopBuilder,
    op: nn.ConvOp,
    x: LoopTensor,
    weight: LoopTensor,
    bias: LoopTensor | None = None,
) -> LoopTensor:
    side = _side(op, sides)
    assert side is not None
    taps, (images, height, width, _) = weight.array, spec_of(op).shape
    b.sizes.assume_equal(x.shape[3], taps.shape[2])
    for window in op.windows:
        b.sizes.assume_at_least(window.count, 1)
    rows, columns = ceildiv(height, side), ceildiv(width, side)
    after = [window.after + side * count - window.count for window, count in zip(op.windows, (rows, columns))]
    padded = b.pad(x, [0, *(window.before for window in op.windows), 0], [0, *after, 0], 0)
    with np.errstate(all="ignore"):
        filters = np.kron(_evaluation(side, 3), _evaluation(side, 3)).astype(F32) @ taps.reshape(9, -1)
    filters = filters.reshape(side + 2, side + 2, *taps.shape[2:])
    y = form(b, _Tiles(padded, weight, _tensor(filters), side, (height, width), (images, rows, columns)))
    return add_bias(b, op, b.slice(y, [(0, size, 1) for size in spec_of(op).shape]), bias)


for _target in ("host", *NATIVE_TARGETS):
    _form, _sides = (_by_library, [4]) if _target == "host" else (_by_loops, [4, 2])
    _rule, _accepts = partial(_lower, _form, _sides), partial(_suits, _sides)
    add_kernel(Kernel(nn.ConvOp, Place(_target, "f32", "nhwc"), "winograd", _rule, _accepts), __name__)
