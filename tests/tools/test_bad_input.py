"""Bad input gets one message with the place and the cause, and no output file is touched."""

import random
import re
from pathlib import Path

import numpy as np
import onnx
import pytest

import netwright as nw
from netwright.text.printer import module_text
from tests.helpers import after, netwright, netwright_opt, normal, onnx_model

HEADER = '<ir_version: 8, opset_import: ["" : 17]>\n'
TEXT = f"""{HEADER}g (float[N,2,4] x) => (float[N,2,3] y) <float[2,2,2] w = {{1, 2, 3, 4, 5, 6, 7, 8.5e-1}}> {{
  c = Conv<strides = [1], auto_pad = "VALID">(x, w)
  y = Softmax<axis = -1>(c)
}}"""
MODEL = onnx.parser.parse_model(TEXT)
COMMANDS = {
    "opt": lambda file: netwright_opt(file, "-o", "out.mlir"),
    "optimize": lambda file: netwright("optimize", file, "-o", "out.mlir"),
    "run": lambda file: netwright("run", file, "-o", "out.npz"),
    "compile": lambda file: netwright("compile", file, "-o", "out"),
    "reduce": lambda file: netwright("reduce", file, "-o", "out.mlir"),
    "equal": lambda file: netwright("equal", "good.onnx", file),
    "bench": lambda file: netwright("bench", file),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("out.mlir", "out.npz"):
        Path(name).write_text("precious")
    onnx.save(MODEL, "good.onnx")


def assert_refused(outcome, pattern):
    errors = [line for line in outcome.err.splitlines() if not line.startswith("note: ")]
    assert (outcome.status, outcome.out, len(errors)) == (1, "", 1), outcome
    assert re.match(pattern, errors[0]), errors[0]
    assert Path("out.mlir").read_text() == Path("out.npz").read_text() == "precious"
    assert not list(Path().glob(".*"))


def mlir(body):
    header = "func.func @main(%x: tensor<2xf32>, %z: tensor<3xf32>) -> tensor<2xf32>"
    return f"{header} {{\n  {body}\n  return %y : tensor<2xf32>\n}}"


def onnxtxt(body):
    return f"{HEADER}g (float[2] x, float[3] z) => (float[2] y) {{\n  {body}\n}}"


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        *((f"a.{suffix}", None, ": error: cannot read the file: No such file") for suffix in ("onnx", "mlir")),
        *((f"a.{suffix}", "", ": error: the file is empty") for suffix in ("onnx", "onnxtxt", "mlir")),
        ("a.pt", "data", ": error: the file's suffix must be"),
        ("a.onnx", "version https://git-lfs.github.com/spec/v1", ": error: this is a Git LFS pointer"),
        ("a.onnx", bytes(99), ": error: .*not an ONNX model"),
        ("a.onnx", "<html>Not found</html>", ": error: .*not an ONNX model"),
        ("a.mlir", b"\xff\xfe", ": error: the file is not UTF-8"),
        ("a.mlir", mlir("%y = nn.add %x %x"), r":2:\d+: error: "),
        ("a.mlir", mlir("%y = nn.add %x, %z"), r":2:3: error: 'nn.add': the shapes \[2\] and \[3\] do not broadcast"),
        ("a.mlir", mlir("%y = nn.neg %z : tensor<2xf32>"), ":2:3: error: 'nn.neg': the result is tensor<3xf32>"),
        ("a.mlir", mlir("%y = nn.frobnicate %x"), r":2:\d+: error: .*nn.frobnicate"),
        ("a.mlir", mlir("%y = nn.neg %w"), ":2:15: error: %w is not defined"),
        ("a.mlir", mlir("%y = nn.softmax %x {axes = 0}"), ":2:3: error: .*unknown attribute 'axes'"),
        ("a.onnxtxt", onnxtxt("y = Add(x x)"), r":3:\d+: error: .*[Ee]xpected"),
        ("a.onnxtxt", onnxtxt("y = Add(x, z)"), r": node 'y' \(Add\): error: .*\[2\] and \[3\] do not broadcast"),
        ("a.onnxtxt", onnxtxt("w = Neg(x)"), ": error: the output 'y' is never defined"),
        ("a.onnxtxt", TEXT.replace("17", "999"), ": error: opset 999 is not supported"),
        ("a.onnxtxt", TEXT.replace("7, 8.5e-1", "7"), r".*tensor 'w': it has 7 elements, but the shape .* has 8"),
        ("a.onnxtxt", TEXT.replace("ir_version: 8", "ir_version: 99"), ": error: .*99"),
        ("a.onnxtxt", onnxtxt("y = Neg(w) w = Neg(y)"), ": node 'y': error: the node depends on a cycle"),
        ("a.onnxtxt", onnxtxt("y = Neg(x) y = Abs(x)"), ": node 'y': error: the value 'y' is defined twice"),
        ("a.mlir", mlir("%y = nn.constant 1.0 : tensor<1000000x1000000xf32>"), r":\d+:\d+: error: .* at most .* bytes"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_bad_model(command, file, content, message):
    if content is not None:
        Path(file).write_bytes(content if isinstance(content, bytes) else content.encode())
    assert_refused(COMMANDS[command](file), re.escape(file) + message)


@pytest.mark.parametrize(
    ("entries", "data", "message"),
    [
        (None, bytes(28), r"it has 28 bytes, but float32\[2, 2, 2\] takes 32"),
        ({"length": "36"}, bytes(36), r"it has 36 bytes, but float32\[2, 2, 2\] takes 32"),
        ({"length": "32", "offset": "8"}, bytes(32), "w.data: the file is cut off: it has 32 bytes, not 40"),
        ({"offset": "-1"}, bytes(32), "its offset is '-1'"),
        ({"length": "32"}, b"version https://git-lfs.github.com/spec/v1", "w.data: this is a Git LFS pointer"),
    ],
)
def test_bad_tensor_data(entries, data, message):
    model = onnx.load("good.onnx")
    (tensor := model.graph.initializer[0]).ClearField("float_data")
    if entries is None:
        tensor.raw_data = data
    else:
        tensor.data_location = tensor.EXTERNAL
        for key, value in ({"location": "w.data"} | entries).items():
            tensor.external_data.add(key=key, value=value)
        Path("w.data").write_bytes(data)
    Path("a.onnx").write_bytes(model.SerializeToString())
    assert_refused(COMMANDS["run"]("a.onnx"), f"a.onnx: .*cannot read the data of tensor 'w': {message}")


FILES = {
    "a.onnx": lambda: MODEL.SerializeToString(),
    "a.onnxtxt": TEXT.encode,
    "a.mlir": lambda: module_text(nw.load(MODEL)).strip().encode(),
    "lowered.mlir": lambda: module_text(after("lower", MODEL)).strip().encode(),
}


@pytest.mark.parametrize("file", FILES)
def test_cut_off_model(file):
    data = FILES[file]()
    for length in [*range(1, len(data), len(data) // (40 if "lowered" in file else 150) or 1), len(data) - 1]:
        Path(file).write_bytes(data[:length])
        assert_refused(COMMANDS["opt"](file), rf"{file}(:\d+:\d+)?: error: \S")


@pytest.mark.parametrize("file", ["a.onnx", "a.onnxtxt", "a.mlir"])
def test_damaged_model_never_gives_a_traceback(file):
    data, rng, refusals = FILES[file](), random.Random(0), 0
    for _ in range(150):
        damaged = bytearray(data)
        damaged[rng.randrange(len(data))] = rng.choice([*data, 0, 200])
        Path(file).write_bytes(damaged)
        outcome = netwright_opt(file)
        if outcome.status:
            assert outcome.status == 1 and outcome.err.startswith(file), damaged
            refusals += 1
    assert refusals > 50


@pytest.mark.parametrize(
    ("pipeline", "message"),
    [
        ("fuse-fcc", "unknown pass 'fuse-fcc'; did you mean 'fuse-fc'"),
        ("cse{depth=1}", "bad options for the pass 'cse'.*depth"),
        ("cse{", "cannot read the pipeline"),
        ("cse,,dce", "cannot read the pipeline"),
        ('cse{a="b', "cannot read the pipeline"),
    ],
)
def test_bad_pipeline(pipeline, message):
    assert_refused(netwright_opt("good.onnx", "-p", pipeline, "-o", "out.mlir"), f"error: {message}")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--input x=none.npy", "none.npy: error: cannot read the file"),
        ("--input x=good.onnx", "good.onnx: error: .*not a .npy"),
        ("--input x=wide.npy", r".*input 'x': error: expected the shape \[N, 2, 4\], but got \[1, 2, 5\]"),
        ("--input x=double.npy", ".*input 'x': error: expected float32 elements, but got float64"),
        ("--input x=objects.npy", "objects.npy: error: .*of numbers"),
        ("--input x=vast.npy", "vast.npy: error: the file is cut off"),
        ("--input x=pointer.npy", "pointer.npy: error: this is a Git LFS pointer"),
        ("--input x=two.npz", "two.npz: error: unknown array 'x'; the choices are: 'a', 'b'"),
        ("--input q=x.npy", "good.onnx: error: unknown input 'q'; the choices are: 'x'"),
        ("--dim M=2", "good.onnx: error: unknown size 'M'; the choices are: 'N'"),
        ("--dim N=2 --input x=x.npy", "good.onnx: error: the size 'N' is set to 2, but the given inputs make it 1"),
        (f"--dim N={10**19}", ".*input 'x': error: .*too large"),
        ("--entry other", "good.onnx: error: unknown entry function 'other'"),
    ],
)
def test_bad_arrays(arguments, message):
    np.save("x.npy", normal(1, 2, 4))
    np.save("wide.npy", normal(1, 2, 5))
    np.save("double.npy", np.zeros((1, 2, 4)))
    np.save("objects.npy", np.array([None]))
    with open("vast.npy", "wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (10**12, 2, 4)})
    Path("pointer.npy").write_text("version https://git-lfs.github.com/spec/v1")
    np.savez("two.npz", a=1, b=2)
    assert_refused(netwright("run", "good.onnx", *arguments.split(), "-o", "out.npz"), message)


@pytest.mark.parametrize(("file", "save"), [("x.npy", np.save), ("x.npz", np.savez), ("x.npz", np.savez_compressed)])
def test_cut_off_or_damaged_array(file, save):
    save(file, normal(1, 2, 4))
    data = Path(file).read_bytes()
    cuts = [data[:length] for length in range(0, len(data), 9)]
    holes = [data[:start] + b"(" * 4 + data[start + 4 :] for start in range(60, 120, 5)]
    for damaged in cuts + holes:
        Path(file).write_bytes(damaged)
        assert_refused(netwright("run", "good.onnx", "--input", f"x={file}", "-o", "out.npz"), f"{file}: error: ")


@pytest.mark.parametrize("backend", ["numpy", "reference"])
def test_index_out_of_range(backend):
    onnx.save(onnx_model("float[3] x, int64[1] i", "y = Gather(x, i)"), "a.onnx")
    np.save("i.npy", [3])
    outcome = netwright("run", "a.onnx", "--input", "i=i.npy", "--backend", backend, "-o", "out.npz")
    assert_refused(outcome, ".*node 'y': error: index 3 is out of range for an axis of size 3")


@pytest.mark.parametrize(
    "output", ["nowhere/out.mlir", "folder.mlir", "out.mlir/inner.mlir", "x" * 300 + ".mlir"], ids=len
)
def test_output_cannot_be_written(output):
    Path("folder.mlir").mkdir()
    for outcome in (netwright_opt("good.onnx", "-o", output), netwright("run", "good.onnx", "-o", output)):
        assert_refused(outcome, f"{output}: error: cannot write the file")


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        (netwright_opt, "good.onnx --frobnicate"),
        (netwright_opt, "good.onnx -t fortran"),
        (netwright_opt, "good.onnx -f fortran"),
        (netwright_opt, "good.onnx -p"),
        (netwright, ""),
        (netwright, "frobnicate"),
        (netwright, "run"),
        (netwright, "optimize good.onnx"),
        *(
            (netwright, f"run good.onnx {option}")
            for option in ("--input x", "--dim N", "--dim N=-1", "--backend cuda", "--threads 0", "--seed x")
        ),
        (netwright, "run good.onnx --dim N=1 --dim N=2"),
        (netwright, "run good.onnx --input x=a.npy --input x=b.npy"),
    ],
)
def test_wrong_usage(command, arguments):
    status, out, err = command(*arguments.split())
    assert (status, out, err.count("error: ")) == (2, "", 1)
    assert err.startswith("usage: ")


@pytest.mark.parametrize(
    ("command", "content", "message"),
    [
        ("run", onnxtxt("y = my.Frobnicate(x)"), "node 'y': error: unsupported op: my.Frobnicate"),
        ("run", TEXT.replace("float[N,2,4]", "float[]"), "input 'x': error: the input has no shape, so give an array"),
    ],
)
def test_model_that_one_command_cannot_take(command, content, message):
    Path("a.onnxtxt").write_text(content.replace('"" : 17', '"" : 17, "my" : 1'))
    assert_refused(COMMANDS[command]("a.onnxtxt"), message)
