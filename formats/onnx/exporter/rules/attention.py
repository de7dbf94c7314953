"""Attention, from opset 23 on. Its 3-D form takes in the splitting of heads and their merging."""

import math

import numpy as np
from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.exporter.graph import Wire
from netwright.formats.onnx.exporter.sizes import to_expand_by
from netwright.formats.onnx.exporter.writer import GraphWriter, Results
from netwright.formats.onnx.interfaces import onnx_export
from netwright.ir.op import Value
from netwright.ir.types import spec_of
from netwright.runtime.arrays import BOOL, F32

_SWAP_HEADS = (0, 2, 1, 3)


def _is_expressible(w: GraphWriter, op: nn.AttentionOp) -> bool:
    q, k, v, y = map(spec_of, (op.query, op.key, op.value, op.result))
    if w.opset < 23 or y.dtype not in (F32, np.float16) or not 1e-30 < op.scale < 1e30 or op.zero_rows == "empty":
        return False
    if op.softcap:
        return False
    if op.has_boolean_mask:
        # ONNX adds even such a mask to the scores, so that one which is hidden and not finite would spoil its row.
        return False
    if {q.rank, k.rank, v.rank, y.rank} not in ({3}, {4}) or y.shape[1:-1] != q.shape[1:-1]:
        return False
    shares_heads = q.rank == 4 and k.shape[1] == 1
    return k.shape[1:-2] == v.shape[1:-2] and (shares_heads or k.shape[1:-2] == q.shape[1:-2])


def _mask(op: nn.AttentionOp) -> Value | None:
    if op.mask is None:
        return None
    q, mask = spec_of(op.query), Term(op.mask)
    # ONNX Runtime takes the lowest number for -inf, and would give zeros where a softmax gives equal weights.
    lowest = np.finfo(q.dtype).min
    next_lowest = float(np.nextafter(lowest, -lowest))
    if op.zero_rows == "none" and _may_hide_a_row(op):
        # ONNX gives zeros for such a row. This gives the NaN that a softmax does.
        largest = mask.reshape(*mask.shape or (1,)).apply(nn.ReduceMaxOp, axes=[-1], keep_dims=True)
        mask = mask + (largest - largest)
    mask = Term.of(next_lowest, q.dtype).where(mask == float(lowest), mask)
    shape = (1,) * (2 - len(mask.shape)) + mask.shape
    shape = (shape[0], 1, *shape[1:]) if q.rank == len(shape) == 3 else shape
    # ONNX Runtime does not broadcast the last two axes, and ONNX pads a last axis that is too short.
    return mask.reshape(*shape).broadcast(*shape[:-2], q.shape[-2], spec_of(op.key).shape[-2])


def _may_hide_a_row(op: nn.AttentionOp) -> bool:
    array = nn.constant_array(op.mask) if op.mask else None
    return array is None or not np.atleast_1d(array != -np.inf).any(-1).all()


def _before_repeating(x: SSAValue) -> SSAValue:
    """B x G x T x D, if B x H x T x D repeats each of its heads in a row, and otherwise `x`."""
    if isinstance(merge := x.owner, nn.ReshapeOp) and isinstance(repeat := merge.x.owner, nn.BroadcastOp):
        spaced, shape = repeat.x.owner, spec_of(x).shape
        if isinstance(spaced, nn.ReshapeOp) and spec_of(spaced.x).rank == len(shape) == 4 and len(repeat.shape) == 5:
            (batch, groups, *rest), copies = spec_of(spaced.x).shape, repeat.shape[2]
            expected = (batch, groups, 1, *rest), (batch, groups, copies, *rest), (batch, groups * copies, *rest)
            if (spec_of(spaced).shape, repeat.shape, shape) == expected:
                return spaced.x
    return x


def _inputs(op: nn.AttentionOp) -> list[SSAValue]:
    """ONNX lets a group of queries' heads share a key and a value."""
    key, value = _before_repeating(op.key), _before_repeating(op.value)
    return [op.query, key, value] if spec_of(key).shape[:2] == spec_of(value).shape[:2] else list(op.operands[:3])


def _merged_heads(x: SSAValue) -> Value | None:
    """B x S x H*D, if B x H x S x D was made from something like that."""
    batch, heads, length, depth = spec_of(x).shape
    if not (isinstance(x.owner, nn.TransposeOp) and x.owner.perm == _SWAP_HEADS and isinstance(heads, int)):
        return None
    split = x.owner.x
    return Term(split.owner.x if isinstance(split.owner, nn.ReshapeOp) else split).reshape(batch, length, heads * depth)


def _for_whole_batch(w: GraphWriter, op: nn.AttentionOp, x: Value) -> Wire:
    """ONNX broadcasts only the mask over the batch."""
    (own, *rest), batch = spec_of(x).shape, spec_of(op).shape[0]
    if own == batch:
        return w[x]
    # Read from a value, the size could keep alive the very nodes that the 3-D form replaces.
    missing = w.sizes.computed(to_expand_by(own, batch))
    whole = w.node("Expand", x, w.node("Concat", missing, w.ints([1] * len(rest)), axis=0))
    # ONNX's inference loses the other sizes here, and then takes the depth of an Attention for 0.
    whole.shape = (batch, *rest)
    return whole


def _attend(w: GraphWriter, op: nn.AttentionOp, *inputs: Value, **heads: object) -> Wire:
    y = w.node("Attention", *(_for_whole_batch(w, op, x) for x in inputs), _mask(op), scale=float(op.scale), **heads)  # type: ignore[arg-type]
    if op.zero_rows != "nan":
        return y
    # ONNX zeroes only the rows that the mask hides. Zero weights still make NaN of a value that is not finite.
    nothing = (Term(inputs[2]) * 0).sum([-2])
    return w.node("Where", w.node("IsNaN", y, gives=BOOL), nothing, y, gives=y.dtype)


def _parts(op: nn.AttentionOp) -> Value:
    """Narrow floats stay narrow, as they were before they were fused. They are scaled as in ONNX's own definition."""
    if spec_of(op).dtype.itemsize > 2 or op.scale <= 0 or op.scale == 1:
        return op.decompose()
    query, key = (Term(x) * math.sqrt(op.scale) for x in (op.query, op.key))
    return op.rebuilt(query, key, *op.operands[2:], scale=1)


@onnx_export
def attention(w: GraphWriter, op: nn.AttentionOp) -> Results:
    if not _is_expressible(w, op):
        return _parts(op)
    heads = {"q_num_heads": 1, "kv_num_heads": 1} if spec_of(op).rank == 3 else {}
    return _attend(w, op, *_inputs(op), **heads)


def attention_with_merged_heads(w: GraphWriter, merge: nn.ReshapeOp) -> Results:
    swap = merge.x.owner
    # The merge may be a new op, that of an fc which reads several axes as one.
    readers = sum(use.operation.parent is not None for use in merge.x.uses)
    if not (isinstance(swap, nn.TransposeOp) and swap.perm == _SWAP_HEADS and readers == 1):
        return None
    op = swap.x.owner
    if not (isinstance(op, nn.AttentionOp) and swap.x.has_one_use() and _is_expressible(w, op)):
        return None
    inputs = [x for x in map(_merged_heads, _inputs(op)) if x is not None]
    shares_heads = spec_of(op.value).shape[1] != spec_of(op).shape[1]
    if len(inputs) < 3 or (shares_heads and op.zero_rows == "nan"):
        return None
    batch, length, heads, depth = spec_of(swap).shape
    y = _attend(w, op, *inputs, q_num_heads=heads, kv_num_heads=spec_of(_inputs(op)[1]).shape[1])
    return Term(w.as_value(y, spec_of(op).with_shape((batch, length, heads * depth)))).reshape(*spec_of(merge).shape)
