"""Places, the registry of kernels, and what `select-kernels` does to results."""

from fractions import Fraction
from itertools import permutations

import numpy as np
import pytest

import netwright as nw
from netwright import extend, ops
from netwright.checking import Baseline
from netwright.dialects import nn
from netwright.eager import OpDescription
from netwright.ir.placement import place_of
from netwright.lowering import kernels
from netwright.lowering.kernels import Kernel
from netwright.lowering.selection import best_kernel, candidates, score
from netwright.runtime.cpus import this_target
from netwright.runtime.places import Place, parse_places
from netwright.runtime.scope import Scope
from netwright.runtime.tensor import Tensor
from netwright.support.registry import Registry
from netwright.testing import assert_close, assert_same_numbers
from tests import oracle
from tests.helpers import after, netwright, netwright_opt, normal, op_names, reparsed, unregistering
from tests.models.test_cnns import both_networks


def found(module, name):
    return [op for op in module.walk() if op.name == name]


def fc(dtype="f32"):
    return found(nw.trace(lambda x: ops.fc(x, x), nw.tensor(dtype, 2, 2)), "nn.fc")[0]


def listed(op, places):
    return [str(kernel) for kernel in candidates(op, parse_places(places))]


@pytest.fixture
def fc_kernels(monkeypatch):
    """Replaces the kernels of `nn.fc` by those at the given places."""

    def replace(*places, **options):
        monkeypatch.setattr(kernels, "KERNELS", Registry(str))
        for place in places:
            text, _, alias = place.partition(" ")
            kernels.add_kernel(Kernel(nn.FcOp, Place.parse(text), alias or "default", **options), place)

    return replace


def test_places_as_text():
    places = parse_places("host, x86/f64,ARM/NHWC,host/any/nchw")
    assert list(map(str, places)) == ["host/any/any", "x86/f64/any", "arm/any/nhwc", "host/any/nchw"]
    assert parse_places(None) == parse_places([Place()]) == [Place("host")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("any", "unknown target 'any'"),
        ("host/f31", "unknown precision 'f31'"),
        ("host/f32/chw", "unknown layout 'chw'"),
        ("host/f32/nchw/x", "a place is TARGET/PRECISION/LAYOUT"),
        ("host,", "unknown target ''"),
    ],
)
def test_bad_places(text, message):
    with pytest.raises(nw.NetwrightError, match=message):
        nw.compile(nw.trace(lambda x: -x, normal(1)), places=text)
    status, _, err = netwright("run", "-", "--places", text)
    assert status == 2
    assert message in err


def test_built_in_candidates():
    assert listed(fc(), "host") == listed(fc(), "host/f32/nchw") == ["host/f32/any"]
    assert listed(fc("f16"), "host") == ["host/f16/any"]
    assert listed(fc(), "host/f16,host/f64,host") == ["host/f16/any", "host/f64/any", "host/f32/any"]
    assert listed(fc(), "host/i8,host/f64,host/f32") == ["host/f64/any", "host/f32/any"]
    assert listed(fc("i32"), "host/f32") == ["host/any/any (integer)"]
    assert listed(fc(), "x86/f32,arm/f32") == ["x86/f32/any", "arm/f32/any"]
    assert listed(fc("f64"), "x86,arm") == ["x86/any/any", "arm/any/any"]


def test_precision_and_layout_widen_but_the_target_does_not(fc_kernels):
    fitting = ["x86/f32/nchw", "x86/any/nchw", "x86/f32/any", "x86/any/any"]
    fc_kernels(*fitting, "x86/f64/nchw", "x86/f32/nhwc", "arm/f32/nchw", "host/any/any")
    assert listed(fc(), "x86/f32/nchw") == fitting


@pytest.mark.parametrize(
    ("kernel", "asked", "points"),
    [
        ("host/f32/nchw", "host/f64/nhwc", 255),
        ("host/f32/nchw", "x86/f32/nhwc", 127),
        ("host/f32/nchw", "x86/f64/nchw", 63),
        ("host/any/any", "host/f32/nchw", 445),
        ("host/f32/nchw", "arm/f16/nhwc,host/f32/nchw,host/f32/nchw", Fraction(445 * 2, 3)),
        ("host/f32/nchw", "host/f64/nhwc,host/f32/nchw", 255),
    ],
)
def test_scores(kernel, asked, points):
    assert score(Place.parse(kernel), parse_places(asked)) == points


def test_ties_do_not_depend_on_the_order_of_registration(fc_kernels):
    for order in permutations(["host/f32 b", "host/f32 a", "host a"]):
        fc_kernels(*order)
        assert listed(fc(), "host") == ["host/f32/any (a)", "host/f32/any (b)", "host/any/any (a)"]


def test_no_candidate():
    message = "no kernel for the places x86/f64/any, host/i8/any; its kernels are: host/f16/any, host/f32/any, host/f64"
    with pytest.raises(nw.NetwrightError, match=message):
        best_kernel(fc(), parse_places("x86/f64,host/i8"))


def test_a_kernels_own_lowering_runs_and_needs_no_copy(fc_kernels):
    fc_kernels("arm/f32 marked", lowering=lambda b, op, x, weight: b.full(x.spec, 7))
    module, x = nw.trace(lambda x: -ops.fc(abs(x), x), normal(2, 2)), np.eye(2, dtype=np.float32)
    placed = reparsed(after("select-kernels{places=arm,host}", module))
    assert op_names(placed) == op_names(module)
    assert nw.compile(placed).run({"x": x})["output0"].tolist() == [[-7, -7], [-7, -7]]
    assert nw.compile(module).run({"x": x})["output0"].tolist() == [[-1, 0], [0, -1]]


WINDOWS = {
    "dense": lambda x: ops.conv(x, normal(6, 4, 3, 2), normal(6), pads=[1, 0, 2, 1], strides=[2, 1], dilations=[1, 2]),
    "pointwise": lambda x: ops.conv(x, normal(3, 4, 1, 1)),
    "grouped": lambda x: ops.conv(x, normal(6, 2, 3, 2), normal(6), groups=2, pads=[1] * 4),
    "depthwise": lambda x: ops.conv(x, normal(4, 1, 3, 3), groups=4, pads=[1] * 4),
    "multiplier": lambda x: ops.conv(x, normal(8, 1, 2, 3), normal(8), groups=4),
    "max": lambda x: ops.pool2d(x, kind="max", ksize=[3, 2], strides=[2, 2], pads=[1, 0, 1, 0], ceil_mode=True),
    "avg": lambda x: ops.pool2d(x, kind="avg", ksize=[2, 3], strides=[2, 2], pads=[0, 1, 1, 1], ceil_mode=True),
    "inclusive": lambda x: ops.pool2d(x, kind="avg", ksize=[2, 3], pads=[1, 2, 0, 1], exclusive=False),
    "global": lambda x: ops.pool2d(x, kind="avg", global_pooling=True),
    "adaptive": lambda x: ops.pool2d(x, kind="avg", ksize=[3, 2], adaptive=True),
    "1d": lambda x: ops.conv(ops.reshape(x, shape=[0, 4, -1]), normal(6, 2, 3), normal(6), groups=2),
    "3d": lambda x: ops.conv(ops.reshape(x, shape=[0, 2, 2, x.shape[2], -1]), normal(3, 2, 2, 3, 1)),
}


@pytest.mark.parametrize("shape", [(2, 4, 5, 7), ("N", 4, "H", "W")])
@pytest.mark.parametrize("name", WINDOWS)
def test_nhwc_keeps_the_results(name, shape):
    module, inputs = nw.trace(WINDOWS[name], nw.tensor("f32", *shape)), {"x": normal(2, 4, 5, 7)}
    placed = after("select-kernels{places=host/nhwc}", module)
    assert [op.layout for op in placed.walk() if isinstance(op, nn.WindowOp)] == ["NHWC"]
    assert len(found(placed, "nn.transpose")) == 2
    assert_same_numbers(module, placed, inputs=inputs)
    assert_same_numbers(module, after("lower", placed), inputs=inputs)


def test_nhwc_ops_can_run_as_nchw():
    module = nw.trace(lambda x, w: ops.conv(x, w, layout="NHWC", groups=2), normal(2, 5, 7, 4), normal(3, 2, 2, 6))
    assert [op.layout for op in found(after("select-kernels", module), "nn.conv")] == ["NHWC"]
    placed = after("select-kernels{places=host/nchw}", module)
    assert [op.layout for op in found(placed, "nn.conv")] == ["NCHW"]
    assert_same_numbers(module, after("lower", placed))


@both_networks
def test_networks_in_nhwc(build):
    model = nw.compile(build(), places="host/nhwc")
    oracle.assert_agrees(model, oracle.session(build()), {"image": normal(2, 3, 17, 22)})
    # One for the image, and one for each of the two outputs.
    assert len(found(after("optimize,select-kernels{places=host/nhwc}", build()), "nn.transpose")) == 3


def test_elementwise_ops_follow_the_layout_with_their_broadcasts():
    def function(x, row, channel):
        y = ops.pool2d(x, kind="max", ksize=[2, 2])
        z = ops.select(y > row, y * channel + normal(3, 1), 0.5)
        return ops.pool2d(z, kind="avg", ksize=[2, 2]), y, ops.softmax(z, axis=1), y + normal(2, 1, 1, 1, 1)

    module = nw.trace(function, normal(3, 3, 4, 4), normal(3), normal(3, 1, 1))
    assert_same_numbers(module, after("select-kernels{places=host/nhwc}", module))
    assert_same_numbers(module, after("lower{places=host/nhwc}", module))


def test_a_conversion_is_made_once_and_weights_need_none():
    def function(x, w):
        weight = ops.constant(normal(4, 4))
        return ops.fc(x, weight), ops.fc(x, w), ops.fc(ops.fc(x, w), weight)

    module = nw.trace(function, normal(3, 4), normal(4, 4))
    placed = after("select-kernels{places=host/f64}", module)
    assert sorted(op.to.name for op in found(placed, "nn.cast")) == ["float32"] * 3 + ["float64"] * 2
    assert [op.data.array.dtype for op in found(placed, "nn.constant")] == [np.float64]
    assert nw.equal(placed, after("select-kernels{places=host/f16}", placed))
    assert_same_numbers(module, placed)


def layer(x):
    return ops.relu(x @ normal(64, 8) + normal(8))


@pytest.mark.parametrize(("precision", "dtype"), [("f16", np.float16), ("f32", np.float32), ("f64", np.float64)])
def test_fc_in_each_precision(precision, dtype):
    model = nw.compile(nw.trace(layer, nw.tensor("f32", "N", 64)), places=f"host/{precision}")
    assert {model.scope[name].dtype for name in model.scope.names()} == {np.dtype(dtype)}
    y = model.run({"x": normal(5, 64)})["output0"]
    exact = np.maximum(normal(5, 64).astype(np.float64) @ normal(64, 8) + normal(8), 0).astype(np.float32)
    assert_close(y, exact, tolerance={"f16": 2e-3, "f32": 1e-6, "f64": 0}[precision])


def test_f16_is_only_storage():
    module = nw.trace(lambda x: ops.fc(x, np.ones((3, 1), np.float32)), normal(1, 3))
    assert nw.compile(module, places="host/f16").run({"x": [[60000, 60000, -60000]]})["output0"].item() == 60000


def test_a_weight_that_overflows_is_refused():
    with pytest.raises(nw.NetwrightError, match="too large for f16"):
        nw.compile(nw.trace(lambda x: ops.fc(x, np.float32([[1e6]])), normal(1, 1)), places="host/f16")


def test_every_nest_carries_its_place():
    module = nw.trace(lambda x: layer(ops.reshape(WINDOWS["dense"](x), shape=[-1, 64])), normal(8, 4, 7, 5))
    nests = found(after("optimize,lower{places=host/f64/nhwc}", module), "linalg.generic")
    assert {str(place_of(nest)) for nest in nests} == {"host/any/any", "host/any/nhwc", "host/f64/any"}


def test_places_need_a_graph_and_kernels():
    module = nw.trace(layer, normal(1, 64))
    with pytest.raises(nw.NetwrightError, match="takes no places"):
        nw.compile(module, "reference", places="host/f64")
    with pytest.raises(nw.NetwrightError, match="lowered already"):
        nw.compile(after("lower", module), places="host/f64")


def test_the_commands_take_places(tmp_path):
    path = tmp_path / "m.mlir"
    nw.save(nw.trace(lambda: ops.fc(ops.cast(ops.iota(shape=[2050, 1]), to="f32"), ops.constant([[1.0]]))), path)
    assert "host/f16/any" in netwright_opt(path, "-p", "lower", "--places", "host/f16").out
    assert "host/f16/any" not in netwright_opt(path, "-p", "lower{places=host/f64}", "--places", "host/f16").out
    assert "float16" in netwright_opt(path, "-t", "numpy", "--places", "host/f16").out
    assert "--places does nothing" in netwright_opt(path, "-p", "cse", "--places", "host/f16").err
    assert "has no kernel for the places x86/any/any" in netwright("run", path, "--places", "x86").err


def test_a_kernel_runs_on_its_own_target_or_not_at_all():
    scope = Scope()
    scope["x"], scope["w"] = Tensor(normal(2, 3)), Tensor(normal(3, 2))
    op = OpDescription("nn.fc", {"x": "x", "weight": "w"}, {"result": "y"}).attach(scope)
    (foreign,) = {"x86", "arm"} - {this_target()}
    with pytest.raises(nw.NetwrightError, match="this machine cannot run"):
        op.run(op.kernels(foreign)[0])
    op.run(op.kernels(this_target())[0])
    np.testing.assert_allclose(scope["y"].numpy(), normal(2, 3) @ normal(3, 2), rtol=1e-5)


@pytest.mark.parametrize(("error", "passes"), [(1.005, True), (1.05, False)])
def test_a_check_allows_the_tolerance_of_the_target_and_no_more(error, passes):
    with unregistering():

        @extend.define_target("rough")
        class Rough(extend.Target):
            tolerance = 0.01

        @extend.lowering(place="rough")
        def roughly(b, op: nn.NegOp, x):
            return b.compute(loops := b.loops(x.shape), b.elements(loops, x)[0] * -error)

        model = nw.trace(lambda x: -x, normal(8))
        assert (Baseline(model).mismatch(nw.run_passes(model, "lower{places=rough,host}")) is None) == passes


def test_a_kernel_for_any_precision_beats_the_default_for_one():
    with unregistering():

        @extend.lowering(place="host")
        def mine(b, op: nn.FcOp, x, weight): ...

        assert best_kernel(fc(), parse_places("host")).alias == "mine"
