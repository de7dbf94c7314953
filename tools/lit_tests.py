"""A reduced failure as a lit test, which fails until the fault is mended."""

import os
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from netwright.checking import Baseline, Miscompiled, NothingCompared, Tolerances, verify_numerics
from netwright.checking.blame import replayed
from netwright.checking.failures import Crash
from netwright.checking.prove.counter_examples import CounterExample
from netwright.checking.reducer import Reduced
from netwright.ir import functions
from netwright.ir.constants import ArgumentData, Constant
from netwright.ir.types import spec_of
from netwright.rewrite.pass_manager import run_passes
from netwright.runtime.arrays import Array
from netwright.support.errors import NetwrightError
from netwright.support.outputs import write_text
from netwright.text.printer import SELF_CONTAINED_BYTES, module_text, save_module, text_and_weights
from netwright.tools.arrays import save_arrays


@dataclass(frozen=True)
class LitTest:
    module: ModuleOp
    pipeline: str
    symptom: str
    checks_numbers: bool = True
    inputs: Mapping[str, Array] = field(default_factory=dict)
    """Those that go in a file of their own."""
    needs_prover: bool = False
    """Whether the fault is one that `--verify-numerics` lets pass."""

    @staticmethod
    def refuting(example: CounterExample) -> "LitTest":
        case, pipeline, symptom = example.case, str(example.step.spec()), "\n".join(example.lines())
        module, inputs = case.module, case.inputs
        if inputs and all(spec_of(argument).is_static for argument in case.function.args):
            module, inputs = _with_defaults(module, case.arrays or ()), {}
        try:
            with suppress(NothingCompared):
                verify_numerics(module, [example.step], inputs)
        except Exception:  # A wrong result, or the pattern's own error.
            return LitTest(module, pipeline, symptom, inputs=inputs)
        return LitTest(module, pipeline, symptom, checks_numbers=False, needs_prover=True)

    @staticmethod
    def of(reduced: Reduced, tolerances: Tolerances) -> "LitTest":
        """Seeded inputs are best, then ones in the text, and last a file."""
        case, pipeline = reduced.case, ",".join(str(step.spec()) for step in reduced.steps)
        if isinstance(reduced.failure, Crash):
            return LitTest(case.module, pipeline, _crash_text(reduced), _can_run(case.module))
        choices: list[tuple[ModuleOp, Mapping[str, Array]]] = [(case.module, {})]
        is_small = sum(array.nbytes for array in case.inputs.values()) <= SELF_CONTAINED_BYTES
        if is_small and all(spec_of(argument).is_static for argument in case.function.args):
            choices.append((_with_defaults(case.module, case.arrays or ()), {}))
        for module, inputs in [*choices, (case.module, case.inputs)]:
            try:
                with suppress(NothingCompared):
                    verify_numerics(module, reduced.steps, inputs, tolerances=tolerances)
            except Miscompiled as error:
                return LitTest(module, pipeline, error.message, inputs=inputs)
        raise NetwrightError(f"pass '{reduced.steps[-1].name}' failed before, but not when it ran again")

    def text(self, path: Path, plugins: Sequence[Path], tolerances: Tolerances) -> str:
        """The comments that open the file."""
        command = "netwright prove" if self.needs_prover else "netwright-opt"
        words = [command, "%s", *(f"--load {_beside(path, file)}" for file in plugins)]
        words += ["-p", _quoted(self.pipeline)]
        if self.checks_numbers:
            words += ["--verify-numerics", *(f"--tolerance {name}={x}" for name, x in tolerances.chosen.items())]
        words += [f"--input {name}={_beside(path, _inputs_file(path))}" for name in self.inputs]
        # Lit reads no command after END, so text from the model stays text.
        symptom = [f"// {line}" for line in f"When this was reduced, {self.symptom}".splitlines()]
        return "\n".join([f"// RUN: {' '.join(words)}", "// END.", *symptom, "", ""])

    def save(self, path: Path, plugins: Sequence[Path], tolerances: Tolerances) -> None:
        comments = self.text(path, plugins, tolerances)
        if self.inputs:
            save_arrays(_inputs_file(path), self.inputs)
        if sum(weight.nbytes for weight in text_and_weights(self.module)[1].values()) > SELF_CONTAINED_BYTES // 4:
            save_module(self.module, path, comments=comments)
        else:
            write_text(path, comments + module_text(self.module))


def _inputs_file(test: Path) -> Path:
    return test.with_suffix(".inputs.npz")


def _quoted(word: str) -> str:
    return shlex.quote(word).replace("%", "%%")


def _beside(test: Path, file: Path) -> str:
    return f"%S/{_quoted(os.path.relpath(file.resolve(), test.resolve().parent))}"


def _crash_text(reduced: Reduced) -> str:
    try:
        run_passes(replayed(reduced.case.module, reduced.steps[:-1]), reduced.steps[-1:])
    except NetwrightError as error:
        return error.message
    except Exception as error:
        notes = "".join(f", {note}" for note in getattr(error, "__notes__", ()))
        return f"pass '{reduced.steps[-1].name}' raised {type(error).__name__}: {error}{notes}"
    raise NetwrightError(f"pass '{reduced.steps[-1].name}' failed before, but not when it ran again")


def _can_run(module: ModuleOp) -> bool:
    try:
        Baseline(module)
    except NothingCompared:
        return False
    return True


def _with_defaults(module: ModuleOp, arrays: Sequence[Array]) -> ModuleOp:
    copy = module.clone()
    tags = [{functions.DEFAULT: ArgumentData(Constant(array))} for array in arrays]
    functions.entry_function(copy).arg_attrs = functions.tags_attr(tags)
    return copy
