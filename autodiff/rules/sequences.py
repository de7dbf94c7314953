"""Gradients of the ops on sequences. That of a sequence has a row for each item; see `cotangents`.

Lengths and positions are read in the forward block, since a region cannot save a sequence.
"""

from xdsl.ir import Block, Region

from netwright.autodiff.backward import SWEEP
from netwright.autodiff.cotangents import padded_to
from netwright.autodiff.deferred import Deferred
from netwright.autodiff.gradient import Gradients, Term, gradient
from netwright.dialects import nn
from netwright.dialects.nn.movement import with_size
from netwright.dialects.nn.transposed_convolution import zero_padded
from netwright.ir.sizes import Shape, Size, maximum, minimum, product
from netwright.runtime.arrays import I64


def _forward(x: Term) -> Term:
    return SWEEP.get().emit(x, SWEEP.get().block)


def _length(sequence: Term) -> Term:
    return _forward(sequence.apply(nn.SequenceLengthOp))


def _index(sequence: Term, position: Term) -> Term:
    return position.cast(I64).where(position >= 0, position.cast(I64) + _length(sequence))


def _largest(x: Term) -> Size:
    """Or 0."""
    return SWEEP.get().size_of(zero_padded(x.reshape(product(x.shape)), {0: (0, 1)}).apply(nn.ReduceMaxOp, axes=[0]))


def _rows(matrix: Term, start: Size, count: Size, width: Size) -> Term:
    rows, columns = matrix.shape
    start = minimum(start, rows)
    sizes = [maximum(minimum(count, rows - start), 0), minimum(width, columns)]
    return padded_to(matrix.apply(nn.SliceOp, starts=[start, 0], sizes=sizes), count, width).reshape(count, width)


def _item(matrix: Term, index: Size, like: Term) -> Term:
    return _rows(matrix, index, 1, product(like.shape)).reshape(*like.shape)


def _spliced(matrix: Term, end: Size, blanks: int, start: Size) -> Term:
    """The rows before `end`, rows of zeros, and the rows from `start` on."""
    rows, width = matrix.shape
    head = padded_to(_rows(matrix, 0, end, width), end + blanks, width)
    return head.apply(nn.ConcatOp, _rows(matrix, start, maximum(rows - start, 0), width), axis=0)


def _positions(sequence: Term, whole: Shape, axis: int) -> tuple[Term, Term]:
    """For the parts of `whole` along `axis`: where each element of the matrix lies in it, and whether it is one."""
    sweep = SWEEP.get()
    count, counter, size = sweep.size_of(_length(sequence), sweep.block), sweep.new_size(), sweep.new_size()
    item = nn.SequenceAtOp(sequence, Term.of(counter), shape=with_size(whole, axis, size), new_sizes=[size])
    body = Block([nn.YieldOp(length := Term.of(size))])
    sweep.insert([item, length], body)
    lengths = _forward(Term(nn.LoopOp(regions=[Region(body)], trips=[count], counter=[counter])))
    runs, lines = lengths.reshape(count, 1) * product(whole[axis + 1 :]), product(whole[:axis])
    column = Term.iota(1, _largest(runs) * lines)
    line = column / runs.apply(nn.MaxOp, 1)
    position = line * product(whole[axis:]) + (runs.apply(nn.CumulativeOp, axis=0) - runs) + (column - line * runs)
    is_element = column < runs * lines
    return position.where(is_element, 0), is_element


@gradient
def construct(op: nn.SequenceOp, dy: Term, *tensors: Term) -> Gradients:
    return [_item(dy, index, x) for index, x in enumerate(tensors)]


@gradient
def insert(op: nn.SequenceInsertOp, dy: Term, sequence: Term, x: Term, position: Term | None = None) -> Gradients:
    if position is None:
        return dy, _item(dy, SWEEP.get().size_of(_length(Term(op)) - 1), x)
    index = SWEEP.get().size_of(_index(sequence, position))
    return _spliced(dy, index, 0, index + 1), _item(dy, index, x), None


@gradient
def erase(op: nn.SequenceEraseOp, dy: Term, sequence: Term, position: Term) -> Gradients:
    index = SWEEP.get().size_of(_index(sequence, position))
    return _spliced(dy, index, 1, index), None


def _at_rows(rows: Term, indices: Term) -> Term:
    zeros = Term.of(0, rows.dtype).broadcast(_largest(indices) + 1, rows.shape[-1])
    return zeros.apply(nn.ScatterNdOp, rows, indices, reduction="add")


@gradient
def at(op: nn.SequenceAtOp, dy: Term, sequence: Term, position: Term) -> Gradients:
    return Deferred(_at_rows, [dy.reshape(product(dy.shape)), _index(sequence, position)]), None


@gradient
def concat(op: nn.ConcatSequenceOp, dy: Term, sequence: Term) -> Gradients:
    if op.new_axis:
        others = [axis for axis in range(len(dy.shape)) if axis != op.axis]
        return dy.transpose(op.axis, *others).reshape(dy.shape[op.axis], product(dy.shape[axis] for axis in others))
    return dy.reshape(product(dy.shape)).take(_positions(sequence, dy.shape, op.axis)[0], 0)


@gradient
def split(op: nn.SplitSequenceOp, dy: Term, x: Term, sizes: Term) -> Gradients:
    if not op.keep_dims:
        count, item = x.shape[op.axis], (*x.shape[: op.axis], *x.shape[op.axis + 1 :])
        stack = _rows(dy, 0, count, product(item)).reshape(count, *item)
        return stack.transpose(*range(1, op.axis + 1), 0, *range(op.axis + 1, len(x.shape))), None
    positions, is_element = _positions(Term(op), x.shape, op.axis)
    rows = _rows(dy, 0, *positions.shape).where(is_element, 0)
    return x.zeros().reshape(product(x.shape)).apply(nn.ScatterNdOp, rows, positions, reduction="add").reshape(
        *x.shape
    ), None
