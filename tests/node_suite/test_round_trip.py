"""The node tests that we import survive import, optimisation, export and import again."""

from dataclasses import replace

import pytest

import netwright as nw
from netwright.formats.onnx.exporter import export
from netwright.formats.onnx.nodes import op_counts
from tests.helpers import one_in
from tests.node_suite.suite import cases, run
from tests.node_suite.test_node_suite import DISTINCT, REPEATS

GROWING = {
    "test_scan_sum",
    "test_loop11",
    *(f"test_{op}_{type}" for op in ("max", "min") for type in ("int16", "uint16")),
}
"""Scan of opset 8 has no counterpart in 13, a Loop gets explicit sizes, and ONNX Runtime lacks those types."""


@pytest.mark.parametrize("name", [*one_in(5, DISTINCT), *REPEATS])
def test_round_trip(name):
    case = cases()[name]
    model = export(nw.optimize(case.model)).whole()
    run(replace(case, model=model), "reference")
    if name not in GROWING:
        assert op_counts(model).total() <= op_counts(case.model).total() + 1
