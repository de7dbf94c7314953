"""Every linalg, `arith` and `math` op gives what MLIR's own tools compute, or is refused by name."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from xdsl.dialects import get_all_dialects

import netwright as nw
from netwright.testing import assert_close
from netwright.text.printer import module_text
from tests.helpers import after, normal, one_in, parse
from tests.mlir import named_cases, nest_cases, scalar_cases
from tests.mlir.runner import Buffer, Case, differences, run, run_as_graph, run_by_mlir, tool

HERE = Path(__file__).parent
CASES = [*named_cases.cases(), *nest_cases.cases(), *scalar_cases.cases()]
TYPES = {"native": {"f32", "i1"}, "loops": {"f32", "i1", "i8", "i64", "index"}}
"""Native code leaves other types to NumPy, and scalar loops are slow."""

REFUSED = {
    "arith.addui_extended": "%y:2 = arith.addui_extended %n, %n : i32, i1",
    **{f"arith.{x}": f"%y:2 = arith.{x} %n, %n : i32" for x in ("mulsi_extended", "mului_extended")},
    **{x: f"%y = {x} %n, %n : i32" for x in ("arith.ceildivui", "math.ipowi")},
    **{f"math.{x}": f"%y = math.{x} %n : i32" for x in ("ctlz", "cttz", "ctpop")},
}
MATRICES = "ins(%m, %m : memref<2x2xf32>, memref<2x2xf32>) outs(%m : memref<2x2xf32>)"
REFUSED_FORMS = [
    *(("arith." + x, f"%y = arith.{x} %b, %b : i1") for x in scalar_cases.INTEGER_OPS.split()),
    ("arith.cmpi", "%y = arith.cmpi slt, %b, %b : i1"),
    ("arith.extsi", "%y = arith.extsi %b : i1 to i8"),
    ("arith.trunci", "%y = arith.trunci %n : i32 to i1"),
    ("arith.sitofp", "%y = arith.sitofp %b : i1 to f32"),
    ("arith.maxsi", "%u = memref.load %bytes[] : memref<ui8>\n%y = arith.maxsi %u, %u : ui8"),
    ("index.add", "%i = arith.constant 0 : index\n%y = index.add %i, %i"),
    ("linalg.matmul", f'linalg.matmul {{cast = "cast_unsigned"}} {MATRICES}'),
    ("linalg.transpose", "linalg.transpose ins(%m : memref<2x2xf32>) outs(%m : memref<2x2xf32>) permutation = [0, 0]"),
]


@cache
def expected():
    return dict(zip(CASES, run_by_mlir(CASES)))


@pytest.mark.parametrize("route", one_in(3, ["numpy", "loops", "native"]))
def test_results_are_those_of_mlir(route):
    types = {case: {x.element for x in (*case.inputs, case.output)} for case in CASES}
    cases = [case for case in CASES if types[case] <= TYPES.get(route, types[case])]
    assert not list(differences(cases, run(route, cases), [expected()[case] for case in cases]))


@pytest.mark.exhaustive
def test_raised_ops_give_the_results_of_mlir():
    cases = [case for case in CASES if {x.element for x in (*case.inputs, case.output)} <= TYPES["loops"] | {"i32"}]
    actual, wanted = list(map(run_as_graph, cases)), [expected()[case] for case in cases]
    for index, case in enumerate(cases):
        if "of rows" in case.name or "math.powf" in case.name:  # A graph leaves the sign of these zeros open.
            actual[index], wanted[index] = actual[index] + 0, wanted[index] + 0
    assert not list(differences(cases, actual, wanted))


def test_every_op_is_compared_or_refused():
    dialects = {name: load for name, load in get_all_dialects().items() if name in ("linalg", "arith", "math", "index")}
    known = {op.name for load in dialects.values() for op in load().operations}
    compared = {name for case in CASES for name in re.findall(r"\w+\.\w+", case.text)}
    assert known - compared == {*REFUSED, "linalg.softmax"}


@pytest.mark.parametrize(("name", "text"), [*REFUSED.items(), *REFUSED_FORMS])
def test_refusal_names_the_op(name, text):
    with pytest.raises(nw.NetwrightError, match=f"'{name}'"):
        nw.compile(
            parse(f"""func.func @main(%v: memref<2xf32>, %m: memref<2x2xf32>, %bytes: memref<ui8>) {{
              %b = arith.constant true
              %n = arith.constant 1 : i32
              %x = arith.constant 1.0 : f32
              {text}
              return
            }}""")
        )


@pytest.mark.parametrize("backend", ["numpy", "native", "reference"])
def test_pooling_on_tensors_does_not_read_its_window(backend):
    inputs = {"x": np.arange(16, 0, -1, np.float32).reshape(1, 1, 4, 4), "k": [[99, 99], [99, 99]]}
    assert nw.compile(HERE / "named-pool.mlir", backend).run(inputs)["output0"].tolist() == [[[[16, 14], [8, 6]]]]


def overlapping(start):
    """Adds the first half of an arena to the four elements from byte `start` on."""
    text = f"""
        %arena = memref.alloc() : memref<32xi8>
        %zero = arith.constant 0 : index
        %shift = arith.constant {start} : index
        %all = memref.view %arena[%zero][] : memref<32xi8> to memref<8xf32>
        "memref.copy"(%a0, %all) : (memref<8xf32>, memref<8xf32>) -> ()
        %first = memref.view %arena[%zero][] : memref<32xi8> to memref<4xf32>
        %second = memref.view %arena[%shift][] : memref<32xi8> to memref<4xf32>
        linalg.add ins(%first, %second : memref<4xf32>, memref<4xf32>) outs(%second : memref<4xf32>) attrs = {{PLACE}}
        "memref.copy"(%all, %out) : (memref<8xf32>, memref<8xf32>) -> ()"""
    return Case("views", text, [Buffer.of("f32", range(1, 9))], Buffer.of("f32", [0] * 8))


@pytest.mark.parametrize("route", ["numpy", "native"])
def test_views_that_overlap(route):
    assert run(route, [overlapping(16)])[0].tolist() == [1, 2, 3, 4, 6, 8, 10, 12]
    assert run("loops", [overlapping(4)])[0].tolist() == [1, 3, 6, 10, 15, 6, 7, 8]
    with pytest.raises(nw.NetwrightError, match="overlaps"):
        run(route, [overlapping(4)])


@pytest.mark.parametrize("backend", ["numpy", "native"])
def test_a_reshape_to_two_dynamic_sizes(backend):
    lowered, x = after("lower", HERE / "two-dynamic-sizes.onnxtxt"), normal(4, 5, 6)
    assert b"expand_shape" not in tool(["mlir-opt-19", "--expand-strided-metadata"], module_text(lowered).encode())
    for source in (lowered, HERE / "two-dynamic-sizes.onnxtxt"):
        assert_close(nw.compile(source, backend).run({"x": x})["y"], np.exp(x).reshape(4, 5, 2, 3))


def test_a_cast_that_is_no_reshape():
    text = """
        %t = memref.reinterpret_cast %a0 to offset: [0], sizes: [2, 2], strides: [1, 2]
            : memref<4xf32> to memref<2x2xf32>
        "memref.copy"(%t, %out) : (memref<2x2xf32>, memref<2x2xf32>) -> ()"""
    with pytest.raises(nw.NetwrightError, match="other strides than its type"):
        run("numpy", [Case("cast", text, [Buffer.of("f32", range(4))], Buffer.of("f32", np.eye(2)))])
