"""From a model that a pipeline gets wrong to a few ops and passes that go wrong in the same way.

Until nothing helps, the reducer fixes symbolic sizes, cuts out runs of ops (their results become inputs with the same
values), drops passes, lifts ops out of regions, drops outputs, bypasses ops, turns constants into inputs and shrinks
sizes. `failures.py` says when a failure is still the same one.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from numpy.typing import ArrayLike
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from netwright.checking import smaller_cases as shrinking
from netwright.checking.baseline import NothingCompared
from netwright.checking.blame import replayed
from netwright.checking.cases import Case, CaseDraft
from netwright.checking.differences import Tolerances
from netwright.checking.failures import Crash, Failure, WrongResult
from netwright.checking.passes import Miscompiled, NumericsVerifier
from netwright.compiler.factory import isolate
from netwright.dialects import nn
from netwright.ir.calls import keep_only
from netwright.ir.functions import entry_function
from netwright.ir.levels import needs_lowering
from netwright.rewrite.pass_manager import flatten, run_passes
from netwright.support.errors import NetwrightError
from netwright.transforms import parse_pipeline


@dataclass(frozen=True)
class Reduced:
    case: Case
    steps: Sequence[ModulePass]
    """The last of them fails."""
    failure: Failure


def reduce(
    module: ModuleOp,
    passes: str | Iterable[ModulePass],
    inputs: Mapping[str, ArrayLike] | None = None,
    *,
    dims: Mapping[str, int] | None = None,
    seed: int = 0,
    tolerances: Tolerances | None = None,
    entry: str | None = None,
    on_progress: Callable[[Case], None] = lambda case: None,
) -> Reduced:
    """Shrink the first failure of `passes` on a graph. Raises NetwrightError if there is none."""
    steps = list(flatten(parse_pipeline(passes) if isinstance(passes, str) else passes))
    module = module.clone()
    function = entry_function(module, entry)
    if not needs_lowering(function):
        raise NetwrightError("only a graph can be reduced; give the model, and put the lowering in the pipeline")
    keep_only(function, module)
    verifier = partial(NumericsVerifier, inputs=inputs, dims=dims, seed=seed, tolerances=tolerances, locates=False)
    return shrunk(_first_failure(module, steps, verifier), on_progress)


def shrunk(start: Reduced, on_progress: Callable[[Case], None] = lambda case: None) -> Reduced:
    return _Reducer(start, on_progress).run()


def _first_failure(
    module: ModuleOp, steps: Sequence[ModulePass], make_verifier: Callable[[ModuleOp], NumericsVerifier]
) -> Reduced:
    blind, observers = None, []
    try:
        observers.append(make_verifier(module))
    except NothingCompared as error:
        blind = error  # A model that cannot run can still crash a pass.
    graph, start = module.clone(), 0
    for index, step in enumerate(steps):
        try:
            run_passes(module, [step], observers=observers)
        except NothingCompared as error:
            blind, observers = error, []
        except Miscompiled as error:
            pattern, mismatch = error.culprit.pattern if error.culprit else None, error.mismatch
            failure = WrongResult(pattern, mismatch.output is None, error.baseline.tolerances)
            case = Case(isolate(graph), error.baseline.signature.bind(mismatch.sample.inputs)[0])
            return Reduced(case, steps[start : index + 1], failure)
        except Exception as error:
            return Reduced(Case(graph), steps[start : index + 1], Crash.of(error))
        # Kernels that are chosen for these ops would be in the way of other sizes.
        if start == index and step.name != "select-kernels" and needs_lowering(entry_function(module)):
            graph, start = module.clone(), index + 1
    raise NetwrightError(f"there is nothing to reduce: no pass fails, and {blind or 'the results agree'}")


class _Reducer:
    def __init__(self, start: Reduced, on_progress: Callable[[Case], None]) -> None:
        self.case, self.steps, self.failure = start.case, start.steps, start.failure
        self.on_progress = on_progress

    def run(self) -> Reduced:
        if not self.accepts(CaseDraft(self.case).finish) and not self.failure.shown_by(self.case, self.steps):
            raise NetwrightError(f"pass '{self.steps[-1].name}' failed once, but not when it ran again")
        before = None
        while before != (self.case, self.steps):
            before = self.case, self.steps
            self.repeat(shrinking.literal_sizes)
            self.cut(lambda op: not isinstance(op, nn.ConstantOp))
            self.shorten_pipeline()
            for edits in (shrinking.fewer_regions, shrinking.fewer_outputs, shrinking.bypasses):
                self.repeat(edits)
            self.cut(lambda op: isinstance(op, nn.ConstantOp))
            self.repeat(shrinking.smaller_sizes)
        return Reduced(self.case, self.steps, self.failure)

    def accepts(self, make: Callable[[], Case], steps: Sequence[ModulePass] | None = None) -> bool:
        with suppress(NetwrightError):
            if self.failure.shown_by(case := make(), steps or self.steps):
                self.case, self.steps = case, steps or self.steps
                self.on_progress(case)
                return True
        return False

    def repeat(self, edits: Callable[[Case], shrinking.Edits]) -> None:
        while any(map(self.accepts, edits(self.case))):
            pass

    def cut(self, is_wanted: Callable[[Operation], bool]) -> None:
        """Remove runs of ops, from halves down to single ones. The end goes first, since no op needs a later one."""
        length = len(self.case.ops)
        while length > 1:
            ops = list(filter(is_wanted, self.case.ops))
            length, stop = (min(length, len(ops)) + 1) // 2, len(ops)
            while stop > 0:
                start = max(0, stop - length)
                if self.accepts(partial(self.case.without, ops[start:stop])):
                    ops = list(filter(is_wanted, self.case.ops))
                stop = min(start, len(ops))

    def shorten_pipeline(self) -> None:
        for index in reversed(range(len(self.steps) - 1)):
            self.accepts(lambda: self.case, [*self.steps[:index], *self.steps[index + 1 :]])
        while len(self.steps) > 1 and self.accepts(self.after_first_step, self.steps[1:]):
            pass

    def after_first_step(self) -> Case:
        case = Case(replayed(self.case.module, self.steps[:1]), self.case.arrays)
        if not needs_lowering(case.function):
            raise NetwrightError("the result is no graph")
        return case
