"""Whether a result is wrong, or only as uncertain as rounding makes it.

Most results agree with the oracle within a tight tolerance. For the others, the original graph runs again with noise
the size of rounding on every op, and each element may be off by a few times as much as that moves it. So an element
after cancellation, or at the edge of a Floor, is excused, while its neighbours are still held tight.

It cannot tell NaN from an infinity, or 0 from -0. Nor does it judge what depends on an overflow, on a divisor that
rounding may make 0, or on what ONNX leaves open, such as NaN in a maximum.
"""

from functools import cached_property
from unittest import mock

import numpy as np

import netwright as nw
from netwright.dialects import nn
from netwright.interpret.interpreter import Interpreter
from netwright.runtime.arrays import is_float
from tests.fuzz.runtime import in_onnx_runtime
from tests.fuzz.widening import has_f16_nodes, stands_for_f16, widened_model

TOLERANCES = {2: 2e-3, 4: 1e-5, 8: 1e-12}
"""By the bytes of a float: the error that needs no excuse, as a fraction of the element plus the median element."""
NOISE = {2: 1e-3, 4: 5e-7, 8: 2e-15}
NOISY_RUNS = 24
MARGIN = 4
NEAR_A_POLE = 100
"""An element that noise moves by so many times its size may as well be infinite, as after a division by a rounded 0."""

EXACT = {"constant", "cast", "select", "neg", "abs", "floor", "round", "max", "min", "relu", "clip"}
EXACT |= {"reshape", "transpose", "slice", "concat", "pad", "gather", "broadcast", "reduce_max", "reduce_min", "top_k"}
RELATIVE = {"mul", "div", "reciprocal", "sqrt", "pow", "exp", "expm1", "log1p", "softmax"}
CURVES = {"tanh", "sigmoid", "erf", "log", "sin", "gelu", "silu", "hard_swish"}
"""Their approximations have an absolute error, however small the result."""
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
    return "None" if value is None else f"{value.dtype}{list(value.shape)}"


def _is_floats(value):
    return isinstance(value, np.ndarray) and value.dtype != object and is_float(value.dtype)


def _sizes(array):
    """The magnitudes of the elements, with 0 for those that are not finite."""
    return np.nan_to_num(np.abs(array.astype(np.float64)), posinf=0)


def _mean_size(array):
    return _sizes(array).sum() / max(array.size, 1)


def _median_size(array):
    """For each element. Zeros count only for zeros, or a Relu would tighten the tolerance of what it leaves alone."""
    sizes = _sizes(array)
    return np.where(sizes > 0, np.median(sizes[sizes > 0]), np.median(sizes)) if sizes.any() else 0


def _distance(a, b):
    """NaN equals NaN. It also passes for an infinity, since the order of a sum decides between the two."""
    if not is_float(a.dtype):
        return np.where(a == b, 0, np.maximum(np.abs(a.astype(np.float64) - b), 1))
    a, b = a.astype(np.float64), b.astype(np.float64)
    alike = (a == b) | (np.isnan(a) & ~np.isfinite(b)) | (np.isnan(b) & ~np.isfinite(a))
    return np.where(alike, 0, np.nan_to_num(np.abs(a - b), nan=np.inf, posinf=np.inf))


def _noise(op, array):
    return NOISE[2 if stands_for_f16(op) else array.itemsize]


def _is_logistic(op):
    """x / (1 + exp(t)), which export writes with a Sigmoid. ONNX Runtime's has an absolute error."""
    total = op.rhs.owner if isinstance(op, nn.DivOp) else None
    return isinstance(total, nn.AddOp) and any(isinstance(term.owner, nn.ExpOp) for term in total.operands)


def _is_step_of_node(op):
    """ONNX has no value for its result, so it may not overflow unless the node's result does."""
    return all(use.operation.location == op.location for use in op.results[0].uses)


class _Wide(Interpreter):
    """The reference without rounding to f16 between ops, which is how ONNX Runtime computes."""

    def __init__(self):
        super().__init__()
        self.unrounded = {}
        """By the identity of an array of f16: that array, the one it was cast from, and the cast."""

    def _run(self, op, operands):
        results = super()._run(op, operands)
        if not isinstance(op, nn.CastOp):
            return results
        (x,), (y,) = operands, results
        if (x.dtype, y.dtype) == (np.float32, np.float16):
            self.unrounded[id(y)] = y, x, op
        elif y.dtype == np.float32 and id(x) in self.unrounded:
            _, wide, narrowing = self.unrounded[id(x)]
            if (stands_for_f16(op) or stands_for_f16(narrowing)) and self._skips_rounding():
                return [wide]
        return results

    def _skips_rounding(self):
        return True


class _Rounding(_Wide):
    """The reference, with noise from `rng` if there is one. It notes whether the run left what ONNX defines."""

    def __init__(self, rng=None):
        super().__init__()
        self.rng, self.undefined = rng, False

    def _skips_rounding(self):
        """ONNX Runtime may round a value for one of its readers and not for another."""
        return self.rng and self.rng.random() < 0.5

    def _run(self, op, operands):
        kind = op.name.removeprefix("nn.")
        floats = [array for array in operands if _is_floats(array)]
        if self.rng and kind == "layer_norm":  # The mean is rounded, and may be far larger than the deviations.
            x, *others = operands
            noise = NOISE[x.itemsize] * self.rng.uniform(-1, 1, x.shape)
            operands = [(x * (1 + noise)).astype(x.dtype), *others]
        results = super()._run(op, operands)
        self.undefined |= kind in DROPS_NAN and any(np.isnan(array).any() for array in floats)
        # ONNX Runtime's maximum of a window starts from the lowest finite number.
        self.undefined |= kind.startswith("pool") and np.isneginf(operands[0]).any()
        # Its LRN slides a sum along the channels, which an infinity spoils even after it has left the window.
        is_lrn = kind == "pool2d" and op.kind == "avg" and isinstance(op.x.owner, nn.ReshapeOp)
        self.undefined |= is_lrn and not np.isfinite(operands[0]).all()
        if floats and kind == "cast" and not is_float(results[0].dtype):
            self.undefined |= not (np.abs(floats[0].astype(np.float64)) < 2**31).all()
        if self.rng and _is_logistic(op):
            noise = _noise(op, floats[0]) * _sizes(floats[0]) * self.rng.uniform(-1, 1, results[0].shape)
            results = [(results[0] + noise).astype(results[0].dtype)]
        return [self._noisy(op, floats, y) if _is_floats(y) and floats and not op.regions else y for y in results]

    def _noisy(self, op, operands, y):
        kind, level = op.name.removeprefix("nn."), _noise(op, y)
        overflows = kind not in POLES and np.isinf(y).any() and all(np.isfinite(x).all() for x in operands)
        overflows = overflows and not (kind == "exp" and _is_step_of_node(op))
        self.undefined |= overflows
        if self.rng is None:
            return y
        limit = np.finfo(y.dtype).max
        if overflows:  # Another order of the same ops need not overflow, so what depends on it is open.
            y = np.where(np.isinf(y), self.rng.choice([np.nan, 1]), y).astype(y.dtype)
        if kind in EXACT:
            return y
        if self.rng.random() < 0.5:  # Kernels may flush what underflows to zero.
            y = np.where(np.abs(y) < np.finfo(y.dtype).smallest_normal, y * 0, y)
        bound = level * _sizes(y)
        if kind in ("add", "sub", "mul"):
            # Equal elements round alike, and a sum is off by its smaller term at most. So a masked row stays level.
            distinct, index = np.unique(y, return_inverse=True)
            noise = self.rng.uniform(-1, 1, distinct.size)[index].reshape(y.shape)
            if kind != "mul":
                bound = np.minimum(bound, np.minimum(*map(_sizes, operands)))
        else:
            noise = self.rng.uniform(-1, 1, y.shape)
        # ONNX Runtime's Selu subtracts 1 from an exponential.
        if kind in CURVES or (kind == "expm1" and _is_step_of_node(op)):
            bound += level
        elif kind not in RELATIVE | {"add", "sub"}:  # A sum of many terms, which may cancel.
            bound += level * max(_mean_size(y), np.prod([_mean_size(x) for x in operands[:2]]))
        return np.where(np.isfinite(y), np.clip(y + noise * bound, -limit, limit), y).astype(y.dtype)


class Judge:
    """Holds results to the oracle's, for one graph on one set of inputs."""

    def __init__(self, model, inputs, outputs):
        self.model, self.inputs, self.outputs, self.expected = model, inputs, outputs, tensors_in(outputs)
        self.rng, self.runs = np.random.default_rng(0), 0
        self.spreads = {name: np.zeros(array.shape) for name, array in self.expected.items()}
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
        if not _distance(actual, expected).any():
            return None
        if is_float(expected.dtype) and (wide := self._in_f32.get(name)) is not None and wide.shape == expected.shape:
            expected = np.where(_distance(actual, wide) < _distance(actual, expected), wide, expected)
        error, tolerance = _distance(actual, expected), 0
        if is_float(expected.dtype):
            tolerance = TOLERANCES[expected.itemsize] * (_sizes(expected) + _median_size(expected))
        wrong = error > tolerance
        if not wrong.any():
            return None
        self.excused = True
        reference, undefined = self._plain_run
        if reference[name].shape == expected.shape:
            if undefined:  # Max, Relu and the like may drop a NaN. Only what both agree on is settled.
                wrong &= _distance(reference[name], expected) <= tolerance
            while (wrong := wrong & (error > tolerance + MARGIN * self.spreads[name])).any() and self.runs < NOISY_RUNS:
                self._add_noisy_run()
        if not wrong.any():
            return None
        index = np.unravel_index(np.where(wrong, error, 0).argmax(), error.shape)
        where = f"{name}{list(map(int, index))}"
        return f"{where} is {actual[index]}, not {expected[index]} ({wrong.sum()} of {wrong.size} elements are wrong)"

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
    def _plain_run(self):
        interpreter = _Rounding()
        return self._evaluate(interpreter), interpreter.undefined

    def _add_noisy_run(self):
        self.runs += 1
        plain, _ = self._plain_run
        for name, noisy in self._evaluate(_Wide() if self.runs == 1 else _Rounding(self.rng)).items():
            spread = _distance(noisy, plain[name])
            size = np.maximum(_sizes(plain[name]) + _median_size(plain[name]), 1)
            self.spreads[name] = np.maximum(self.spreads[name], np.where(spread > NEAR_A_POLE * size, np.inf, spread))
