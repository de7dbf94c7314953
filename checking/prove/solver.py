"""Asking z3 whether two graphs are equal for all values of their inputs, at given sizes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import z3
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from netwright.checking.prove.formulas import Formula, FormulaInterpreter, Inexpressible, identities, unknowns
from netwright.checking.prove.values import Point
from netwright.ir.functions import entry_function
from netwright.ir.specialize import specialize
from netwright.rewrite.pass_manager import run_passes
from netwright.runtime.arrays import Array, is_float
from netwright.support.errors import NetwrightError
from netwright.transforms.lower.convert_nn_to_linalg import ConvertNnToLinalg

_MOST_FORMULAS = 3000
_EFFORT = 200_000
"""For one query, in z3's own units, which unlike seconds are the same on every run."""
_MILLISECONDS = 2000
"""For the queries in which z3 does not count its effort."""
_COSTS = {"variant": 100, "formula": 1, "element": 2, "identity": 4, "query": 10, "failure": 1000}
"""Roughly in tenths of a millisecond."""
_EFFORT_PER_COST = 150


@dataclass(frozen=True)
class Unproved:
    reason: str
    point: Point | None = None
    """Where the solver thinks that the graphs differ."""


def _lowered(module: ModuleOp, sizes: Mapping[str, int]) -> FuncOp:
    module = module.clone()
    try:
        specialize(entry_function(module), sizes)
        run_passes(module, [ConvertNnToLinalg()], check=None)
    except NetwrightError:
        raise Inexpressible("an op has no symbolic meaning") from None
    return entry_function(module, "main")


class Prover:
    """All its proofs together have one `budget`."""

    def __init__(self, budget: int) -> None:
        self.budget = budget

    def prove(self, before: ModuleOp, after: ModuleOp, like: Point) -> Unproved | None:
        """None if they are equal on all inputs of the shapes in `like`."""
        if self.budget <= 0:
            return Unproved("the solver's budget was spent")
        inputs = [unknowns(f"x{index}", x.shape, x.dtype) for index, x in enumerate(like.arrays)]
        interpreter = FormulaInterpreter(_MOST_FORMULAS)
        try:
            old, new = (interpreter.results(_lowered(module, like.sizes), inputs) for module in (before, after))
        except (Inexpressible, NetwrightError) as error:
            return Unproved(str(error) if isinstance(error, Inexpressible) else "an op has no symbolic meaning")
        finally:
            self.budget -= _COSTS["variant"] + _COSTS["formula"] * interpreter.built
        if [y.shape for y in old] != [y.shape for y in new]:
            return Unproved("the shapes differ", like)
        differences = []
        for a, b in (pair for x, y in zip(old, new) for pair in zip(x.flat, y.flat)):
            if isinstance(a, float) != isinstance(b, float) or (isinstance(a, float) and a != b):
                return Unproved("a result is infinite")
            if not isinstance(a, float) and not a.eq(b):
                differences.append(z3.simplify(a - b, som=True) != 0)
        self.budget -= _COSTS["element"] * len(differences)
        solver = z3.SimpleSolver()
        solver.set(rlimit=_EFFORT, timeout=_MILLISECONDS)
        for difference in differences:
            if (answer := self._check(solver, difference)) == z3.unknown:
                return Unproved("the solver gave up")
            if answer == z3.sat:
                arrays = [_values(solver.model(), x, array) for x, array in zip(inputs, like.arrays)]
                return Unproved("the solver found a difference that no run confirmed", Point(arrays, like.sizes))
        return None

    def _check(self, solver: z3.Solver, difference: Formula) -> z3.CheckSatResult:
        """Most proofs need to know nothing about exp and the like, and are much quicker so."""
        if z3.is_false(difference := z3.simplify(difference)):
            return z3.unsat
        spent, answer = _effort_so_far(solver), solver.check(difference)
        if answer == z3.sat and (facts := list(identities(difference))):
            self.budget -= _COSTS["identity"] * len(facts)
            solver.add(*facts)
            answer = solver.check(difference)
        self.budget -= _COSTS["query"] + (_effort_so_far(solver) - spent) // _EFFORT_PER_COST
        self.budget -= _COSTS["failure"] * (answer == z3.unknown)
        return answer


def _effort_so_far(solver: z3.Solver) -> int:
    return int(getattr(solver.statistics(), "rlimit_count", 0))


def _values(model: z3.ModelRef, unknown: Array, like: Array) -> Array:
    values = [model.eval(x, model_completion=True) for x in unknown.flat]
    if not is_float(like.dtype):
        return np.array([x.as_long() for x in values], np.uint64).astype(like.dtype).reshape(like.shape)
    with np.errstate(all="ignore"):
        return np.array([float(x.as_decimal(50).rstrip("?")) for x in values]).astype(like.dtype).reshape(like.shape)
