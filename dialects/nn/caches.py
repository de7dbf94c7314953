"""The keys and values that a language model keeps from one step to the next."""

import numpy as np

from netwright.dialects.nn.base import ANY, TensorOp, require_length, require_rank, require_shape
from netwright.dialects.nn.indexing import GatherNdOp
from netwright.dialects.nn.movement import ConcatOp, with_size
from netwright.dialects.nn.terms import Term
from netwright.ir.definition import define_op, operand
from netwright.ir.op import Value, require
from netwright.ir.params import Sizes
from netwright.ir.sizes import always_less
from netwright.ir.types import TensorSpec, spec_of
from netwright.runtime.arrays import I64, Array
from netwright.runtime.kernels import indexing


@define_op("nn.update_cache")
class UpdateCacheOp(TensorOp):
    """A cache, B x H x `length` x D, in which the sequences of a batch need not be equally long.

    Sequence b is the first `held[b]` entries of `past`, B x H x P x D, and then all of `new`, B x H x S x D. Its first
    `dropped[b]` entries are left out, and the rest is cut or filled up with zeros. `held` lies between 0 and P.
    """

    past = operand()
    new = operand()
    held = operand()
    dropped = operand(optional=True)
    length = Sizes()

    def infer(self, past: TensorSpec, new: TensorSpec, *counts: TensorSpec) -> TensorSpec:
        ANY.check(past, new)
        require_rank("the past", past, 4)
        require(new.rank == 4, f"the new entries must have rank 4, but have rank {new.rank}")
        require_shape("the past", past, with_size(new.shape, 2, past.shape[2]))
        for count in counts:
            require(count.dtype == I64, "the numbers of entries must be i64")
            require_shape("the numbers of entries", count, new.shape[:1])
        require_length("length", self.length, 1)
        require(not always_less(self.length[0], 0), "the length must not be negative")
        return new.with_shape(with_size(new.shape, 2, self.length[0]))

    def evaluate(self, past: Array, *others: Array) -> Array:
        cache = np.empty(spec_of(self).static_shape, past.dtype)
        indexing.update_cache(past, *others, cache)
        return cache

    def decompose(self) -> Value:
        (batch, heads, count, depth), room = spec_of(self.new).shape, spec_of(self.past).shape[2]
        zeros = Term.of(0, spec_of(self).dtype).broadcast(batch, heads, 1, depth)
        held, places = Term(self.held).reshape(batch, 1, 1), Term.iota(1, 1, *self.length)
        if self.dropped:
            places += Term(self.dropped).reshape(batch, 1, 1)
        sources = places.where(places < held, (places - held).clip(0, count) + room)
        entries = ConcatOp(self.past, self.new, zeros, axis=2)
        picked = GatherNdOp(entries, Term.iota(batch, 1, 1), Term.iota(heads, 1), sources)
        return Term(picked).reshape(*spec_of(self).shape)
