"""`netwright prove` accepts right patterns, and refutes each without its guard."""

import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import netwright as nw
from netwright import ops, testing
from netwright.checking.prove.campaign import prove
from netwright.checking.prove.solver import Prover
from netwright.checking.prove.values import Points
from netwright.extend import ensure, nn, pattern, pattern_pass, producer, scalar, spec_of
from netwright.ir.functions import entry_function
from netwright.transforms import pass_named
from tests import proofs
from tests.checking.planted import SEEDS, is_refuted, planted_passes
from tests.helpers import netwright, netwright_opt, parse, unregistering

EXAMPLE = Path(__file__).parents[2] / "examples/hoist.py"
QUICK = ["halves_rejoin", "shift_before_softmax", "wide_clip", "cube_is_odd", "abs_is_idle", "select_is_max"]
"""`make prove ARGS=--planted` takes them all."""


@pytest.fixture(autouse=True)
def _passes_of_its_own():
    with unregistering():
        yield


@pytest.fixture(scope="module")
def planted():
    with unregistering():
        yield planted_passes()


def graph(arguments, result, body):
    return parse(f"func.func @main({arguments}) -> tensor<{result}> {{ {body} return %y : tensor<{result}> }}")


def report_on(module, rewrite, variants=0, exact=None):
    step = pattern_pass(f"exact-{exact}".lower(), pattern(exact=exact)(rewrite))()
    (report,) = prove(module, [step], variants=variants)
    return report


@pytest.mark.parametrize("name", QUICK)
def test_a_pattern_is_accepted_with_its_guard_and_refuted_without(planted, name):
    (report,) = testing.prove(parse(SEEDS[name]), planted(name, guarded=True), variants=10)
    assert report.proved > 5
    assert is_refuted(name, planted(name, guarded=False))


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", proofs.candidates())
def test_our_patterns_hold_on_a_seed_and_next_to_it(name):
    assert [report.name for report in proofs.reports(name, variants=2, functions=3) if report.counter_example] == []


def test_a_counter_example_is_a_lit_test_that_fails(tmp_path):
    outcome = netwright("prove", "--load", EXAMPLE, "-p", "hoist", "-o", counter := tmp_path / "counter.mlir")
    assert outcome.status == 1
    assert all(
        word in counter.read_text() for word in ("RUN: netwright-opt", "// input: ", "// before: ", "// after: ")
    )
    assert "changed the results" in netwright_opt(counter, "--load", EXAMPLE, "-p", "hoist", "--verify-numerics").err


def test_a_right_pattern_writes_no_file_and_says_the_same_each_time(tmp_path):
    arguments = "prove", "-p", "fuse-fc", "--variants", 5, "-o", tmp_path / "counter.mlir"
    first, second = netwright(*arguments), netwright(*arguments)
    assert (first.status, first.out, list(tmp_path.iterdir())) == (0, second.out, [])
    assert "variants proved, 0 only tested" in first.out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-p", "fuse-gelu"], "nothing fires on the seed"),
        (["-p", "fuse-fc", "--pattern", "matmul_with_bias"], "matmul_with_bias_is_fc"),
        (["-p", "convert-nn-to-linalg"], "only a rewrite from graph to graph can be proved"),
        (["-p", "differentiate"], "is meant to change the results"),
        (["-p", "fuse-fc", "--seed=-1"], "must not be negative"),
    ],
)
def test_it_refuses(options, message):
    outcome = netwright("prove", EXAMPLE.with_suffix(".mlir"), *options)
    assert (outcome.status, outcome.out) == (1, "")
    assert message in outcome.err


def test_without_the_solver_nothing_is_called_proved():
    with mock.patch.dict(sys.modules, z3=None):
        (report,) = testing.prove(
            lambda x, w, b: x @ w + b, "fuse-fc", *(nw.tensor("f32", *[2] * n) for n in (2, 2, 1)), variants=3
        )
    assert (report.proved, report.variants) == (0, 3)


def test_the_solver_finds_the_one_input_that_no_run_would():
    def never_equal(equal: nn.EqualOp):
        producer(equal.lhs, nn.MulOp)
        return nn.constant(np.zeros((), bool))

    body = (
        "%a = nn.constant 77 : tensor<i32> %b = nn.constant 12345 : tensor<i32> %m = nn.mul %x, %a %y = nn.equal %m, %b"
    )
    example = report_on(graph("%x: tensor<i32>", "i1", body), never_equal).counter_example
    assert (example.fault.before, example.fault.after) == ([True], [False])


def test_a_pattern_is_held_to_what_it_states():
    def division_is_product(div: nn.DivOp):
        ensure(scalar(div.rhs) == 3 and spec_of(div).dtype == np.float32, "it is no division by 3")
        return nn.MulOp(div.lhs, nn.constant(np.float32(1 / 3)))

    module = graph("%x: tensor<4xf32>", "4xf32", "%c = nn.constant 3.0 : tensor<f32> %y = nn.div %x, %c")
    rounding = report_on(module, division_is_product, exact=False)
    assert (rounding.counter_example, rounding.proved, rounding.variants) == (None, 0, 1)
    assert report_on(module, division_is_product, exact=True).counter_example


def test_an_error_in_a_pattern_is_a_counter_example():
    def first_axis_is_long(relu: nn.ReluOp):
        ensure(spec_of(relu).shape[0] != 1, "the first axis is short")
        return nn.MaxOp(relu.x, nn.constant(0, spec_of(relu).dtype))

    example = report_on(graph("%x: tensor<2xf32>", "2xf32", "%y = nn.relu %x"), first_axis_is_long, 30).counter_example
    assert example.fault.startswith("it raises IndexError")
    assert spec_of(example.case.function.args[0]).rank == 0


def test_a_pass_that_never_ends_is_an_error():
    def again(relu: nn.ReluOp):
        return relu.rebuilt(relu.x)

    with pytest.raises(nw.NetwrightError, match="again"):
        report_on(graph("%x: tensor<2xf32>", "2xf32", "%y = nn.relu %x"), again)


def test_a_large_seed_is_cut_down():
    module = nw.trace(lambda x: ops.neg(-ops.tanh(x)), nw.tensor("f32", 64, 300))
    (report,) = prove(module, [pass_named("canonicalize")()], variants=0, only="second_negation_undoes_the_first")
    assert report.proved == 1
    assert max(spec.count for spec in report.proved_specs) < 100


def is_proved(dtype, before, after):
    modules = [nw.trace(each, nw.tensor(dtype, 2), nw.tensor(dtype, 2)) for each in (before, after)]
    points = Points(entry_function(modules[0]), np.random.default_rng(0))
    return Prover(1000).prove(*modules, points.draw(points.ordinary)) is None


@pytest.mark.parametrize(
    ("dtype", "before", "after", "holds"),
    [
        ("f32", lambda x, y: ops.exp(x) * ops.exp(y), lambda x, y: ops.exp(x + y), True),
        ("f32", lambda x, y: ops.exp(x) + ops.exp(y), lambda x, y: ops.exp(x + y), False),
        ("f32", lambda x, y: ops.log(ops.exp(x)), lambda x, y: x, True),
        ("f32", lambda x, y: ops.exp(ops.log(x)), lambda x, y: x, False),
        ("f32", lambda x, y: ops.sqrt(x * x), lambda x, y: ops.abs(x), True),
        ("f32", lambda x, y: x * y / y, lambda x, y: x, False),
        ("f32", lambda x, y: ops.ceil(x), lambda x, y: -ops.floor(-x), True),
        ("f32", lambda x, y: ops.round(x), lambda x, y: ops.floor(x + 0.5), False),
        ("i8", lambda x, y: (x + y) * 3, lambda x, y: x * 3 + y * 3, True),
        ("i8", lambda x, y: x + 1 < y + 1, lambda x, y: x < y, False),
        ("i8", lambda x, y: ops.abs(x), lambda x, y: ops.max(x, -x), True),
        ("ui8", lambda x, y: x / 2, lambda x, y: ops.shift_right(x, 1), True),
        ("i8", lambda x, y: x / 2, lambda x, y: ops.shift_right(x, 1), False),
    ],
)
def test_the_solver_proves_only_what_holds(dtype, before, after, holds):
    assert is_proved(dtype, before, after) == holds
