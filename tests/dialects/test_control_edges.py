"""Asserts, their removal, and the orderings that every pass must keep."""

import inspect
import random

import numpy as np
import pytest

import netwright as nw
from netwright import extend, ops
from netwright.dialects import ctrl, nn
from netwright.ir.functions import entry_function
from netwright.ir.verify import check_dominance
from netwright.rewrite.pass_manager import run_passes
from netwright.testing import assert_close
from netwright.text.printer import module_text
from netwright.transforms import PASSES, parse_pipeline
from tests.helpers import BACKENDS, after, netwright, netwright_opt, op_names, parse, reparsed, unregistering

T = "tensor<2x2xf32>"
AXES = "{begin_norm_axis = 1, begin_params_axis = 0}"


def checked(x):
    ops.assert_(x > 0, ops.reduce_min(x, axes=[0]), message="x must be positive")
    return -x


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_failing_assert_gives_its_message_and_location(backend):
    module = nw.trace(checked, nw.tensor("f32", "N"))
    model = nw.compile(module, backend)
    assert model.run({"x": [1, 2]})["output0"].tolist() == [-1, -2]
    assert model.run({"x": []})["output0"].size == 0
    with pytest.raises(nw.NetwrightError) as caught:
        model.run({"x": [1, -2]})
    line = inspect.getsourcelines(checked)[1] + 1
    assert str(caught.value) == f"{__file__}:{line}:1: assertion failed: x must be positive: -2."
    assert nw.compile(module, backend, inference=True).run({"x": [1, -2]})["output0"].tolist() == [-1, 2]


def test_removal_is_opt_in(tmp_path):
    module, path, out = nw.trace(checked, nw.tensor("f32", 50)), tmp_path / "in.mlir", tmp_path / "out.mlir"
    plain = nw.trace(lambda x: -x, nw.tensor("f32", 50))
    assert "nn.assert" in op_names(nw.optimize(module))
    assert nw.equal(nw.optimize(module, inference=True), plain)
    assert nw.equal(after("optimize{inference=true}", module), plain)
    nw.save(module, path)
    assert [netwright("run", path, *flags).status for flags in ([], ["--inference"])] == [1, 0]
    assert netwright("optimize", path, "-o", out, "--inference").status == 0
    assert nw.equal(out, plain)
    assert nw.equal(parse(netwright_opt(path, "-p", "optimize", "--inference").out), plain)


@pytest.mark.parametrize("backend", BACKENDS)
def test_an_assert_stops_what_comes_after_it(backend, capsys):
    def function(x):
        ops.print(message="after", after=ops.assert_(x, after=ops.print(x, np.uint8([200]), message="before")))

    with pytest.raises(nw.NetwrightError, match=r"assertion failed$"):
        nw.compile(nw.trace(function, nw.tensor("i1")), backend).run({"x": False})
    assert capsys.readouterr().out == "before: False, [200]\n"


def test_a_version_for_particular_sizes_prints_once(capsys):
    def function(x, y):
        return ops.add(x, y, after=ops.print(message="once"))

    model = nw.compile(nw.trace(function, nw.tensor("f32", "N"), nw.tensor("f32", "M")))
    assert model.run({"x": [1], "y": [1, 2]})["output0"].tolist() == [2, 3]
    assert capsys.readouterr().out == "once\n"


# Graphs by name: op -> (kind, [(producer, result)], [control predecessors]), in program order.


def module_of(graph):
    """Each op records its name in an attribute. Its results are those that `graph` reads, and all are booleans."""
    lines = []
    for name, (kind, data, control) in graph.items():
        operands = [f"%{producer}.v{index}" for producer, index in data] or ["%x"]
        body = {
            "assert": f'nn.assert {", ".join(operands)} attributes {{id = "{name}"}}',
            "pure": f'%0 = nn.concat {", ".join(operands)} {{axis = 0}} attributes {{id = "{name}"}}'
            " %1 = nn.not %0  ctrl.yield %0, %1",
        }
        body["effect"] = 'nn.print {message = "effect"} ' + body["pure"]
        results = "" if kind == "assert" else f", %{name}.v0, %{name}.v1"
        lines.append(f"%{name}{results} = ctrl.node after({', '.join(f'%{p}' for p in control)}) {{ {body[kind]} }}")
    return parse("func.func @main(%x: tensor<0xi1>) {\n" + "\n".join(lines) + "\nreturn }")


def survivors_and_edges(module):
    top = entry_function(module).body.block.ops
    names = {op: inner.attributes["id"].data for op in top for inner in op.walk() if "id" in inner.attributes}
    edges = [f"{names[earlier]}>{name}" for op, name in names.items() for earlier in ctrl.control_predecessors(op)]
    return set(names.values()), sorted(edges)


@pytest.mark.parametrize(
    ("order", "data", "control", "removed", "expected"),
    [
        ("DECABFGHI", "C:0->A D:0->C D:1->F E:0->C E:1->G", "A>B C>H C>I", "AC", "D>B D>H D>I E>B E>H E>I"),
        ("CEGDABFH", "D:0->A G:0->D G:1->H", "A>B C>A D>F E>D", "AD", "C>B E>B E>F G>B G>F"),
        ("EFCDABGHI", "C:0->A C:1->D D:0->A E:0->C E:1->H F:0->D F:1->G", "A>B D>I", "ACD", "E>B E>I F>B F>I"),
    ],
)
def test_the_three_graphs(order, data, control, removed, expected):
    graph = {
        name: (
            "assert" if name == "A" else "pure",
            [(edge[0], edge[2]) for edge in data.split() if edge[-1] == name],
            [edge[0] for edge in control.split() if edge[-1] == name],
        )
        for name in order
    }
    assert survivors_and_edges(module_of(graph)) == (set(order), control.split())
    result = after("remove-asserts", module_of(graph))
    assert survivors_and_edges(result) == (set(order) - set(removed), expected.split())


def random_graph(rng):
    graph, density = {}, rng.choice([0.02, 0.1, 0.3])
    for index in range(rng.choice([6, 15, 40])):
        producers = [name for name, (kind, _, _) in graph.items() if kind != "assert"][-rng.choice([1, 3, 40]) :]
        data = [(rng.choice(producers), rng.randrange(2)) for _ in range(rng.randrange(3) if producers else 0)]
        control = [name for name in graph if rng.random() < density]
        graph[f"op{index}"] = rng.choices(["pure", "assert", "effect"], [6, 3, 1])[0], data, control
    return graph


def by_the_rule(graph):
    readers = {p: {name for name, (_, data, _) in graph.items() if p in dict(data)} for p in graph}
    followers = {p: {name for name, (_, _, control) in graph.items() if p in control} for p in graph}
    removed = {name for name, (kind, _, _) in graph.items() if kind == "assert"}
    for _ in graph:
        removed |= {p for p in graph if graph[p][0] == "pure" and readers[p] and readers[p] <= removed}
    edges = set()
    for p in graph.keys() - removed:
        inside = (readers[p] | followers[p]) & removed
        for _ in graph:
            inside |= {s for q in inside for s in readers[q] | followers[q]} & removed
        reached = followers[p] | {s for q in inside for s in readers[q] | followers[q]}
        edges |= {f"{p}>{s}" for s in reached - removed}
    return graph.keys() - removed, sorted(edges)


@pytest.mark.parametrize("seed", range(30))
def test_removal_follows_the_rule(seed):
    graph = random_graph(random.Random(seed))
    assert survivors_and_edges(after("remove-asserts", module_of(graph))) == by_the_rule(graph)


def test_removal_of_a_chain_with_many_neighbours():
    graph = {f"p{i}": ("effect", [], []) for i in range(12)} | {"c0": ("pure", [], [])}
    for i in range(1, 40):
        graph[f"c{i}"] = "pure", [(f"c{i - 1}", 0), (f"p{i % 12}", 0)], []
        graph[f"a{i}"], graph[f"s{i}"] = ("assert", [(f"c{i}", 1)], []), ("pure", [], [f"a{i}"])
    assert survivors_and_edges(after("remove-asserts", module_of(graph))) == by_the_rule(graph)


# Each piece reads %A, %B and %C, and gives %R. Between them they make every graph pass rewrite something.
PIECES = [
    "%R = nn.tanh %A",
    "%R = nn.add %A, %B",
    "%R = nn.neg %x",
    f"%R = nn.constant 0.5 : {T}",
    "%R = nn.reshape %A {shape = [2, 2]}",
    "%R.t = nn.transpose %A {perm = [1, 0]}  %R = nn.transpose %R.t {perm = [1, 0]}",
    "%R.s = nn.shape %A  %R.f = nn.cast %R.s {to = f32}  %R = nn.mul %R.f, %B",
    "%R.r = nn.reduce_max %B {axes = [0]}  %R.p = nn.matmul %A, %x  %R.a = nn.add %R.p, %R.r  %R = nn.relu %R.a",
    "%R = nn.fc %A, %B",
    "%R.c = nn.reduce_max %x {axes = [0]}  %R.v = nn.abs %R.c"
    " %R, %R.a, %R.b = nn.batch_norm_grad %A, %B, %R.v, %R.c, %R.c {epsilon = 1.0}",
    "%R.i = nn.reshape %A {shape = [1, 1, 2, 2]}  %R.k = nn.constant 0.5 : tensor<1x1x1x1xf32>"
    " %R.c = nn.conv %R.i, %R.k  %R.one = nn.constant 1.0 : tensor<1xf32>"
    " %R.n = nn.batch_norm %R.c, %R.one, %R.one, %R.one, %R.one"
    ' %R.p = nn.pool2d %R.n {kind = "max", ksize = [1, 1], adaptive = true}'
    " %R.f = nn.reshape %R.p {shape = [1]}  %R = nn.add %R.f, %B",
    "%R.m = nn.reduce_mean %A {axes = [1], keep_dims = true}  %R.d = nn.sub %A, %R.m  %R.q = nn.mul %R.d, %R.d"
    " %R.v = nn.reduce_mean %R.q {axes = [1], keep_dims = true}  %R.e = nn.constant 1.0 : tensor<f32>"
    " %R.a = nn.add %R.v, %R.e  %R.s = nn.sqrt %R.a  %R.n = nn.div %R.d, %R.s"
    " %R.g = nn.reduce_max %B {axes = [0]}  %R = nn.mul %R.n, %R.g",
    "%R.k = nn.constant 0.70710677 : tensor<f32>  %R.one = nn.constant 1.0 : tensor<f32>"
    " %R.half = nn.constant 0.5 : tensor<f32>  %R.s = nn.mul %A, %R.k  %R.e = nn.erf %R.s"
    " %R.a = nn.add %R.e, %R.one  %R.m = nn.mul %A, %R.a  %R = nn.mul %R.m, %R.half",
    f"%R.v = nn.constant 1.0 : tensor<2x1xf32>  %R.dx, %R, %R.db = nn.layer_norm_grad %A, %B, %R.v, %R.v, %C {AXES}",
    'nn.print %A {message = "ID"}  %R = nn.abs %B',
    "%R.w = nn.cast %A {to = f64}  %R.n = nn.cast %R.w {to = f32}  %R.j = nn.concat %R.n, %B {axis = 0}"
    " %R.k = nn.concat %R.j, %C {axis = 0}  %R.s = nn.slice %R.k {starts = [0, 0], sizes = [2, 2]}"
    " %R.yes = nn.constant true : tensor<i1>  %R.c = nn.select %R.yes, %R.s, %C"
    " %R.one = nn.constant 1.0 : tensor<f32>  %R = nn.mul %R.c, %R.one",
    "%R.a = nn.slice %A {starts = [0, 0], sizes = [2, 1]}  %R.b = nn.slice %R.a {starts = [1, 0], sizes = [1, 1]}"
    " %R.no = nn.constant false : tensor<i1>  %R.yes = nn.not %R.no  %R.c = nn.select %R.no, %B, %B"
    " %R = nn.select %R.yes, %R.b, %R.c",
    "%R.t = nn.transpose %A {perm = [1, 0]}  %R.m = nn.matmul %R.t, %R.t  %R.u = nn.transpose %R.m {perm = [1, 0]}"
    " %R.e = nn.tanh %R.u  %R.v = nn.transpose %R.e {perm = [1, 0]}  %R.r = nn.reshape %R.v {shape = [2, 2, 1]}"
    " %R.w = nn.transpose %R.r {perm = [0, 2, 1]}  %R.a = nn.relu %R.w  %R.b = nn.relu %R.a"
    " %R.f = nn.reshape %B {shape = [4]}  %R.g = nn.abs %R.f  %R.h = nn.reshape %R.g {shape = [2, 2]}"
    " %R.i = nn.reshape %R.b {shape = [2, 2]}  %R = nn.add %R.i, %R.h",
    "%R.k = nn.constant 0.5 : tensor<1x1x1xf32>  %R.zero = nn.constant 0.0 : tensor<f32>"
    " %R.i = nn.reshape %A {shape = [2, 1, 2]}  %R.p = nn.pad %R.i, %R.zero {low = [0, 0, 1], high = [0, 0, 1]}"
    " %R.c = nn.conv %R.p, %R.k {strides = [2]}  %R.a = nn.mul %R.c, %R.k  %R.b = nn.mul %R.a, %R.k"
    " %R.d = nn.conv %R.b, %R.k  %R = nn.reshape %R.d {shape = [2, 2]}",
    "%R.m = nn.reduce_max %A {axes = [1], keep_dims = true}  %R.d = nn.sub %A, %R.m  %R.p = nn.exp %R.d"
    " %R.u = nn.reduce_sum %R.p {axes = [1], keep_dims = true}  %R.q = nn.div %R.p, %R.u"
    " %R.k = nn.matmul %R.q, %B  %R.w = nn.softmax %R.k {axis = 1}  %R.a = nn.matmul %R.w, %C"
    " %R.g = nn.sigmoid %R.a  %R = nn.mul %R.a, %R.g",
    f"%R.v = nn.constant 0.5 : {T}  %R.w = nn.constant 0.25 : {T}  %R.p = nn.matmul %A, %R.v  %R.q = nn.matmul %A, %R.w"
    " %R.a = nn.add %R.p, %R.q  %R.zero = nn.constant 0.0 : tensor<f32>  %R.three = nn.constant 3.0 : tensor<f32>"
    " %R.six = nn.constant 6.0 : tensor<f32>  %R.s = nn.add %R.a, %R.three  %R.c = nn.clip %R.s, %R.zero, %R.six"
    " %R.m = nn.mul %R.a, %R.c  %R = nn.div %R.m, %R.six",
    "%R.i = nn.reshape %A {shape = [1, 2, 1, 2]}  %R.k = nn.constant 0.5 : tensor<2x1x1x1xf32>"
    " %R.c = nn.conv %R.i, %R.k {groups = 2}  %R.m = nn.reduce_max %B {axes = [0]}"
    " %R.b = nn.broadcast %R.m {shape = [2, 2]}  %R.f = nn.reshape %R.c {shape = [2, 2]}  %R = nn.add %R.f, %R.b",
    f'%R.k = nn.constant 0.5 : {T}  %R = kept.node %A, %R.k {{node = "", opset = 13}}'
    f" meaning(%R.a: {T}, %R.b: {T}) {{ %R.c = nn.neg %R.b  nn.yield %R.c }}",
]
EFFECTS = [
    'nn.print {message = "ID"}',
    'nn.print %A {message = "ID"}',
    'nn.print %A {message = "ID"}',
    '%R.s = nn.add %A, %x  %R.ok = nn.equal %R.s, %R.s  nn.assert %R.ok {message = "ID"}',
    '%R.s = nn.add %A, %x  %R.ok = nn.equal %R.s, %R.s  nn.assert %R.ok {message = "ID"} nn.print {message = "ID too"}',
]


def random_program(rng):
    lines, values, tokens = [], ["%x"], []
    for index in range(20):
        gives_value = rng.random() < 0.6
        text = rng.choice(PIECES if gives_value else EFFECTS).replace("ID", f"effect {index}")
        for operand in ("%A", "%B", "%C"):
            text = text.replace(operand, rng.choice(values[-4:]))
        if rng.random() < 0.5:
            waits = ", ".join(rng.sample(tokens, min(len(tokens), rng.randrange(3))))
            result, end = (f", %v{index}", "ctrl.yield %R") if gives_value else ("", "")
            text = f"%t{index}{result} = ctrl.node after({waits}) {{ {text} {end} }}".replace("%R", f"%inner{index}")
            tokens.append(f"%t{index}")
        lines.append(text.replace("%R", f"%v{index}"))
        values += [f"%v{index}"] * gives_value
    return parse(f"func.func @main(%x: {T}) -> {T} {{\n" + "\n".join(lines) + f"\nreturn {values[-1]} : {T} }}")


def only_path_through(piece):
    """In a random graph, a second path often hides that one was cut."""
    sources = "".join(
        f'%t{v}, %{v} = ctrl.node after(%t) {{ nn.print {{message = "{v}"}} %0 = nn.neg %x  ctrl.yield %0 }}\n'
        for v in "ABC"
    )
    return parse(f"""func.func @main(%x: {T}, %ok: tensor<i1>) {{
      %t = ctrl.node {{ nn.assert %ok }}
      {sources} {piece}
      nn.print %R {{message = "last"}}
      return
    }}""")


def orderings(module, kinds=(nn.PrintOp, nn.AssertOp)):
    """The pairs of effects, by message, with a path from the first to the second."""
    behind, pairs = {}, set()
    for op in entry_function(module).body.block.ops:
        sources = (operand.owner for inner in op.walk() for operand in inner.operands)
        earlier = set().union(*(behind.get(source, ()) for source in sources))
        own = {inner.message for inner in op.walk() if isinstance(inner, kinds)}
        pairs |= {(first, second) for first in earlier for second in own}
        behind[op] = earlier | own
    return pairs


LOWERING = [name for name in PASSES if PASSES.module_of(name).split(".")[2] in ("lower", "native")]
FOR_OTHER_INPUTS = [
    "inline",
    "symbol-dce",
    "partition",
    "generate-code",
    "fuse-quantized",
    "apply-pdl",
    "transform-interpreter",
    "convert-stablehlo-to-nn",
    "convert-linalg-to-nn",
]
"""They find nothing to do in these programs."""
GRAPH_PASSES = [
    *(name for name in PASSES if name not in [*LOWERING, *FOR_OTHER_INPUTS, "fuse-elementwise"]),
    "optimize{inference=true}",
    "layer-norm-grad-split{share-normalized=true}",
    "select-kernels{places=host/f64/nhwc}",
]
SEEDS = range(6)


@pytest.fixture(scope="module")
def programs():
    return [random_program(random.Random(seed)) for seed in SEEDS] + list(map(only_path_through, PIECES))


@pytest.mark.parametrize("pipeline", GRAPH_PASSES)
def test_graph_passes_keep_the_paths_between_effects(pipeline, programs):
    kinds = nn.PrintOp if "asserts" in pipeline or "inference" in pipeline else (nn.PrintOp, nn.AssertOp)
    changed = False
    for number, module in enumerate(programs):
        run_passes(result := module.clone(), parse_pipeline(pipeline), check=check_dominance)
        assert orderings(module, kinds) - orderings(result) == set(), f"program {number}"
        before, now = ([op.message for op in m.walk() if isinstance(op, kinds)] for m in (module, result))
        assert now == before
        changed = changed or module_text(module) != module_text(result)
    assert changed


def test_partition_and_inline_keep_the_paths_between_effects(programs):
    with unregistering():

        @extend.define_target("unit")
        class Unit(extend.Target):
            ops = tuple(op for op in nn.NN.operations if issubclass(op, nn.ElementwiseOp))

        parts = [nw.run_passes(module, "partition{places=unit,host}") for module in programs]
    assert any("func.call" in op_names(module) for module in parts)
    for module, parted in zip(programs, parts):
        for function in parted.ops:
            function.attributes.clear()
        for result in (parted, nw.run_passes(parted, "inline")):
            assert orderings(module) - orderings(result) == set()


@pytest.mark.parametrize("seed", SEEDS[:2])
def test_every_level_prints_in_an_order_that_the_graph_allows(seed, programs, capsys):
    def run(module, backend="numpy", **options):
        y = nw.compile(module, backend, **options).run({"x": np.float32([[0.1, -0.2], [0.3, 0.4]])})["output0"]
        lines = capsys.readouterr().out.splitlines()
        return y, [line.partition(":")[0] for line in lines if line.startswith("effect")]

    module = programs[seed]
    expected, printed = run(module, "reference")
    assert printed == [op.message for op in module.walk() if isinstance(op, nn.PrintOp)]
    assert all(printed.index(first) < printed.index(second) for first, second in orderings(module, nn.PrintOp))
    lowered = after("lower-to-loops" if seed % 2 else "lower{places=host/f64/nhwc}", module)
    for y, lines in (run(module, inference=bool(seed % 2)), run(reparsed(lowered))):
        assert lines == printed
        assert_close(y, expected)
