"""What must hold for any input: a refusal that names its place, or a model that works at every later stage.

Each check gives the last stage that its mutant passed. Any exception but a refusal is a fault.
"""

import math
import signal
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from xdsl.dialects.builtin import MemRefType, TensorType

import netwright as nw
from netwright.checking import Baseline, NothingCompared
from netwright.checking.programs import Bounded, CheckedProgram
from netwright.ir.functions import defined_functions, entry_function
from netwright.ir.levels import needs_lowering
from netwright.ir.sizes import substitute
from netwright.rewrite.pass_manager import run_passes
from netwright.runtime.arrays import is_float, is_integer
from netwright.runtime.samples import converted, random_inputs
from netwright.text.printer import PrintOptions, save_module
from netwright.transforms import parse_pipeline

SECONDS = 10
"""Of CPU, for each stage. Only a run may take longer, since a valid program need not end; it is cut off at a tenth."""


class Overtime(BaseException):
    pass


def _interrupt(*_):
    raise Overtime


@contextmanager
def _within(seconds):
    signal.signal(signal.SIGPROF, _interrupt)
    signal.setitimer(signal.ITIMER_PROF, seconds, 0.1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _attempt(action, *arguments, needs_place=False, **keywords):
    """What `action` gives, or None if it refuses."""
    try:
        with _within(SECONDS):
            return action(*arguments, **keywords)
    except nw.NetwrightError as error:
        assert error.message.strip() and (error.where or not needs_place), f"no place or no cause: {error}"
        assert not isinstance(_cause(error), RecursionError), "a limit should have refused it sooner"
        assert "left invalid IR" not in error.message or "at most" in error.message, error
    return None


def _cause(error):
    return _cause(error.__context__) if isinstance(error.__context__, nw.NetwrightError) else error.__context__


def check_file(path, rng, inputs=None):
    module = _attempt(nw.load, path, keep_nodes=rng.random() < 0.7, needs_place=True)
    if module is None:
        return "refused"
    with _within(SECONDS):
        save_module(module, again := path.with_name("again.mlir"), PrintOptions(generic=rng.random() < 0.5))
        assert (found := nw.difference(module, nw.load(again))) is None, f"the text reads back otherwise: {found}"
    if (optimized := _attempt(nw.optimize, module)) is not None:
        _attempt(nw.save, optimized, path.with_name("again.onnx"))
    is_nn = _attempt(lambda: needs_lowering(entry_function(module)))
    program = _attempt(CheckedProgram, module) if is_nn else None
    # The program's copy has seeds for its random ops.
    backends = ["numpy", "native"][: 1 + bool(is_nn and rng.random() < 0.25)]
    models = {name: _attempt(nw.compile, program.module if program else path, name) for name in backends}
    models = {name: model for name, model in models.items() if model}
    if not models or _is_large(module):
        return "compiled" if models else "loaded"
    with suppress(Overtime), _within(SECONDS / 10):
        return _run(models, program, inputs or {})
    return "compiled"


def _is_large(module):
    values = (x for op in module.walk() for x in (*op.operands, *op.results))
    types = [*(x.type for x in values), *(type for f in defined_functions(module) for type in f.function_type.inputs)]
    shapes = (type.get_shape() for type in types if isinstance(type, TensorType | MemRefType))
    return any(math.prod(max(size, 1) for size in shape) > 10**6 for shape in shapes)


def _run(models, program, given):
    signature = next(iter(models.values())).signature
    try:
        given = converted(signature, given)
    except nw.NetwrightError:
        given = {}
    samples = []
    with suppress(NothingCompared):
        samples = Baseline(program.module, given, sizes=(3, 1, 0)).samples if program else []
    for sample in samples:
        for name, model in models.items():
            try:
                outputs = list(model.run(sample.inputs).values())
            except nw.NetwrightError as error:
                assert "more memory" in error.message or _is_undefined(program, sample), f"{name} refuses: {error}"
                continue
            found = sample.judge.fault(outputs, None)
            assert not found or _is_undefined(program, sample), f"{name} differs: output {found[0]} {found[1].text}"
    if samples:
        return "agreed"
    with suppress(nw.NetwrightError):
        for model in models.values():
            model.run(given | random_inputs(signature, given))
        return "ran"
    return "compiled"


def _is_undefined(program, sample):
    """Whether the run is excused.

    It is if it meets an infinity or a NaN, divides an integer by 0 or casts a float out of range. So is one in which a
    symbolic entry of a reshape's target is 0 and copies another size: a pass may have removed that reshape.
    """
    watcher = _Watcher()
    program.run(sample.inputs, watcher)
    return watcher.is_undefined


class _Watcher(Bounded):
    is_undefined = False

    def run_op(self, op, operands):
        results = super().run_op(op, operands)
        with np.errstate(all="ignore"):
            wide = [x.astype(np.float64) for x in (*operands, *results)]
            if op.name in ("nn.div", "nn.rem") and is_integer(operands[1].dtype):
                self.is_undefined |= not operands[1].all()
            elif op.name == "nn.cast" and is_float(operands[0].dtype) and is_integer(results[0].dtype):
                self.is_undefined |= bool((np.trunc(wide[0]) != wide[1]).any())
        if op.name == "nn.reshape" and not op.allow_zero:
            # A symbolic size that is 0 copies the input's, which passes, going by the type, do not foresee.
            self.is_undefined |= any(
                size != 0 and substitute(size, self.sizes) == 0 != actual
                for size, actual in zip(op.shape, results[0].shape)
            )
        self.is_undefined |= not all(np.isfinite(x).all() for x in wide)
        return results


def check_pipeline(text, source, rng):
    passes = _attempt(parse_pipeline, text)
    if passes is None:
        return "refused"
    return "ran" if _attempt(lambda: run_passes(nw.load(source), passes) or True) else "loaded"


def check_folder(path: Path, all_inputs, rng):
    model = _attempt(nw.compile, path, needs_place=True)
    if model is None:
        return "refused"
    return "ran" if None not in [_attempt(model.run, inputs) for inputs in all_inputs] else "loaded"
