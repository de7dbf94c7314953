"""A motif is a function from a builder and a float value to another such value."""

from collections.abc import Callable
from dataclasses import dataclass

from tests.fuzz.builder import F64

MOTIFS = []


@dataclass(frozen=True)
class Motif:
    build: Callable
    ranks: tuple
    static: tuple
    f64: bool

    @property
    def name(self):
        return self.build.__name__

    def runs_in(self, dtype):
        return self.f64 or dtype != F64

    def fits(self, x):
        return self.runs_in(x.dtype) and x.rank in self.ranks and x.is_static(*self.static) and x.static_size < 8000

    def apply(self, g, x=None):
        """Without `x`, on a new input."""
        g.straying = g.pick(False, True, True)
        return self.build(g, x or g.input(g.shape(g.pick(*self.ranks), self.static)))


def motif(ranks=(2, 1, 3, 4), static=(), f64=True, share=1):
    """The operand has one of `ranks`, and known sizes on the axes `static`. ONNX Runtime lacks some ops in `f64`."""

    def register(build):
        MOTIFS.extend([Motif(build, ranks, static, f64)] * share)
        return build

    return register


def any_motif(g, x):
    """Apply a motif that fits `x`, if there is one."""
    fitting = [motif for motif in MOTIFS if motif.fits(x)]
    return g.pick(*fitting).apply(g, x) if fitting else x
