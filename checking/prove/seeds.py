"""The graphs that a search starts from."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from netwright.checking.blame import Rewrites, replayed
from netwright.checking.cases import Case
from netwright.checking.failures import Failure
from netwright.checking.prove.claims import Claim
from netwright.checking.prove.sketches import Sketch
from netwright.checking.reducer import Reduced, shrunk
from netwright.ir import functions
from netwright.ir.levels import needs_lowering
from netwright.runtime.arrays import Array
from netwright.support.errors import NetwrightError

_MOST_OPS = 40
_MOST_ELEMENTS = 1000


@dataclass(frozen=True, eq=False)
class Seed:
    sketch: Sketch
    defaults: Sequence[Array] | None = None
    """The inputs that the file gives, as a counter-example does."""


def seeds_in(module: ModuleOp) -> Iterator[Seed]:
    """Each function that is a graph on tensors, and calls no other."""
    for function in filter(needs_lowering, functions.defined_functions(module)):
        with suppress(NetwrightError, ValueError):
            sketch = Sketch.of(function)
            inputs = [number for number, leaf in sketch.leaves.items() if leaf.array is None]
            if sketch.misfit is None and not any(sketch.leaves[number].spec.container for number in inputs):
                tags = functions.argument_tags(function)
                defaults = [x for n in inputs if (x := functions.tagged_data(tags[n], functions.DEFAULT)) is not None]
                if sketch.is_valid():
                    yield Seed(sketch, defaults if len(defaults) == len(inputs) else None)


def with_later_states(seeds: Sequence[Seed], step: ModulePass) -> tuple[list[Seed], list[str]]:
    """A pattern may fire only after another has. Also gives the names of those that fired."""
    states, names = list(seeds), dict[str, None]()
    for seed in seeds:
        module, rewrites = seed.sketch.module(), Rewrites()
        with suppress(Exception):  # A campaign reports it, or else the run of the whole pass after them.
            replayed(module, [step], rewrites)
        fired = [str(done.pattern) for done in rewrites.done]
        for count in filter(None, map(fired.index, dict.fromkeys(fired))):
            states += seeds_in(replayed(module, [step], Rewrites(count)))
        names |= dict.fromkeys(fired)
    return states, list(names)


@dataclass(frozen=True)
class _Firing(Failure):
    """No fault, but the reducer keeps it like one."""

    claim: Claim

    def _shown(self, case: Case, before: ModuleOp, steps: Sequence[ModulePass]) -> bool:
        return self.claim.rewrite(before).fired


def is_large(sketch: Sketch) -> bool:
    return len(sketch.ops) > _MOST_OPS or sketch.most_elements > _MOST_ELEMENTS


def cut_down(seed: Seed, claim: Claim) -> Seed:
    """Of a whole model, a small part on which the pattern still fires."""
    with suppress(NetwrightError):
        case = shrunk(Reduced(Case(seed.sketch.module()), [claim.step], _Firing(claim))).case
        return next(seeds_in(case.module), seed)
    return seed
