"""To run lowered IR quickly, a check borrows the passes that are still missing. So it cannot tell their faults from
those of the pass that made the IR, and sees none at all if they also ran the original. The interpreter borrows nothing.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp

from netwright.checking.baseline import Baseline, Mismatch, NothingCompared, Sample
from netwright.checking.programs import Bounded, CheckedProgram, borrow_passes
from netwright.interpret.loop_interpreter import LoopInterpreter, NoOpinion
from netwright.runtime.arrays import Held
from netwright.support.errors import NetwrightError

_MOST_STEPS = 3_000_000


class InterpretedProgram(CheckedProgram):
    def _compile(self) -> None:
        return None

    def _interpret(self, inputs: Mapping[str, Held], interpreter: Bounded) -> Sequence[Held]:
        return LoopInterpreter(_MOST_STEPS).run_model(self.function, self.signature.bind(inputs)[0])


def _listed(names: Sequence[str]) -> str:
    return " or ".join(map(repr, names))


def _unless(mismatch: Mismatch, suspect: str) -> Mismatch:
    return replace(mismatch, message=f"{mismatch.message}, unless the fault is in {suspect}")


def confirmed_mismatch(
    baseline: Baseline, module: ModuleOp, doubts: list[str], samples: Sequence[Sample] | None = None
) -> Mismatch | None:
    """How `module` itself differs. If only the borrowed passes make it differ, that is added to `doubts`."""
    if (mismatch := baseline.mismatch(module, samples)) is None:
        return None
    program, borrowed = None, list[str]()
    with suppress(NetwrightError):
        program = InterpretedProgram(module, baseline.name)
        borrowed += [] if program.is_graph else borrow_passes(program.module.clone())
    if program is None or program.is_graph:
        return mismatch
    try:
        confirmed = baseline.mismatch(program, samples)
    except NoOpinion:
        return _unless(mismatch, f"{_listed(borrowed)}, which the check needs to run this IR") if borrowed else mismatch
    if not borrowed:
        # The IR may also read memory that nothing has written, where the interpreter has zeros.
        return mismatch if confirmed else _unless(mismatch, "the code generator, as the interpreter suggests")
    if confirmed is None:
        doubts.append(f"the IR is right as it stands, but not after {_listed(borrowed)}: {mismatch}")
    return confirmed


def independent_baseline(make: Callable[[CheckedProgram], Baseline], program: InterpretedProgram) -> Baseline | None:
    with suppress(NoOpinion, NothingCompared):
        return make(program)
    return None
