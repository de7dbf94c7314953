"""Which variant to try next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from random import Random

from netwright.checking.prove.edits import Editor
from netwright.checking.prove.sketches import Sketch
from netwright.checking.prove.trials import Trial

_MOST_NEW_NODES = 6
_MOST_ELEMENTS = 300
_MOST_RANK = 6


@dataclass
class _Niche:
    """Variants of one form that took one way through the pattern."""

    members: list[Sketch] = field(default_factory=list)
    visits: int = 0


class Neighbourhood:
    """Each way through the guards gets its turns, however few variants have taken it, and even if it declines.

    So a variant that passes one more guard than those before it soon has neighbours of its own. One that shows a new
    op, flag or choice is also tried at the corners of its sizes.
    """

    def __init__(self, seeds: Sequence[Sketch], rng: Random) -> None:
        self.seeds, self.rng, self.editor = seeds, rng, Editor(rng)
        self._niches: dict[object, _Niche] = {}
        self._fired: list[_Niche] = []
        self._declined: list[_Niche] = []
        self._lines: set[object] = set()
        self._modes: set[object] = set()
        self._corners: list[Sketch] = []

    def variants(self, tries: int) -> Iterator[Sketch]:
        most_nodes = max(len(seed.live) for seed in self.seeds) + _MOST_NEW_NODES
        most_elements = max(_MOST_ELEMENTS, 2 * min(seed.most_elements for seed in self.seeds))
        for sketch in filter(None, (self._next() for _ in range(tries))):
            is_small = len(sketch.live) <= most_nodes and sketch.most_elements <= most_elements
            if is_small and all(spec.rank <= _MOST_RANK for spec in sketch.specs.values()):
                yield sketch

    def _next(self) -> Sketch | None:
        if self._corners and self.rng.random() < 0.15:
            return self._corners.pop(0)
        return self.editor.neighbour(self._parent())

    def _parent(self) -> Sketch:
        if not (niches := self.rng.choices([[], self._fired, self._declined], [3, 5, 2])[0]):
            return self.rng.choice(self.seeds)
        niche = min(self.rng.choices(niches, k=2), key=lambda niche: niche.visits)
        niche.visits += 1
        # Early members are near a seed.
        return niche.members[min(self.rng.randrange(len(niche.members)) for _ in range(2))]

    def keep(self, sketch: Sketch, trial: Trial, has_fired: bool) -> None:
        self.editor.learn(trial.functions)
        if not (has_fired or trial.lines) or (sketch.is_degenerate and trial.lines <= self._lines):
            return
        self._lines |= trial.lines
        ops = [op for op in sketch.ops.values() if op.kind in trial.replaced]
        modes = frozenset((name, x) for op in ops for name, x in op.params if isinstance(x, bool | str))
        if has_fired and not self._modes >= modes | trial.replaced:
            self._modes |= modes | trial.replaced
            self._corners += self.editor.corners(sketch)
        shapes = [leaf.spec.shape for leaf in sketch.leaves.values()]
        form = max(map(len, shapes), default=0), len({size for shape in shapes for size in shape} - {1}) > 1
        if (key := (has_fired, frozenset(trial.lines), trial.replaced, form)) not in self._niches:
            self._niches[key] = _Niche()
            (self._fired if has_fired else self._declined).append(self._niches[key])
        self._niches[key].members.append(sketch)
