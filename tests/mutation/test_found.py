"""One test for each kind of fault that mutation, or reading in its light, has found. See also tests/lit/ir/."""

import json

import numpy as np
import onnx
import pytest

import netwright as nw
from netwright.checking import Baseline
from netwright.runtime.cpus import this_target
from netwright.transforms import parse_pipeline
from tests.helpers import after, netwright, normal, onnx_model, op_names, parse, reparsed
from tests.native.graphs import PLAINEST


def refused(message):
    return pytest.raises(nw.NetwrightError, match=message)


def lowered(body, declarations=""):
    return parse(f"""{declarations}
        func.func @main(%x: memref<64xi8>, %at: memref<index>) -> memref<4xi8> {{
          %i = memref.load %at[] : memref<index>
          %y = memref.alloc() : memref<4xi8>
          {body}
          return %y : memref<4xi8>
        }}""")


def run(module, at=0):
    return nw.compile(module).run({"x": np.arange(64, dtype=np.int8), "at": at})["output0"].tolist()


@pytest.mark.parametrize("offset", [-16, 62, 2**63 - 2])
def test_a_view_stays_in_its_buffer(offset):
    module = lowered("""
        %view = memref.view %x[%i][] : memref<64xi8> to memref<4xi8>
        "memref.copy"(%view, %y) : (memref<4xi8>, memref<4xi8>) -> ()""")
    assert run(module, 60) == [60, 61, 62, 63]
    with refused("a view reaches outside its buffer|buffer is too small"):
        run(module, offset)


@pytest.mark.parametrize("count", [17, 2**62 + 1])
def test_a_window_stays_in_its_buffer(count):
    """Four times the second count wraps around to 4, but no subview is so long."""
    module = lowered("""
        %part = memref.subview %x[0] [%i] [1] : memref<64xi8> to memref<?xi8>
        linalg.generic {
            indexing_maps = [affine_map<(i, j) -> (j * 4)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>],
            iterator_types = ["parallel", "reduction"]}
            ins(%x, %part : memref<64xi8>, memref<?xi8>) outs(%y : memref<4xi8>) {
          ^bb0(%a: i8, %b: i8, %c: i8):
            linalg.yield %a : i8
        }""")
    assert run(module, 16) == [60] * 4
    with refused("a loop nest reaches outside axis 0" if count <= 64 else r"has the shape \[64\], not"):
        run(module, count)


def test_winograd_reads_only_its_image():
    from netwright.runtime.kernels.winograd import winograd_conv

    with pytest.raises(ValueError, match="too small for its tiles"):
        winograd_conv(normal(1, 6, 6, 2), None, normal(6, 6, 2, 2), None, None, 8, 8, None, normal(1, 8, 8, 2))


@pytest.mark.parametrize(
    ("tag", "message"),
    [
        ("", "@f has no body, and is no library kernel"),
        ('attributes {nw.kernel = "print"}', "unknown library kernel 'print'"),
        ('attributes {nw.kernel = "np.save"}', "unknown library kernel 'np.save'"),
        ('attributes {nw.kernel = "gather"}', "the lowered code failed: .*missing 3 required"),
    ],
)
def test_only_registered_kernels_are_called(tag, message):
    with refused(message):
        run(lowered("func.call @f(%x) : (memref<64xi8>) -> ()", f"func.func private @f(memref<64xi8>) {tag}"))


@pytest.mark.parametrize("passes", ["", ",outline-kernels", ",outline-kernels,tile-kernels,vectorize"])
def test_stored_native_ir_runs_like_any_other(passes, tmp_path):
    pipeline = f"select-kernels{{places={this_target()},host}},convert-nn-to-linalg,bufferize{passes}"
    nw.save(after(pipeline, onnx_model("float[3] x", "y = Neg(x)")), path := tmp_path / "native.mlir")
    Baseline(nw.load(path)).check(nw.load(path))
    assert netwright("run", path).status == 0
    for backend in ("numpy", "native"):
        assert nw.compile(path, backend).run({"x": [1, 2, 3]})["y"].tolist() == [-1, -2, -3]


def parallel(body, loops, tags=""):
    bounds, arguments = ", ".join(["%z"] * loops + ["%o"] * 2 * loops), ", ".join(["index"] * 3 * loops)
    names = ", ".join(f"%i{len(body)}x{n}: index" for n in range(loops))
    segments = f"<{{operandSegmentSizes = array<i32: {loops}, {loops}, {loops}, 0>}}>"
    return f'"scf.parallel"({bounds}) {segments} ({{ ^bb0({names}): {body} scf.reduce }}) {tags} : ({arguments}) -> ()'


TILE = "{nw.tile = array<i64: 2, 8>}"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("scf.for %i = %j to %j step %j : i32 {}", "counts with an index"),
        ("%r = scf.for %i = %z to %o step %o iter_args(%m = %x) -> (ROW) { scf.yield %m : ROW }", "carries no memref"),
        ("%i = arith.index_cast %j : i32 to index", "casts an index only to and from i64"),
        ("%i = arith.addi %z, %o : index %n = memref.dim %x, %i : ROW", "needs the axis of a memref.dim as a constant"),
        ("%i = arith.constant 1 : i128", "native code has no type i128"),
        ("%s = memref.load %x[%z] : ROW linalg.fill ins(%f : f32) outs(%x : ROW)", "only constants beside them"),
        (parallel(parallel("", 2, TILE), 2, TILE), "a tile cannot hold another"),
        (parallel("", 1, TILE), "a tile has two loops"),
        (
            "%v = vector.broadcast %f : f32 to vector<8xf32> "
            + parallel("vector.store %v, %x[%z] : ROW, vector<8xf32>", 1),
            "cannot read a vector from outside",
        ),
    ],
    ids=lambda text: text[-30:],
)
def test_malformed_native_functions(body, message):
    text = f"""func.func private @f(%x: ROW) attributes {{nw.cpu = "{PLAINEST}"}} {{
          %z = arith.constant 0 : index  %o = arith.constant 1 : index
          %j = arith.constant 1 : i32  %f = arith.constant 1.0 : f32
          {body}
          func.return
        }}
        func.func @main(%x: ROW) {{
          func.call @f(%x) : (ROW) -> ()
          func.return
        }}"""
    with refused(rf"test.mlir:\d+:\d+: .*{message}"):
        nw.compile(parse(text.replace("ROW", "memref<8xf32>")), "native")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('"builtin.module"() ({ ^a: ^b: }) : () -> ()', "a module must have one block"),
        ('%c = "arith.constant"() <{value = 1 : i8}> {value = 2 : i8} : () -> i8', "'value' is given twice"),
        ('"func.func"() <{sym_name = "f", function_type = () -> (), sym_visibility = "a b"}> ({}) : () -> ()', "'a b'"),
    ],
)
def test_what_only_the_generic_syntax_can_say(text, message):
    with refused(f"test.mlir:1:1: .*{message}"):
        parse(text)


def test_a_graph_cannot_bring_a_native_function_along():
    module = parse("""
        func.func private @f() attributes {nw.cpu = "avx2"} { return }
        func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
          func.call @f() : () -> ()
          %y = nn.neg %x
          return %y : tensor<2xf32>
        }""")
    with refused("@f has no body to lower"):
        nw.compile(module)


@pytest.mark.parametrize("backend", ["reference", "numpy", "native"])
def test_the_rest_of_no_elements_has_no_size(backend):
    model = nw.compile(onnx_model("float[N, 2, 3] x", "y = Reshape(x, s)", s=[0, -1]), backend)
    assert model.run({"x": normal(2, 2, 3)})["y"].shape == (2, 6)
    with refused(r"the -1 in \[0, -1\] has no value"):
        model.run({"x": normal(0, 2, 3)})


@pytest.mark.parametrize(
    ("nodes", "version", "message"),
    [
        ("y = my.Op(x)", 2**40, "there is no opset 1099511627776"),
        ("y = LeakyRelu<alpha: float = @a>(x)", 1, r"node 'y' \(LeakyRelu\): .* refers to that of a function"),
        ("y = LeakyRelu<alpha = 1.0, alpha = 2.0>(x)", 1, "the attribute 'alpha' is given twice"),
        ("y = HardSigmoid<alpha = -1.0>(x)", 1, "node 'y'.*the value does not fit the constant's type"),
        ('y = com.microsoft.QLinearSoftmax<axis = "a">(x, s, , s)', 1, "the attribute 'axis' must be of type INT"),
    ],
)
def test_malformed_nodes(nodes, version, message):
    model = onnx_model("uint8[2] x", nodes, s=1.0)
    model.opset_import.extend([onnx.helper.make_opsetid("my", version), onnx.helper.make_opsetid("com.microsoft", 1)])
    with refused(message):
        nw.load(model)


@pytest.mark.parametrize("name", [b"inner", b"then_branch", b"Neg"])
def test_names_in_subgraphs_must_be_text(name):
    branches = "then_branch = a () => (inner) { inner = Neg(x) }, else_branch = b () => (z) { z = Abs(x) }"
    data = onnx_model("float[2] x, bool c", f"y = If(c)<{branches}>").SerializeToString()
    with refused(r"node 'y' \(If\): the file is damaged: the name .* is not UTF-8"):
        nw.load(onnx.ModelProto.FromString(data.replace(name, b"\xff" + name[1:])))


def test_a_loop_that_stays_opaque_leaves_no_users_behind():
    body = "g (int64 i, bool b, float[2] s) => (bool b, next) { next = Add(s, t) }"
    module = nw.load(onnx_model("float[1, 2] x, float[2] z", f"t = Neg(x) y = Loop(n, , z)<body = {body}>", n=3))
    assert "nn.opaque" in op_names(module)
    assert nw.equal(module, reparsed(module))


def test_an_op_without_operands_or_results(capsys):
    nw.compile(parse('func.func @main() { nn.print {message = "here"} return }')).run({})
    assert capsys.readouterr().out == "here\n"


def test_the_graph_of_a_folder_is_verified(tmp_path):
    nw.compile(onnx_model("float[N] x, float[M] z", "y = Add(x, z)")).save(folder := tmp_path / "model", True)
    (folder / "graph.mlir").write_text((folder / "graph.mlir").read_text().replace("nn.add %x, %z", "nn.add %x, %x"))
    with refused(r"<the kept graph>:\d+:\d+: 'nn.add': the result is"):
        nw.compile(folder).run({"x": normal(2), "z": normal(1)})


def test_a_newer_onnx_format():
    model = onnx_model("float[2] x", "y = Neg(x)")
    model.ir_version = onnx.IR_VERSION + 1
    with refused("a newer release is needed"):
        nw.load(model)


def test_a_kept_node_of_an_impossible_opset(tmp_path):
    module = nw.load(onnx_model("float[2] x", "y = Softsign(x)"))
    (node,) = [op for op in module.walk() if op.name == "kept.node"]
    node.properties.update(node.PARAMS["opset"].store(-(2**63)))
    with refused("there is no opset -9223372036854775808"):
        nw.save(module, tmp_path / "model.onnx")


def test_a_stated_type_that_no_tensor_has():
    with refused("test.mlir:1:.*no tensor has so many elements"):
        parse(f'%y = nn.opaque {{kind = "my.Op"}} : tensor<{2**64}xf32>')


def test_the_tags_of_a_generic_function_are_checked_before_they_are_read():
    with refused("test.mlir:1:1: 'func.func': .*ArrayAttr"):
        parse('"func.func"() <{sym_name = "f", function_type = () -> (), arg_attrs = 1}> ({ func.return }) : () -> ()')


@pytest.mark.parametrize(("escape", "message"), [("f", "Invalid escape"), ("fc", "can't decode")])
def test_a_bad_escape_in_a_pipeline(escape, message):
    with refused(f"cannot read the pipeline .*{message}"):
        parse_pipeline(f'lower{{cpu="\\{escape}"}}')


@pytest.mark.parametrize("change", [{"inference": "a"}, {"outputs": []}, {"weights": []}])
def test_a_changed_manifest(change, tmp_path):
    nw.compile(onnx_model("float[N, 9] x", "y = MatMul(x, w)", w=normal(9, 8))).save(folder := tmp_path / "model")
    manifest = folder / "netwright.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with refused(r"netwright\.json: the file is damaged"):
        nw.compile(folder)
