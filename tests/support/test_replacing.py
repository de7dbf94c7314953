"""However a save ends, the output is a whole old one or a whole new one."""

import errno
import os
import shutil
import stat
import sys
import threading
from contextlib import contextmanager, suppress
from functools import partial
from io import BytesIO, StringIO
from itertools import count
from pathlib import Path

import numpy as np
import onnx
import pytest

import netwright as nw
from netwright.formats.onnx.exporter import files
from netwright.support import outputs
from netwright.testing import assert_close
from tests.helpers import netwright, netwright_opt, normal, onnx_model

X = normal(2, 30)
STEPS = {"open", "mkdir", "write", "writelines", "chmod", "replace", "rename", "unlink", "rmdir"}


def network(version):
    """Text of one version with weights of the other computes what neither does."""
    return onnx_model("float[N,30] x", f"p = MatMul(x, w) y = {['Neg', 'Abs'][version]}(p)", w=weights(version))


def weights(version):
    return normal(30, 20, seed=version)


def version_of(path):
    y = nw.compile(path, "numpy" if path.is_dir() else "reference").run({"x": X})["y"]
    (version,) = (v for v, f in enumerate([np.negative, np.abs]) if np.allclose(y, f(X @ weights(v)), atol=1e-4))
    return version


def listing(folder="."):
    return sorted(os.listdir(folder))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setattr(files, "LARGEST_MESSAGE", 2000)
    monkeypatch.setattr(os, "fsync", id)  # These tests save hundreds of times, and the power stays on.


@pytest.fixture(scope="module")
def save():
    modules = [nw.load(network(version)) for version in range(2)]
    models = [nw.compile(module) for module in modules]
    return lambda version, path: nw.save(modules[version], path) if path.suffix else models[version].save(path)


@contextmanager
def before_each_step(action, steps=STEPS):
    """A step is a call that may change the file system."""

    def watch(frame, event, function):
        if event == "c_call" and function.__name__ in steps and not isinstance(function.__self__, StringIO):
            action()

    sys.setprofile(watch)
    try:
        yield
    finally:
        sys.setprofile(None)


def state():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and str(path)[0] != "."}


OUTPUTS = {"m.mlir": ["m.mlir", "m.safetensors"], "m.onnx": ["m.onnx", "m.onnx.data"], "m": ["m"]}


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_kill_at_any_step_leaves_a_model_with_its_own_weights(name, save, tmp_path):
    def remains(copies=[], states=[]):  # noqa: B006
        if state() not in states:
            states.append(state())
            copies.append(shutil.copytree(".", tmp_path / f"kill{len(copies)}"))
        return copies

    save(0, Path(name))
    with before_each_step(remains):
        save(1, Path(name))
    versions = [version_of(copy / name) for copy in remains()]
    assert (versions, set(versions)) == (sorted(versions), {0, 1})
    assert listing() == OUTPUTS[name]
    for copy in remains():
        # Nor may a second kill, on what the first has left, part the model from its weights.
        os.chdir(copy)
        seen = []
        with before_each_step(lambda seen=seen: state() in seen or (seen.append(state()), version_of(Path(name)))):
            save(0, Path(name))
        assert (version_of(Path(name)), [x for x in listing() if x[0] != "."]) == (0, OUTPUTS[name])


def test_a_model_whose_weights_are_lost_never_gets_those_of_a_later_save(save):
    def check():
        with suppress(nw.NetwrightError):
            version_of(Path("m.onnx"))

    save(0, Path("m.onnx"))
    shutil.copy("m.onnx", "copy.onnx")
    os.unlink("m.onnx.data")
    save(1, Path("m.onnx"))
    assert listing() == ["copy.onnx", "m.onnx", "m.onnx.2.data"]
    os.unlink("m.onnx.2.data")
    with before_each_step(check, {"replace"}):
        save(0, Path("m.onnx"))
    assert version_of(Path("m.onnx")) == 0


def test_a_copy_that_was_made_after_a_kill_keeps_its_weights(save):
    def copy_the_interim_model():
        if b".weights" in Path("m.onnx").read_bytes():
            shutil.copy("m.onnx", "copy.onnx")

    save(0, Path("m.onnx"))
    with before_each_step(copy_the_interim_model, {"replace"}):
        save(1, Path("m.onnx"))
    save(0, Path("m.onnx"))
    assert version_of(Path("copy.onnx")) == 1


@pytest.mark.parametrize(
    ("name", "error", "can_exchange"),
    [
        ("m.mlir", KeyboardInterrupt(), True),
        ("m.onnx", OSError(errno.ENOSPC, "No space left on device"), True),
        ("m", KeyboardInterrupt(), False),
    ],
)
def test_an_interrupt_or_a_full_disk_at_any_step_leaves_a_model(name, error, can_exchange, save, monkeypatch):
    if not can_exchange:
        monkeypatch.setattr(outputs, "_exchange", lambda first, second: False)

    def fail_at_zero(steps):
        if next(steps) == 0:
            raise error

    path, versions = Path(name), []
    kinds = {"mkdir", "write", "replace", "rmdir"} if path.suffix else {"replace", "rmdir"}
    save(0, path)
    old = state()
    for last in count():
        steps = count(-last)
        with suppress(KeyboardInterrupt, nw.NetwrightError), before_each_step(partial(fail_at_zero, steps), kinds):
            save(1, path)
        if next(steps) <= 0:
            break
        if state() == old:
            assert listing() == OUTPUTS[name]
            versions.append(0)
        else:
            versions.append(version_of(path))
            save(0, path)
    assert (versions, set(versions)) == (sorted(versions), {0, 1})


@pytest.mark.parametrize("suffix", [".mlir", ".onnx"])
@pytest.mark.parametrize(("keep", "ending"), [(shutil.copy, ".old"), (shutil.move, ""), (os.link, "")])
def test_a_copy_under_another_name_keeps_its_weights(suffix, keep, ending, save):
    path, backup = Path(f"é{suffix}"), Path(f"backup{suffix}")
    save(0, path)
    keep(path, f"{backup}{ending}")
    for _ in range(2):
        save(1, path)
    os.rename(f"{backup}{ending}", backup)
    assert (version_of(backup), version_of(path), len(listing())) == (0, 1, 4)


def test_text_with_another_suffix_has_weights_of_its_own(save):
    save(0, Path("m.mlir"))
    save(1, Path("other.mlir"))
    assert netwright_opt("other.mlir", "-o", "m.txt").status == 0
    assert version_of(Path("m.mlir")) == version_of(Path(shutil.copy("m.txt", "again.mlir"))) - 1 == 0


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_link_stays_and_the_model_is_whole_by_either_path(name, save):
    real, link = Path("v1", name), Path("latest").with_suffix(Path(name).suffix)
    real.parent.mkdir()
    link.symlink_to(real)
    for version in range(2):
        save(version, link)
        assert (version_of(link), version_of(real)) == (version, version)
        assert (link.is_symlink(), listing(), listing("v1")) == (True, [link.name, "v1"], OUTPUTS[name])


@pytest.mark.parametrize("name", ["m.onnx", "m"])
def test_modes_are_kept(name, save):
    save(0, Path(name))
    for each in listing():
        os.chmod(each, 0o750)
    save(1, Path(name))
    assert {stat.S_IMODE(os.stat(each).st_mode) for each in listing()} == {0o750}


@pytest.mark.parametrize("name", ["m.mlir", "m.onnx"])
def test_optimize_over_its_input(name, save):
    save(1, Path(name))
    assert netwright("optimize", name, "-o", name).status == 0
    assert (version_of(Path(name)), listing()) == (1, OUTPUTS[name])


def test_a_model_that_compiles_as_it_runs_outlives_its_files():
    def source(version):
        nodes = "p = MatMul(x, w) y = ReduceSum(p, axes)"
        return onnx_model("float[2,30] x, int64[1] axes", nodes, "float[?,?] y", w=weights(version))

    nw.save(source(0), "m.onnx")
    model = nw.compile("m.onnx")
    nw.save(source(1), "m.onnx")
    assert listing() == OUTPUTS["m.onnx"]
    assert_close(model.run({"x": X, "axes": [0]})["y"], (X @ weights(0)).sum(0, keepdims=True))


@pytest.mark.parametrize("verb", ["run", "reduce"])
def test_an_output_of_another_kind_never_replaces_the_model(verb, save):
    save(0, Path("m.mlir"))
    os.symlink("m.mlir", "link.mlir")
    status, _, err = netwright(verb, "m.mlir", "-o", "link.mlir")
    assert (status, "would replace the model" in err, version_of(Path("m.mlir"))) == (1, True, 0)


def test_a_named_pipe_is_written_and_stays(save):
    os.mkfifo(pipe := Path("pipe.mlir"))
    reader = threading.Thread(target=lambda: Path("got.mlir").write_bytes(pipe.read_bytes()), daemon=True)
    reader.start()
    save(1, pipe)
    reader.join()
    assert (version_of(Path("got.mlir")), pipe.is_fifo(), listing()) == (1, True, ["got.mlir", "pipe.mlir"])


@pytest.mark.parametrize("output", ["-", "/dev/stdout"])
def test_standard_output_gets_the_file_alone_after_what_it_has(output, capfdbinary, monkeypatch):
    monkeypatch.setattr(files, "LARGEST_MESSAGE", 10**6)
    np.save("x.npy", X)
    os.write(1, b"before")
    status, out, err = netwright("optimize", "-", "-o", output, stdin=network(1).SerializeToString())
    data = capfdbinary.readouterr().out
    assert (status, out, "results agree" in err, data[:6]) == (0, "", True, b"before")
    assert nw.equal(onnx.load_from_string(data[6:]), network(1))
    assert netwright("run", "-", "--input", "x=x.npy", "-o", output, stdin=data[6:]) == (0, "", "y: float32[2, 20]\n")
    assert_close(np.load(BytesIO(capfdbinary.readouterr().out))["y"], np.abs(X @ weights(1)))
    assert listing() == ["x.npy"]
