"""Right patterns. Each is wrong without its line `# needed`, though not on its seed in planted.mlir."""

import numpy as np

from netwright.extend import (
    FLOATS,
    TensorOp,
    Term,
    constant,
    define_op,
    either_order,
    ensure,
    nn,
    operand,
    pattern,
    private_producer,
    producer,
    scalar,
    spec_of,
)


@define_op("planted.cube")
class CubeOp(TensorOp):
    x = operand()

    def infer(self, x):
        FLOATS.check(x)
        return x

    def evaluate(self, x):
        return x * x * x

    def decompose(self):
        return Term(self.x) * self.x * self.x


@pattern
def scale_through_relu(relu: nn.ReluOp):
    x, c = either_order(private_producer(relu.x, nn.MulOp))
    factor = scalar(c)
    ensure(factor > 0, "the factor is not positive")  # needed
    return nn.MulOp(nn.ReluOp(x), c)


@pattern(exact=True)
def transposes_cancel(outer: nn.TransposeOp):
    inner = producer(outer.x, nn.TransposeOp)
    ensure(inner.perm == outer.perm and spec_of(inner.x) == spec_of(outer), "the permutations or the shapes differ")
    ensure(all(inner.perm[to] == axis for axis, to in enumerate(outer.perm)), "they are not inverses")  # needed
    return inner.x


@pattern
def halves_rejoin(concat: nn.ConcatOp):
    ensure(len(concat.operands) == 2, "it has more parts")
    a, b = (producer(part, nn.SliceOp) for part in concat.operands)
    ensure(spec_of(a.x) == spec_of(concat) == spec_of(b.x), "the parts are not the whole")
    ensure({*a.steps, *b.steps} <= {1} and set(a.starts) == {0}, "the first part is not the start")
    ensure(b.starts[concat.axis] == a.sizes[concat.axis], "the second part does not follow the first")
    ensure(a.x is b.x, "the parts are of different tensors")  # needed
    return a.x


@pattern
def shift_before_softmax(softmax: nn.SoftmaxOp):
    x, shift = either_order(private_producer(softmax.x, nn.AddOp))
    ensure(
        spec_of(x) == spec_of(softmax) and spec_of(shift).rank == spec_of(x).rank, "x broadcasts, or the ranks differ"
    )
    ensure(spec_of(x).dtype == np.float32 and np.abs(constant(shift)).max(initial=0) < 4, "the shift costs digits")
    ensure(spec_of(shift).shape[softmax.axis] == 1, "the shift varies along the axis")  # needed
    return softmax.rebuilt(x)


@pattern
def wide_clip(clip: nn.ClipOp):
    ensure(scalar(clip.low) <= -1000 and scalar(clip.high) >= 1000, "the bounds are narrow")
    ensure(spec_of(clip.x) == spec_of(clip), "a bound raises the rank")
    producer(clip.x, nn.TanhOp)  # needed
    return clip.x


@pattern
def pad_joins_conv(conv: nn.ConvOp):
    pad = producer(conv.operands[0], nn.PadOp)
    ensure(conv.layout == "NCHW" and not conv.pads and {*pad.low[:2], *pad.high[:2]} == {0}, "other axes are padded")
    ensure(scalar(pad.value) == 0, "the padding is not zero")  # needed
    return conv.rebuilt(pad.x, *conv.operands[1:], pads=(*pad.low[2:], *pad.high[2:]))


@pattern
def shift_joins_bias(conv: nn.ConvOp):
    add = producer(conv.operands[0], nn.AddOp)
    weight, shift = constant(conv.operands[1]), scalar(add.rhs)
    ensure(len(conv.operands) == 2 and conv.layout == "NCHW" and not conv.has_epilogue, "the convolution is not plain")
    ensure(spec_of(add.lhs) == spec_of(add) and weight.dtype == np.float32, "the shift broadcasts, or is narrow")
    ensure(abs(shift) < 8 and np.abs(weight).max(initial=0) < 8, "the shift costs digits")
    ensure(set(conv.pads) <= {0}, "the padding is not shifted")  # needed
    bias = weight.sum(tuple(range(1, weight.ndim))) * np.float32(shift)
    return conv.rebuilt(add.lhs, conv.operands[1], nn.constant(bias))


@pattern
def pointwise_conv_after_slice(part: nn.SliceOp):
    conv = private_producer(part.x, nn.ConvOp)
    x, weight = spec_of(conv.operands[0]), spec_of(conv.operands[1])
    ensure(len(conv.operands) == 2 and conv.layout == "NCHW" and not part.steps, "an op is not plain")
    ensure(x.is_static and weight.is_static and spec_of(part).is_static, "a size is symbolic")
    ensure(part.sizes[0] == x.shape[0] and part.sizes[2:] == spec_of(conv).shape[2:], "more than channels are cut")
    ensure(part.sizes[1] > 0 and part.sizes[1] % conv.groups == 0, "the groups do not divide the filters")
    ensure(conv.groups == 1, "the filters would change groups")  # needed
    return conv.rebuilt(conv.operands[0], Term(conv.operands[1]).slice(0, part.starts[1], part.sizes[1]))


@pattern
def relu_after_pool(pool: nn.Pool2dOp):
    relu = private_producer(pool.x, nn.ReluOp)
    ensure(not (pool.pads or pool.global_pooling or pool.adaptive), "a window may be empty")
    ensure(pool.kind == "max", "the pool takes an average")  # needed
    return nn.ReluOp(pool.rebuilt(relu.x))


@pattern
def pad_joins_average(pool: nn.Pool2dOp):
    pad = producer(pool.x, nn.PadOp)
    ensure(pool.kind == "avg" and pool.layout == "NCHW" and scalar(pad.value) == 0, "it is no average over zeros")
    ensure(not (pool.pads or pool.global_pooling or pool.adaptive), "the pool is not plain")
    ensure({*pad.low[:2], *pad.high[:2]} == {0} and not pool.ceil_mode, "other axes are padded")
    ensure(not pool.exclusive, "the average would leave the padding out")  # needed
    return pool.rebuilt(pad.x, pads=(*pad.low[2:], *pad.high[2:]))


@pattern
def pads_add_up(outer: nn.PadOp):
    inner = producer(outer.x, nn.PadOp)
    ensure(constant(inner.value).tobytes() == constant(outer.value).tobytes(), "the values differ")  # needed
    low, high = ([a + b for a, b in zip(*sides)] for sides in ((inner.low, outer.low), (inner.high, outer.high)))
    return nn.PadOp(inner.x, outer.value, low=low, high=high)


@pattern
def concats_flatten(outer: nn.ConcatOp):
    inner = producer(outer.first, nn.ConcatOp)
    ensure(all(spec_of(part).is_static for part in (*inner.operands, *outer.operands)), "a size is symbolic")
    ensure(inner.axis == outer.axis, "the axes differ")  # needed
    return nn.ConcatOp(*inner.operands, *outer.others, axis=outer.axis)


@pattern
def gather_is_slice(gather: nn.GatherOp):
    indices, table = constant(gather.indices), spec_of(gather.table)
    ensure(indices.ndim == 1 and indices.size and table.is_static, "the indices are no list")
    first, count = int(indices[0]), len(indices)
    ensure(first >= 0 and first + count <= table.shape[gather.axis], "the slice would not fit")
    ensure(indices.tolist() == list(range(first, first + count)), "the indices do not count up")  # needed
    return Term(gather.table).slice(gather.axis, first, count)


@pattern
def sum_ignores_transpose(total: nn.ReduceSumOp):
    moved = producer(total.x, nn.TransposeOp)
    axes = [moved.perm[axis] for axis in total.axes]
    kept = [axis for axis in moved.perm if axis not in axes]
    shape = spec_of(moved.x).shape
    ensure(not total.keep_dims and tuple(shape[axis] for axis in sorted(kept)) == spec_of(total).shape, "other shape")
    ensure(kept == sorted(kept), "the axes that stay are swapped")  # needed
    return total.rebuilt(moved.x, axes=axes)


@pattern
def shift_leaves_reduction(reduce: nn.ReduceMaxOp | nn.ReduceMinOp | nn.ReduceSumOp):
    add = private_producer(reduce.x, nn.AddOp)
    x = spec_of(add.lhs)
    ensure(constant(add.rhs).ndim == 0 and np.isfinite(scalar(add.rhs)), "the shift is no finite number")
    ensure(x.is_static and x.count > 0, "the tensor may be empty")
    ensure(not isinstance(reduce, nn.ReduceSumOp), "a sum adds the shift many times")  # needed
    return nn.AddOp(reduce.rebuilt(add.lhs), add.rhs)


@pattern
def cast_there_and_back(outer: nn.CastOp):
    inner = producer(outer.x, nn.CastOp)
    ensure(spec_of(inner.x).dtype == outer.to and outer.to.kind == inner.to.kind == "f", "it is no round trip")
    ensure(inner.to.itemsize >= outer.to.itemsize, "the first cast rounds")  # needed
    return inner.x


@pattern
def division_is_shift(div: nn.DivOp):
    divisor, dtype = scalar(div.rhs), spec_of(div).dtype
    ensure(dtype.kind in "iu" and divisor in (2, 4, 8) and spec_of(div.lhs) == spec_of(div), "no power of two")
    ensure(dtype.kind == "u", "a negative number rounds the other way")  # needed
    return nn.ShiftRightOp(div.lhs, nn.constant(int(divisor).bit_length() - 1, dtype))


@pattern
def shift_crosses_comparison(less: nn.LessOp | nn.EqualOp):
    add = producer(less.lhs, nn.AddOp)
    ensure(spec_of(add).dtype.kind in "iu", "the elements are no integers")
    a, b = constant(add.rhs), constant(less.rhs)
    ensure(a.ndim == b.ndim == 0, "a constant has a rank")
    ensure(isinstance(less, nn.EqualOp), "the sum may wrap")  # needed
    return less.rebuilt(add.lhs, nn.constant(np.subtract(b, a)))


@pattern
def not_less_is_at_least(op: nn.NotOp):
    less = producer(op.x, nn.LessOp)
    ensure(spec_of(less.lhs).dtype.kind in "iu", "NaN is neither")  # needed
    return nn.LessEqualOp(less.rhs, less.lhs)


@pattern
def adding_zero(add: nn.AddOp):
    ensure(scalar(add.rhs) == 0 and spec_of(add.lhs) == spec_of(add), "it adds something")
    ensure(np.signbit(scalar(add.rhs)), "-0.0 + 0.0 is 0.0")  # needed
    return add.lhs


@pattern
def times_one(mul: nn.MulOp):
    ensure((constant(mul.rhs) == 1).all(), "the factor is not one")
    ensure(spec_of(mul.lhs) == spec_of(mul), "the factor broadcasts")  # needed
    return mul.lhs


@pattern
def softmax_of_one(softmax: nn.SoftmaxOp):
    size = spec_of(softmax).shape[softmax.axis]
    ensure(size == 1 or not isinstance(size, int), "the axis is longer")
    ensure(isinstance(size, int), "the axis may be longer")  # needed
    return Term(softmax.x) - softmax.x + 1


@pattern
def negation_moves_into_difference(neg: nn.NegOp):
    sub = producer(neg.x, nn.SubOp)
    ensure(sub.result.has_one_use(), "the difference has other users")  # needed
    sub.operands = [sub.rhs, sub.lhs]
    return sub.result


@pattern
def cube_is_odd(cube: CubeOp):
    inner = producer(cube.x, nn.UnaryOp)
    ensure(isinstance(inner, nn.NegOp | nn.AbsOp | nn.ReluOp | nn.FloorOp), "it is another function")
    ensure(not isinstance(inner, nn.FloorOp), "rounding does not commute with a power")  # needed
    return inner.rebuilt(CubeOp(inner.x))


@pattern
def scale_leaves_product(product: nn.MatMulOp):
    mul = private_producer(product.lhs, nn.MulOp)
    scale = constant(mul.rhs)
    ensure(spec_of(mul.lhs) == spec_of(mul) and spec_of(product) == spec_of(mul), "a shape changes")
    ensure(scale.shape[-1:] in ((), (1,)), "the scale varies along the sum")  # needed
    return nn.MulOp(product.rebuilt(mul.lhs, product.rhs), mul.rhs)
