"""The nests that are one layer: matrix products, convolutions and pools. They are known by their subscripts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from xdsl.dialects import arith

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.sizes import Shape, Size, product, static_shape
from netwright.loops.nests import Access, Nest
from netwright.lowering.raising.raiser import Raiser
from netwright.runtime.arrays import BOOL, is_float

_POOLS = {1: nn.Pool1dOp, 2: nn.Pool2dOp, 3: nn.Pool3dOp}


@dataclass(frozen=True)
class _Windows:
    """How a nest reads a tensor: each axis by one loop, or at `position * stride + tap * dilation`."""

    x: Term
    loops: list[int]
    """For each axis, its loop or its position's."""
    positions: list[int]
    taps: list[int]
    steps: dict[str, Any]

    def arranged(self, *groups: Sequence[int]) -> Term:
        return arranged(self.x, self.loops, *groups, *([loop] for loop in self.positions))


def arranged(x: Term, loops: list[int], *groups: Sequence[int]) -> Term:
    """`x`, whose axes follow `loops`, with one axis for each group of them."""
    sizes = dict(zip(loops, x.shape))
    x = x.transpose(*(loops.index(loop) for group in groups for loop in group))
    return x.reshape(*(product(sizes[loop] for loop in group) for group in groups))


def _windows(raiser: Raiser, nest: Nest, read: Access) -> _Windows | None:
    x, extents = raiser.term(read.value), raiser.turns.extents
    loops, shape, windows = [], [], []
    for subscript, size in zip(read.subscripts, x.shape):
        steps = sorted(subscript.steps, key=lambda step: step[0] in nest.reductions)
        is_window = [(loop in nest.reductions, step > 0) for loop, step in steps] == [(False, True), (True, True)]
        if subscript.offset or not (is_window or subscript.loop is not None):
            return None
        loops.append(steps[0][0])
        shape.append(size if is_window else extents[loops[-1]])
        windows += [(*steps[0], *steps[1])] if is_window else []
    if len(loops) + len(windows) != len(read.loops) or len(windows) > len(_POOLS):
        return None
    positions, strides, taps, dilations = ([window[n] for window in windows] for n in range(4))
    return _Windows(raiser.fit(x, shape), loops, positions, taps, {"strides": strides, "dilations": dilations})


def _cropped(y: Term, shape: Shape) -> Term:
    """A nest may stop before its windows reach the end of their input."""
    for axis, size in enumerate(shape, 2):
        y = y if y.shape[axis] == size else y.slice(axis, 0, size)
    return y


def _matmul(a: Term, b: Term) -> Term:
    """torch-mlir merges the batch with the heads, which would hide attention from its pattern."""
    inner = [Term(op.x) if isinstance(op := x.value.owner, nn.ReshapeOp) else x for x in (a, b)]
    keep_matrices = all(x.shape[-2:] == merged.shape[-2:] for x, merged in zip(inner, (a, b)))
    return inner[0] @ inner[1] if keep_matrices and inner[0].shape[:-2] == inner[1].shape[:-2] else a @ b


def _product(raiser: Raiser, nest: Nest, lhs: Access, rhs: Access) -> tuple[Term, list[int]] | None:
    if not rhs.is_permutation:
        lhs, rhs = rhs, lhs
    x = _windows(raiser, nest, lhs) if rhs.is_permutation else None
    if x is None or set(x.positions) & set(rhs.loops) or {*lhs.loops, *rhs.loops} != set(nest.loops):
        return None
    extents, kept = raiser.turns.extents, [loop for loop in nest.outputs[0].loops if loop not in x.positions]
    w = raiser.fit(raiser.term(rhs.value), [extents[loop] for loop in rhs.loops])
    rows, columns = ([loop for loop in kept if loop not in other.loops] for other in (rhs, lhs))
    batch = [loop for loop in kept if loop not in rows + columns]
    depth = [loop for loop in nest.reductions if loop not in x.taps]
    if not x.positions:
        each = [[loop] for loop in batch]
        return _matmul(
            x.arranged(*each, rows, depth), arranged(w, rhs.loops, *each, depth, columns)
        ), batch + rows + columns
    groups: Size = product(extents[loop] for loop in batch)
    if not isinstance(groups, int) or not is_float(w.dtype):
        return None
    weight = arranged(w, rhs.loops, batch + columns, depth, *([tap] for tap in x.taps))
    y = Term(nn.ConvOp(x.arranged(rows, batch + depth), weight, groups=groups, **x.steps))
    return _cropped(y, tuple(extents[loop] for loop in x.positions)), rows + batch + columns + x.positions


def _pool(raiser: Raiser, nest: Nest, read: Access, is_sum: bool) -> tuple[Term, list[int]] | None:
    x, extents = _windows(raiser, nest, read), raiser.turns.extents
    if x is None or sorted(x.taps) != nest.reductions or set(read.loops) != set(nest.loops):
        return None
    ksize, planes = static_shape(extents[tap] for tap in x.taps), [loop for loop in x.loops if loop not in x.positions]
    if ksize is None or not is_float(x.x.dtype):
        return None
    pool = _POOLS[len(ksize)](
        x.arranged(planes[:1], planes[1:]), kind="avg" if is_sum else "max", ksize=ksize, **x.steps
    )
    y = Term(pool) * product(ksize) if is_sum else Term(pool)
    return _cropped(y, tuple(extents[loop] for loop in x.positions)), planes + x.positions


def as_layer(raiser: Raiser, nest: Nest) -> Term | None:
    """What the nest accumulates, in the shape of its output."""
    if nest.accumulation is None or not nest.outputs[0].is_permutation:
        return None
    (combine, term), reads, found = nest.accumulation, dict(zip(nest.body.args, nest.inputs)), None
    if nest.factors and raiser.term(nest.factors[0].value).dtype != BOOL:
        found = _product(raiser, nest, *nest.factors)
    elif term in reads and isinstance(combine, arith.AddfOp | arith.MaximumfOp):
        found = _pool(raiser, nest, reads[term], isinstance(combine, arith.AddfOp))  # type: ignore[index]
    if found is None:
        return None
    y, loops = found
    return y.reshape(*(raiser.turns.extents[loop] for loop in loops)).transpose(
        *map(loops.index, nest.outputs[0].loops)
    )
