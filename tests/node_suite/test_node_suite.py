"""Every node test passes, or is on the list of refusals. That list can only shrink."""

import re
from pathlib import Path

import pytest

import netwright as nw
from netwright.formats.onnx.importer import rules  # noqa: F401 (importing the rules registers them)
from netwright.formats.onnx.interfaces import IMPORTS
from netwright.formats.onnx.nodes import all_nodes
from tests.helpers import one_in
from tests.node_suite.suite import cases, run, without_repeats

REFUSALS = dict(line.split(" ", 1) for line in Path(__file__).with_name("refusals.txt").read_text().splitlines())
"""The name of each test, and the op or type that its refusal must name."""
MOST_REFUSALS = 45
"""Lower this when the list shrinks. It is never raised."""
NATIVE = re.compile(
    r"test_(?!.*expanded)(add|sub|mul|div|max|min|exp|tanh|erf|clip|where|gelu|sigmoid|softmax|transpose|gemm|matmul_"
    r"|conv_|basic_conv|(global)?(max|average)pool|(batch|layer_|rms_)norm|reduce_(sum|mean|prod|max|min)_|attention_4d)"
)
"""The ops with native kernels. All tests take minutes there: `python -m tests.node_suite.suite --backend native`."""
PASSING = cases().keys() - REFUSALS.keys()
DISTINCT = without_repeats(PASSING)
REPEATS = [pytest.param(name, marks=pytest.mark.exhaustive) for name in sorted(PASSING.difference(DISTINCT))]


@pytest.mark.parametrize("name", [*DISTINCT, *REFUSALS, *REPEATS])
def test_node(name):
    if name not in REFUSALS:
        return run(cases()[name])
    with pytest.raises(nw.NetwrightError) as refusal:
        run(cases()[name])
    assert REFUSALS[name] in str(refusal.value)


@pytest.mark.parametrize("name", one_in(5, filter(NATIVE.match, DISTINCT)))
def test_node_on_the_native_back_end(name):
    run(cases()[name], "native")


def test_the_list_of_refusals_does_not_grow():
    assert REFUSALS.keys() <= cases().keys()
    assert len(REFUSALS) == MOST_REFUSALS


def test_every_import_rule_is_tested():
    """By a node test, or a test of ours that names the op. test_import_quantized_models.py has the other domains."""
    tested = {node.op_type for name in DISTINCT for node in all_nodes(cases()[name].model.graph.node)}
    ours = "".join(path.read_text() for path in Path(__file__).parents[1].glob("formats/test_*import*.py"))
    assert [
        op
        for domain, op in IMPORTS
        if not domain and op not in tested and f"{op}(" not in ours and f"{op}<" not in ours
    ] == []
