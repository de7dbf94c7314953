"""`nw.grad` and `nw.training` on whole models, and gradients where finite differences say nothing."""

import math
from collections import Counter

import numpy as np
import pytest

import netwright as nw
from netwright import ops, training
from netwright.runtime.output_pool import OutputPool
from netwright.testing import assert_close
from tests import oracle
from tests.autodiff.gradient_cases import assert_matches_differences, inputs_for, traced, with_cotangents
from tests.helpers import BACKENDS, after, normal, onnx_model, op_names, reparsed


def slopes(function, *arrays, backend="reference"):
    """The gradients of the sum of the result."""
    arrays = [np.array(x, np.float32) for x in arrays]
    module = nw.trace(function, *arrays)
    inputs = dict(zip((x.name for x in nw.compile(module, "reference").signature.inputs), arrays))
    (y,) = nw.compile(module, "reference").run(inputs).values()
    found = nw.compile(nw.grad(module), backend).run(inputs | {"output0.grad": np.ones_like(y)})
    return [found[f"{name}.grad"].tolist() for name in inputs]


def masked_softmax(x):
    weights = ops.softmax(x, axis=1)
    return ops.select(weights == weights, weights, 0.0) * np.float32([4, 0])


KINKS = {
    "relu": (lambda x: ops.relu(x) + abs(x), [[0]], [[0]]),
    "max": (lambda a, b: ops.max(a, b), [[1, 2], [1, 1]], [[0.5, 1], [0.5, 0]]),
    "smooth_sum": (lambda x: ops.max(x, 0) + ops.min(x, 0), [[0]], [[1]]),
    "clip": (lambda x: ops.clip(x, 0, 6), [[-1, 0, 6, 7]], [[0, 1, 1, 0]]),
    "reduce_max": (lambda x: ops.reduce_max(x, axes=[0]), [[3, 1, 3]], [[0.5, 0, 0.5]]),
    "product": (lambda x: ops.reduce_prod(x, axes=[1]), [[[2, 0, 3], [0, 0, 3]]], [[[0, 6, 0], [0, 0, 0]]]),
    "pow": (lambda a, b: a**b, [[0, 0, 0], [0, 1, 2]], [[0, 1, 0], [0, 0, 0]]),
    "pool": (
        lambda x: ops.pool1d(x, kind="max", ksize=[2], pads=[1, 0]),
        [[[[-math.inf, 5, 5]]]],
        [[[[1, 2, 0]]]],
    ),
    "global_pool": (
        lambda x: ops.pool2d(x, kind="max", global_pooling=True),
        [[[[[0, 5], [5, 5]]]]],
        [[[[[0, 1], [0, 0]]]]],
    ),
    "where": (lambda x: ops.select(x > 0, ops.tanh(ops.log(x)), x), [[-1, 0, 1]], [[1, 1, 1]]),
    "where_of_a_sum": (
        lambda x: ops.select(x > 0, x / ops.sqrt(ops.reduce_sum(x * x, axes=[0])), 0.0),
        [[0, 0]],
        [[0, 0]],
    ),
    "unread_log": (lambda x: ops.gather(ops.log(x), np.array([1])), [[0, 2]], [[0, 0.5]]),
    "empty_softmax": (masked_softmax, [[[-math.inf] * 2, [0, 0]]], [[[0, 0], [1, -1]]]),
    "large": (lambda x: ops.gelu(x) + ops.gelu(x, approximate="tanh") + ops.silu(x), [[-1e30, 1e30]], [[0, 3]]),
}


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("name", KINKS)
def test_kinks_ties_and_infinities(name, backend):
    function, arrays, expected = KINKS[name]
    assert slopes(function, *arrays, backend=backend) == expected


@pytest.mark.parametrize(
    ("kind", "slope"), [("Softplus", 0.5), ("Mish", 0.6), ("Elu", 1), ("Softsign", 1), ("Sign", 0)]
)
def test_the_slope_of_an_onnx_op_at_zero(kind, slope):
    gradient = nw.compile(nw.grad(onnx_model("float[1] x", f"y = {kind}(x)")), "reference")
    assert gradient.run({"x": [0]})["x.grad"] == pytest.approx(slope)


@pytest.mark.parametrize("name", ["fc", "attention", "layer_norm", "max_ceil"])
def test_f16_is_differentiated_in_f32(name):
    inputs = with_cotangents(*inputs_for(narrow := traced(name, "f16")))
    found = nw.compile(nw.grad(narrow, of="*")).run(inputs)
    for output, wanted in nw.compile(nw.grad(traced(name), of="*"), "reference").run(inputs).items():
        assert_close(found[output], wanted.astype(np.float16), output, tolerance=3e-3)


def doubles(*shape, seed=0):
    return normal(*shape, seed=seed).astype(np.float64)


def classifier(is_training):
    """With nodes that are kept, a layer norm that is spelled out, and a scale that is no weight."""
    statistics = ", running_mean, running_var = BatchNormalization<training_mode = 1>" if is_training else ""
    return onnx_model(
        "double[N, 2, 4] x, int64[N] labels",
        f"""c = Conv<pads = [1, 1]>(x, filters)
        b{statistics or " = BatchNormalization"}(c, scale, shift, mean, var)
        f = Flatten(b)
        m = ReduceMean<axes = [1]>(f)  d = Sub(f, m)  s = Mul(d, d)  v = ReduceMean<axes = [1]>(s)
        e = Add(v, epsilon)  r = Sqrt(e)  n = Div(d, r)  g = Mul(n, gamma)  h = Add(g, beta)
        half = Constant<value = double[1] {{0.5}}>()  k = Mul(h, half)  a = Softplus(k)
        logits = Gemm<transB = 1>(a, matrix, bias)
        loss = SoftmaxCrossEntropyLoss<ignore_index = -100>(logits, labels)""",
        "loss, logits" + ", running_mean" * is_training,
        opset=17,
        filters=doubles(3, 2, 3),
        **{name: doubles(3, seed=seed) for seed, name in enumerate(["scale", "shift", "mean"])},
        var=np.full(3, 2.0),
        epsilon=np.array(1e-3),
        gamma=np.ones(12),
        beta=np.zeros(12),
        matrix=doubles(5, 12),
        bias=np.zeros(5),
    )


BATCH = {"x": doubles(4, 2, 4), "labels": np.array([0, 4, -100, 2])}
WEIGHTS = ["filters", "scale", "shift", "gamma", "beta", "matrix", "bias"]


@pytest.mark.parametrize("is_training", [False, True])
def test_an_onnx_model_by_the_names_of_its_weights(is_training):
    model = nw.load(classifier(is_training))
    before, weights = model.clone(), training.weights(model)
    assert list(weights) == WEIGHTS
    gradient = nw.grad(model)
    assert nw.equal(model, before)
    (batch_norm,) = (op for op in gradient.walk() if op.name == "nn.batch_norm_grad")
    assert batch_norm.training == is_training
    found = nw.compile(reparsed(gradient)).run(BATCH)
    assert [name for name in found if name.endswith(".grad")] == [f"{name}.grad" for name in ["x", *WEIGHTS]]
    for name, value in weights.items():
        direction = doubles(*value.shape, seed=9)
        low, high = (
            nw.compile(training.with_weights(model, {name: value + h * direction}), "reference").run(BATCH)["loss"]
            for h in (-1e-6, 1e-6)
        )
        assert np.vdot(found[f"{name}.grad"], direction) == pytest.approx((high - low) / 2e-6, 1e-6)


@pytest.mark.parametrize("keep_nodes", [True, False])
def test_an_optimised_model(keep_nodes):
    expected = nw.compile(nw.grad(classifier(False), "x"), "reference").run(BATCH)["x.grad"]
    optimized = nw.optimize(classifier(False), keep_nodes=keep_nodes)
    assert_close(nw.compile(nw.grad(optimized), "reference").run(BATCH)["x.grad"], expected)


@pytest.mark.parametrize(
    ("wrt", "halves"),
    [
        (["filters", "gamma", "scale"], {"x": 2, "beta_gamma": 1, "scale_shift": 1}),
        ("filters", {"x": 2}),
        ("gamma", {"beta_gamma": 1}),
    ],
)
def test_the_half_of_a_frozen_norm_disappears(wrt, halves):
    split = after("layer-norm-grad-split,batch-norm-grad-split", nw.grad(classifier(True), wrt))
    kinds = (name.partition("_norm_")[2] for name in op_names(split) if name.endswith(("_backprop", "_grad")))
    assert Counter(kind.removesuffix("_backprop") for kind in kinds) == halves


def test_sizes_from_data_inside_a_kept_node():
    model = nw.load(onnx_model("double[N] x, int64[1] k", "best, where = TopK(x, k)  y = Mul(best, best)"))
    inputs, cotangents = inputs_for(model, {"N": 5}, {"k": np.array([3])})
    gradient = nw.compile(nw.grad(model))
    assert_matches_differences(model, gradient.run(with_cotangents(inputs, cotangents)), inputs, cotangents)
    with pytest.raises(nw.NetwrightError):
        gradient.run(inputs | {"y.grad": np.ones(1)})


def test_an_op_needs_a_rule_only_on_the_path():
    nodes = "d = Det(a)  y = Mul(d, b)  unused = Det(b)"
    model = onnx_model("float[2, 2] a, float[2, 2] b", nodes, "y, unused")
    inputs = {"a": [[2, 0], [0, 3]], "b": np.eye(2, dtype="f"), "y.grad": np.ones((2, 2), "f")}
    assert nw.compile(nw.grad(model, "b", of="y")).run(inputs)["b.grad"].tolist() == [[6, 6], [6, 6]]
    with pytest.raises(nw.NetwrightError, match=r"node 'd': 'nn\.determinant' has no gradient"):
        nw.grad(model, "a", of="y")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"wrt": "filter"}, "unknown input or weight 'filter'; did you mean 'filters'"),
        ({"wrt": "labels"}, "'labels' has no gradient"),
        ({"wrt": []}, "`wrt` names nothing"),
        ({"wrt": 0}, "`wrt` takes a name or several"),
        ({"of": "y"}, "unknown output 'y'"),
    ],
)
def test_bad_choices(options, message):
    with pytest.raises(nw.NetwrightError, match=message):
        nw.grad(classifier(False), **options)


def test_a_second_derivative():
    first = nw.grad(nw.trace(lambda x: {"y": x**3}, nw.tensor("f64")))
    second = nw.grad(training.with_loss(first, lambda tensors: tensors["x.grad"]), "x")
    assert nw.compile(second).run({"x": 2.0})["x.grad"] == 12


@pytest.mark.parametrize(
    ("function", "x"),
    [
        (lambda x: (ops.relu(x * x) - 4) ** 2, [2, 1]),
        (lambda x: ops.reduce_prod(x, axes=[0], keep_dims=True), [0, 2]),
        (lambda x: ops.gather(x, np.array([1])) ** ops.gather(x, np.array([0])), [0, 2]),
    ],
)
def test_a_second_derivative_where_a_factor_of_the_first_is_zero(function, x):
    module = nw.trace(lambda x: ops.reduce_sum(function(x), axes=[0]), nw.tensor("f64", 2))
    first = training.with_loss(nw.grad(module), lambda tensors: {"slope": tensors["x.grad"]})
    inputs, cotangents = inputs_for(first, given={"x": np.float64(x)})
    found = nw.compile(nw.grad(first), "reference").run(with_cotangents(inputs, cotangents))
    assert_matches_differences(first, found, inputs, cotangents)


def regression():
    def predict(x):
        return {"y": x @ ops.constant([[1.0], [2.0]], name="w") + ops.constant([0.5], name="b")}

    model = nw.trace(predict, nw.tensor("f32", "N", 2))
    targets = {"target": nw.tensor("f32", "N", 1)}
    return training.with_loss(model, lambda t: ops.reduce_mean((t["y"] - t["target"]) ** 2, axes=[0, 1]), targets)


POINTS = {"x": normal(5, 2), "target": normal(5, 1)}


def with_momentum(w, g, state, count):
    state["v"] = 0.9 * state.get("v", 0) + g + 0.1 * w
    return w - 0.05 * state["v"]


def adamw(w, g, state, count):
    state["m"], state["v"] = 0.9 * state.get("m", 0) + 0.1 * g, 0.999 * state.get("v", 0) + 0.001 * g * g
    return w * (1 - 0.05 * 0.1) - 0.05 * state["m"] / (1 - 0.9**count) / np.sqrt(state["v"] / (1 - 0.999**count))


@pytest.mark.parametrize(
    ("update", "formula"),
    [
        (training.sgd(), lambda w, g, *_: w - 0.05 * g),
        (training.sgd(0.9, 0.1), with_momentum),
        (training.adam(weight_decay=0.1), adamw),
    ],
)
def test_the_updates_follow_their_formulas(update, formula):
    trainer, w, state = training.Trainer(regression(), update, 0.05, "w"), np.array([[1.0], [2.0]]), {}
    for count in (1, 2, 3):
        errors = POINTS["x"] @ w + 0.5 - POINTS["target"]
        assert trainer.run(POINTS) == {"loss": pytest.approx(np.mean(errors**2), 1e-4)}
        w = formula(w, 2 * POINTS["x"].T @ errors / 5, state, count)
    assert list(trainer.weights()) == ["w"]
    np.testing.assert_allclose(trainer.weights()["w"], w, 1e-4)
    before = trainer.weights()["w"]
    trainer.run(POINTS | {"learning_rate": 0.0})
    assert (trainer.weights()["w"] == before).all()


def test_an_update_must_keep_the_type():
    with pytest.raises(nw.NetwrightError, match="the update must give the weight, average, as tensor<2x1xf32>"):
        training.step(regression(), lambda weight, gradient, average: weight - gradient, 0.1)


def test_running_statistics_are_carried_along():
    model = training.with_loss(classifier(True), lambda t: {"loss": t["loss"], "mean.next": t["running_mean"]})
    trainer = training.Trainer(model, training.sgd(), 0.0, backend="reference")
    start = trainer.state["mean"]
    trainer.run(BATCH)
    first = trainer.state["mean"] - start
    trainer.run(BATCH)
    np.testing.assert_allclose(trainer.weights()["mean"] - start, first * 1.9, 1e-6)


def test_a_step_saves_as_onnx(tmp_path):
    model = onnx_model(
        "int64[N] ids, int64[N] labels",
        "rows = Gather(table, ids)  loss = SoftmaxCrossEntropyLoss(rows, labels)",
        "loss",
        table=normal(4, 3),
    )
    step, inputs = training.step(model, training.adam(), 0.1), {"ids": np.array([1, -3, 2]), "labels": np.arange(3)}
    nw.save(step, path := tmp_path / "step.onnx")
    oracle.assert_agrees(nw.compile(step), oracle.session(str(path)), inputs, tolerance=1e-4)


def test_lent_memory_comes_back_only_when_nothing_views_it():
    allocator, size = OutputPool(), OutputPool.SMALL
    view = np.ndarray(size // 4, np.float32, allocator.allocate(size))[1:].T
    address, other = view.ctypes.data - 4, allocator.allocate(size)
    assert not np.shares_memory(view, other)
    del view
    assert allocator.allocate(size).ctypes.data == address
