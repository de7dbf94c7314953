"""The lit suite has a test for every op, pass and pattern."""

import re
from functools import cache
from pathlib import Path

import pytest
from xdsl.traits import IsTerminator

import netwright as nw
from netwright.dialects.nn import NN
from netwright.ir.functions import defined_functions
from netwright.ir.regions import RegionOp
from netwright.lowering.interface import LOWERINGS
from netwright.rewrite.driver import PatternPass, apply_patterns, pattern_name
from netwright.rewrite.pass_manager import run_passes
from netwright.rewrite.patterns import Pattern
from netwright.transforms import PASSES, parse_pipeline, pass_named

SUITE = Path(__file__).parents[1] / "lit"
PATTERN_PASSES = [name for name in PASSES if issubclass(pass_named(name), PatternPass)]
UNCONDITIONAL = {
    "shape_is_in_the_type",
    "LowerLinalgStructuredOpPattern",
    *map(pattern_name, pass_named("lower-affine")().patterns()),
}
"""The patterns that rewrite every op that they are tried on."""


@cache
def load(file):
    return nw.load(file)


def missing_ops(names):
    return sorted({op.name for op in NN.operations} - set(names))


def ops_in(files):
    return (op.name for file in files for op in load(file).walk())


def lit_file(name):
    module = PASSES.module_of(name).removeprefix("netwright.")
    return SUITE / f"{module.replace('.', '/')}.mlir"


def checked_pipelines(name):
    """The pipelines that end in this pass and whose output its file checks."""
    lines = re.findall(r"RUN: netwright-opt %s -p '?([^\s']+|(?<=')[^'\n]+)'? \| filecheck", lit_file(name).read_text())
    return [pipeline for pipeline in map(parse_pipeline, lines) if pipeline[-1].name == name]


def test_every_op_makes_a_round_trip():
    files = [file for file in SUITE.glob("dialects/nn/*.mlir") if "--print-op-generic" in file.read_text()]
    assert missing_ops(ops_in(files)) == []


def test_every_op_has_an_invalid_use():
    text = "".join(file.read_text() for file in SUITE.glob("dialects/nn/*_invalid.mlir"))
    assert missing_ops(re.findall(r"expected-error @\+1.*\n.*?(?<![#\w])(nn\.\w+)", text)) == []


@pytest.mark.parametrize("op", [op for op in NN.operations if not op.has_trait(IsTerminator)], ids=lambda op: op.name)
def test_every_op_has_inference_a_meaning_and_a_way_down(op):
    def defines(*methods):
        return any(
            getattr(op, name, None) is not getattr(RegionOp, name, None) for name in methods if hasattr(op, name)
        )

    assert defines("infer", "result_types_from_operands")
    assert defines("evaluate", "evaluate_regions")
    assert defines("decompose") or LOWERINGS.of(op)


def test_every_op_is_lowered_and_run():
    files = [lit_file("convert-nn-to-linalg"), *SUITE.glob("lowering/*.mlir")]
    run_line = "%check-numbers %s convert-nn-to-linalg lower lower-to-loops"
    # An opaque op runs only with a kernel from Python; see test_unknown_ops.py.
    assert missing_ops(ops_in(file for file in files if run_line in file.read_text())) == ["nn.opaque"]


@pytest.mark.parametrize("name", PASSES)
def test_every_pass_has_its_output_and_its_numbers_checked(name):
    assert checked_pipelines(name)
    if getattr(pass_named(name), "CHANGES_RESULTS", False):
        return  # test_gradient_rules.py checks the numbers that `differentiate` adds.
    assert re.search(rf"RUN: %check-numbers .*[ ,']{name}(?![\w-])", lit_file(name).read_text())


def root_of(pattern, module):
    """An xDSL pattern does not say which ops it is for, so see which it replaces."""
    if isinstance(pattern, Pattern):
        return pattern.root
    copy = module.clone()
    ops = [op for function in defined_functions(copy) for op in function.body.ops]
    apply_patterns(copy, [pattern])
    return tuple({type(op) for op in ops if op.parent is None})


@pytest.mark.parametrize("name", PATTERN_PASSES)
def test_every_pattern_fires_and_declines(name):
    patterns, fired, declining = set(), set(), set()
    for *preparation, step in checked_pipelines(name):
        module = load(lit_file(name)).clone()
        run_passes(module, preparation)
        roots = {pattern_name(pattern): root_of(pattern, module) for pattern in step.patterns()}
        patterns |= roots.keys()
        fired |= apply_patterns(module, step.patterns()).keys()
        twins = [function for function in defined_functions(module) if function.sym_name.data.startswith("keeps_")]
        kept = [op for twin in twins for op in twin.walk()]
        declining |= {pattern for pattern, root in roots.items() if any(isinstance(op, root) for op in kept)}
    assert fired == patterns, "some patterns never fire"
    assert declining == patterns - UNCONDITIONAL, "each pattern with a condition needs a @keeps_ function"
