"""A program that follows the docs of a release still runs, and gives the same numbers. Messages and IR may change."""

import re
import runpy
import shlex

import numpy as np
import pytest

import netwright as nw
from netwright.extend import load_plugin
from netwright.testing import assert_close
from netwright.tools import check_numbers
from tests.docs.pages import ROOT, Reader
from tests.helpers import netwright_opt, normal, onnx_model, unregistering
from tests.promises.freeze import results_in


def released(pattern):
    files = sorted(ROOT.glob(f"tests/fixtures/programs_*/{pattern}"))
    assert files
    return pytest.mark.parametrize("file", files, ids=lambda file: str(file.relative_to(ROOT / "tests/fixtures")))


def has_same_results(shown, actual):
    """But for the last digits."""
    return results_in(actual) == pytest.approx(results_in(shown), rel=1e-4, abs=2e-3)


@pytest.mark.parametrize("actual", ["y: [[1.5 2.1]]", "y: [[1.5]]", "y: none"])
def test_other_results_are_noticed(actual):
    assert has_same_results("y: [[1.5 2. ]]", "the result is [1.5, 2.0]")
    assert not has_same_results("y: [[1.5 2. ]]", actual)


@released("*.md")
def test_the_programs_of_a_page(file, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(file.with_name("examples"))
    monkeypatch.chdir(tmp_path)
    with unregistering():
        assert Reader(file, has_same_results).follow()


@released("extending.md")
def test_the_pass_and_the_op_that_a_page_defines(file, tmp_path):
    model = onnx_model("float[2] x", "a = Add(c, x) y = com.example.Scale<by=3.0>(a)", c=0.25)
    model.opset_import.add(domain="com.example", version=1)
    with unregistering():
        Reader(file).follow()
        nw.save(nw.run_passes(nw.load(model), "drop-small-addends{below=0.5}"), tmp_path / "out.onnx")
        assert nw.compile(tmp_path / "out.onnx", "reference").run({"x": [1.0, 2]})["y"].tolist() == [3, 6]


@released("examples/*.out")
def test_an_example(file, capsys):
    runpy.run_path(str(file.with_suffix(".py")), run_name="__main__")
    printed = capsys.readouterr().out
    assert has_same_results(file.read_text(encoding="utf-8"), printed), printed


@released("examples/generate_text.py")
def test_the_language_model_with_small_weights(file):
    example = runpy.run_path(str(file))
    shapes = {"wte": (11, 4), "wpe": (8, 4), "ln_f": (4,), "h.0.ln_1": (4,), "h.0.ln_2": (4,)}
    shapes |= {"h.0.attn.c_attn": (4, 12), "h.0.attn.c_proj": (4, 4), "h.0.mlp.c_fc": (4, 6), "h.0.mlp.c_proj": (6, 4)}
    weights = {f"{name}.weight": normal(*shape) for name, shape in shapes.items()}
    weights |= {f"{name}.bias": normal(shape[-1], seed=1) for name, shape in shapes.items()}
    model = nw.compile(example["gpt2"](weights, layers=1, heads=2))
    logits = model.run({"tokens": [3, 1, 4], **example["empty_cache"](model)})["logits"]
    assert_close(logits[:3, 0], np.float32([-1.2780446, 0.61468995, -0.7715293]))  # As the release gave them.
    assert list(example["generate"](model, [3, 1, 4], 3)) == [9, 9, 9]


@released("examples/plugin/tests/*.[mo]*")
def test_the_commands_of_the_plugin(file):
    """Its RUN lines, without FileCheck."""
    with load_plugin(file.parents[1] / "netwright_rope.py"):
        for line in re.findall(r"RUN: ([^|\n]*)", file.read_text()):
            command, *arguments = (str(file) if word == "%s" else word for word in shlex.split(line))
            status = check_numbers.main(arguments) if command == "%check-numbers" else netwright_opt(*arguments).status
            assert status == 0, line
