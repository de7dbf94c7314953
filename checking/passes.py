"""`--verify-numerics`: the program runs after every pass, and the first pass to change a result is named."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TypeVar

from numpy.typing import ArrayLike
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from netwright.checking.baseline import SIZES, Baseline, Mismatch, NothingCompared, ResultsDiffer
from netwright.checking.blame import Culprit, guilty_op, guilty_rewrite
from netwright.checking.cases import Case
from netwright.checking.differences import Tolerances
from netwright.compiler.factory import isolate
from netwright.ir.functions import entry_points, signature_of
from netwright.ir.levels import needs_lowering
from netwright.rewrite.driver import watching
from netwright.rewrite.nested_pass import unnested
from netwright.rewrite.pass_manager import run_passes
from netwright.support.errors import unknown_name
from netwright.text.diff import snapshot
from netwright.transforms import parse_pipeline

_T = TypeVar("_T")


class Miscompiled(ResultsDiffer):
    """The pass `step` changed a result. `culprit` names the pattern or op, and `mismatch` the worst element."""

    def __init__(self, step: ModulePass, culprit: Culprit | None, mismatch: Mismatch, baseline: Baseline) -> None:
        super().__init__(mismatch)
        self.step, self.culprit, self.baseline = step, culprit, baseline
        self.message = f"pass '{step.name}' changed the results{f', {culprit}' if culprit else ''}: {mismatch}"
        self.where = culprit.where if culprit else None


def _share_out(kind: str, given: Mapping[str, _T], known: Sequence[Sequence[str]]) -> list[dict[str, _T]]:
    """Each function takes the entries that it has a name for."""
    every = dict.fromkeys(name for names in known for name in names)
    for name in given.keys() - every.keys():
        raise unknown_name(kind, name, every)
    return [{name: given[name] for name in names if name in given} for names in known]


class NumericsVerifier:
    """An observer for `run_passes`, which raises `Miscompiled`. The arguments are those of `Baseline`."""

    def __init__(
        self,
        module: ModuleOp,
        inputs: Mapping[str, ArrayLike] | None = None,
        *,
        dims: Mapping[str, int] | None = None,
        seed: int = 0,
        sizes: Sequence[int] = SIZES,
        tolerances: Tolerances | None = None,
        locates: bool = True,
    ) -> None:
        """Unless it `locates`, it spends no time on the op at fault in a pass that has no patterns."""
        if not (functions := entry_points(module)):
            raise NothingCompared("nothing was compared: there is no function to run")
        signatures = [signature_of(function) for function in functions]
        each_inputs = _share_out("input", inputs or {}, [[x.name for x in each.inputs] for each in signatures])
        each_dims = _share_out("size", dims or {}, [each.size_names for each in signatures])
        self._baseline_makers = [
            partial(
                Baseline, inputs=x, dims=fixed, seed=seed, sizes=sizes, tolerances=tolerances, entry=f.sym_name.data
            )
            for f, x, fixed in zip(functions, each_inputs, each_dims)
        ]
        self.baselines = [make(module) for make in self._baseline_makers]
        self._remarks: list[str] = []
        self._doubts: list[str] = []
        self.checked: list[str] = []
        """The passes that changed the IR, and kept the results."""
        self._locates, self._snapshot = locates, snapshot(module)
        self._last_good = self._last_graph = module.clone()
        self._since_graph: list[ModulePass] = []

    def __call__(self, step: ModulePass, module: ModuleOp, seconds: float) -> None:
        before, self._snapshot = self._snapshot, snapshot(module)
        if before == self._snapshot:
            return
        self._since_graph.append(step)
        with watching():
            if getattr(unnested(step)[1], "CHANGES_RESULTS", False):
                self.baselines = [make(module) for make in self._baseline_makers]
                self._remarks.append(f"'{step.name}' is meant to change the results, and was not checked")
            else:
                self._check(step, module)
        self._last_good = module.clone()
        if all(map(needs_lowering, entry_points(module))):
            self._last_graph, self._since_graph = self._last_good, []

    def _check(self, step: ModulePass, module: ModuleOp) -> None:
        from netwright.checking.second_opinion import confirmed_mismatch

        self._doubts = []
        for baseline in map(partial(self._baseline_for, step), self.baselines, self._baseline_makers):
            if mismatch := confirmed_mismatch(baseline, module, self._doubts):
                check = partial(confirmed_mismatch, baseline, doubts=[], samples=[mismatch.sample])
                raise self._blame(step, baseline, mismatch, check)
        self.checked.append(step.name)

    def _baseline_for(self, step: ModulePass, baseline: Baseline, make: Callable[..., Baseline]) -> Baseline:
        """Results that were computed with the help of `step` cannot judge it."""
        from netwright.checking.second_opinion import InterpretedProgram, independent_baseline

        if step.name not in baseline.borrowed:
            return baseline
        independent = independent_baseline(make, InterpretedProgram(self._last_good, baseline.name))
        if independent is None:
            self._remarks.append(f"'{step.name}' was also needed to run the original, and so was not checked")
        return independent or baseline

    def _blame(
        self, step: ModulePass, baseline: Baseline, mismatch: Mismatch, check: Callable[[ModuleOp], Mismatch | None]
    ) -> Miscompiled:
        if found := guilty_rewrite(self._last_good, step, check):
            return Miscompiled(step, *found, baseline)
        case = Case(isolate(self._last_graph, baseline.name), baseline.signature.bind(mismatch.sample.inputs)[0])
        can_cut = self._locates and needs_lowering(case.function)
        culprit = guilty_op(case, self._since_graph, baseline.tolerances) if can_cut else None
        return Miscompiled(step, culprit, mismatch, baseline)

    def summary(self) -> str:
        remarks = self._remarks + self._doubts
        if not self.checked:
            return "; ".join(remarks) or "no pass changed the IR"
        passes = f"{len(self.checked)} pass{'es' * (len(self.checked) > 1)} changed the IR"
        names = (f"in @{each.name}, " * (len(self.baselines) > 1) for each in self.baselines)
        return "; ".join([*remarks, passes, *(name + each.summary() for name, each in zip(names, self.baselines))])


def verify_numerics(
    module: ModuleOp,
    passes: str | Iterable[ModulePass],
    inputs: Mapping[str, ArrayLike] | None = None,
    *,
    dims: Mapping[str, int] | None = None,
    seed: int = 0,
    sizes: Sequence[int] = SIZES,
    tolerances: Tolerances | None = None,
) -> ModuleOp:
    """A copy of `module` after `passes`. Raises `Miscompiled` at the first of them that changes a result."""
    steps, copy = parse_pipeline(passes) if isinstance(passes, str) else passes, module.clone()
    verifier = NumericsVerifier(copy, inputs, dims=dims, seed=seed, sizes=sizes, tolerances=tolerances)
    run_passes(copy, steps, observers=[verifier])
    return copy
