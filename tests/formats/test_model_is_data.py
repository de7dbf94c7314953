"""A model cannot make Netwright read other files, run code or steer the terminal."""

import ast
import os
import pickle
import re
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest

import netwright as nw
from netwright.testing import assert_close
from tests.helpers import BACKENDS, netwright, netwright_opt, normal, onnx_model


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model").mkdir()


def network():
    return onnx_model("float[N,99] x, float[M,99] z", "s = Add(x, z) y = Mul(s, w)", w=normal(99))


@pytest.mark.parametrize("format", ["onnx", "mlir"])
@pytest.mark.parametrize("name", ["../outside", "{}/outside", "link", "up/outside", "../model-2/outside", "pipe", ""])
def test_weights_stay_inside_the_folder(format, name):
    """The file outside is the right one, so nothing else refuses it."""
    path, name = Path(f"model/m.{format}"), name.format(Path.cwd())
    if format == "onnx":
        onnx.save(model := network(), path, save_as_external_data=True, location="m.safetensors", size_threshold=0)
        model.graph.initializer[0].external_data[0].value = name
        path.write_bytes(model.SerializeToString())
    else:
        nw.save(network(), path)
        path.write_text(path.read_text().replace("m.safetensors", name))
    Path("model-2").mkdir()
    shutil.copy(shutil.move("model/m.safetensors", "outside"), "model-2")
    os.symlink("../outside", "model/link")
    os.symlink("..", "model/up")
    os.mkfifo("model/pipe")
    with pytest.raises(nw.NetwrightError, match=r"leads out|same folder|not a regular file|not the name of a file"):
        nw.load(path)


def test_a_folder_that_only_looks_like_a_cache_leads_nowhere():
    (snapshot := Path("model/snapshots/1")).mkdir(parents=True)
    onnx.save(network(), snapshot / "m.onnx", save_as_external_data=True, location="w", size_threshold=0)
    (snapshot / "w").rename("outside")
    os.symlink("..", "model/blobs")
    (snapshot / "w").symlink_to("../../blobs/outside")
    with pytest.raises(nw.NetwrightError, match="leads out"):
        nw.load(snapshot / "m.onnx")


class Trap:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


def test_nothing_is_unpickled():
    onnx.save(network(), "m.onnx")
    np.save("a.npy", np.array([Trap()]))
    np.savez("b.npz", x=np.array([Trap()]))
    for name in ("c.npy", "d.onnx", "d.mlir", "d.onnxtxt"):
        Path(name).write_bytes(pickle.dumps(Trap()))
    for arguments in (
        "m.onnx --input x=a.npy",
        "m.onnx --input x=b.npz",
        "m.onnx --input x=c.npy",
        *Path().glob("d.*"),
    ):
        assert netwright("run", *str(arguments).split()).status == 1
    assert not Path("unpickled").exists()


NAMES = ['"\nINJECTED()\n"', "'''\"\"\"\\", "a\rINJECTED()\u2028\x0c#", "<b>{INJECTED}</b> %0 \x1b[2J é"]


def named(text):
    """Every name in the model holds `text`."""
    model = network()
    graph = model.graph
    for each in (*graph.input, *graph.output, *graph.initializer, graph):
        each.name += text
    for index, node in enumerate(graph.node):
        node.name = node.doc_string = f"{index}{text}"
        node.input[:], node.output[:] = ([name + text for name in names] for names in (node.input, node.output))
    for input in graph.input:
        input.type.tensor_type.shape.dim[0].dim_param += text
    return model


@pytest.mark.parametrize("text", NAMES)
def test_names_stay_text(text):
    model, x = named(text), normal(3, 99)
    nw.compile(model).save("folder", keep_graph=True)
    for source in Path("folder").glob("*.py"):
        assert "INJECTED" not in {getattr(node, "id", "") for node in ast.walk(ast.parse(source.read_bytes()))}
    nw.save(model, "m.onnx")
    nw.save(model, "m.mlir")
    assert netwright_opt("m.mlir", "-p", "lower", "--print-op-generic", "-o", "low.mlir").status == 0
    sources = ["folder", "m.onnx", "m.mlir", "low.mlir"]
    if netwright("optimize", "m.onnx", "-o", "m.onnxtxt").status == 0:
        sources.append("m.onnxtxt")
    assert len(sources) == 5 or "\r" in text
    for source in sources:
        compiled = nw.compile(source)
        assert compiled.signature.inputs[0].shape == (f"N{text}", 99)
        assert_close(compiled.run({f"x{text}": x, f"z{text}": x})[f"y{text}"], 2 * x * normal(99))


@pytest.mark.parametrize("backend", BACKENDS)
def test_names_do_not_steer_the_terminal(backend):
    onnx.save(model := named(text := "\x1b[2J\r\x07"), "good.onnx")
    model.graph.node[0].op_type += text
    onnx.save(model, "bad.onnx")
    for arguments in (
        ["run", "good.onnx", "--backend", backend],
        ["run", "good.onnx", "--backend", backend, f"--dim=N{text}=2", f"--dim=M{text}=3"],
        ["run", "bad.onnx"],
        ["equal", "good.onnx", "bad.onnx"],
        ["optimize", "bad.onnx", "-o", "out.mlir"],
    ):
        _, out, err = netwright(*arguments)
        assert "[2J" in out + err
        assert not re.search("[\x1b\r\x07]", out + err)


HOSTILE = r'"x=INJECTED(),y\0AINJECTED()#\22\22\22+INJECTED()+\22\22\22"'


def test_no_string_or_name_of_lowered_ir_becomes_code():
    nodes = "s = Add(x, z) g = Gather<axis=1>(s, i) y, n = TopK(g, k)"
    text = nw.to_text(nw.run_passes(onnx_model("float[N,3] x, float[M,3] z, int64[2] i", nodes, k=[1]), "lower"))
    assert all(part in text for part in ("cf.assert", "nw.kernel", "nw.keywords", "nw.sizes", "loc("))
    places = {found[0]: found.span() for found in re.finditer(r'"[^"]*"|(?<=@)\w+|(?<=[{ ])\w+(?= = )', text)}
    sources = 0
    for word, (start, end) in places.items():
        is_symbol = text[start - 1] == "@"
        changed = text.replace(f"@{word}", f"@{HOSTILE}") if is_symbol else text[:start] + HOSTILE + text[end:]
        status, out, err = netwright_opt("-t", "numpy", stdin=changed)
        assert status in (0, 1), err
        assert "INJECTED" not in {getattr(node, "id", "") for node in ast.walk(ast.parse(out))}, word
        sources += "INJECTED" in out
    assert sources >= 3
