"""Small models from short texts, and the commands run in process."""

import io
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest import mock

import numpy as np
import onnx
import pytest

import netwright as nw
from netwright.dialects import new_context
from netwright.rewrite.pass_manager import run_passes
from netwright.support.registry import ENTRIES, is_ours
from netwright.text.parser import parse_module
from netwright.text.printer import module_text
from netwright.tools import cli, opt
from netwright.transforms import parse_pipeline

BACKENDS = ("reference", "numpy")


def onnx_model(inputs, nodes, outputs="y", opset=18, **constants):
    """`nodes` is in ONNX's text syntax. `constants` become initializers, with Python's floats as f32."""
    header = f'<ir_version: 10, opset_import: ["" : {opset}]>'
    model = onnx.parser.parse_model(f"{header} g ({inputs}) => ({outputs}) {{ {nodes} }}")
    for name, value in constants.items():
        array = np.asarray(value)
        if array.dtype == np.float64 and not hasattr(value, "dtype"):
            array = array.astype(np.float32 if array.size else np.int64)
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    return model


def one_in(step, values):
    """Parameters for a test that takes another route over ground that is covered. Only CI runs them all."""
    return [pytest.param(x, marks=pytest.mark.exhaustive) if n % step else x for n, x in enumerate(values)]


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(np.float32)


def parse(text):
    return nw.load(parse_module(new_context(), text, "test.mlir"))


def reparsed(module):
    return parse(module_text(module))


def after(pipeline, source):
    module = nw.load(source, keep_nodes=False).clone()
    run_passes(module, parse_pipeline(pipeline))
    return module


def op_names(module):
    return [op.name for op in module.walk()]


def assert_same_bits(actual, expected):
    assert (actual.dtype, actual.shape, actual.tobytes()) == (expected.dtype, expected.shape, expected.tobytes())


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def _call(main, arguments, stdin):
    out, err = io.StringIO(), io.StringIO()
    stream = io.TextIOWrapper(io.BytesIO(stdin.encode() if isinstance(stdin, str) else stdin))
    with redirect_stdout(out), redirect_stderr(err), mock.patch.object(sys, "stdin", stream):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as exit:
            status = exit.code
    return Outcome(status, out.getvalue(), err.getvalue())


def netwright_opt(*arguments, stdin=""):
    return _call(opt.main, arguments, stdin)


def netwright(*arguments, stdin=""):
    return _call(cli.main, arguments, stdin)


@contextmanager
def replaced(registry, key, value):
    """Plants a fault, or a spy, in the place of one of our own rules."""
    right, module = registry[key], registry.module_of(key)
    registry.add(key, value, module)
    try:
        yield
    finally:
        registry.add(key, right, module)


@contextmanager
def unregistering():
    """What a test registers is taken out again."""
    earlier = set(ENTRIES)
    try:
        yield
    finally:
        for entry in [each for each in ENTRIES if each not in earlier and not is_ours(each.module)]:
            entry.registry.remove(entry)
