"""Every gradient rule against finite differences, and what it builds on the back ends and in ONNX Runtime."""

from contextlib import ExitStack
from functools import cache
from unittest import mock

import pytest

import netwright as nw
import netwright.autodiff.rules
from netwright.autodiff.gradient import gradient as GRADIENTS
from netwright.dialects.nn.control import ControlOp
from netwright.dialects.nn.sequences import ContainerOp
from netwright.formats.onnx.exporter import export
from netwright.testing import assert_close
from tests import oracle
from tests.autodiff.gradient_cases import CASES, SIZES, assert_matches_differences, inputs_for, traced, with_cotangents
from tests.helpers import after, replaced

EVERY_OUTPUT = 'differentiate{of="*"}'


@cache
def differentiated(name):
    """The graph before and after, and the ops whose rules that took."""
    spies, module = {op: mock.Mock(wraps=rule) for op, rule in GRADIENTS.items()}, traced(name)
    with ExitStack() as stack:
        for op, spy in spies.items():
            stack.enter_context(replaced(GRADIENTS, op, spy))
        return module, after(EVERY_OUTPUT, module), {op for op, spy in spies.items() if spy.called}


def check(name, sizes):
    module, gradient, _ = differentiated(name)
    inputs, cotangents = inputs_for(module, sizes)
    found = nw.compile(gradient, "reference").run(with_cotangents(inputs, cotangents))
    assert_matches_differences(module, found, inputs, cotangents)


@pytest.mark.parametrize("name", CASES)
def test_a_rule_matches_finite_differences(name):
    check(name, SIZES)


def test_every_rule_is_among_them():
    ours = {op for op in GRADIENTS if op.__module__.startswith("netwright.")}
    ours = {op for op in ours if not issubclass(op, ControlOp | ContainerOp)}  # See test_control_flow.py.
    assert ours - {op for name in CASES for op in differentiated(name)[2]} == set()


@pytest.mark.parametrize("name", ["symbolic_broadcast", "matmul"])
def test_a_size_that_is_one_only_at_run_time(name):
    compiled = nw.compile(nw.grad(traced(name, "f32"), of="*"))
    for n, m in (1, 4), (4, 1), (1, 1), (0, 1), (1, 0), (0, 0):
        check(name, {"N": n, "M": m})
        assert_like_reference(name, compiled.run, {"N": n, "M": m})


def assert_like_reference(name, run, sizes=SIZES):
    module = traced(name, "f32")
    inputs = with_cotangents(*inputs_for(module, sizes))
    found = run(inputs)
    for output, wanted in nw.compile(after(EVERY_OUTPUT, module), "reference").run(inputs).items():
        assert_close(found[output], wanted, output)


def compare(name, backend):
    gradient = nw.grad(traced(name, "f32"), of="*")
    if backend != "onnx":
        return assert_like_reference(name, nw.compile(gradient, backend).run)
    session = oracle.session(export(gradient, 18).whole())
    names = [output.name for output in session.get_outputs()]
    assert_like_reference(name, lambda inputs: dict(zip(names, session.run(None, inputs), strict=True)))


# Between them they have the ops and the forms of nests that only gradients make.
COMPILED = ["gelu", "pow", "slice", "embedding", "fc", "attention_infinite", "layer_norm", "batch_norm_training"]
COMPILED += ["conv2d", "max_ceil", "avg_1d"]


@pytest.mark.parametrize("backend", ["numpy", "onnx"])
@pytest.mark.parametrize("name", COMPILED)
def test_compiled(name, backend):
    compare(name, backend)


@pytest.mark.parametrize("name", ["attention_infinite", "batch_norm_training", "conv2d"])
def test_native(name):
    compare(name, "native")
