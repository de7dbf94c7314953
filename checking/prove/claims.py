"""What a pattern claims, and the standard that it is held to."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from netwright.checking.cases import Case
from netwright.checking.noise import rounds
from netwright.checking.prove.edits import with_reciprocals
from netwright.checking.prove.referee import Discrepancy, Excuse, Referee, Standard, odd_constants
from netwright.checking.prove.sketches import Sketch
from netwright.checking.prove.trials import Trial
from netwright.checking.prove.values import Point, Points
from netwright.ir.functions import entry_function
from netwright.ir.verify import verify
from netwright.runtime.arrays import is_integer


@dataclass(frozen=True)
class Claim:
    """That the pattern `name` of `step` meets `standard`."""

    step: ModulePass
    name: str | None
    standard: Standard = field(default_factory=Standard)

    def rewrite(self, module: ModuleOp) -> Trial:
        return Trial(self.name).apply(self.step, module)

    def outcome(self, module: ModuleOp) -> tuple[Trial, Exception | None]:
        """Changes `module`. The error is one that the pattern raised, or says that it left invalid IR."""
        trial = Trial(self.name)
        try:
            if trial.apply(self.step, module).fired:
                verify(module)
        except Exception as error:
            return trial, error
        return trial, None

    def referee(self, before: ModuleOp, after: ModuleOp, trial: Trial) -> Referee:
        standard = self.standard
        if not trial.exact and any(map(rounds, trial.new_ops)):
            standard = replace(standard, zero_signs_count=False)  # New arithmetic may round a zero either way.
        return Referee(entry_function(before), entry_function(after), standard)

    def fault_in(self, case: Case, is_moderate: bool) -> Discrepancy | None:
        trial, point = self.rewrite(after := case.module.clone()), Point(list(case.arrays or ()), {}, is_moderate)
        found = self.referee(case.module, after, trial).at(point) if trial.fired else None
        return found if isinstance(found, Discrepancy) else None

    def settled(self, seeds: Sequence[Sketch]) -> "Claim":
        """A pattern that states nothing is held only to those corners that its seeds show its author had in mind."""
        if (exact := self.outcome(seeds[0].module())[0].exact) is not None:
            return replace(self, standard=Standard(exact))
        excused = {Excuse.WRAPPING, Excuse.NAN_CONSTANT, Excuse.NEGATIVE_ZERO}
        for seed in seeds:
            excused -= odd_constants(entry_function(seed.module()))
            if any(is_integer(spec.dtype) for (number, _), spec in seed.specs.items() if number in seed.ops):
                excused.discard(Excuse.WRAPPING)
        keeps_signs = not any(map(self._changes_zero_signs, seeds))
        return replace(self, standard=Standard(False, frozenset(excused), keeps_signs))

    def _changes_zero_signs(self, seed: Sketch) -> bool:
        before, after = (with_reciprocals(seed).module() for _ in range(2))
        trial, error = self.outcome(after)
        referee, points = self.referee(before, after, trial), Points(entry_function(before), np.random.default_rng(0))
        return not error and any(isinstance(referee.at(points.draw(points.zeros)), Discrepancy) for _ in range(8))
