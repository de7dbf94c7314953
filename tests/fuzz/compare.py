"""Whether a result is wrong, or only as uncertain as rounding makes it.

Most results agree with the oracle within a tight tolerance. Each element of the others may also be off by a few times
the noise that `netwright.checking` measures for it. This file adds what is peculiar to ONNX Runtime.
"""

from contextlib import suppress
from functools import cached_property
from unittest import mock

import numpy as np

import netwright as nw
from netwright.checking.differences import Tolerances, difference, distances, magnitudes, type_text
from netwright.checking.noise import MARGIN, Jitter, Noise
from netwright.dialects import nn
from netwright.interpret.interpreter import Interpreter
from netwright.runtime.arrays import is_float
from tests.fuzz.runtime import in_onnx_runtime
from tests.fuzz.widening import has_f16_nodes, stands_for_f16, widened_model

TOLERANCES = Tolerances({"f16": 2e-3})
"""The error that needs no excuse, as a fraction of the element plus the median element."""
NOISY_RUNS = 24

CURVES = {"tanh", "sigmoid", "erf", "log", "sin", "gelu", "silu", "hard_swish", "expm1"}
"""ONNX Runtime's have an absolute error, however small the result."""
DROPS_NAN = {"max", "min", "relu", "clip", "reduce_max", "reduce_min", "pool1d", "pool2d", "pool3d", "top_k"}
"""ONNX does not say what they make of NaN."""
POLES = {"div", "reciprocal", "log", "pow"}
"""They reach infinity without overflow."""


def tensors_in(values):
    """The arrays among named values, with those of a sequence under the names `y[0]` and so on."""
    tensors = {}
    for name, value in values.items():
        if isinstance(value, list):
            tensors |= {f"{name}[{index}]": array for index, array in enumerate(value)}
        elif value is not None:
            tensors[name] = value
    return tensors


def _type_of(value):
    if isinstance(value, list):
        return f"[{', '.join(map(_type_of, value))}]"
    return "None" if value is None else type_text(value)


def _is_floats(value):
    return isinstance(value, np.ndarray) and value.dtype != object and is_float(value.dtype)


def _tolerance(expected):
    """Zeros count only for zeros, or a Relu would tighten the tolerance of what it leaves alone."""
    if not is_float(expected.dtype) or not (sizes := magnitudes(expected)).any():
        return 0
    return TOLERANCES.of(expected.dtype) * (sizes + np.where(sizes > 0, np.median(sizes[sizes > 0]), np.median(sizes)))


def _errors(actual, expected):
    """NaN passes for an infinity, since the order of a sum decides between the two."""
    errors = np.asarray(distances(actual, expected))
    if is_float(expected.dtype):
        errors[(np.isnan(actual) & np.isinf(expected)) | (np.isinf(actual) & np.isnan(expected))] = 0
    return errors


def _is_logistic(op):
    """x / (1 + exp(t)), which export writes with a Sigmoid. ONNX Runtime's has an absolute error."""
    total = op.rhs.owner if isinstance(op, nn.DivOp) else None
    return isinstance(total, nn.AddOp) and any(isinstance(term.owner, nn.ExpOp) for term in total.operands)


def _is_step_of_node(op):
    """ONNX has no value for its result, so it may not overflow unless the node's result does."""
    return all(use.operation.location == op.location for use in op.results[0].uses)


def _overflows(op, floats, y):
    kind = op.name.removeprefix("nn.")
    if op.regions or kind in POLES or (kind == "exp" and _is_step_of_node(op)):
        return False
    return bool(floats) and _is_floats(y) and np.isinf(y).any() and all(np.isfinite(x).all() for x in floats)


class _Watcher(Interpreter):
    """The reference, which notes whether the run leaves what ONNX defines."""

    undefined = False

    def run_op(self, op, operands):
        kind, floats = op.name.removeprefix("nn."), list(filter(_is_floats, operands))
        results = super().run_op(op, operands)
        self.undefined |= any(_overflows(op, floats, y) for y in results)
        self.undefined |= kind in DROPS_NAN and any(np.isnan(array).any() for array in floats)
        # ONNX Runtime's maximum of a window starts from the lowest finite number.
        self.undefined |= kind.startswith("pool") and np.isneginf(operands[0]).any()
        # Its LRN slides a sum along the channels, which an infinity spoils even after it has left the window.
        is_lrn = kind == "pool2d" and op.kind == "avg" and isinstance(op.x.owner, nn.ReshapeOp)
        self.undefined |= is_lrn and not np.isfinite(operands[0]).all()
        if floats and kind == "cast" and not is_float(results[0].dtype):
            self.undefined |= not (np.abs(floats[0].astype(np.float64)) < 2**31).all()
        return results


class _LikeOnnxRuntime(Jitter):
    def rounds(self, op):
        """A cast of the graph's own rounds in one way only."""
        return stands_for_f16(op) if isinstance(op, nn.CastOp) else super().rounds(op)

    def run_op(self, op, operands):
        if isinstance(op, nn.CastOp) and stands_for_f16(op):  # It need not round to f16 between two nodes.
            operands = list(map(self.moved, operands))
        floats = list(filter(_is_floats, operands))
        return [self._varied(op, floats, y) if floats and _is_floats(y) else y for y in super().run_op(op, operands)]

    def _varied(self, op, floats, y):
        if _overflows(op, floats, y):  # Another order of the same ops need not overflow, so what depends on it is open.
            y = np.where(np.isinf(y), self.rng.choice([np.nan, 1]), y).astype(y.dtype)
        if self.rounds(op) and self.rng.random() < 0.5:  # Kernels may flush what underflows to zero.
            y = np.where(np.abs(y) < np.finfo(y.dtype).smallest_normal, y * 0, y)
        size = magnitudes(floats[0]) if _is_logistic(op) else op.name.removeprefix("nn.") in CURVES
        return np.asarray(y + size * 4 * np.finfo(y.dtype).eps * self.rng.uniform(-1, 1, y.shape)).astype(y.dtype)


class Judge:
    """Holds results to the oracle's, for one graph on one set of inputs."""

    def __init__(self, model, inputs, outputs):
        self.model, self.inputs, self.outputs, self.expected = model, inputs, outputs, tensors_in(outputs)
        self.runs = 0
        self.excused = False
        """Whether a result needed more than the tight tolerance."""

    def fault(self, actual):
        """What is wrong with these outputs, or None."""
        if list(actual) != list(self.outputs):
            return f"the outputs are {list(actual)}, not {list(self.outputs)}"
        for name, value in actual.items():
            if (got := _type_of(value)) != (wanted := _type_of(self.outputs[name])):
                return f"{name} is {got}, not {wanted}"
        with np.errstate(all="ignore"):
            return next(filter(None, (self._fault_in(*pair) for pair in tensors_in(actual).items())), None)

    def _fault_in(self, name, actual):
        expected = self.expected[name]
        if not _errors(actual, expected).any():
            return None
        if is_float(expected.dtype) and (wide := self._in_f32.get(name)) is not None and wide.shape == expected.shape:
            expected = np.where(_errors(actual, wide) < _errors(actual, expected), wide, expected)
        errors, tolerance = _errors(actual, expected), _tolerance(expected)
        if not (wrong := errors > tolerance).any():
            return None
        self.excused = True
        watcher, noises = self._measured
        if (noise := noises[name]).expected.shape == expected.shape:
            if watcher.undefined:  # Only what the reference and the oracle agree on is settled.
                wrong &= _errors(noise.expected, expected) <= tolerance
            while (wrong := wrong & (errors > tolerance + MARGIN * noise.strayed)).any() and self.runs < NOISY_RUNS:
                self._add_noisy_run(noises)
        found = difference(actual, expected, np.where(wrong, tolerance, np.inf))
        return found and f"{name} {found.text}"

    @cached_property
    def _widened(self):
        return widened_model(self.model)

    @cached_property
    def _in_f32(self):
        """A second oracle. ONNX Runtime expands some f16 ops to functions, which overflow where the op does not."""
        if not has_f16_nodes(self._widened):
            return {}
        return tensors_in(in_onnx_runtime(self._widened)(self.inputs))

    @cached_property
    def _reference(self):
        return nw.compile(self._widened, "reference")

    def _evaluate(self, interpreter):
        with mock.patch("netwright.compiler.reference_backend.Interpreter", lambda: interpreter):
            return tensors_in(self._reference.run(self.inputs))

    @cached_property
    def _measured(self):
        """Noise is measured from the reference's own results, or a fault in the reference would excuse itself."""
        watcher = _Watcher()
        return watcher, {name: Noise(output) for name, output in self._evaluate(watcher).items()}

    def _add_noisy_run(self, noises):
        interpreter = _LikeOnnxRuntime()
        interpreter.jitter(Tolerances(), self.runs)
        self.runs += 1
        with suppress(nw.NetwrightError):
            for name, output in self._evaluate(interpreter).items():
                noises[name].add(output)
