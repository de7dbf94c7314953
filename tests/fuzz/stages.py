"""The ways to run a model through Netwright, and the check of one graph on all of them."""

import tempfile
import traceback
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import onnx
from onnxruntime.capi import onnxruntime_pybind11_state as ort

import netwright as nw
from netwright.compiler.backends import BACKENDS
from netwright.rewrite.driver import watching
from tests.fuzz.compare import Judge, tensors_in
from tests.fuzz.hits import Hits
from tests.fuzz.runtime import in_onnx_runtime
from tests.helpers import netwright

REFUSALS = (ort.Fail, ort.InvalidArgument, ort.InvalidGraph, ort.NotImplemented, ort.RuntimeException)


def _is_valid(model):
    """ONNX Runtime runs more than the checker passes, such as an input without a shape."""
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return False
    return True


class Subject:
    """A case, and what several stages need of it."""

    def __init__(self, case):
        self.case, self.hits = case, Hits()

    @cached_property
    def module(self):
        return nw.load(self.case.model, keep_nodes=False)

    @cached_property
    def optimized(self):
        with watching(self.hits):
            if self.case.keep_nodes:
                return nw.optimize(self.case.model)
            return nw.optimize(self.module, keep_nodes=False)


def compiled(backend, subject):
    return nw.compile(subject.case.model, backend).run


def optimized(subject):
    return nw.compile(subject.optimized, "reference").run


def exported(subject):
    case = subject.case
    with tempfile.TemporaryDirectory() as folder:
        nw.save(subject.optimized, path := Path(folder, "model.onnx"), opset=case.export_opset)
        model = onnx.load(path)
    inputs, wanted = ([(x.name, x.type) for x in m.graph.input] for m in (model, case.model))
    assert inputs == wanted, "the inputs have changed"
    opset = next(entry.version for entry in model.opset_import if not entry.domain)
    assert opset == (case.export_opset or max(case.model.opset_import[0].version, 13)), "the opset has changed"
    if not _is_valid(model) and _is_valid(case.model):
        onnx.checker.check_model(model, full_check=True)
    return in_onnx_runtime(model)


def command(subject):
    """`netwright optimize`, whose own check must find inputs that fit, and raise no false alarm."""
    case = subject.case
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(case.model, path := Path(folder, "model.onnx"))
        outcome = netwright("optimize", path, "-o", path, *["--opset", case.export_opset] * bool(case.export_opset))
        assert outcome.status == 0, outcome.err
        return in_onnx_runtime(onnx.load(path))


STAGES = {
    "reference": partial(compiled, "reference"),
    "optimized": optimized,
    **{backend: partial(compiled, backend) for backend in BACKENDS if backend != "reference"},
    "exported": exported,
    "command": command,
}
"""Each takes a `Subject`, and gives a function from inputs to outputs."""

TURNS = [("reference", "optimized")] * 2 + [("numpy",)] * 2 + [("native",)]
"""All stages on all graphs would take three times as long. More graphs find more."""


def stages_of(case):
    """Every graph is optimised and exported, and takes one turn."""
    return {name: STAGES[name] for name in (*TURNS[int(case.digest, 16) % len(TURNS)], "exported")}


@dataclass(frozen=True)
class Fault:
    stage: str
    kind: str
    """The same for graphs that probably show the same fault."""
    message: str

    @property
    def heading(self):
        return f"{self.stage}: {self.kind}"

    def __str__(self):
        return f"{self.stage}: {self.message}"


@dataclass(frozen=True)
class Verdict:
    fault: Fault | None = None
    refusal: str | None = None
    """Why the oracle could not run the graph, which is then not checked."""
    excused: bool = False
    hits: dict | None = None
    stages: tuple = ()
    """Those that ran."""


def check(case, stages=STAGES):
    """Stops at the first stage that fails, since the later ones build on it."""
    try:
        run = in_onnx_runtime(case.model)
        expected = [run(sample) for sample in case.samples]
    except REFUSALS as error:
        return Verdict(refusal=str(error))
    subject = Subject(case)
    judges = [Judge(case.model, *pair) for pair in zip(case.samples, expected)]
    fault, ran = None, []
    for name, stage in stages.items():
        ran.append(name)
        if fault := _fault_of(name, stage, subject, judges):
            break
    return Verdict(fault, None, any(judge.excused for judge in judges), dict(subject.hits), tuple(ran))


def _fault_of(name, stage, subject, judges):
    try:
        run = stage(subject)
        messages = [judge.fault(run(judge.inputs)) for judge in judges]
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        kind = f"{type(error).__name__} in {Path(frame.filename).name}:{frame.name}"
        return Fault(name, kind, f"{kind}: {error}")
    for number, (judge, message) in enumerate(zip(judges, messages), 1):
        if message:
            tame = all(np.isfinite(array).all() for array in tensors_in(judge.inputs).values())
            return Fault(name, "wrong result" + " from NaN or infinity" * (not tame), f"in run {number}, {message}")
    return None
