"""Folders with machine code: they need only NumPy, and refuse what this machine cannot run."""

import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from llvmlite import binding

import netwright as nw
from netwright.codegen.llvm.jit import image
from netwright.runtime.cpu_features import ARM_FEATURES, X86_FEATURES, missing_features, this_target
from netwright.runtime.cpus import CPUS, runs_here
from netwright.support.errors import OwnFault
from netwright.testing import assert_close
from tests.compiler.test_folders import (
    BROADCASTING,
    FIXTURES,
    INPUTS,
    assert_computes,
    contents,
    cut,
    expected,
    imported,  # noqa: F401
    network,
)
from tests.helpers import netwright, onnx_model
from tests.native.graphs import PLAINEST

FOREIGN = {"x86": "neon", "arm": "avx2"}[this_target()]


@pytest.fixture(scope="module")
def model():
    return nw.compile(network(), "native", cpu=PLAINEST)


@pytest.fixture
def folder(model, tmp_path):
    model.save(tmp_path / "net")
    return tmp_path / "net"


def with_only_numpy(folder, program, emulator=()):
    """What `program` prints, in a process that can import NumPy, the standard library and `folder`."""
    for part in Path(np.__file__).parents[1].glob("numpy*"):
        (folder.parent / part.name).symlink_to(part)
    start = f"import sys; sys.path.append({str(folder.parent)!r})\n"
    command = [*emulator, sys.executable, "-I", "-S", "-c", start + program]
    return subprocess.check_output(command, cwd=folder.parent, text=True, timeout=300)


ALONE = """
import multiprocessing, os, threading
os.sched_getaffinity, os.environ["OMP_NUM_THREADS"] = lambda _: range(2), "2"
import numpy as np, net

inputs = dict(np.load("inputs.npz"))
np.savez("here", **net.run(inputs))
assert threading.active_count() == net._code["native"]._threads
for method in ("fork", "spawn"):
    with multiprocessing.get_context(method).Pool(1) as pool:
        np.savez(method, **pool.apply(net.run, [inputs]))
"""


def test_it_runs_where_there_is_only_numpy_and_in_a_pool(folder, tmp_path):
    np.savez(tmp_path / "inputs.npz", **INPUTS)
    with_only_numpy(folder, ALONE)
    for name in ("here", "fork", "spawn"):
        assert_close(np.load(tmp_path / f"{name}.npz")["y"], expected(INPUTS)["y"])


def test_netwright_opens_recompiles_pickles_and_saves_it(folder):
    assert json.loads((folder / "netwright.json").read_text())["format"] == 2
    opened, before = nw.compile(folder, "native", threads=2), contents(folder)
    for each in (opened, pickle.loads(pickle.dumps(opened))):
        assert "native(" in each.source
        assert_computes(each)
    assert_computes(opened, BROADCASTING)
    opened.save(folder)
    assert contents(folder) == before


def test_the_command_runs_it_without_the_compiler(folder):
    program = f"""
import sys
sys.modules.update(xdsl=None, llvmlite=None, onnx=None)
from netwright.tools.cli import main
sys.exit(main(["run", {str(folder)!r}, "--dim", "K=0"]))
"""
    assert "y: float32[2, 7]" in subprocess.check_output([sys.executable, "-c", program], text=True)


def test_a_folder_of_format_2_still_opens():
    """Never write this fixture again. It is for AVX2, and has no graph to fall back on."""
    if not runs_here(CPUS["avx2"]) or sys.platform != "linux":
        with pytest.raises(nw.NetwrightError, match="cannot run code for avx2"):
            nw.compile(FIXTURES / "format_2")
        return
    for threads in (1, 2):
        assert_computes(nw.compile(FIXTURES / "format_2", threads=threads))


def flip(path, index):
    data = bytearray(path.read_bytes())
    data[index] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize("name", ["native.bin", "native.py"])
@pytest.mark.parametrize(
    "damage", [Path.unlink, lambda x: cut(x, -1), lambda x: cut(x, 0), lambda x: flip(x, 30), lambda x: flip(x, -99)]
)
def test_damaged_code_is_refused(folder, imported, name, damage):  # noqa: F811
    damage(folder / name)
    for open in (nw.compile, imported):
        with pytest.raises(Exception, match=r"native\.(bin|py): .*(is damaged|No such file)") as error:
            open(folder)
        assert error.typename == "NetwrightError"


def test_a_damaged_pickle_is_refused(model, folder):
    data, code = pickle.dumps(model), (folder / "native.bin").read_bytes()
    with pytest.raises(nw.NetwrightError, match="is damaged"):
        pickle.loads(data.replace(code, code[:-99] + bytes(99)))


def test_code_for_another_machine_is_written_and_refused_or_replaced(tmp_path, imported):  # noqa: F811
    onnx.save(network(), source := tmp_path / "net.onnx")
    assert netwright("compile", source, "-o", tmp_path / "kept", "--backend", "native", "--cpu", FOREIGN).status == 0
    with pytest.raises(Exception, match=f"cannot run code for {FOREIGN}: it is"):
        imported(tmp_path / "kept")
    assert_computes(replaced := nw.compile(tmp_path / "kept"))
    assert "native(" in replaced.source
    foreign = nw.compile(onnx_model("float[9] x", "y = Exp(x)"), "native", cpu=FOREIGN, cross_compile=True)
    foreign.save(tmp_path / "bare")
    for use in (lambda: nw.compile(tmp_path / "bare"), lambda: foreign.run({"x": np.ones(9, np.float32)})):
        with pytest.raises(nw.NetwrightError, match=f"cannot run code for {FOREIGN}"):
            use()


def test_a_numpy_folder_is_not_taken_for_a_native_one():
    with pytest.raises(nw.NetwrightError, match="holds no native code"):
        nw.compile(FIXTURES / "format_1", "native")


@pytest.mark.exhaustive
@pytest.mark.skipif(this_target() != "x86" or not shutil.which("qemu-x86_64"), reason="it emulates this Python")
@pytest.mark.parametrize(("cpu", "lacks"), [("Nehalem", "avx2, fma"), ("Haswell,-xsave", "avx2, fma")])
def test_an_old_cpu_is_told_what_it_lacks(folder, cpu, lacks):
    program = "try: import net\nexcept Exception as error: print(error)"
    assert f"avx2: its CPU lacks {lacks}" in with_only_numpy(folder, program, ["qemu-x86_64", "-cpu", cpu])


def test_every_feature_can_be_detected_and_llvm_agrees():
    tables, here = {"x86": X86_FEATURES, "arm": ARM_FEATURES}, binding.get_host_cpu_features()
    assert [name for cpu in CPUS.values() for name in cpu.features if name not in tables[cpu.target]] == []
    names = [name for name in tables[this_target()] if name in here]
    assert missing_features([*names, "unheard-of"]) == [*(name for name in names if not here[name]), "unheard-of"]


def test_the_linker_refuses_a_variable():
    with pytest.raises(OwnFault, match="no variables"):
        image("@count = global i64 1", CPUS[PLAINEST])
