"""`partition` on random graphs, for targets that take random sets of ops."""

import random
from functools import cache

import numpy as np
import pytest

import netwright as nw
from netwright.dialects import ctrl
from netwright.ir.calls import callee_of
from netwright.rewrite.control_paths import predecessors
from netwright.testing import assert_same_numbers
from tests.fuzz.graphs import generate
from tests.fuzz.stages import check
from tests.helpers import onnx_model, op_names, parse, reparsed, unregistering
from tests.transforms import random_devices
from tests.transforms.random_devices import PLACES, RandomDevice
from tests.transforms.test_scale import calls

PARTITION = f"partition{{places={PLACES}}}"
VECTOR = "tensor<?xf32, #nn.sizes<N>>"


@pytest.fixture(scope="module", autouse=True)
def devices():
    with unregistering():
        random_devices.define()
        yield


@pytest.fixture
def take(monkeypatch):
    """Both targets take the ops of these names, and so the first gets them."""

    def take(*names):
        monkeypatch.setattr(RandomDevice, "takes", lambda self, op: op.name in names)

    return take


def test_generated_graphs_agree_with_onnx_runtime(monkeypatch):
    stages = {"partitioned": lambda subject: nw.compile(subject.case.model, places=PLACES).run}
    for seed, case in enumerate(generate(1, 16)):
        monkeypatch.setattr(RandomDevice, "seed", seed)
        assert (fault := check(case, stages).fault) is None, case.text(str(fault))
    assert len(random_devices.FUNCTIONS) > 8


def ordered_graph(draws):
    """Each op's location is its name. A few print, and a few have control edges."""
    values, lines = ["%x"], []
    for number in range(20):
        x, y = draws.choice(values[-4:]), draws.choice(values)
        if draws.random() < 0.15:
            lines.append(f'nn.print {x} {{message = "{number}"}} loc("{number}")')
        else:
            op = draws.choice([f"neg {x}", f"tanh {x}", f"abs {x}", f"add {x}, {y}", f"sub {x}, {y}", f"max {x}, {y}"])
            lines.append(f'%v{number} = nn.{op} loc("{number}")')
            values.append(f"%v{number}")
    body = "\n".join(lines)
    module = parse(f"func.func @main(%x: {VECTOR}) -> {VECTOR} {{ {body} return {values[-1]} : {VECTOR} }}")
    ops = list(module.body.block.first_op.body.ops)[:-1]
    ctrl.add_edges({ops[later]: [draws.choice(ops[:later])] for later in draws.sample(range(1, len(ops)), 3)})
    return module


def orderings(module):
    """The pairs of names of which the first is with the second, or on a path to it."""

    def names(op):
        inner = [each for part in op.walk() for each in (callee_of(part) or part).walk()]
        return {each.location.desc.data for each in inner if each.dialect_name() == "nn"}

    @cache
    def upstream(op):
        return names(op).union(*map(upstream, predecessors(op)))

    return {(a, b) for op in module.body.block.first_op.body.ops for a in upstream(op) for b in names(op)}


@pytest.mark.parametrize("seed", range(6))
def test_no_ordering_is_lost(seed, monkeypatch, capsys):
    monkeypatch.setattr(RandomDevice, "seed", seed)
    module = ordered_graph(random.Random(seed))
    parts = reparsed(nw.run_passes(module, PARTITION))
    assert "func.call" in op_names(parts) and orderings(module) <= orderings(parts)
    runs = [nw.compile(each, backend) for each, backend in ((module, "reference"), (parts, "numpy"))]
    before, after = ((run.run({"x": [0.5, -2]})["output0"], capsys.readouterr()) for run in runs)
    np.testing.assert_allclose(after[0], before[0], atol=1e-6)
    assert after[1] == before[1]


def test_a_size_from_data_is_known_before_the_call(take):
    take("nn.neg", "nn.broadcast")
    module = parse(f"""func.func @main(%x: {VECTOR}, %s: tensor<f32>) -> tensor<f32> {{
      %first = nn.neg %s
      %late = nn.add %x, %first
      %where = nn.non_zero %late {{count = [found]}}
      %wide = nn.broadcast %s {{shape = [found]}}
      %y = nn.reduce_sum %wide {{axes = [0]}}
      return %y : tensor<f32>
    }}""")
    parts = nw.run_passes(module, PARTITION)
    assert op_names(parts).count("func.call") == 2
    assert_same_numbers(module, nw.run_passes(parts, f"lower{{places={PLACES}}}"))


def test_the_names_of_inputs_mean_nothing_to_a_function(take):
    take("nn.add")
    model = onnx_model("float[?] input0, float[?] input1", "a = Concat<axis=0>(input0, input0) y = Add(a, input1)")
    inputs = {"input0": [1.0, 2], "input1": [1.0, 1, 1, 1]}
    assert nw.compile(model, places=PLACES).run(inputs)["y"].tolist() == [2, 3, 2, 3]


def test_a_guard_that_fails_compiles_for_the_device_again(take):
    take("nn.add")
    model = nw.compile(onnx_model("float[N] a, float[M] b", "y = Add(a, b)"), places="launching,host")
    for a, b in ([1.0, 2], [3.0, 4]), ([1.0], [3.0, 4]), ([1.0, 2], [3.0]):
        assert model.run({"a": a, "b": b})["y"].tolist() == np.add(a, b).tolist()
    with pytest.raises(nw.NetwrightError):
        model.run({"a": [1.0, 2], "b": [1.0, 2, 3]})


def test_a_slice_whose_end_is_data_may_end_anywhere(take):
    take("nn.slice", "nn.neg")
    model = onnx_model("float[N] x, int64[1] start, int64[1] end", "a = Slice(x, start, end) y = Neg(a)")
    inputs = {"x": [1.0, 2, 3], "start": [2], "end": [2**63 - 1]}
    assert nw.compile(model, places=PLACES).run(inputs)["y"].tolist() == [-3]


def test_sequences_stay_on_the_host(take):
    take("nn.neg", *(op.name for op in RandomDevice.ops if "sequence" in op.name))
    model = onnx_model("float[2] x", "a = Neg(x) y = SequenceConstruct(a, x)")
    (y,) = nw.compile(model, places=PLACES).run({"x": [1.0, 2]}).values()
    assert np.stack(y).tolist() == [[-1, -2], [1, 2]]


def test_the_work_grows_in_step_with_the_regions(take):
    def chain(regions):
        layer = "%a{0} = nn.add %v{0}, %v0  %b{0} = nn.add %a{0}, %one  %v{1} = nn.tanh %b{0}"
        body = "\n".join(["%one = nn.constant 1.0 : tensor<f32>", *(layer.format(n, n + 1) for n in range(regions))])
        return parse(f"func.func @main(%v0: {VECTOR}) -> {VECTOR} {{ {body} return %v{regions} : {VECTOR} }}")

    take("nn.add")
    assert calls(PARTITION, chain(80)) < 4.2 * calls(PARTITION, chain(20))


def test_a_model_without_ops_takes_places():
    model = nw.compile(onnx_model("float[2] x", "y = Identity(x)"), places=PLACES)
    assert model.run({"x": [1.0, 2]})["y"].tolist() == [1, 2]
