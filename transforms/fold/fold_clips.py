"""clip(clip(x, a, b), c, d) = clip(x, clip(a, c, d), clip(b, c, d))."""

from netwright.dialects import nn
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.matchers.clips import Clip, ClippingOp, as_clip
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Pattern, Replacement, ensure, pattern
from netwright.runtime.arrays import extremes, is_float


@pattern(exact=True)
def clips_compose(op: ClippingOp) -> Replacement:
    outer = as_clip(op)
    inner = as_clip(outer.x.owner)
    both = Clip(inner.x, outer(inner.low), outer(inner.high))
    return outer.x if both == inner else both.build()


@pattern(exact=True)
def open_bounds_clip_nothing(op: nn.ClipOp | nn.MaxOp | nn.MinOp) -> Replacement:
    clip, dtype = as_clip(op), spec_of(op).dtype
    lowest, highest = extremes(dtype)
    is_relu = clip.low == 0 and is_float(dtype)
    ensure(clip.high == highest and (clip.low == lowest or is_relu), "the op is neither the identity nor a float relu")
    return clip.build()


@define_pass("fold-clips")
class FoldClips(PatternPass):
    """Merge chains of clip, relu, min and max with constant bounds into one op, or none."""

    def patterns(self) -> list[Pattern]:
        return [clips_compose, open_bounds_clip_nothing]
