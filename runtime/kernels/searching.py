"""Kernels that find elements, and give their indices."""

import numpy as np

from netwright.runtime.arrays import Array
from netwright.runtime.kernels.registry import KernelError, library_kernel


def sorting_order(x: Array, descending: bool) -> Array:
    """Along the last axis. Equal elements keep their order."""
    if descending:
        backwards: Array = x.shape[-1] - 1 - np.argsort(x[..., ::-1], kind="stable")
        return backwards[..., ::-1]
    return np.argsort(x, kind="stable")


@library_kernel
def check_top_k(k: int, length: int, axis: int) -> None:
    if k > length:
        raise KernelError(f"cannot take {k} of the {length} elements along axis {axis}")


@library_kernel
def top_k(x: Array, out: Array, *, axis: int, largest: bool) -> None:
    x, out = np.moveaxis(x, axis, -1), np.moveaxis(out, axis, -1)
    length, k = x.shape[-1], out.shape[-1]
    check_top_k(k, length, axis)
    if not out.size:
        return
    if k == 1 and largest:
        out[..., 0] = x.argmax(-1)
        return
    # Only what is no worse than the k-th element needs sorting. A partition alone would break ties at random.
    place = length - k if largest else k - 1
    kth = np.partition(x, place)[..., place, None]
    is_worse = x < kth if largest else x > kth
    places = np.flatnonzero(~is_worse)
    if len(places) == out.size or kth.size == 1:
        candidates = places.reshape(*out.shape[:-1], -1) % length
    else:
        candidates = np.argsort(is_worse, kind="stable")[..., : length - is_worse.sum(-1).min()]
    order = sorting_order(np.take_along_axis(x, candidates, -1), largest)
    out[...] = np.take_along_axis(candidates, order[..., :k], -1)


@library_kernel
def non_zero(x: Array) -> Array:
    return np.argwhere(x).T


@library_kernel
def unique(x: Array, *, ascending: bool) -> tuple[Array, Array, Array]:
    rows = x.reshape(len(x), -1) if x.size else np.zeros((len(x), 1))
    order = np.lexsort(rows.T[::-1])
    earlier, later = rows[order[:-1]], rows[order[1:]]
    is_new = np.ones(len(x), np.bool_)
    is_new[1:] = ((earlier != later) & ((earlier == earlier) | (later == later))).any(1)
    firsts, groups = order[is_new], np.empty(len(x), np.int64)
    groups[order] = np.cumsum(is_new) - 1
    if not ascending:
        by_appearance = np.argsort(firsts)
        firsts, groups = firsts[by_appearance], np.argsort(by_appearance)[groups]
    return firsts, groups, np.bincount(groups)


def overlaps(corners: Array, others: Array, iou_threshold: Array) -> Array:
    """Whether each box suppresses each of `others`. A box is a column of its low corner, its high one and its area."""
    a, b = corners[:, :, None], others[:, None]
    height, width = np.maximum(np.minimum(a[2:4], b[2:4]) - np.maximum(a[:2], b[:2]), 0)
    shared = height * width
    # Two boxes without area give NaN, which suppresses nothing.
    return np.asarray(shared / (a[4] + b[4] - shared) > iou_threshold)


def unsuppressed(corners: Array, candidates: Array, limit: int, iou_threshold: Array) -> list[int]:
    """`candidates` are the indices of boxes, best first. They come in blocks, since the limit spares most of them."""
    kept: list[int] = []
    for start in range(0, len(candidates), 128):
        if len(kept) >= limit:
            break
        block = candidates[start : start + 128]
        block = block[~overlaps(corners.take(kept, 1), corners.take(block, 1), iou_threshold).any(0)]
        own = corners.take(block, 1)
        suppresses = np.triu(overlaps(own, own, iou_threshold), 1)
        # Each round settles at least the next box, and nearly always most of them.
        stays: Array = np.ones(len(block), np.bool_)
        while not np.array_equal(stays, spared := np.asarray(~suppresses[stays].any(0))):
            stays = spared
        kept += block[stays].tolist()
    return kept[: max(limit, 0)]


@library_kernel
def box_corners(boxes: Array, scores: Array, iou_threshold: Array, out: Array, *, centered: bool) -> None:
    """For each batch, the columns that `overlaps` takes."""
    if boxes.shape != (scores.shape[0], scores.shape[2], 4):
        raise KernelError(f"boxes of shape {list(boxes.shape)} do not fit scores of shape {list(scores.shape)}")
    if not 0 <= iou_threshold <= 1:
        raise KernelError(f"the IoU threshold must lie between 0 and 1, but is {iou_threshold}")
    a, b = np.split(boxes.swapaxes(1, 2).copy(), 2, 1)
    low, high = (a - b / 2, a + b / 2) if centered else (np.minimum(a, b), np.maximum(a, b))
    out[:, :2], out[:, 2:4] = low, high
    out[:, 4] = (out[:, 2] - out[:, 0]) * (out[:, 3] - out[:, 1])


@library_kernel
def chosen_boxes(boxes: Array, counts: Array) -> Array:
    """Rows of batch, class and box. Each class has `counts` of them, from the end of its row of `boxes`."""
    places = np.argwhere(np.arange(counts.max(initial=0)) < counts[..., None])
    places[:, 2] = boxes[..., ::-1][*places.T]
    return places


@library_kernel
def non_max_suppression(
    boxes: Array, scores: Array, limit: Array, iou_threshold: Array, *score_threshold: Array, centered: bool
) -> Array:
    corners = np.empty((len(boxes), 5, boxes.shape[1]), boxes.dtype)
    box_corners(boxes, scores, iou_threshold, corners, centered=centered)
    passes = scores > score_threshold[0] if score_threshold else np.ones(scores.shape, np.bool_)
    selected = []
    for batch, label in np.argwhere(passes.any(2)):
        candidates = np.flatnonzero(passes[batch, label])
        candidates = candidates[np.argsort(-scores[batch, label, candidates], kind="stable")]
        kept = unsuppressed(corners[batch], candidates, int(limit), iou_threshold)
        selected += [(batch, label, box) for box in kept]
    return np.array(selected, np.int64).reshape(-1, 3)
