"""What the mutants start from: our own test files, as they are and at each lower level."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path

import onnx

import netwright as nw
from netwright.text.printer import PrintOptions, module_text
from tests.helpers import after, parse

ROOT = Path(__file__).parents[2]

_TO_LINALG = "expand-kept-nodes,select-kernels,convert-nn-to-linalg"
_TO_NESTS = "select-kernels{places=x86,host},convert-nn-to-linalg,fuse-elementwise,bufferize,pack-operands{cpu=avx2}"
_TO_KERNELS = f"{_TO_NESTS},outline-kernels{{cpu=avx2}}"
LEVELS = {
    "linalg": [_TO_LINALG],
    "memref": [f"{_TO_LINALG},bufferize", "lower", "lower-to-loops"],
    "native": [_TO_NESTS, _TO_KERNELS, f"{_TO_KERNELS},tile-kernels", "lower{cpu=avx2}"],
}


def _files(pattern):
    return [path.read_text() for path in sorted(ROOT.glob(pattern))]


@cache
def functions():
    """Each function of each lit file, the invalid ones too, after the aliases of its file."""
    found = []
    for text in _files("tests/lit/**/*.mlir"):
        text = re.sub(r"(?m)^\s*//.*\n", "", text)
        aliases = "".join(dict.fromkeys(re.findall(r"(?m)^[#!]\w+ = .*\n", text)))
        found += [aliases + function for function in re.findall(r"(?ms)^func\.func @.*?^}\n", text)]
    return found


@cache
def onnx_texts():
    folders = ["tests/cases", "tests/lit/**", "examples", *["tests/mutation/seeds"] * 5]
    return [text for folder in folders for text in _files(f"{folder}/*.onnxtxt")]


@cache
def pipelines():
    pattern = r"""-p (?:'([^']+)'|(\S+))"""
    return sorted({a or b for text in _files("tests/lit/**/*.mlir") for a, b in re.findall(pattern, text)})


def onnx_model(rng, node_tests):
    """A copy of a model, and inputs for it if there are any."""
    if not node_tests or rng.random() < 0.25:
        return onnx.parser.parse_model(rng.choice(onnx_texts())), {}
    case = rng.choice(rng.choice(_node_tests()))
    model = onnx.ModelProto.FromString(case.model.SerializeToString())
    inputs = {info.name: x for info, x in zip(model.graph.input, case.data_sets[0][0]) if hasattr(x, "dtype")}
    for info in list(model.graph.input)[1:]:
        # As constants, axes and shapes are mutated too.
        if info.name in inputs and inputs[info.name].size < 9 and rng.random() < 0.8:
            model.graph.initializer.append(onnx.numpy_helper.from_array(inputs.pop(info.name), info.name))
            model.graph.input.remove(info)
    return model, inputs


@cache
def _node_tests():
    """The small ones, by their op, so that an op with many tests gets no more turns."""
    from tests.node_suite.suite import cases

    groups = {}
    for case in cases().values():
        if len(case.model.graph.node) < 8 and case.model.ByteSize() < 4000:
            groups.setdefault(case.model.graph.node[-1].op_type, []).append(case)
    return list(groups.values())


def text_at(level, rng, node_tests):
    """A valid module in the custom or the generic form."""
    while True:
        with suppress(nw.NetwrightError):
            if level == "kept":
                module = nw.load(onnx_model(rng, node_tests)[0])
            else:
                module = parse(rng.choice(_with_edges() if level == "ctrl" else functions()))
            if level in LEVELS:
                module = after(rng.choice(LEVELS[level]), module)
            text = module_text(module, PrintOptions(generic=rng.random() < 0.4))
            if len(text) < 12_000 and _has(level, text):
                parse(text)  # Large weights are not in it.
                return text


def _has(level, text):
    return re.search({"kept": r"kept\.node|nn\.opaque", "native": '"x86|"avx2'}.get(level, ""), text)


@cache
def _with_edges():
    return [text for text in functions() if "ctrl." in text]
