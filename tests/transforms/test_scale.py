"""Work grows in step with the graph. Nothing is timed: these tests count calls and edges, and lower the stack."""

import cProfile
import inspect
import random
import sys

import pytest

import netwright as nw
from bench import graphs
from netwright import ops
from netwright.dialects import ctrl, new_context
from netwright.ir.functions import entry_function
from netwright.loops.arena_layout import Skyline, overlaps
from netwright.testing import assert_close
from netwright.transforms import parse_pipeline
from tests import oracle
from tests.helpers import after, normal, parse, reparsed

X = {"x": normal(3, graphs.WIDTH)}
MANY = 40


@pytest.mark.parametrize(("name", "backend"), [("chain", "numpy"), ("cascade", "numpy"), ("views", "native")])
def test_a_long_graph_needs_no_deep_stack(name, backend):
    nw.compile(graphs.GRAPHS[name](1), backend)  # Imports need a deep one.
    source, limit = graphs.GRAPHS[name](400), sys.getrecursionlimit()
    sys.setrecursionlimit(len(inspect.stack(0)) + 120)
    try:
        module = nw.load(source, keep_nodes=False)
        assert nw.equal(module, module.clone())
        model = nw.compile(module, backend)
    finally:
        sys.setrecursionlimit(limit)
    oracle.assert_agrees(model, oracle.session(source), X)


def calls(pipeline, module):
    (step,), profile = parse_pipeline(pipeline), cProfile.Profile()
    profile.runcall(step.apply, new_context(), module)
    return sum(entry.callcount for entry in profile.getstats())


def live_buffers(count):
    lines = [f"%b{n} = memref.alloc(%n) : memref<?xf32>" for n in range(count)]
    lines += [f"memref.store %x, %b{n}[%n] : memref<?xf32>" for n in [*range(count), *reversed(range(count))]]
    return parse("func.func @main(%n: index, %x: f32) {\n" + "\n".join(lines) + "\nreturn }")


def branches_that_pass_buffers_on(count):
    lines = ["%v0 = memref.alloc() : memref<2xf32>"]
    for n in range(count):
        sides = " else ".join(f"{{ scf.yield %{name}{n} : memref<2xf32> }}" for name in "vb")
        lines.append(f"%b{n} = memref.alloc() : memref<2xf32>  %v{n + 1} = scf.if %c -> (memref<2xf32>) {sides}")
    return parse("func.func @main(%c: i1) {\n" + "\n".join(lines) + "\nreturn }")


def constant_branches(count):
    lines = [
        f"%v{n + 1} = nn.if %true then {{ %y{n} = nn.neg %v{n}  nn.yield %y{n} }} otherwise {{ nn.yield %v{n} }}"
        for n in range(count)
    ]
    head = "func.func @main(%v0: tensor<2xf32>) -> tensor<2xf32> { %true = nn.constant true : tensor<i1>\n"
    return parse(head + "\n".join(lines) + f"\nreturn %v{count} : tensor<2xf32> }}")


def slices_of_a_weight(count):
    def function():
        weight = ops.constant(normal(count, 100))
        return [ops.slice(weight, starts=[row, 0], sizes=[1, 100]) for row in range(count)]

    return nw.trace(function)


def calls_of_many_functions(count):
    functions = "".join(f"func.func private @f{n}() {{ return }}\n" for n in range(count))
    body = "".join(f"func.call @f{n}() : () -> ()\n" for n in range(count))
    return parse(f"{functions}func.func @main() {{ {body} return }}")


def test_verifying_calls_searches_no_list():
    counts = []
    for module in map(calls_of_many_functions, (100, 300)):
        (profile := cProfile.Profile()).runcall(nw.load, module)
        counts.append(sum(entry.callcount for entry in profile.getstats()))
    assert counts[1] < 3.5 * counts[0]


@pytest.mark.parametrize(
    ("pipeline", "make", "size"),
    [
        ("plan-memory", live_buffers, 150),
        ("plan-memory", branches_that_pass_buffers_on, 150),
        ("eliminate-constant-conditions", constant_branches, 40),
        ("fold-constants", slices_of_a_weight, 130),
        ("prune-control-edges", graphs.web, 100),
    ],
)
def test_three_times_the_graph_takes_three_times_the_calls(pipeline, make, size):
    assert calls(pipeline, make(3 * size)) < 3.5 * calls(pipeline, make(size))


def test_effects_along_a_chain_keep_one_edge_each():
    def function(x):
        for _ in range(50):
            x = ops.sin(x, after=ops.assert_(x < 2))
        return x

    pruned = reparsed(after("prune-control-edges", nw.trace(function, nw.tensor("f32", 2))))
    edges = [len(op.after) for op in entry_function(pruned).walk() if isinstance(op, ctrl.NodeOp)]
    assert edges == [0] + [1] * 49


def asserts_with_edges_in_and_out(x):
    outputs, check = [], []
    for _ in range(MANY):
        check = [ops.assert_(x < 2, after=[*check, before := ops.sin(x)])]
        outputs += [before, ops.cos(x, after=check)]
    return outputs


def effects_before_effects(x):
    condition = x < 2
    middle = ops.sin(x, after=[ops.assert_(condition) for _ in range(MANY)])
    for _ in range(MANY):
        ops.assert_(condition, after=middle)


@pytest.mark.parametrize(
    ("pipeline", "function", "kinds", "pairs"),
    [
        ("remove-asserts", asserts_with_edges_in_and_out, {"nn.sin", "nn.cos"}, MANY * (MANY + 1) // 2),
        ("prune-control-edges", effects_before_effects, {"nn.assert"}, MANY**2),
    ],
)
def test_many_orderings_take_few_edges(pipeline, function, kinds, pairs, monkeypatch):
    for module in ("rewrite.control_paths", "transforms.eliminate.prune_control_edges"):
        monkeypatch.setattr(f"netwright.{module}.MOST_SOURCES", 4)
    result = reparsed(after(pipeline, nw.trace(function, nw.tensor("f32", 2))))
    nodes, earlier = [op for op in entry_function(result).walk() if isinstance(op, ctrl.NodeOp)], {}
    for node in nodes:
        earlier[node] = set().union(*({x.owner} | earlier[x.owner] for x in node.after))
    ends = {node for node in nodes if node.body.block.first_op.name in kinds}
    assert sum(len(earlier[node] & ends) for node in ends) == pairs
    assert sum(len(node.after) for node in nodes) < 5 * MANY
    assert len(nw.compile(result).run({"x": [0, 1]})) == len(entry_function(result).function_type.outputs)


def test_an_op_with_very_many_operands_follows_their_rewrites():
    def function(x):
        return ops.concat(*(ops.neg(ops.neg(x + n)) for n in range(300)), axis=0)

    module = nw.optimize(nw.trace(function, nw.tensor("f32", 1)))
    assert nw.equal(module, reparsed(module))
    assert nw.compile(module, "reference").run({"x": [1]})["output0"].tolist() == list(range(1, 301))


@pytest.mark.parametrize("seed", range(5))
def test_the_skyline_gives_the_highest_earlier_neighbour(seed):
    rng = random.Random(seed)
    lifetimes = [range(start, start + rng.randrange(1, 12)) for start in rng.choices(range(40), k=60)]
    skyline, ends = Skyline(0), {}
    for buffer, neighbours in enumerate(overlaps(lifetimes)):
        start = max(skyline.under(lifetimes[buffer]))
        assert start == max((ends.get(other, 0) for other in neighbours), default=0)
        ends[buffer] = start + rng.randrange(1, 9)
        skyline.cover(lifetimes[buffer], ends[buffer])


@pytest.mark.parametrize("name", ["wide", "web", "mirror", "regions", "ports", "sizes", "unrolled", "shrinking"])
def test_the_graphs_of_the_benchmark_compute_what_they_mean(name):
    source = graphs.GRAPHS[name](32)
    reference = nw.compile(source, "reference")
    inputs = {input.name: normal(3, graphs.WIDTH, seed=n) for n, input in enumerate(reference.signature.inputs)}
    for got, wanted in zip(nw.compile(source).run(inputs).values(), reference.run(inputs).values(), strict=True):
        assert_close(got, wanted)
