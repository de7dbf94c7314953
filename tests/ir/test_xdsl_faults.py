"""What xDSL gets wrong in silence, and Netwright must not. Constants have a file of their own."""

from dataclasses import dataclass

import numpy as np
import onnx
import pytest
from xdsl.passes import ModulePass

import netwright as nw
from netwright.dialects import nn
from netwright.ir.functions import entry_function
from netwright.ir.locations import where
from netwright.rewrite import pass_registry as registry
from netwright.rewrite.driver import apply_patterns
from netwright.rewrite.pass_manager import run_passes, run_quickly
from netwright.rewrite.patterns import pattern, producer
from netwright.text.printer import PrintOptions, module_text
from tests.helpers import after, assert_same_bits, netwright_opt, normal, op_names, parse

T = "tensor<2xf32>"


def function(body):
    return f"func.func @main(%x: {T}) -> {T} {{\n{body}\nreturn %y : {T}\n}}"


def rounding_through(name, type):
    maps = "indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]"
    return f"""{name} = linalg.generic {{{maps}, iterator_types = ["parallel"]}} ins(%x : {T}) outs(%x : {T}) {{
    ^bb0(%in: f32, %out: f32):
      %narrow = arith.truncf %in : f32 to {type}
      %wide = arith.extf %narrow : {type} to f32
      linalg.yield %wide : f32
    }} -> {T}
    """


@pytest.mark.parametrize(("second", "nests"), [("f16", 1), ("bf16", 2)])
def test_cse_sees_types_inside_regions(second, nests):
    body = rounding_through("%a", "f16") + rounding_through("%b", second) + f"%y = arith.subf %a, %b : {T}"
    assert op_names(after("cse", parse(function(body)))).count("linalg.generic") == nests


@pytest.mark.parametrize(
    "body",
    [
        f"%y = arith.negf %a : {T}\n%a = arith.negf %x : {T}",
        f"%y = arith.negf %a : {T}\n%a = arith.negf %y : {T}",
        f"%y = arith.negf %y : {T}",
        f'%y = "nn.neg"(%y) : ({T}) -> {T}',
        "%y = nn.neg %a\n%a = nn.neg %x",
    ],
)
def test_use_before_definition(body):
    with pytest.raises(nw.NetwrightError, match=r"test.mlir:2:\d+: .*before"):
        parse(function(body))


@pytest.mark.parametrize("run", [run_passes, run_quickly])
def test_pass_that_makes_a_cycle_is_named(run):
    class Knot(ModulePass):
        name = "knot"

        def apply(self, ctx, op):
            first, second, _ = entry_function(op).body.ops
            first.operands = second.results

    with pytest.raises(nw.NetwrightError, match=r"test.mlir:2:1: pass 'knot' left invalid IR.*before it is defined"):
        run(parse(function("%a = nn.neg %x\n%y = nn.neg %a")), [Knot()])


@pattern
def expand_subtraction(op: nn.SubOp):
    return nn.AddOp(op.lhs, nn.NegOp(op.rhs))


@pattern
def double_negation(op: nn.NegOp):
    return producer(op.x, nn.NegOp).x


def test_driver_keeps_locations():
    module = parse(function('%a = nn.sub %x, %x loc("first")\n%y = nn.sub %a, %x'))
    apply_patterns(module, [expand_subtraction])
    *ops, _ = entry_function(module).body.ops
    assert [where(op) for op in ops] == ["test.mlir:2:1"] * 2 + ["test.mlir:3:1"] * 2
    assert module_text(module).count('loc("first")') == 2


def test_driver_counts_hits_and_removes_only_what_it_made_dead():
    module = parse(function("%dead = nn.exp %x\n%a = nn.neg %x\n%b = nn.sub %x, %a\n%y = nn.sub %b, %x"))
    hits = apply_patterns(module, [expand_subtraction, double_negation])
    assert hits == {"expand_subtraction": 2, "double_negation": 1}
    assert op_names(module)[2:-1] == ["nn.exp", "nn.add", "nn.neg", "nn.add"]


def test_driver_refuses_another_type():
    @pattern
    def narrow(op: nn.NegOp):
        return nn.CastOp(op.x, to=np.float16)

    with pytest.raises(nw.NetwrightError, match=r"test.mlir:2:1: pattern 'narrow'.*2xf32.*2xf16"):
        apply_patterns(parse(function("%y = nn.neg %x")), [narrow])


def test_driver_stops_a_looping_pattern():
    @pattern
    def swap(op: nn.AddOp):
        return nn.AddOp(op.rhs, op.lhs)

    with pytest.raises(nw.NetwrightError, match=r"pattern 'swap'.*never to end"):
        apply_patterns(parse(function("%y = nn.add %x, %x")), [swap])


def test_output_over_the_input(tmp_path):
    path = tmp_path / "model.mlir"
    path.write_text(function("%dead = nn.exp %x\n%y = nn.neg %x"))
    assert netwright_opt(path, "-p", "dce", "-o", path) == (0, "", "")
    assert op_names(nw.load(path))[2:-1] == ["nn.neg"]


@pytest.mark.parametrize("text", ["1e-5", "-2E+3", "1.5e-3", "0.25", "3e2"])
def test_float_option(text, monkeypatch):
    @dataclass(frozen=True)
    class Tolerant(ModulePass):
        name = "tolerant"
        limit: float
        label: str

        def apply(self, ctx, op):
            pass

    monkeypatch.setattr(registry, "pass_named", lambda name: Tolerant)
    pipeline = f'tolerant{{limit={text} label="a=1e5 , b"}} , tolerant{{label=x limit={text}}}'
    assert registry.parse_pipeline(pipeline) == [Tolerant(float(text), "a=1e5 , b"), Tolerant(float(text), "x")]


NAMES = [
    "größe",
    "输入😀",
    "input.1",
    "x_1",
    "0",
    "/a/b:0",
    'q"uo\\te',
    "two\nlines",
    "a b",
    "%x",
    "weights",
    "np",
    "'''",
]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("pipeline", "options"),
    [("", PrintOptions()), ("lower", PrintOptions()), ("", PrintOptions(generic=True, debuginfo=True))],
    ids=["nn", "lowered", "generic"],
)
def test_awkward_names(name, pipeline, options):
    make, output = onnx.helper, f"{name}{name}"
    nodes = [make.make_node("Gather", [name, "i"], [output], name=name)]
    inputs = [make.make_tensor_value_info(name, 1, [name]), make.make_tensor_value_info("i", 7, [1])]
    proto = make.make_model(make.make_graph(nodes, "g", inputs, [make.make_empty_tensor_value_info(output)]))
    text = module_text(after(pipeline, proto), options)
    module = parse(text)
    if not options.debuginfo:
        assert module_text(module) == text
    model = nw.compile(module)
    assert model.signature.size_names == [name]
    assert_same_bits(model.run({name: normal(3), "i": [2]})[output], normal(3)[2:])


def test_argument_keeps_its_numeric_suffix():
    module = parse(f"func.func @main(%x_1: {T}, %x_2: {T}) -> {T} {{ %y = nn.sub %x_1, %x_2\nreturn %y : {T} }}")
    for source in (module, parse(module_text(after("lower", module)))):
        assert nw.compile(source).run({"x_1": [5, 5], "x_2": [1, 2]})["output0"].tolist() == [4, 3]


def test_a_long_string_that_is_not_closed_is_refused():
    with pytest.raises(nw.NetwrightError, match="closing string literal"):
        parse('builtin.module attributes {name = "' + "a" * 200)
