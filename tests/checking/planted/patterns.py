"""Right patterns. Each is wrong without its line `# needed`, though not on its seed in patterns.mlir."""

import numpy as np
from xdsl.pattern_rewriter import RewritePattern, op_type_rewrite_pattern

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
    ensure(all(n in range(min(pool.ksize)) for n in (*pad.low, *pad.high)), "a window may hold only padding")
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


@pattern
def slice_before_softmax(part: nn.SliceOp):
    softmax = private_producer(part.x, nn.SoftmaxOp)
    ensure(part.sizes[softmax.axis] == spec_of(softmax).shape[softmax.axis], "the axis is cut")  # needed
    return softmax.rebuilt(part.rebuilt(softmax.x))


@pattern
def reshapes_around_softmax(outer: nn.ReshapeOp):
    softmax = private_producer(outer.x, nn.SoftmaxOp)
    x = producer(softmax.x, nn.ReshapeOp).x
    ensure(spec_of(x) == spec_of(outer) and spec_of(x).rank > 0, "the second reshape does not undo the first")
    ensure(softmax.axis == spec_of(softmax).rank - 1, "the softmax is not along the rows")
    ensure(spec_of(x).shape[-1] == spec_of(softmax).shape[-1], "the rows are others")  # needed
    return nn.SoftmaxOp(x, axis=-1)


@pattern
def transposed_factors_swap(product: nn.MatMulOp):
    a, b = (producer(x, nn.TransposeOp) for x in product.operands)
    rank = spec_of(a).rank
    ensure(a.perm == b.perm and spec_of(a.x) == spec_of(b.x) == spec_of(product), "the factors are not alike")
    ensure(spec_of(a) == spec_of(a.x) and spec_of(a).shape[-1] == spec_of(a).shape[-2], "they are not square")
    ensure(a.perm[-1] == rank - 2, "the rows do not become columns")
    ensure(a.perm[-2] == rank - 1, "the columns do not become rows")  # needed
    return a.rebuilt(nn.MatMulOp(b.x, a.x))


@pattern
def slice_undoes_pad(part: nn.SliceOp):
    pad = producer(part.x, nn.PadOp)
    ensure(spec_of(part) == spec_of(pad.x) and part.starts == pad.low, "the slice starts elsewhere")
    ensure(set(part.steps) <= {1}, "the slice has steps")  # needed
    return pad.x


@pattern
def strided_slices_compose(outer: nn.SliceOp):
    inner = producer(outer.x, nn.SliceOp)
    ensure(set(inner.steps) <= {1}, "the first slice has steps")  # needed
    return outer.rebuilt(inner.x, starts=[a + b for a, b in zip(inner.starts, outer.starts)])


@pattern
def mean_of_halves(mean: nn.ReduceMeanOp):
    a, *others = (joined := private_producer(mean.x, nn.ConcatOp)).operands
    ensure(len(others) == 1 and joined.axis in mean.axes and spec_of(mean).dtype.kind == "f", "it is no such mean")
    ensure(spec_of(a) == spec_of(others[0]), "the parts differ in size")  # needed
    return (Term(mean.rebuilt(a)) + mean.rebuilt(others[0])) / 2


@pattern
def sum_ignores_pad(total: nn.ReduceSumOp):
    pad = producer(total.x, nn.PadOp)
    padded = {axis for axis, sides in enumerate(zip(pad.low, pad.high)) if sides != (0, 0)}
    ensure(padded <= set(total.axes), "an axis that stays is padded")
    ensure(scalar(pad.value) == 0, "the padding is not zero")  # needed
    return total.rebuilt(pad.x)


@pattern
def scale_leaves_maximum(largest: nn.ReduceMaxOp):
    x, c = either_order(private_producer(largest.x, nn.MulOp))
    ensure(constant(c).ndim == 0, "the factor has a rank")
    ensure(scalar(c) > 0, "the factor is not positive")  # needed
    return nn.MulOp(largest.rebuilt(x), c)


@pattern
def scales_merge(outer: nn.MulOp | nn.AddOp):
    inner = private_producer(outer.lhs, nn.BinaryOp)
    a, b = constant(inner.rhs), constant(outer.rhs)
    ensure(type(inner) is type(outer), "the ops differ")  # needed
    return outer.rebuilt(inner.lhs, nn.constant(a * b if isinstance(outer, nn.MulOp) else a + b))


@pattern
def division_is_product(div: nn.DivOp):
    c = constant(div.rhs)
    ensure(np.all(c != 0), "a divisor is zero")
    ensure(c.dtype.kind == "f", "integers have no reciprocal")  # needed
    return nn.MulOp(div.lhs, nn.constant((1 / c).astype(c.dtype)))


@pattern
def powers_multiply(outer: nn.PowOp):
    inner = private_producer(outer.lhs, nn.PowOp)
    a, b = scalar(inner.rhs), scalar(outer.rhs)
    ensure(spec_of(inner.lhs) == spec_of(outer) and 1 <= a <= 4 and 0 < b <= 4 and a == int(a), "odd exponents")
    ensure(b == int(b), "the second exponent is a fraction")  # needed
    return nn.PowOp(inner.lhs, nn.constant(a * b, spec_of(outer.rhs).dtype))


@pattern
def clips_merge(outer: nn.ClipOp):
    inner = producer(outer.x, nn.ClipOp)
    ensure(spec_of(inner.x) == spec_of(outer), "a bound raises the rank")
    low, high = max(scalar(inner.low), scalar(outer.low)), min(scalar(inner.high), scalar(outer.high))
    ensure(low <= high, "the ranges do not meet")  # needed
    ensure((dtype := spec_of(outer).dtype).kind == "f", "the bounds are no floats")
    return nn.ClipOp(inner.x, nn.constant(low, dtype), nn.constant(high, dtype))


@pattern
def pads_of_equal_values(outer: nn.PadOp):
    inner = producer(outer.x, nn.PadOp)
    ensure(scalar(inner.value) == scalar(outer.value), "the values differ")  # needed
    low, high = ([a + b for a, b in zip(*sides)] for sides in ((inner.low, outer.low), (inner.high, outer.high)))
    return nn.PadOp(inner.x, outer.value, low=low, high=high)


@pattern
def scale_joins_filters(mul: nn.MulOp):
    conv = private_producer(mul.lhs, nn.ConvOp)
    weight, scale = constant(conv.weight), constant(mul.rhs)
    ensure(conv.layout == "NCHW" and len(conv.operands) == 2 and not conv.has_epilogue, "the convolution is not plain")
    ensure(spec_of(mul) == spec_of(conv) and scale.size == len(weight), "not one scale for each filter")
    ensure(scale.shape == (len(weight),) + (1,) * (weight.ndim - 2), "the scale is along another axis")  # needed
    return conv.rebuilt(conv.x, nn.constant(weight * scale.reshape((-1,) + (1,) * (weight.ndim - 1))))


@pattern
def difference_with_itself(sub: nn.SubOp):
    ensure(sub.lhs is sub.rhs and spec_of(sub).is_static, "the operands differ")
    ensure(spec_of(sub).dtype.kind in "iu", "infinity minus itself is NaN")  # needed
    return nn.constant(np.zeros(spec_of(sub).static_shape, spec_of(sub).dtype))


@pattern
def select_is_max(select: nn.SelectOp):
    less = producer(select.condition, nn.LessOp)
    ensure(less.lhs is select.if_false and less.rhs is select.if_true, "it selects others")
    ensure(spec_of(select).dtype.kind in "iu", "a maximum passes NaN on")  # needed
    return nn.MaxOp(less.lhs, less.rhs)


@pattern
def shifts_are_a_mask(outer: nn.ShiftRightOp):
    inner = producer(outer.lhs, nn.ShiftLeftOp)
    ensure(inner.rhs is outer.rhs and spec_of(inner.lhs) == spec_of(outer), "the amounts differ")
    dtype, amount = spec_of(outer).dtype, int(scalar(outer.rhs))
    ensure(0 <= amount < 4, "the amount is large")
    ensure(dtype.kind == "u", "the sign would spread")  # needed
    return nn.AndOp(inner.lhs, nn.constant(np.array(-1).astype(f"u{dtype.itemsize}") >> np.uint8(amount), dtype))


@pattern
def product_distributes(add: nn.AddOp):
    a, b = (private_producer(x, nn.MatMulOp) for x in add.operands)
    ensure(spec_of(a.rhs) == spec_of(b.rhs) and spec_of(a.lhs) == spec_of(b.lhs), "the shapes differ")
    ensure(a.lhs is b.lhs, "the left factors differ")  # needed
    return nn.MatMulOp(a.lhs, nn.AddOp(a.rhs, b.rhs))


@pattern
def reshape_of_transpose(op: nn.ReshapeOp):
    moved = producer(op.x, nn.TransposeOp)
    shape = spec_of(moved.x).shape
    ensure(spec_of(moved).is_static and 1 in shape and spec_of(op).count > 0, "no unit axis")
    longer = [axis for axis in moved.perm if shape[axis] != 1]
    ensure(longer == sorted(longer), "longer axes trade places")  # needed
    return Term(moved.x).reshape(*spec_of(op).shape)


@pattern
def sum_of_broadcast(total: nn.ReduceSumOp):
    wide = producer(total.x, nn.BroadcastOp)
    ensure(len(total.axes) == 1 and spec_of(wide).is_static and spec_of(wide.x) == spec_of(total), "other shape")
    ensure(not total.keep_dims and 0 < wide.shape[total.axes[0]] < 100, "the axis stays")
    ensure(total.axes == (0,), "it sums along another axis than the new one")  # needed
    return Term(wide.x) * wide.shape[total.axes[0]]


@pattern
def gathers_compose(outer: nn.GatherOp):
    inner = producer(outer.table, nn.GatherOp)
    a, b = constant(inner.indices), constant(outer.indices)
    ensure(a.ndim == b.ndim == 1 and all(-len(a) <= i < len(a) for i in b.tolist()), "the indices are no lists")
    ensure(spec_of(inner.table) == spec_of(inner) == spec_of(outer), "a shape changes")
    ensure(inner.axis == outer.axis, "the axes differ")  # needed
    return outer.rebuilt(inner.table, nn.constant(a[b]))


@pattern
def shift_before_layer_norm(norm: nn.LayerNormOp):
    add = private_producer(norm.x, nn.AddOp)
    shift = constant(add.rhs)
    ensure(not norm.results[1].first_use and not norm.results[2].first_use, "a statistic is used")
    ensure(spec_of(add.lhs) == spec_of(add), "the shift broadcasts")
    ensure(shift.dtype == np.float32 and np.abs(shift).max(initial=0) < 4, "the shift costs digits")
    ensure(shift.size == 1, "the shift varies")  # needed
    return norm.rebuilt(add.lhs, *norm.operands[1:]).results


@pattern
def cast_leaves_comparison(less: nn.LessOp):
    a, b = (producer(x, nn.CastOp) for x in less.operands)
    source = spec_of(a.x).dtype
    ensure(source == spec_of(b.x).dtype and source.kind == "i" and a.to == np.float32, "they are no integers")
    ensure(source.itemsize < 4, "f32 does not hold them all")  # needed
    return nn.LessOp(a.x, b.x)


@pattern
def log_undoes_exp(log: nn.LogOp | nn.ExpOp):
    inner = producer(log.x, nn.ExpOp if isinstance(log, nn.LogOp) else nn.LogOp)
    ensure(isinstance(log, nn.LogOp), "a negative number has no logarithm")  # needed
    return inner.x


class AbsIsIdle(RewritePattern):
    name = "abs_is_idle"

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: nn.AbsOp, rewriter):
        if not isinstance(square := op.x.owner, nn.MulOp) or spec_of(op).dtype.kind != "f":
            return
        is_square = True
        is_square = square.lhs is square.rhs  # needed
        if is_square:
            rewriter.replace(op, [], [op.x])


abs_is_idle = AbsIsIdle()


@pattern
def relu_after_any_maximum(pool: nn.Pool2dOp):
    relu = private_producer(pool.x, nn.ReluOp)
    ensure(pool.kind == "max" and not pool.pads, "the pool takes an average, or is padded")
    ensure(not pool.global_pooling, "the maximum of nothing is -inf")  # needed
    return nn.ReluOp(pool.rebuilt(relu.x))
