"""window_op(pad(x, v)) = window_op(x) with more padding, where the op's own padding acts as v does."""

from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.ir.sizes import Shape, always_less, static_shape
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.matchers.clips import as_clip
from netwright.rewrite.matchers.facts import is_uniformly, uniform
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Decline, Pattern, Replacement, ensure, pattern, producer
from netwright.runtime.arrays import extremes


def _total_pads(op: nn.WindowOp, pad: nn.PadOp) -> Shape:
    order = op.nchw_order()
    ensure(all(pad.low[axis] == pad.high[axis] == 0 for axis in order[:2]), "the batch or the channels are padded")
    added = [side[axis] for side in (pad.low, pad.high) for axis in order[2:]]
    ensure(static_shape([*added, *op.pads]), "an amount of padding is symbolic")
    return tuple(a + b for a, b in zip(added, op.pads or [0] * len(added)))


def _lower_bound(x: SSAValue) -> float:
    try:
        return as_clip(x.owner).low
    except Decline:
        return extremes(spec_of(x).dtype)[0]


def _pool_pads(pool: nn.PoolOp, pad: nn.PadOp) -> Shape:
    ensure(not pool.global_pooling and not pool.adaptive, "a global or adaptive pool takes no padding")
    ensure(not pool.ceil_mode, "with ceil_mode, padding and data admit different last windows")
    pads = _total_pads(pool, pad)
    has_data = all(map(always_less, pads, pool.ksize * 2)) and set(pool.dilations) <= {1}
    ensure(has_data and 0 not in spec_of(pad.x).shape, "a window might see nothing but padding")
    return pads


@pattern(exact=False)
def convolution_pads_with_zeros(conv: nn.ConvOp) -> Replacement:
    pad = producer(conv.x, nn.PadOp)
    ensure(is_uniformly(pad.value, 0), "the padding is not zeros")
    return conv.rebuilt(pad.x, *conv.operands[1:], pads=_total_pads(conv, pad))


@pattern(exact=False)
def inclusive_average_pads_with_zeros(pool: nn.PoolOp) -> Replacement:
    ensure(pool.kind == "avg", "the pool takes no average")
    pad = producer(pool.x, nn.PadOp)
    ensure(is_uniformly(pad.value, 0), "the padding is not zeros")
    ensure(not pool.exclusive or set(pool.pads) <= {0}, "the average counts the zeros, but not its own padding")
    return pool.rebuilt(pad.x, pads=_pool_pads(pool, pad), exclusive=False)


@pattern(exact=True)
def least_padding_never_wins_a_maximum(pool: nn.PoolOp) -> Replacement:
    ensure(pool.kind == "max", "the pool takes no maximum")
    pad = producer(pool.x, nn.PadOp)
    value = uniform(pad.value, "the padding").item()
    ensure(value <= _lower_bound(pad.x), "the padding may be larger than an element")
    return pool.rebuilt(pad.x, pads=_pool_pads(pool, pad))


@define_pass("fold-pads")
class FoldPads(PatternPass):
    """Fold a padding into the convolution or pool after it, where that pads with the same effect."""

    def patterns(self) -> list[Pattern]:
        return [convolution_pads_with_zeros, inclusive_average_pads_with_zeros, least_padding_never_wins_a_maximum]
