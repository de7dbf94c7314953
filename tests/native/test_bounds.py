"""A native function that is written by hand stays inside its arrays."""

import numpy as np
import pytest

import netwright as nw
from tests.helpers import parse
from tests.native.graphs import PLAINEST

HALF = "memref<4xf32, strided<[1], offset: ?>>"
BACKWARDS = "memref<4xf32, strided<[-2], offset: ?>>"
FLAT = "memref.reinterpret_cast %y to offset: [0], sizes: [4096], strides: [1] : ROW to memref<4096xf32>"
TASKS = """"scf.parallel"(%zero, %i, %one) <{{operandSegmentSizes = array<i32: 1, 1, 1, 0>}}> ({{
    ^bb0(%t: index): {} scf.reduce }}) : (index, index, index) -> ()"""
SPLAT = "%v = vector.broadcast %f : f32 to vector<4xf32>"
MASKED = f"{SPLAT} %m = vector.create_mask %one : vector<4xi1>"
OUTSIDE = "reaches outside its buffer"


def model(body):
    """`body` has the eight floats %y, which lie in the middle of a larger buffer, and the index %i."""
    text = f"""
        func.func private @inner(%y: memref<?xf32>) attributes {{nw.cpu = "{PLAINEST}"}} {{ func.return }}
        func.func private @f(%y: ROW, %i: index) attributes {{nw.cpu = "{PLAINEST}"}} {{
          %zero = arith.constant 0 : index  %one = arith.constant 1 : index  %f = arith.constant 1.0 : f32
          {body}
          func.return
        }}
        func.func @main(%n: memref<i64>) -> memref<24xf32> {{
          %arena = memref.alloc() : memref<96xi8>
          %zero = arith.constant 0 : index  %middle = arith.constant 32 : index  %f = arith.constant 0.0 : f32
          %all = memref.view %arena[%zero][] : memref<96xi8> to memref<24xf32>
          linalg.fill ins(%f : f32) outs(%all : memref<24xf32>)
          %y = memref.view %arena[%middle][] : memref<96xi8> to ROW
          %number = memref.load %n[] : memref<i64>
          %i = arith.index_cast %number : i64 to index
          func.call @f(%y, %i) : (ROW, index) -> ()
          func.return %all : memref<24xf32>
        }}"""
    return nw.compile(parse(text.replace("ROW", "memref<8xf32>")), threads=2)


CASES = {
    "store": ("memref.store %f, %y[%i] : ROW", 7, [7], [8, -1, 2**62], OUTSIDE),
    "load": ("%x = memref.load %y[%i] : ROW", 7, [], [8, -1], OUTSIDE),
    "vector": (f"{SPLAT} vector.store %v, %y[%i] : ROW, vector<4xf32>", 4, [4, 5, 6, 7], [5, -1], OUTSIDE),
    "masked store": (
        f"{MASKED} vector.maskedstore %y[%i], %m, %v : ROW, vector<4xi1>, vector<4xf32>",
        *(7, [7], [8, -1], OUTSIDE),
    ),
    "masked load": (
        f"{MASKED} %x = vector.maskedload %y[%i], %m, %v : ROW, vector<4xi1>, vector<4xf32> into vector<4xf32>",
        *(7, [], [8, -1], OUTSIDE),
    ),
    "part": (
        f"%p = memref.subview %y[%one] [4] [1] : ROW to {HALF} memref.store %f, %p[%i] : {HALF}",
        *(3, [4], [4, -1], OUTSIDE),
    ),
    "backwards": (
        f"%p = memref.subview %y[%i] [4] [-2] : ROW to {BACKWARDS} memref.store %f, %p[%one] : {BACKWARDS}",
        *(6, [4], [5, 8], OUTSIDE),
    ),
    "cast": (f"%c = {FLAT} memref.store %f, %c[%i] : memref<4096xf32>", 7, [7], [8, -1], OUTSIDE),
    "task": (
        f"%c = {FLAT} " + TASKS.format("memref.store %f, %c[%t] : memref<4096xf32>"),
        2,
        [0, 1],
        [9, 999],
        OUTSIDE,
    ),
    "call": (
        """%c = memref.reinterpret_cast %y to offset: [0], sizes: [%i], strides: [1] : ROW to memref<?xf32>
        func.call @inner(%c) : (memref<?xf32>) -> ()""",
        *(8, [], [9, 2**62, 2**62 + 1], OUTSIDE),
    ),
    "step": ("scf.for %t = %zero to %one step %i { memref.store %f, %y[%t] : ROW }", 1, [0], [0, -1], "not positive"),
    "division": ("%j = arith.divui %one, %i : index memref.store %f, %y[%j] : ROW", 1, [1], [0], "divided by 0"),
}


@pytest.mark.parametrize(("body", "good", "written", "bad", "message"), CASES.values(), ids=CASES)
def test_the_last_good_index_and_some_bad_ones(body, good, written, bad, message):
    compiled = model(body)
    for index in bad:
        with pytest.raises(nw.NetwrightError, match=message):
            compiled.run({"n": index})
    assert (np.flatnonzero(compiled.run({"n": good})["output0"]) - 8).tolist() == written
