"""A Netwright plugin for rotary position embeddings (RoPE), as in Llama and most language models since.

With (low, high) the halves of the last axis of x:

    rope(x, cos, sin) = x * cos + (-high, low) * sin
"""

import numpy as np

from netwright.extend import (
    FLOATS,
    LoopBuilder,
    OnnxNode,
    Tensor,
    TensorOp,
    Term,
    broadcast_shapes,
    define_op,
    either_order,
    ensure,
    gradient,
    library_kernel,
    lowering,
    nn,
    onnx_import,
    operand,
    pattern,
    pattern_pass,
    private_producer,
    require,
    spec_of,
)


@define_op("rope.rotate", native=True)
class RotateOp(TensorOp):
    """x * cos + (-high, low) * sin. The operands broadcast on every axis but the last."""

    WIDENS = True
    x = operand()
    cos = operand()
    sin = operand()

    def infer(self, x, cos, sin):
        FLOATS.check(x, cos, sin)
        require(have_even_width(x, cos, sin), "the last axes must have the same even, literal size")
        return x.with_shape(broadcast_shapes(x.shape, cos.shape, sin.shape))

    def evaluate(self, x, cos, sin):
        low, high = np.split(x, 2, axis=-1)
        return x * cos + np.concatenate([-high, low], axis=-1) * sin

    def decompose(self):
        x, cos, sin = map(Term, self.operands)
        return x * cos + turned(x) * sin


def have_even_width(first, *others):
    width = first.shape[-1] if first.shape else None
    return isinstance(width, int) and width % 2 == 0 and all(other.shape[-1:] == (width,) for other in others)


def turned(x: Term, sign=-1) -> Term:
    """(sign * high, low)."""
    last, half = len(x.shape) - 1, x.shape[-1] // 2
    low, high = x.slice(last, 0, half), x.slice(last, half, half)
    return (-high if sign < 0 else high).apply(nn.ConcatOp, low, axis=last)


def half_ranges(shape, index):
    """The start, size and step on each axis of the low (0) or the high (1) half."""
    *rows, width = shape
    return [*((0, size, 1) for size in rows), (index * width // 2, width // 2, 1)]


@pattern
def turned_halves_are_a_rotation(add: nn.AddOp):
    straight, crossed = (private_producer(term, nn.MulOp) for term in either_order(add))
    x, cos = either_order(straight)
    halves, sin = either_order(crossed)
    concat = private_producer(halves, nn.ConcatOp)
    ensure(len(concat.operands) == 2 and concat.axis == spec_of(halves).rank - 1, "it joins no halves of the last axis")
    high = private_producer(private_producer(concat.operands[0], nn.NegOp).x, nn.SliceOp)
    low = private_producer(concat.operands[1], nn.SliceOp)
    ensure(low.x is x and high.x is x, "the halves are of another tensor")
    specs = [spec_of(value) for value in (x, cos, sin)]
    ensure(FLOATS.accepts(specs[0].dtype), "the elements are not floats")
    ensure(have_even_width(*specs), "the last axes differ, or have no even, literal size")
    ensure([low.ranges, high.ranges] == [half_ranges(specs[0].shape, i) for i in (0, 1)], "the slices are not halves")
    return RotateOp(x, cos, sin)


pattern_pass("fuse-rope", turned_halves_are_a_rotation, doc="Recognise RoPE from its pieces.", optimize="after-fusion")


@lowering
def rotate_by_loops(b: LoopBuilder, op: RotateOp, x: Tensor, cos: Tensor, sin: Tensor):
    y = b.empty(spec_of(op))
    for own, other in (0, 1), (1, 0):
        starts, sizes, _ = zip(*half_ranges(y.shape, own))
        loops = b.loops(sizes)
        halves = [b.slice(t, half_ranges(t.shape, i)) for t, i in ((x, own), (cos, own), (x, other), (sin, own))]
        u, c, v, s = b.elements(loops, *halves)
        y = b.place(b.compute(loops, u * c + v * s if own else u * c - v * s), y, starts)
    return y


@library_kernel
def rope_rotate(x, cos, sin, out):
    half = x.shape[-1] // 2
    np.multiply(x[..., half:], -sin[..., :half], out=out[..., :half])
    np.multiply(x[..., :half], sin[..., half:], out=out[..., half:])
    out += x * cos


@lowering(place="host/f32")
def rotate_by_library(b: LoopBuilder, op: RotateOp, x: Tensor, cos: Tensor, sin: Tensor):
    return b.call(rope_rotate, [x, cos, sin], spec_of(op))


@gradient
def rotate_back(op: RotateOp, dy: Term, x: Term, cos: Term, sin: Term):
    """The transpose of a rotation is a rotation, so the backward pass is fused too."""
    return dy.apply(RotateOp, cos, -turned(sin, sign=1)), dy * x, dy * turned(x)


@onnx_import("com.microsoft.RotaryEmbedding")
def import_rotary_embedding(node: OnnxNode):
    """ONNX Runtime's op: x is [batch, heads, length, width], or [batch, length, heads * width]."""
    x, positions, cos, sin = (Term(node[index]) for index in range(4))
    ranks = [len(each.shape) for each in (x, positions, cos, sin)]
    require(ranks in ([3, 2, 2, 2], [4, 2, 2, 2]), "x must have rank 3 or 4, and the other inputs rank 2")
    (batch, length), width = positions.shape, 2 * cos.shape[1]
    heads = x.shape[1] if len(x.shape) == 4 else x.shape[2] // width
    usual = {"interleaved": 0, "is_packed_batching": 0, "scale": 1, "rotary_embedding_dim": 0, "num_heads": 0}
    implied = {"rotary_embedding_dim": width, "num_heads": heads}
    for name, default in usual.items():
        require(node.attribute(name, default) in (default, implied.get(name)), f"this {name} is not supported")
    split = x if len(x.shape) == 4 else x.reshape(*x.shape[:2], heads, width)
    shape = (batch, 1, length, width) if len(x.shape) == 4 else (batch, length, 1, width)
    rows = (table.take(positions, axis=0) for table in (cos, sin))
    tables = (row.apply(nn.ConcatOp, row, axis=2).reshape(*shape) for row in rows)
    return split.apply(RotateOp, *tables).reshape(*x.shape)
