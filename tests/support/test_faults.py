"""How a command ends when it does not end well: our faults, a user's, signals, and the lack of memory or disk."""

import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import pytest

import netwright as nw
from netwright.support import memory
from netwright.tools import reproducer
from tests.helpers import netwright, netwright_opt, normal, onnx_model

SCRIPTS = Path(sys.executable).parent
FAULT = """
from netwright.transforms import pass_named
pass_named("cse").apply = len  # Our own call of it fails, with no frame from this file.
"""
PASSES = """from xdsl.passes import ModulePass

def helper(op):
    return [][len(op.regions)]

class Crashes(ModulePass):
    name = "mine-crashes"

    def apply(self, ctx, op):
        helper(op)

class Misdeclared(ModulePass):
    name = "mine-misdeclared"

    def apply(self):
        pass
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for name in ("my wörk", "temporary"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "my wörk")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    monkeypatch.setenv("TMPDIR", tempfile.tempdir)
    monkeypatch.setenv("PATH", f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    monkeypatch.delenv("NETWRIGHT_TRACEBACK", raising=False)
    nw.save(onnx_model("float[N,99] x", "y = Add(x, w)", w=normal(99)), "m.mlir")


def process(*command, **keywords):
    return subprocess.run(command, **{"stdout": subprocess.PIPE} | keywords, stderr=subprocess.PIPE, text=True)


@pytest.fixture
def fault(monkeypatch):
    from netwright.transforms import pass_named

    monkeypatch.setattr(pass_named("cse"), "apply", pass_named("cse").apply)  # So that it is restored.
    Path("fault.py").write_text(FAULT)


def reproducer_of(outcome):
    first, second = outcome.err.splitlines()
    assert outcome.status == 70
    assert first.startswith("error: this is a fault in Netwright, not in your input: TypeError: len()")
    assert first.endswith("in pass 'cse'")
    return Path(re.fullmatch(r"note: please report it with (.*), which reproduces it.*", second)[1])


def assert_reproduces(folder):
    again = process(folder / "reproduce.sh")
    assert "Traceback" in again.stderr and "TypeError: len()" in again.stderr, again.stderr


def test_our_fault_writes_a_reproducer_that_needs_nothing_else(fault, tmp_path):
    Path("m.mlir").write_text(Path("m.mlir").read_text().replace('nw.name = "x"', 'nw.name = "/x"'))
    Path("links").mkdir()
    os.symlink("../m.mlir", "links/it's.mlir")
    np.save("x.npy", normal(2, 99))
    options = ["--load", "fault.py", "-p", "cse", "--verify-numerics", "--input", f"/x={Path('x.npy').absolute()}"]
    folder = reproducer_of(netwright_opt(Path("links/it's.mlir").absolute(), *options, "-o", tmp_path / "out.mlir"))
    report = (folder / "report.txt").read_text()
    for part in ("-p cse", f"netwright {nw.__version__}", f"numpy {np.__version__}", "Traceback", "manager.py"):
        assert part in report
    os.chdir(tmp_path)
    shutil.rmtree("my wörk")
    assert_reproduces(moved := folder.rename(tmp_path / "elsewhere"))
    # With the fault mended, the output stays in the reproducer.
    next(moved.rglob("fault.py")).write_text("")
    assert process(moved / "reproduce.sh").returncode == 0
    assert [path.is_relative_to(moved) for path in tmp_path.rglob("out.mlir")] == [True]


def test_a_reproducer_keeps_standard_input_and_links_large_files(fault, monkeypatch):
    Path("m.safetensors").write_bytes(data := Path("m.safetensors").read_bytes())
    monkeypatch.setattr(reproducer, "MOST_BYTES", len(data))
    folder = reproducer_of(netwright_opt("m.mlir", "--load", "fault.py", "-p", "cse"))
    assert next(folder.rglob("m.safetensors")).is_symlink()
    assert_reproduces(folder)
    text = "func.func @main() { return }"
    assert_reproduces(reproducer_of(netwright_opt("--load", "fault.py", "-p", "cse", stdin=text)))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("mine-crashes", r"mine.py:4: error: IndexError: list index .*\nnote: called from mine.py:10\n"),
        ("mine-misdeclared", r"mine.py:15: error: TypeError: .*apply\(\) takes 1 positional argument.*\n"),
    ],
)
def test_a_fault_in_a_loaded_pass_is_the_users(name, message, monkeypatch):
    Path("mine.py").write_text(PASSES)
    status, _, err = netwright_opt("m.mlir", "--load", "mine.py", "-p", name)
    err = err.replace(f"{Path.cwd()}/", "")
    assert re.fullmatch(message + "note: this is a fault in a plugin or a loaded file, not in Netwright.*\n", err)
    assert (status, os.listdir(tempfile.tempdir)) == (1, [])
    monkeypatch.setenv("NETWRIGHT_TRACEBACK", "1")
    with pytest.raises((IndexError, TypeError)):
        netwright_opt("m.mlir", "--load", "mine.py", "-p", name)


@pytest.mark.parametrize(
    ("number", "event", "detail"),
    [(signal.SIGINT, "import", "xdsl.ir"), (signal.SIGINT, "os.chmod", ""), (signal.SIGTERM, "os.chmod", "")],
)
def test_a_signal_ends_the_command_quietly_and_leaves_nothing(number, event, detail):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    code = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(lambda name, values: name == {event!r} and {detail!r} in str(values) and signal.raise_signal({number}))
from netwright.tools.launch import netwright_opt
netwright_opt()"""
    stopped = process(sys.executable, "-c", code, "m.mlir", "-p", "lower", "-o", "m.mlir")
    assert (stopped.returncode, stopped.stderr) == (-number, "")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="no /dev/full")
@pytest.mark.parametrize("argument", ["m.mlir", "--version"])
def test_a_full_disk(argument):
    with open("/dev/full", "w") as full:
        failed = process("netwright-opt", argument, stdout=full)
    assert (failed.returncode, failed.stderr) == (
        1,
        "<stdout>: error: cannot write the file: No space left on device\n",
    )
    status, _, err = netwright("run", "m.mlir", "-o", "/dev/full")
    assert (status, err.splitlines()[-1]) == (1, "/dev/full: error: cannot write the file: No space left on device")


def test_closed_streams_and_a_narrow_encoding():
    model = onnx_model("float x", "y = Neg(x)")
    model.graph.output[0].name = model.graph.node[0].output[0] = "é"
    onnx.save(model, "a.onnx")
    ended = process("sh", "-c", "PYTHONIOENCODING=ascii netwright run a.onnx <&- 2>&-")
    assert (ended.returncode, ended.stdout.splitlines()[0]) == (0, "\\xe9: float32[]")


def test_a_reader_that_has_gone_is_no_error():
    reader, writer = os.pipe()
    os.close(reader)
    ended = process("netwright-opt", "m.mlir", stdout=writer)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (141, "")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux grants memory that it lacks")
def test_a_command_cannot_allocate_more_than_is_free():
    Path("limit.py").write_text("import resource; print(resource.getrlimit(resource.RLIMIT_DATA)[0])")
    limit = int(process("netwright-opt", "m.mlir", "--load", "limit.py").stdout.splitlines()[0])
    assert limit != resource.RLIM_INFINITY


@pytest.fixture
def system(tmp_path, monkeypatch):
    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    monkeypatch.setattr(memory, "_ROOT", tmp_path)
    write({"proc/meminfo": "MemTotal: 900000 kB\nMemAvailable:  97000 kB\nSwapFree: 0 kB\n", "proc/self/cgroup": ""})
    return write


@pytest.mark.parametrize(
    ("line", "limit"), [("0::/a/b", "a/memory.max"), ("4:memory:/a/b", "memory/a/memory.limit_in_bytes")]
)
def test_the_limit_of_a_container_counts(system, line, limit):
    assert memory.available_memory() == 97000 * 1024
    system({f"sys/fs/cgroup/{limit}": "5000", "sys/fs/cgroup/a/b/memory.max": "max", "proc/self/cgroup": line})
    assert memory.available_memory() == 5000


SIDE = 8000
"""Its square, in f32, is more than the `system` has free, and little enough to be granted."""


@pytest.mark.parametrize("backend", ["numpy", "reference"])
@pytest.mark.parametrize(
    ("inputs", "nodes", "options"),
    [
        ("float[N,1] x", "t = Transpose(x) y = Add(x, t)", f"--dim N={SIDE}"),
        ("float[N,1] x", "t = Transpose(x) p = MatMul(x, t) y = MatMul(p, x)", f"--dim N={SIDE}"),
        ("float[1] x", "c = ConstantOfShape(shape) y = Add(c, x)", ""),
    ],
    ids=["output", "arena", "constant"],
)
def test_what_the_system_would_grant_but_lacks_is_refused(system, backend, inputs, nodes, options):
    onnx.save(onnx_model(inputs, nodes, shape=[SIDE, SIDE]), "a.onnx")
    status, _, err = netwright("run", "a.onnx", "--backend", backend, *options.split())
    assert status == 1
    assert re.search(r"more memory than there is: .* takes 0.3 GB", err)
