"""What is computed from weights alone is computed once, at compile time, even where it takes more memory.

`fold-constants` keeps files small, so it leaves f16 and quantised weights for every run to widen.
"""

import gc
from weakref import WeakKeyDictionary

import numpy as np
from xdsl.ir import Block, Operation

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.constants import INLINE_LIMIT
from netwright.ir.op import GraphOp, as_values
from netwright.ir.placement import place_of
from netwright.ir.sizes import always_at_least
from netwright.ir.types import spec_of
from netwright.lowering.widening import narrow_floats_widen
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.folding import foldable_results, folded
from netwright.rewrite.matchers.affine import batch_norm_as_affine
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Pattern, Replacement, constant, ensure, pattern
from netwright.runtime.arrays import F32, F64, widened

LARGEST_BLOCK = 256
"""How many elements may come from one. A block of quantised codes shares a scale; more is a mere broadcast."""
MOST_GARBAGE = 64 << 20
"""In bytes. The steps on the way to a weight are in cycles of erased ops, which only the collector frees."""


def _ensure_weight(op: GraphOp) -> None:
    arrays = map(nn.constant_array, op.operands)
    ensure(any(array is not None and array.size > INLINE_LIMIT for array in arrays), "no operand is a weight")


@pattern
def narrow_weights_widen(op: nn.MatMulOp | nn.EpilogueOp) -> Replacement:
    _ensure_weight(op)
    ensure(place_of(op) is None, "the op has its precision already")
    return narrow_floats_widen.rewrite(op)


@pattern
def products_of_codes_are_products_of_floats(op: nn.IntegerMatMulOp | nn.IntegerConvOp) -> Replacement:
    _ensure_weight(op)
    ensure(place_of(op) is None, "the op has its kernel already")
    return Term(op.decompose()).broadcast(*spec_of(op).shape)


def _only_widens_matrices(op: GraphOp) -> bool:
    is_widening = isinstance(op, nn.CastOp) and op.to == widened(spec_of(op.x).dtype) == F32
    return is_widening and all(
        isinstance(x.operation, nn.MatMulOp | nn.FcOp) and x.index == 1 for x in op.results[0].uses
    )


@pattern
def batch_norm_is_a_scale_and_a_shift(norm: nn.BatchNormOp) -> Replacement:
    ensure(place_of(norm) is None, "the op has its kernel already")
    x = spec_of(norm.x)
    ensure(x.dtype.itemsize >= 4 and x.shape[1:2] == spec_of(norm.scale).shape, "x is narrow, or of unknown channels")
    scale, shift, mean = (constant(v, "a statistic").astype(F64) for v in norm.operands[1:4])
    affine = batch_norm_as_affine(norm)
    factor, offset = affine.factor, affine.shift
    ensure((abs(mean * factor) <= 16 * (abs(scale) + abs(shift))).all(), "the shift would cancel most of the product")
    factor, offset = (v.astype(x.dtype).reshape(-1, *[1] * (x.rank - 2)) for v in (factor, offset))
    return nn.AddOp(nn.MulOp(norm.x, nn.constant(factor)), nn.constant(offset))


@define_pass("precompute-weights")
class PrecomputeWeights(PatternPass):
    """Widen and dequantise weights at compile time, until the model has grown by `megabytes`."""

    megabytes: int = 2048
    """How much the weights may grow, in MiB."""
    keep_packed: bool = False
    """Leave products of codes, and matrices of narrow floats, for kernels that read them as they are."""

    def patterns(self) -> list[Pattern]:
        room, garbage = self.megabytes << 20, 0
        # How many stored elements each new constant comes from, or else every op could double the last.
        origins: WeakKeyDictionary[Operation | Block, int] = WeakKeyDictionary()

        @pattern
        def weights_give_weights(op: GraphOp) -> Replacement:
            nonlocal room, garbage
            operands = [constant(operand) for operand in op.operands]
            _ensure_weight(op)
            ensure(
                not (self.keep_packed and _only_widens_matrices(op)), "the products widen the weight as they read it"
            )
            sources = {x.owner: origins.get(x.owner, array.size) for array, x in zip(operands, op.operands)}
            specs, elements = foldable_results(op), sum(sources.values())
            ensure(all(always_at_least(LARGEST_BLOCK * elements, y.count) for y in specs), "the op is a broadcast")
            freed = sum(array.nbytes for array, x in zip(operands, op.operands) if x.has_one_use())
            growth = sum(int(np.prod(y.static_shape)) * y.dtype.itemsize for y in specs) - freed
            ensure(growth <= room, "the model has grown enough")
            if garbage > MOST_GARBAGE:
                gc.collect()
                garbage = 0
            garbage += sum(array.nbytes for array, x in zip(operands, op.operands) if x.owner in origins)
            results = folded(op, operands)
            room -= growth
            origins.update((x.owner, min(elements, constant(x).size)) for x in as_values(results))
            return results

        unpacking = [] if self.keep_packed else [products_of_codes_are_products_of_floats]
        return [weights_give_weights, narrow_weights_widen, batch_norm_is_a_scale_and_a_shift, *unpacking]
