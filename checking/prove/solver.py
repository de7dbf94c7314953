"""Asking z3 whether two graphs are equal for all values of their inputs, at given sizes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import z3
from xdsl.dialects.builtin import ModuleOp

from netwright.checking.prove.formulas import Formula, Inexpressible, Question
from netwright.checking.prove.symbolic import FormulaInterpreter, unknowns
from netwright.checking.prove.values import Point
from netwright.runtime.arrays import Array, is_float

_EFFORT = 100_000
"""For one question, in z3's own units, which unlike seconds are the same on every run."""
_MILLISECONDS = 1000
"""For the questions in which z3 does not count its effort."""
_COSTS = {"op": 0.4, "step": 0.01, "term": 0.003, "question": 2, "effort": 0.0005, "failure": 50}
"""Roughly in milliseconds."""

_GAVE_UP = "the solver gave up"


@dataclass(frozen=True)
class Unproved:
    reason: str
    point: Point | None = None
    """Where the solver thinks that the graphs differ."""


class Prover:
    """All its proofs together have one `budget`."""

    def __init__(self, budget: float) -> None:
        self.budget, self._context = budget, z3.Context()
        self._answers: dict[str, z3.ModelRef | str | None] = {}

    def prove(self, before: ModuleOp, after: ModuleOp, like: Point) -> Unproved | None:
        """None if they are equal on all inputs of the shapes in `like`."""
        inputs, interpreter = list(map(unknowns, like.arrays)), FormulaInterpreter()
        try:
            self._spend("op", len([*before.walk(), *after.walk()]))
            old, new = (interpreter.results(graph.clone(), like.sizes, inputs) for graph in (before, after))
            if [y.shape for y in old] != [y.shape for y in new]:
                return Unproved("the shapes differ", like)
            for a, b in dict.fromkeys((a, b) for x, y in zip(old, new) for a, b in zip(x.flat, y.flat) if a is not b):
                answer = self._answer(question := Question(a, b))
                if isinstance(answer, str):
                    return Unproved(answer)
                if answer is not None:
                    arrays = [_values(answer, question.names, *pair) for pair in zip(inputs, like.arrays)]
                    return Unproved("the solver saw a difference that no run confirmed", Point(arrays, like.sizes))
        except Inexpressible as error:
            return Unproved(str(error))
        finally:
            self.budget -= _COSTS["step"] * interpreter.steps
        return None

    def _spend(self, item: str, count: int = 1) -> None:
        if self.budget <= 0:
            raise Inexpressible("the solver's budget was spent")
        self.budget -= _COSTS[item] * count

    def _answer(self, question: Question) -> z3.ModelRef | str | None:
        """None if they cannot differ, values on which they may, or why there is no answer."""
        self._spend("term", len(question.names))
        for text in question.texts():
            if text not in self._answers:
                self._answers[text] = self._check(text)
            if (answer := self._answers[text]) is None:
                break
        return answer

    def _check(self, text: str) -> z3.ModelRef | str | None:
        self._spend("question")
        (assertion,) = z3.parse_smt2_string(text, ctx=self._context)
        if z3.is_false(assertion := z3.simplify(assertion, som=True)):
            return None
        solver = z3.SimpleSolver(self._context)
        solver.set(rlimit=_EFFORT, timeout=_MILLISECONDS, ctrl_c=False)
        solver.add(assertion)
        start, answer = _effort_so_far(solver), solver.check()
        self.budget -= _COSTS["effort"] * (_effort_so_far(solver) - start) + _COSTS["failure"] * (answer == z3.unknown)
        return None if answer == z3.unsat else solver.model() if answer == z3.sat else _GAVE_UP


def _effort_so_far(solver: z3.Solver) -> int:
    return int(getattr(solver.statistics(), "rlimit_count", 0))


def _values(model: z3.ModelRef, names: Mapping[Formula, str], unknown: Array, like: Array) -> Array:
    """What the model leaves open stays as it is in `like`."""
    chosen, array = {declaration.name(): declaration for declaration in model.decls()}, like.copy()
    for place, x in enumerate(unknown.flat):
        if names.get(x) in chosen:
            value = model[chosen[names[x]]]
            number = float(value.as_decimal(50).rstrip("?")) if is_float(like.dtype) else np.uint64(value.as_long())
            array.flat[place] = np.array(number).astype(like.dtype)
    return array
