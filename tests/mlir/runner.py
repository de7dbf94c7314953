"""Small pieces of MLIR, run by MLIR's own tools and by each of our ways to run them."""

import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from io import BytesIO

import numpy as np
from xdsl.rewriter import Rewriter

import netwright as nw
from netwright.dialects import new_context
from netwright.ir.types import dtype_named
from netwright.runtime.cpus import this_target
from netwright.text.parser import parse_module
from tests.helpers import after, parse


def dtype(type):
    return np.dtype(np.int64) if type == "index" else dtype_named(type)


@dataclass(frozen=True)
class Buffer:
    element: str
    array: np.ndarray

    @staticmethod
    def of(element, values):
        with np.errstate(all="ignore"):
            return Buffer(element, np.array(values).astype(dtype(element)))

    @property
    def type(self):
        return f"memref<{''.join(f'{size}x' for size in self.array.shape)}{self.element}>"


@dataclass(frozen=True, eq=False)
class Case:
    """In `text`, %a0, %a1 and so on are the inputs, and %out starts as `output`. PLACE stands for a nest's place."""

    name: str
    text: str
    inputs: list[Buffer]
    output: Buffer
    ulps: int = 0
    for_mlir: str = ""
    """Other words for the same, if MLIR 19 lacks the op."""


def _code(text, number, place="unplaced"):
    """Each case has its own names."""
    return text.replace("%", f"%c{number}_").replace("PLACE", place)


def _buffers(cases):
    for number, case in enumerate(cases):
        yield from ((f"c{number}_a{index}", x) for index, x in enumerate(case.inputs))
        yield f"c{number}_start", case.output


def _body(cases, place):
    for number, case in enumerate(cases):
        type = case.output.type
        yield f"%c{number}_out = memref.alloc() : {type}"
        yield f'"memref.copy"(%c{number}_start, %c{number}_out) : ({type}, {type}) -> ()'
        yield _code(case.text, number, place)


def module(cases, place="unplaced"):
    arguments = ", ".join(f'%{name}: {x.type} {{nw.name = "{name}"}}' for name, x in _buffers(cases))
    types = ", ".join(case.output.type for case in cases)
    results = ", ".join(f"%c{number}_out" for number in range(len(cases)))
    body = "\n".join(_body(cases, place))
    return parse(f"func.func @main({arguments}) -> ({types}) {{\n{body}\nreturn {results} : {types}\n}}")


def _on_tensors(case):
    """Each linalg op gives a tensor, which takes the place of its output."""
    *inputs, output = (f"%{name}: {x.type}" for name, x in _buffers([case]))
    text = f"""func.func @main({", ".join([*inputs, output.replace("start", "out")])}) -> {case.output.type} {{
        {_code(case.text, 0)}
        return %c0_out : {case.output.type}
    }}"""
    text = text.replace("memref<", "tensor<").replace("memref.load", "tensor.extract")
    tensors = parse_module(new_context(), re.sub(r"memref.store (\S+), ", r"tensor.insert \1 into ", text))
    block = tensors.body.block.first_op.body.block
    latest = out = block.args[-1]
    for op in list(block.ops):
        if out in op.operands:
            op.operands = [latest if x is out else x for x in op.operands]
            if op.next_op:
                parts = {"properties": op.properties, "regions": [body.clone() for body in op.regions]}
                Rewriter.replace_op(
                    op,
                    new := op.create(operands=op.operands, result_types=[out.type], **parts),
                    new.results[: len(op.results)],
                )
                latest = new.results[0]
    return tensors


def run_as_graph(case):
    model = nw.compile(after("convert-linalg-to-nn{strict=true}", _on_tensors(case)), "reference")
    arrays = (x.array for x in (*case.inputs, case.output))
    return model.run({input.name: x for input, x in zip(model.signature.inputs, arrays)})["output0"]


ROUTES = {
    "numpy": lambda cases: nw.compile(module(cases)),
    "loops": lambda cases: nw.compile(after("convert-linalg-to-loops", module(cases))),
    "native": lambda cases: nw.compile(module(cases, f'nw.place = "{this_target()}"'), "native"),
}


def run(route, cases):
    return list(ROUTES[route](cases).run({name: x.array for name, x in _buffers(cases)}).values())


NARROW_TO_BF16 = """llvm.func @__truncsfbf2(%x: f32) -> f16 {
    %bits = llvm.bitcast %x : f32 to i32
    %sixteen = llvm.mlir.constant(16 : i32) : i32
    %high = llvm.lshr %bits, %sixteen : i32
    %half = llvm.trunc %high : i32 to i16
    %y = llvm.bitcast %half : i16 to f16
    llvm.return %y : f16
}"""
"""LLVM calls this on a CPU without bf16, and Debian's libgcc lacks it. `arith-expand` has done the rounding by then."""


def _program(cases):
    """It writes the bytes of the outputs, one after the other."""
    yield NARROW_TO_BF16
    yield "llvm.func @write(i32, !llvm.ptr, i64) -> i64"
    for name, x in _buffers(cases):
        data = f'dense<"0x{x.array.tobytes().hex()}"> {{alignment = 64}}'
        yield f"memref.global @{name} : memref<{x.array.nbytes}xi8> = {data}"
    yield "func.func @main() {\n%zero = arith.constant 0 : index\n%stdout = arith.constant 1 : i32"
    for name, x in _buffers(cases):
        yield f"%{name}_bytes = memref.get_global @{name} : memref<{x.array.nbytes}xi8>"
        view = name.replace("start", "out")
        yield f"%{view} = memref.view %{name}_bytes[%zero][] : memref<{x.array.nbytes}xi8> to {x.type}"
    for n, case in enumerate(cases):
        yield f"""{_code(case.for_mlir or case.text, n)}
            %index{n} = memref.extract_aligned_pointer_as_index %c{n}_out : {case.output.type} -> index
            %address{n} = arith.index_cast %index{n} : index to i64
            %pointer{n} = llvm.inttoptr %address{n} : i64 to !llvm.ptr
            %size{n} = arith.constant {case.output.array.nbytes} : i64
            llvm.call @write(%stdout, %pointer{n}, %size{n}) : (i32, !llvm.ptr, i64) -> i64"""
    yield "return\n}"


def tool(command, data):
    done = subprocess.run(command, input=data, capture_output=True)
    assert not done.returncode, done.stderr.decode()[:3000]
    return done.stdout


def _passes(case):
    """Of MLIR's lowerings of an op, one that keeps to the op's definition and needs no library but libm."""
    yield from ("convert-linalg-to-loops", "expand-strided-metadata", "lower-affine")
    if any(x.element == "bf16" for x in (*case.inputs, case.output)):
        yield from ("math-legalize-to-f32", "arith-emulate-unsupported-floats=source-types=bf16")
        yield "arith-expand=include-bf16"
    # `arith-expand` would not order the zeros, and `convert-math-to-llvm` loses the digits of two functions.
    yield from ("convert-arith-to-llvm", "arith-expand")
    yield from ["convert-math-to-llvm"] * ("math.expm1" not in case.text and "math.log1p" not in case.text)
    yield from ("convert-math-to-libm", "convert-scf-to-cf", "convert-to-llvm", "reconcile-unrealized-casts")


def run_by_mlir(cases):
    groups, outputs = defaultdict(list), {}
    for case in cases:
        groups[tuple(f"--{name}" for name in _passes(case))].append(case)
    for passes, group in groups.items():
        lowered = tool(["mlir-opt-19", *passes], "\n".join(_program(group)).encode())
        lowered = lowered.replace(b" {fastmath = #arith.fastmath<contract>}", b"")  # The runner has no `arith`.
        data = BytesIO(tool(["mlir-cpu-runner-19", "-O0", "--entry-point-result=void"], lowered))
        for case in group:
            like = case.output.array
            outputs[case] = np.frombuffer(data.read(like.nbytes), like.dtype).reshape(like.shape)
    return [outputs[case] for case in cases]


def _differs(actual, expected, ulps):
    """Zeros differ by their signs, and NaNs do not."""
    if actual.dtype.kind in "bi" or actual.dtype.name.startswith("int"):
        return actual != expected
    a, b = (x.view(f"i{x.itemsize}").astype(object) for x in (actual, expected))
    is_close = (abs(a - b) <= ulps * (np.isfinite(actual) & np.isfinite(expected))).astype(bool)
    return ~(is_close | (np.isnan(actual) & np.isnan(expected)))


def differences(cases, actual, expected):
    for case, ours, theirs in zip(cases, actual, expected, strict=True):
        for at in map(tuple, np.argwhere(_differs(ours, theirs, case.ulps))[:3]):
            operands = [x.array[at] for x in case.inputs if x.array.shape == ours.shape]
            yield f"{case.name} of {operands} at {[*map(int, at)]} gives {ours[at]!r}, not {theirs[at]!r}"
