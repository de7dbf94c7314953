"""Small functions that between them use every gradient rule, and the check against finite differences."""

import math
from functools import partial

import numpy as np

import netwright as nw
from netwright import ops
from netwright.ir.functions import entry_function, signature_of

SIZES = {"N": 3, "M": 3, "H": 7, "W": 6}


def unary(name, **params):
    return lambda x: getattr(ops, name)(x, **params)


def positive(name):
    return lambda x: getattr(ops, name)(x * x + 0.1)


def applied(name, **params):
    return lambda *x: getattr(ops, name)(*x, **params)


def trained_batch_norm(x, scale, shift):
    mean = ops.reduce_mean(x, axes=[0, 2], keep_dims=True)
    centred = x - mean
    variance = ops.reduce_mean(centred * centred, axes=[0, 2])
    return ops.batch_norm(x, scale, shift, ops.reshape(mean, shape=[2]), variance)


def masked_attention(q, k, v, mask, **params):
    if isinstance(mask, np.ndarray) and mask.dtype != bool:
        mask = mask.astype(q.dtype)
    return ops.attention(q, k, v, mask, scale=0.7, **params)


def in_a_node(x):
    first = ops.assert_(x == x)
    return ops.silu(ops.exp(x, after=first), after=first) * x


def random_numbers(x):
    return x * ops.random(x, distribution="uniform", seed=1)


SEEN = np.array([[1, 0, 1, 1], [0, 0, 0, 0], [0, 1, 0, 0]], bool)
ROWS = np.array([[2, -1], [0, 2]])
UNARY = ["neg", "abs", "exp", "expm1", "tanh", "erf", "sin", "cos", "atan", "floor", "ceil", "round"]
ACTIVATIONS = ["relu", "sigmoid", "gelu", "normal_cdf", "erfc", "silu", "hard_swish"]

CASES = {
    **{name: (unary(name), ["N", 4]) for name in UNARY + ACTIVATIONS},
    **{name: (positive(name), [5]) for name in ("sqrt", "log", "log1p")},
    **{name: (applied(name), ["N", 1, 2], [4, 2]) for name in ("add", "sub", "mul", "div", "rem", "max", "min")},
    "gelu_tanh": (unary("gelu", approximate="tanh"), [9]),
    "cast": (lambda x: ops.cast(x, to="f64") * ops.cast(ops.cast(x * 3, to="i32"), to="f64"), [5]),
    "pow": (lambda a, b: (a * a + 0.1) ** b + a**3 + a**2, [3, 2], [2]),
    "select": (lambda a, b: ops.select(a > 0, a * a, b), [3, 4], [4]),
    "clip": (applied("clip"), [6, 5], [5], [6, 1]),
    "random": (random_numbers, [5]),
    "symbolic_broadcast": (lambda a, b: a * b, ["N", 2], ["M", 2]),
    "node": (in_a_node, [3]),
    **{name: (unary(name, axes=[0, 2]), ["N", 2, 3]) for name in ("reduce_sum", "reduce_max", "reduce_prod")},
    **{name: (unary(name, axes=[1], keep_dims=True), [2, "N", 3]) for name in ("reduce_mean", "reduce_min")},
    "cumulative": (unary("cumulative", axis=1), [2, "N"]),
    "reshape": (unary("reshape", shape=[-1, 2]), ["N", 4]),
    "transpose": (unary("transpose", perm=[1, 2, 0]), [2, "N", 4]),
    "broadcast": (unary("broadcast", shape=[2, 3, 4]), ["N", 1]),
    "slice": (unary("slice", starts=[1, 6, 0], sizes=[2, 3, 2], steps=[1, -2, 3]), [4, "H", 5]),
    "concat": (lambda a, b: ops.concat(a, b, a, axis=1), [2, "N"], [2, 1]),
    "pad": (applied("pad", low=[1, 0], high=[2, 1]), ["N", 2], []),
    "gather": (lambda x: ops.gather(x, ROWS, axis=1), [2, 3, "N"]),
    "embedding": (lambda x: ops.gather(x, ROWS), [3, 64]),
    "gather_one": (lambda x: ops.gather(x, np.array(-2)), [3, 2]),
    "gather_nd": (lambda x: ops.gather_nd(x, ROWS, np.array([1, 1])), [3, 2, 2]),
    **{
        f"scatter_{kind}": (partial(lambda kind, x, u: ops.scatter_nd(x, u, ROWS, reduction=kind), kind), [3], [2, 2])
        for kind in ("none", "add")
    },
    "matmul": (applied("matmul"), ["N", 1, 2, 3], ["M", 1, 3, 2]),
    "matmul_rows": (applied("matmul"), ["N", 2, 3], [3, 4]),
    "fc": (applied("fc", has_residual=True, activation="gelu"), ["N", 2, 2], [4, 3], [1, 3], ["N", 3]),
    "softmax": (unary("softmax", axis=1), [2, "N", 3]),
    "cross_entropy": (lambda x: nw.training.cross_entropy(x, ops.constant(ROWS)), [2, 2, 3]),
    "attention": (masked_attention, ["N", 3, 2], [1, 4, 2], ["N", 4, 3], [4]),
    "attention_capped": (partial(masked_attention, softcap=0.8), ["N", 3, 2], [1, 4, 2], ["N", 4, 3], [4]),
    **{
        f"attention_{name}": (partial(masked_attention, mask=mask, zero_rows=rows), [2, 3, 2], [2, 4, 2], [2, 4, 3])
        for name, mask, rows in (
            ("boolean", SEEN, "masked"),
            ("infinite", np.where(SEEN, 0, -math.inf), "nan"),
        )
    },
    "layer_norm": (applied("layer_norm", begin_norm_axis=1, begin_params_axis=2), ["N", 2, 3], [3], [3]),
    "rms_norm": (applied("rms_norm", begin_norm_axis=-1, begin_params_axis=-1), ["N", 3], [3]),
    "batch_norm": (lambda x, a, b, m, v: ops.batch_norm(x, a, b, m, v * v + 0.1), ["N", 2, 3], *[[2]] * 4),
    "batch_norm_training": (trained_batch_norm, ["N", 2, 3], [2], [2]),
    "conv1d": (applied("conv", strides=[3], pads=[4, 0], activation="relu"), ["N", 2, "H"], [3, 2, 2], [3]),
    "conv2d": (
        applied("conv", strides=[2, 1], dilations=[1, 2], pads=[1, 0, 0, 2], groups=2),
        ["N", 4, "H", "W"],
        [6, 2, 3, 2],
    ),
    "conv2d_nhwc": (applied("conv", layout="NHWC", groups=3, pads=[1] * 4), [2, 4, 5, 3], [3, 3, 1, 3], [3]),
    "conv3d": (applied("conv", strides=[1, 2, 2], dilations=[2, 1, 2]), [2, 2, 4, 5, 4], [2, 2, 2, 2, 2]),
    "conv_transpose": (applied("conv_transpose", strides=[2], pads=[1, -1], groups=2), [2, 4, "H"], [4, 1, 3], [2]),
    **{
        f"{kind}_{name}": (unary(f"pool{len(shape) - 2}d", kind=kind, **params), shape)
        for kind in ("max", "avg")
        for name, shape, params in (
            ("1d", [2, 2, "H"], {"ksize": [2], "strides": [3], "dilations": [2], "pads": [1, 0], "exclusive": False}),
            ("ceil", [1, 2, 6, 7], {"ksize": [3, 2], "strides": [2, 2], "pads": [1, 0, 1, 0], "ceil_mode": True}),
            ("3d", [1, 3, 4, 3, 2], {"ksize": [2, 2, 1], "strides": [1, 2, 2], "layout": "NHWC"}),
            ("adaptive", [2, 1, "H", 3], {"ksize": [3, 4], "adaptive": True}),
            ("global", ["N", 2, 2, 3, 2], {"global_pooling": True}),
        )
    },
}
"""Each is a function and the shapes of its inputs."""


def traced(name, dtype="f64"):
    function, *shapes = CASES[name]
    return nw.trace(function, *(nw.tensor(dtype, *shape) for shape in shapes))


def random_like(rng, shape, dtype):
    return rng.standard_normal(shape).astype(dtype)


def inputs_for(module, sizes=SIZES, given=None):
    """Random values for the inputs that have no default, and for the gradient of each output of floats."""
    rng, inputs = np.random.default_rng(0), dict(given or {})
    for x in signature_of(entry_function(module)).inputs:
        if x.name not in inputs and x.default is None:
            inputs[x.name] = random_like(rng, [sizes.get(size, size) for size in x.shape], x.dtype)
    outputs = nw.compile(module, "reference").run(inputs)
    return inputs, {name: random_like(rng, y.shape, y.dtype) for name, y in outputs.items() if y.dtype.kind == "f"}


def with_cotangents(inputs, cotangents):
    return inputs | {f"{name}.grad": dy for name, dy in cotangents.items()}


def assert_matches_differences(module, gradients, inputs, cotangents):
    """Central differences along a random direction in each input. A wrong element all but surely shows."""
    model, rng, h = nw.compile(module, "reference"), np.random.default_rng(1), 1e-6

    def loss(name, x):
        outputs = model.run(inputs | {name: x})
        return sum(np.vdot(outputs[output], dy) for output, dy in cotangents.items())

    for name, x in inputs.items():
        if x.dtype.kind == "f":
            found, direction = gradients[f"{name}.grad"], rng.standard_normal(x.shape)
            assert (found.shape, found.dtype) == (x.shape, x.dtype)
            slope = (loss(name, x + h * direction) - loss(name, x - h * direction)) / (2 * h)
            np.testing.assert_allclose(np.vdot(found, direction), slope, 1e-6, 1e-7, equal_nan=False, err_msg=name)
