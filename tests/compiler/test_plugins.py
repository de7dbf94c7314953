"""Loading plugins, broken ones too, and finding the installed ones."""

import os
import re
import subprocess
import sys
import tomllib
from functools import partial
from pathlib import Path
from textwrap import dedent

import pytest

import netwright as nw
from netwright import dialects, extend
from netwright.extend import load_plugin, parse_pipeline
from netwright.ir.functions import native_functions
from netwright.rewrite.pass_manager import flatten
from netwright.runtime.cpus import this_target
from netwright.support.registry import ENTRIES, is_ours
from netwright.testing import assert_same_numbers
from netwright.tools import cli
from netwright.transforms import PASSES
from tests.helpers import after, netwright, netwright_opt, onnx_model, parse, reparsed

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/plugin/netwright_rope.py"
HEAD = "import sys\nfrom netwright.extend import *\n"
TWICE = """
@define_op("my.twice")
class TwiceOp(TensorOp):
    x = operand()
    def infer(self, x): return x
    def evaluate(self, x): return x * 2
"""


@pytest.fixture
def write(tmp_path):
    def write(source, name="mine.py"):
        (tmp_path / name).write_text(HEAD + dedent(source))
        return tmp_path / name

    return write


def optimize_steps():
    return [step.name for step in flatten(parse_pipeline("optimize"))]


def registries():
    return (
        {each for each in ENTRIES if not is_ours(each.module)},
        set(dialects.dialects()),
        list(PASSES),
        optimize_steps(),
    )


@pytest.mark.parametrize(
    ("ending", "error"),
    [
        ("import no_such_module", "ModuleNotFoundError"),
        ("sys.exit(0)", r"it calls sys.exit\(0\)"),
        ("def (", "SyntaxError"),
        ("pattern_pass('cse')", "Netwright has the pass 'cse' already"),
        ("pattern_pass('fuse-rope')", "the pass 'fuse-rope' is defined twice"),
        ("pattern_pass('a b')", "a pass's name is like"),
        ("pattern_pass('a', optimize='late')", "unknown stage 'late'"),
        ("pattern_pass('a', turned)", "turned needs the decorator @pattern"),
        ("pattern(lambda op: op)", "annotated with the op that it matches"),
        ("define_op('nn.rotate')(type('A', (TensorOp,), dict(infer=turned, evaluate=turned)))", "the dialect 'nn'"),
        ("define_op('arith.x')(type('A', (TensorOp,), dict(infer=turned, evaluate=turned)))", "xDSL has the dialect"),
        ("define_op('x')(type('A', (TensorOp,), dict(infer=turned, evaluate=turned)))", "an op's name is like"),
        ("define_op('a.b')(type('A', (TensorOp,), dict(infer=turned)))", "'a.b' needs the method `evaluate`"),
        ("define_op(RotateOp)", "the decorator takes a name"),
        ("lowering(turned)", "needs a parameter `op` that is annotated"),
        ("@lowering\ndef mine(b, op: nn.TanhOp, x): ...", "Netwright has a lowering of 'nn.tanh' already"),
        ("@lowering(place='host')\ndef mine(b, op: nn.LoopOp): ...", "never be chosen: 'nn.loop' takes no kernels"),
        ("@lowering(place='host')\ndef mine(b, op: TensorOp): ...", "never be chosen: TensorOp is a base class"),
        ("@lowering(place='host/f32')\ndef slow(b, op: RotateOp): ...", r"\(rotate_by_library\) takes every op"),
        ("@gradient\ndef mine(op: nn.TanhOp, dy, x): ...", "Netwright has a gradient of 'nn.tanh' already"),
        ("@library_kernel\ndef gather(): ...", "Netwright has the library kernel 'gather' already"),
    ],
)
def test_a_file_that_fails_half_way_is_named_and_leaves_nothing(ending, error, write):
    nw.grad(nw.trace(lambda x: x * x, nw.tensor("f32")))
    parse_pipeline("convert-nn-to-linalg")  # Our own rules register when they are imported.
    before = registries()
    rest = "\n@onnx_export\ndef out(w, op: nn.NegOp): ...\n@opaque_kernel('my.Op')\ndef run(x): ...\n"
    file = write(source := EXAMPLE.read_text() + rest + ending)
    with pytest.raises(nw.NetwrightError, match=f"cannot load the plugin .*mine.py: .*{error}") as caught:
        load_plugin(file)
    assert caught.value.where == f"{file}:{(HEAD + source).count(chr(10)) + 1 - ending.count(chr(10))}"
    assert registries() == before


def test_of_two_plugins_with_one_name_the_first_stays(write):
    with load_plugin(first := write(TWICE, "first.py")):
        with pytest.raises(nw.NetwrightError, match=f"second.py: {first} has the op 'my.twice' already"):
            load_plugin(write(TWICE, "second.py"))
        assert "my" in dialects.dialects()


def test_loading_a_file_again_replaces_it(write):
    load_plugin(write("pattern_pass('one')"))
    with load_plugin(write("pattern_pass('two')")) as plugin:
        assert extend.plugins()[-1] is plugin and plugin.additions == ["the pass 'two'"]
        assert "one" not in PASSES
    assert "two" not in PASSES and plugin not in extend.plugins()


def test_a_module_that_a_broken_plugin_imported_registers_again(write, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    write(TWICE, "shared_ops.py")
    with pytest.raises(nw.NetwrightError):
        load_plugin(write("import shared_ops\n1 / 0"))
    assert "my" not in dialects.dialects()
    with load_plugin(write("import shared_ops")):
        assert "my" in dialects.dialects()


def test_each_stage_of_optimize_and_the_options_of_a_pass(write):
    source = "".join(f"pattern_pass('my-{stage}', optimize='{stage}')\n" for stage in ("end", "after-fusion", "start"))
    source += "@define_pass('sized', optimize='before-fusion')\nclass Sized(PatternPass):\n    size: int = 3"
    with load_plugin(write(source)):
        marks = ["my-start", "fold-batch-norm", "sized", "fuse-gelu", "my-after-fusion", "my-end", "fuse-epilogues"]
        assert sorted(marks, key=optimize_steps().index) == marks
        assert parse_pipeline("sized{size=5}")[0].size == 5


def test_plain_xdsl_needs_no_decorator(write):
    source = """
    from xdsl.ir import Dialect, ParametrizedAttribute, TypeAttribute
    from xdsl.irdl import irdl_attr_definition

    @irdl_attr_definition
    class Token(ParametrizedAttribute, TypeAttribute):
        name = "my.token"

    MY = Dialect("my", [], [Token])
    """
    text = "func.func private @f(!my.token)\nfunc.func @g(%x: tensor<f32>) { %y = my.twice %x\nfunc.return }"
    assert "my.twice" in netwright_opt("--load", write(dedent(source) + TWICE), stdin=text).out


def test_an_import_rule_comes_before_ours_and_may_be_for_an_op_without_a_schema(write):
    source = "@onnx_import('Relu')\n@onnx_import('Minus')\ndef rule(node): return nn.NegOp(node[0])"
    with load_plugin(write(source)):
        model = nw.compile(onnx_model("float[2] x", "y = Relu(x) z = Minus(x)", "y, z"))
        assert [y.tolist() for y in model.run({"x": [1.0, -2]}).values()] == [[-1, 2]] * 2


def test_an_op_with_only_a_meaning_says_what_it_lacks(write, tmp_path):
    with load_plugin(write(TWICE)):
        module = parse(
            "func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {%y = my.twice %x\nreturn %y: tensor<2xf32>}"
        )
        (y,) = nw.compile(module, "reference").run({"x": [1.0, -2]}).values()
        assert y.tolist() == [2, -4]
        for use in (nw.compile, nw.grad, lambda module: nw.save(module, tmp_path / "out.onnx")):
            with pytest.raises(nw.NetwrightError, match=r"'my\.twice'"):
                use(module)


SEVERAL = """
import numpy as np
from xdsl.dialects import math

@define_op("my.both", native=True)
class BothOp(PureOp):
    x, scale = operand(), operand(optional=True)
    axis = Axis(default=-1)
    total, grown = result(), result()
    def infer(self, x, scale=None): return x.with_shape(x.shape[: self.axis] + x.shape[self.axis + 1 :]), x
    def evaluate(self, x, scale=1): return x.sum(self.axis), np.exp(x) * scale
    def decompose(self):
        x = Term(self.x)
        return x.sum([self.axis], False).value, (x.exp() * (Term(self.scale) if self.scale else 1)).value
"""
ITS_LOWERING = """
@lowering
def lower(b, op: BothOp, x, scale=None):
    i, j = b.loops(x.shape)
    grown = x[i, j].apply(math.ExpOp)
    return b.reduce(SUM, [i], [j], x[i, j]), b.compute([i, j], grown * scale[j] if scale else grown)
"""


@pytest.mark.parametrize("rule", ["", ITS_LOWERING], ids=["parts", "lowering"])
def test_several_results_an_optional_operand_and_an_attribute(write, rule):
    with load_plugin(write(SEVERAL + rule)) as plugin:
        both = partial(nw.ops.apply, plugin.module.BothOp)
        module = nw.trace(lambda x, s: (*both(x), *both(x, s)), nw.tensor("f32", "N", 3), nw.tensor("f32", 3))
        for pipeline in ("optimize,lower", "lower{places=" + this_target() + ",host}"):
            assert_same_numbers(module, lowered := after(pipeline, reparsed(module)))
        assert native_functions(lowered) and "x.grad" in nw.compile(nw.grad(module)).signature.outputs


def test_a_pattern_may_ask_for_a_family_of_ops():
    with pytest.raises(extend.Decline, match="does not come from ReduceOp"):
        extend.producer(extend.nn.constant(1).result, extend.nn.ReduceOp)


def test_every_verb_loads_files():
    verbs = cli._argument_parser()._subparsers._group_actions[0].choices
    assert len(verbs) >= 7 and all("--load" in verb.format_help() for verb in verbs.values())
    assert "\n  the op 'rope.rotate'\n" in netwright("plugins", "--load", EXAMPLE).out
    assert "rope.rotate" not in netwright_opt("--list-plugins").out


def install(site, name, entry_points):
    (info := site / f"{name}-1.0.dist-info").mkdir()
    (info / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")
    groups = (
        f"[{group}]\n" + "".join(f"{k} = {v}\n" for k, v in items.items()) for group, items in entry_points.items()
    )
    (info / "entry_points.txt").write_text("".join(groups))


def entry_points_of(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text())["project"]["entry-points"]


def python(site, code, plugins=""):
    paths = os.pathsep.join([str(site), str(EXAMPLE.parent)])
    environment = os.environ | {"PYTHONPATH": paths, "NETWRIGHT_PLUGINS": plugins}
    return subprocess.run([sys.executable, "-c", dedent(code)], env=environment, capture_output=True, text=True)


@pytest.fixture
def site(tmp_path, write):
    install(tmp_path, "example", entry_points_of(EXAMPLE.parent))
    broken = {
        "a-exits": TWICE + "sys.exit(3)",
        "b-imports": "import netwright_rope, f_helped\npattern_pass('half')\nimport no_such_module",
        "c-syntax": "def (",
        "z-clashes": "pattern_pass('other-half')\npattern_pass('fuse-rope')",
        "f-helped": "pattern_pass('helped')\nparse_pipeline('cse')",
    }
    for name, source in broken.items():
        write(source, f"{name.replace('-', '_')}.py")
    names = {name: name.replace("-", "_") for name in broken}
    install(tmp_path, "others", {"netwright.plugins": names | {"d-gone": "gone"}})
    return tmp_path


def test_installed_plugins_are_found_and_the_broken_ones_stop_nothing(site):
    code = f"""
    import sys, netwright as nw
    print("rope.rotate" in str(nw.optimize({str(EXAMPLE.parent / "tests/fuse.mlir")!r})), "onnx" in sys.modules)
    from netwright.transforms import PASSES
    added = lambda: sorted(name for name in PASSES if not PASSES.module_of(name).startswith("netwright."))
    from netwright.dialects import dialects
    print(added(), "my" in dialects())
    from netwright.tools import cli
    print(cli.main(["plugins", "--load", {str(EXAMPLE)!r}]), added())
    """
    done = python(site, code)
    assert done.stdout.startswith("True False\n['fuse-rope', 'helped'] False\n"), done.stderr
    assert done.stdout.endswith("\n1 ['fuse-rope', 'helped']\n")
    assert "rope (example 1.0): loaded\n  the op 'rope.rotate'" in done.stdout
    assert "f-helped (others 1.0): loaded\n  the pass 'helped'\n" in done.stdout
    assert re.findall(r"warning: the plugin '(.*?)' of others 1.0 is not loaded: (?:\S*/)?(.*)", done.stderr) == [
        ("a-exits", "a_exits.py:9: it calls sys.exit(3)"),
        ("b-imports", "b_imports.py:5: ModuleNotFoundError: No module named 'no_such_module'"),
        ("c-syntax", "c_syntax.py:3: SyntaxError: invalid syntax"),
        ("d-gone", "ModuleNotFoundError: No module named 'gone'"),
        ("z-clashes", "z_clashes.py:4: netwright_rope has the pass 'fuse-rope' already"),
    ]


def test_an_onnx_file_is_enough_to_find_a_plugin_and_the_others_can_be_switched_off(site):
    code = f"import netwright as nw; print(nw.load({str(EXAMPLE.parent / 'tests/import.onnxtxt')!r}))"
    done = python(site, code, plugins="rope")
    assert ("rope.rotate" in done.stdout, done.stderr) == (True, "")


def test_a_file_names_the_plugins_that_are_not_loaded(site):
    code = (
        f"from netwright.tools import opt; opt.main([{str(EXAMPLE.parent / 'tests/fuse.mlir')!r}, '-p', 'fuse-rope'])"
    )
    error = python(site, code, plugins="none").stderr
    assert "unknown pass 'fuse-rope'" in error and "'rope' is switched off" in error and "warning" not in error


def test_without_plugins_a_start_imports_nothing_for_them(tmp_path):
    (model := tmp_path / "model.mlir").write_text("builtin.module {}")
    code = f"""
    import sys
    from importlib.metadata import entry_points
    print(bool(entry_points(group="netwright.plugins")))
    del sys.modules["importlib.metadata"]
    from netwright.tools import opt
    opt.main([{str(model)!r}, "-p", "optimize"])
    print(*sys.modules)
    """
    done = python(tmp_path, code)
    has_plugins, imported = done.stdout.startswith("True"), done.stdout.split()
    assert "netwright.transforms.optimize" in imported and "netwright.tools.universe" not in imported
    assert ("importlib.metadata" in imported) == has_plugins
