"""A motif is a function from a builder and a float value to another such value, which is never empty."""

from collections.abc import Callable
from dataclasses import dataclass

from tests.fuzz.builder import F64

PATTERNS = "patterns"
KINDS = [
    "single ops",
    "extreme floats",
    "integers",
    "sizes from data",
    "loop counters",
    "ranks from data",
    "shared names",
    "sequences",
    "optionals",
    "untaken branches",
]
"""What a motif tries, if not the patterns of `optimize`."""
MOTIFS = []


@dataclass(frozen=True)
class Motif:
    build: Callable
    ranks: tuple
    static: tuple
    f64: bool
    kind: str
    since: int

    @property
    def name(self):
        return self.build.__name__

    def fits(self, g, x=None):
        if g.opset < self.since or (g.dtype == F64 and not self.f64):
            return False
        return x is None or (x.rank in self.ranks and x.is_static(*self.static) and x.static_size < 8000)

    def apply(self, g, x=None):
        """On a new input, unless `x` fits."""
        g.straying = g.pick(False, True, True)
        g.used_kinds.add(self.kind)
        if x and not self.fits(g, x):
            g.outputs.append(x)
            x = None
        return self.build(g, x or g.input(g.shape(g.pick(*self.ranks), self.static)))


def motif(ranks=(2, 1, 3, 4), static=(), f64=True, share=1, kind=PATTERNS, since=11):
    """The operand has one of `ranks`, and known sizes on the axes `static`. ONNX Runtime lacks some ops in `f64`."""
    assert kind in (PATTERNS, *KINDS)

    def register(build):
        MOTIFS.extend([Motif(build, ranks, static, f64, kind, since)] * share)
        return build

    return register


def any_motif(g, x=None, kinds=None):
    """Apply a motif of one of the graph's kinds that fits `x`, if there is one."""
    fitting = ([motif for motif in MOTIFS if motif.kind == kind and motif.fits(g, x)] for kind in kinds or g.kinds)
    fitting = list(filter(None, fitting))
    return g.pick(*g.pick(*fitting)).apply(g, x) if fitting else x
