"""A 3x3 convolution by Winograd's F(4, 3): 36 products for a tile of 4x4 pixels, where the direct sum has 144."""

import numpy as np

from netwright.runtime.arrays import Array
from netwright.runtime.kernels.parts import in_parts
from netwright.runtime.kernels.registry import KernelError, library_kernel


@library_kernel
def winograd_conv(
    x: Array,
    weight: Array,
    filters: Array,
    forward: Array,
    backward: Array,
    height: int,
    width: int,
    scratch: Array,
    y: Array,
) -> None:
    """Channels are last. `y` is whole tiles, of which `height` x `width` pixels matter, and `x` is padded to match.

    `filters` is the transformed `weight`. The two halves of `scratch` each hold a row of tiles, or more.
    """
    images, rows, columns, (channels, features) = len(y), y.shape[1] // 4, y.shape[2] // 4, filters.shape[2:]
    if x.shape[0] < images or x.shape[1] < 4 * rows + 2 or x.shape[2] < 4 * columns + 2 or x.shape[3] < channels:
        raise KernelError(f"an image of the shape {list(x.shape)} is too small for its tiles")
    image, row, pixel, element = x.strides
    strides = (row, pixel, image, 4 * row, 4 * pixel, element)
    tiles = np.lib.stride_tricks.as_strided(x, (6, 6, images, rows, columns, channels), strides)
    outputs = y.reshape(images, rows, 4, columns, 4, features).transpose(2, 4, 0, 1, 3, 5)
    row_step = max(scratch.shape[1] // (36 * columns * max(channels, features)), 1)
    image_step = max(row_step // rows, 1)
    for n in range(0, images, image_step):
        for r in range(0, rows, row_step):
            source, target = (whole[:, :, n : n + image_step, r : r + row_step] for whole in (tiles, outputs))
            count = source.size // 36 // channels
            a, b = scratch[:, : source.size]
            in_parts(np.copyto, 3, a.reshape(source.shape), source)
            np.matmul(forward, a.reshape(6, -1), out=b.reshape(6, -1))
            np.matmul(forward, b.reshape(6, 6, -1), out=a.reshape(6, 6, -1))
            products = scratch[1, : 36 * count * features].reshape(36, count, features)
            np.matmul(a.reshape(36, count, channels), filters.reshape(36, channels, features), out=products)
            pixels = np.matmul(backward, products.reshape(36, -1), out=scratch[0, : target.size].reshape(16, -1))
            in_parts(np.copyto, 3, target, pixels.reshape(target.shape))
    redo_swamped_pixels(x, weight, np.vecdot(y, y), height, width, y)


@library_kernel
def redo_swamped_pixels(
    x: Array, weight: Array, energy: Array, height: int, width: int, y: Array, side: int = 4
) -> None:
    """A tile's pixels share their rounding error, and any NaN or infinity. Where that would show, sum directly.

    It shows in a pixel whose window, or whose result, is much smaller than another's in its tile. `energy` is the sum
    of the squares of each pixel of `y`.
    """
    if energy.size == 0:
        return
    images, rows, columns = len(y), y.shape[1] // side, y.shape[2] // side
    pixels = np.vecdot(x, x)
    strips = pixels[:, :-2] + pixels[:, 1:-1] + pixels[:, 2:]
    both = np.stack([strips[:, :, :-2] + strips[:, :, 1:-1] + strips[:, :, 2:], energy])

    def in_tiles(values: Array) -> Array:
        return values.reshape(2, images, rows, side, columns, side).transpose(3, 5, 0, 1, 2, 4).reshape(side**2, 2, -1)

    largest = in_tiles(both).max(0)
    if side == 2:
        # The middle pixels are in every window of so small a tile, and one of them could swamp the rest unseen.
        middle = pixels[:, 1:-1, 1:-1].reshape(images, rows, 2, columns, 2).max((2, 4))
        both[0] -= middle.repeat(2, 1).repeat(2, 2)
    both[:, :, height:] = both[..., width:] = np.inf
    is_even = (largest <= 64 * in_tiles(both).min(0)) & (largest < np.inf)
    if is_even.all():
        return
    is_swamped = ~is_even.all(0).reshape(images, rows, columns).repeat(side, 1).repeat(side, 2)
    n, h, w = is_swamped[:, :height, :width].nonzero()
    y[n, h, w] = sum(x[n, h + i, w + j] @ weight[i, j] for i, j in np.ndindex(3, 3))
