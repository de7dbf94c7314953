"""Every flag of `netwright-opt` and `netwright`."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import pytest
from xdsl.passes import ModulePass
from xdsl.utils.exceptions import ShrinkException
from xdsl.xdsl_opt_main import xDSLOptMain

import netwright as nw
from netwright.rewrite import pass_registry as registry
from netwright.testing import assert_close
from tests.helpers import BACKENDS, netwright, netwright_opt, normal, onnx_model, op_names, parse

GOOD = """func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %dead = nn.exp %x
  %y = nn.softmax %x {axis = 0}
  return %y : tensor<2xf32>
}
"""
INVALID = GOOD.replace("nn.exp %x", "nn.exp %x : tensor<3xf32>")
MODEL = onnx_model("float[N,3] x, float[3] b", "y = Add(x, b) file = Neg(x)", "y, file")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(MODEL, "model.onnx")


def output(*arguments, stdin=GOOD):
    status, out, err = netwright_opt(*arguments, stdin=stdin)
    assert (status, err) == (0, "")
    return out


def test_takes_every_flag_of_xdsl_opt(capsys):
    with pytest.raises(SystemExit):
        xDSLOptMain(args=["--help"])
    theirs, ours = (
        set(re.findall(r"(?m)(?:^  |, )(--?[a-z][a-z-]*)", text))
        for text in (capsys.readouterr().out, output("--help"))
    )
    assert "--split-input-file" in theirs
    assert theirs <= ours


def test_version():
    assert output("--version") == f"netwright-opt {nw.__version__}\n"
    assert netwright("--version") == (0, f"netwright {nw.__version__}\n", "")


def test_list_passes():
    listed = re.findall(r"(?m)^([a-z0-9-]+)(?:\{.*\})? +[A-Z`].*\.$", output("--list-passes"))
    assert listed == list(registry.PASSES)


def test_standard_streams_and_files():
    Path("a.mlir").write_bytes(b"\xef\xbb\xbf" + GOOD.replace("\n", "\r\n").encode())
    assert output() == output("-") == output("a.mlir", "-o", "-") == output("-t", "mlir")
    assert "nn.exp" in output()
    assert output("-p", "dce", "-o", "b.mlir") == ""
    assert "nn.exp" not in output("b.mlir")


def test_frontend():
    Path("model.bin").write_bytes(MODEL.SerializeToString())
    expected = output("model.onnx")
    assert output("model.bin", "-f", "onnx") == output("-f", "onnx", stdin=MODEL.SerializeToString()) == expected
    assert output("-f", "onnxtxt", stdin=onnx.printer.to_text(MODEL)) == expected


def test_numpy_target_is_the_source_that_runs():
    assert output("model.onnx", "-t", "numpy", "-o", "model.py") == ""
    assert Path("model.py").read_text() == nw.compile("model.onnx").source


def test_target_of_xdsl():
    assert "li a0, 5" in output("-t", "riscv-asm", stdin="%0 = rv32.li 5 : !riscv.reg<a0>")
    status, _, err = netwright_opt("-t", "riscv-asm", stdin=GOOD)
    assert (status, err.count("\n")) == (1, 1)
    assert "the target 'riscv-asm' cannot print this module" in err


@pytest.mark.parametrize(
    ("flags", "text"),
    [
        ("--print-op-generic", '"nn.softmax"(%x) <{axis = 0 : i64}>'),
        ("--print-op-generic --print-no-properties", '"nn.softmax"(%x) {axis = 0 : i64}'),
        ("--print-debuginfo", 'loc("<stdin>":3:3)'),
        ("--print-between-passes", "// IR after cse:\nbuiltin.module"),
        ("--time-passes", "// Pass dce took "),
    ],
)
def test_printing(flags, text):
    printed = output("-p", "cse,dce", *flags.split())
    assert text in printed
    assert text not in output("-p", "cse,dce")
    assert "nn.softmax" in op_names(parse(printed))


def test_syntax_highlight():
    coloured = output("--syntax-highlight")
    assert coloured != output() == re.sub(r"\x1b\[[0-9;]*m", "", coloured)


@pytest.mark.parametrize(
    ("flag", "text", "printed"),
    [
        ("--disable-verify", INVALID, "nn.exp %x : tensor<3xf32>"),
        ("--allow-unregistered-dialect", '"my.op"() : () -> ()', '"my.op"()'),
        ("--parsing-diagnostics", "func.func !", "<stdin>:1:"),
    ],
)
def test_leniency(flag, text, printed):
    assert netwright_opt(stdin=text).status == 1
    assert printed in output(flag, stdin=text)


def test_no_implicit_module():
    assert netwright_opt("--no-implicit-module", stdin=GOOD).status == 1
    assert output("--no-implicit-module", stdin=f"module {{ {GOOD} }}") == output()


def test_split_input_file():
    assert output("--split-input-file", stdin=f"{GOOD}// -----\n{GOOD}") == f"{output()}// -----\n{output()}"
    status, _, err = netwright_opt("--split-input-file", stdin="// -----\n".join([INVALID, GOOD, INVALID]))
    assert (status, re.findall(r"<stdin>:(\d+):3: error", err)) == (1, ["2", "14"])


def test_shrink(monkeypatch):
    @dataclass(frozen=True)
    class Interesting(ModulePass):
        name = "interesting"

        def apply(self, ctx, op):
            raise ShrinkException

    assert netwright_opt("--shrink", "-p", "dce", stdin=GOOD).status == 1
    monkeypatch.setattr(registry, "pass_named", lambda name: Interesting)
    assert netwright_opt("--shrink", "-p", "interesting", stdin=GOOD).status == 0


def annotated(text, comments):
    return "\n".join(f"{line} // {comments.get(number, '')}" for number, line in enumerate(text.splitlines(), 1))


@pytest.mark.parametrize(
    "comments",
    [
        {2: "expected-error {{the result is tensor<2xf32>}}"},
        {1: "expected-error @+1 {{the result}}"},
        {4: "expected-error@-2 {{the result}}"},
        {1: "expected-error @below {{the result}}"},
        {3: "expected-error @above {{the result}}"},
        {2: "expected-error-re {{is {{.*}}, not tensor<{{[0-9]}}xf32>}}"},
    ],
    ids=str,
)
def test_verify_diagnostics_passes(comments):
    output("--verify-diagnostics", stdin=annotated(INVALID, comments))


UNEXPECTED, UNMET = "2:3: error: unexpected error: 'nn.exp'", "was not produced"


@pytest.mark.parametrize(
    ("text", "comments", "problems"),
    [
        (GOOD, {2: "expected-error {{the result}}"}, [UNMET]),
        (INVALID, {}, [UNEXPECTED]),
        (INVALID, {3: "expected-error {{the result}}"}, [UNEXPECTED, UNMET]),
        (INVALID, {2: "expected-error {{another cause}}"}, [UNEXPECTED, UNMET]),
        (INVALID, {2: "expected-error {{the .* is}}"}, [UNEXPECTED, UNMET]),
        (INVALID, {2: "expected-warning {{the result}}"}, [UNEXPECTED, UNMET]),
        (INVALID, {1: "expected-error @+1 {{result}}", 2: "expected-error {{result}}"}, [UNMET]),
        (INVALID, {2: "expected-error the result"}, ["write an expectation as"]),
        (INVALID, {2: "expected-error-re {{a {{(}}}}"}, ["bad regular expression"]),
    ],
    ids=["missing", "unexpected", "misplaced", "different", "no regex", "kind", "twice", "malformed", "bad regex"],
)
def test_verify_diagnostics_fails(text, comments, problems):
    status, _, err = netwright_opt("--verify-diagnostics", stdin=annotated(text, comments))
    assert status == 1
    for line, problem in zip(err.splitlines(), problems, strict=True):
        assert problem in line


def test_verify_diagnostics_in_onnx_text():
    text = '<ir_version: 8, opset_import: ["" : 17]>\ng (float x) => (y) { y = Neg(x) }\n# expected-error {{cause}}\n'
    status, _, err = netwright_opt("-f", "onnxtxt", "--verify-diagnostics", stdin=text)
    assert status == 1
    assert UNMET in err


@pytest.mark.parametrize("backend", BACKENDS)
def test_run_with_files(backend):
    x, b = normal(4, 3), normal(3)
    np.save("x=1.npy", x)
    np.savez("more.npz", b=b, other=x)
    arguments = f"run model.onnx --input x=x=1.npy --input b=more.npz --backend {backend} --threads 1 -o out.npz"
    assert netwright(*arguments.split()) == (0, "y: float32[4, 3]\nfile: float32[4, 3]\n", "")
    with np.load("out.npz") as saved:
        assert saved.files == ["y", "file"]
        assert_close(saved["y"], x + b)
        assert_close(saved["file"], -x)


def test_run_makes_up_seeded_inputs_and_says_so():
    first, again, other = (netwright("run", "model.onnx", "--dim", "N=5", *seed) for seed in ([], [], ["--seed", 1]))
    assert first == again
    assert first.out.startswith("y: float32[5, 3]\n[[")
    assert first.out != other.out
    assert other.err.splitlines() == [
        "note: input 'x' is random: float32[5, 3], seed 1",
        "note: input 'b' is random: float32[3], seed 1",
    ]


def test_run_takes_an_entry_and_standard_input():
    np.save("x.npy", np.float32([1, 1]))
    text = GOOD + GOOD.replace("main", "other").replace("softmax %x {axis = 0}", "neg %x")
    assert netwright("run", "-", "--input", "x=x.npy", stdin=text).out.endswith("[0.5, 0.5]\n")
    assert netwright("run", "-", "--input", "x=x.npy", "--entry", "other", stdin=text).out.endswith("[-1., -1.]\n")


def test_optimize():
    status, out, err = netwright("optimize", "-", "-o", "out.mlir", stdin=GOOD)
    assert (status, err) == (0, "")
    assert "nn.softmax" in out
    assert "the results agree" in out
    assert op_names(nw.load("out.mlir"))[2:-1] == ["nn.softmax"]
