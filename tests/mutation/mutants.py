"""The kinds of mutant. Each writes its files into a folder, and gives the check that they must pass."""

import json
import re
import shutil
from contextlib import suppress
from dataclasses import fields
from functools import cache, lru_cache, partial
from random import Random
from tempfile import TemporaryDirectory

from xdsl.dialects.builtin import TensorType
from xdsl.dialects.func import ReturnOp

import netwright as nw
from netwright.dialects import new_context
from netwright.ir.functions import entry_function
from netwright.text.parser import parse_module
from netwright.text.printer import PrintOptions, module_text
from netwright.transforms import PASSES, pass_named
from tests.helpers import after, normal, onnx_model
from tests.mutation import corpus, protos, structure
from tests.mutation.property import check_file, check_folder, check_pipeline
from tests.mutation.text import mutated, mutated_bytes, mutated_json


class Dice(Random):
    """The chances of the mutant KIND:SEED:NUMBER. Those with numbers close together are one `family`."""

    def __init__(self, name):
        super().__init__(name)
        self.kind, seed, number = name.split(":")
        self.family = f"{seed}:{int(number) // 400}:"


_LAYER = onnx_model(
    "float[N, 9] x, float[M, 8] z, float[8] b",
    "p = MatMul(x, w) q = Add(p, z) y = Add(q, b)",
    w=normal(9, 8),
    b=normal(8),
)


def _written(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def mlir(level, rng, folder, node_tests):
    if level == "nn" and rng.random() < 0.6:
        text = _with_inferred_results(rng.choice(corpus.functions()), rng)
    else:
        # Lowering takes longer than refusing does, so one text serves many mutants.
        text, donor = (_text(level, f"{rng.family}{rng.randrange(2)}", node_tests) for _ in range(2))
        if rng.random() < 0.5:
            text = _restructured(text, rng)
        else:
            text = mutated(text, rng, corpus.functions() if level in ("nn", "ctrl") else [donor])
    return partial(check_file, _written(folder / "model.mlir", text))


@lru_cache(maxsize=64)
def _text(level, seed, node_tests):
    return corpus.text_at(level, Random(seed), node_tests)


@lru_cache(maxsize=64)
def _module(text):
    return parse_module(new_context(), text)


def _restructured(text, rng):
    structure.mutate(module := _module(text).clone(), rng)
    return module_text(module, PrintOptions(generic=True))


def _with_inferred_results(text, rng):
    """Most changes to a graph change a result's type. This one then returns whatever nothing uses."""
    text = re.sub(r"(?m)^(\s*%.* = nn\.(?!constant|opaque)[^:\n]*) : .*", r"\1", text)
    text = mutated(re.sub(r"(?m)^  (func\.)?return.*", "  return", text), rng, corpus.functions())
    try:
        module = parse_module(new_context(), text)
        function = entry_function(module)
    except nw.NetwrightError:
        return text
    if isinstance(done := function.body.blocks[0].last_op, ReturnOp):
        unused = (x for op in done.parent.ops for x in op.results if not x.first_use)
        done.operands = [x for x in unused if isinstance(x.type, TensorType)]
        function.update_function_type()
        function.res_attrs = None
        with suppress(nw.NetwrightError):
            return module_text(nw.load(module))
    return text


def onnx(rng, folder, node_tests):
    model, inputs = corpus.onnx_model(rng, node_tests)
    protos.mutate(model, rng)
    return partial(check_file, _written(folder / "model.onnx", model.SerializeToString()), inputs=inputs)


def onnx_bytes(rng, folder, node_tests):
    model, inputs = corpus.onnx_model(rng, node_tests)
    data = mutated_bytes(model.SerializeToString(), rng)
    return partial(check_file, _written(folder / "model.onnx", data), inputs=inputs)


def onnx_text(rng, folder, node_tests):
    text = mutated(re.sub(r"(?m)^#.*\n", "", rng.choice(corpus.onnx_texts())), rng, corpus.onnx_texts())
    return partial(check_file, _written(folder / "model.onnxtxt", text))


def pipeline(rng, folder, node_tests):
    name = rng.choice(sorted(name for name in PASSES if _options(name)))
    values = [
        "0",
        "-1",
        "1e-5",
        "1e999",
        "true",
        '""',
        "x86",
        "avx2",
        "host/f16,x86/any/nhwc",
        "1,2",
        "9" * 30,
        '"\\f"',
    ]
    text = rng.choice([rng.choice(corpus.pipelines()), f"{name}{{{rng.choice(_options(name))}={rng.choice(values)}}}"])
    text = mutated(text, rng, corpus.pipelines()) if rng.random() < 0.7 else text
    return partial(check_pipeline, _written(folder / "pipeline.txt", text).read_text(), _LAYER)


def _options(name):
    return [field.name.replace("_", "-") for field in fields(pass_named(name))]


def _mutate_weights(path, rng):
    data = path.read_bytes()
    end = 8 + int.from_bytes(data[:8], "little")
    if rng.random() < 0.3:
        return _written(path, mutated_bytes(data[:end], rng) + data[end:])
    header = json.dumps(mutated_json(json.loads(data[8:end]), rng)).encode()
    header += b" " * rng.choice([0, -(8 + len(header)) % 64])
    _written(path, len(header).to_bytes(8, "little") + header + data[end:])


def weights(rng, folder, node_tests):
    """A saved model, with a change to a line that refers to its weights, or to their file."""
    nw.save(after(rng.choice(["", "", "lower"]), _LAYER), path := folder / "model.mlir")
    if rng.random() < 0.5:
        _mutate_weights(folder / "model.safetensors", rng)
    else:
        lines = path.read_text().split("\n")
        at = rng.choice([at for at, line in enumerate(lines) if "stored" in line or "nw.weight" in line])
        _written(path, "\n".join([*lines[:at], mutated(lines[at], rng), *lines[at + 1 :]]))
    return partial(check_file, path)


@cache
def _compiled():
    home = TemporaryDirectory()
    nw.compile(_LAYER).save(f"{home.name}/model", keep_graph=True)
    return home


def compiled(rng, folder, node_tests):
    """All of a compiled folder but its code, which is trusted."""
    shutil.copytree(f"{_compiled().name}/model", path := folder / "model")
    manifest, graph, chance = path / "netwright.json", path / "graph.mlir", rng.random()
    if chance < 0.6:
        _written(manifest, json.dumps(mutated_json(json.loads(manifest.read_text()), rng)))
    elif chance < 0.8:
        _written(graph, mutated(graph.read_text(), rng))
    else:
        _mutate_weights(path / "weights.safetensors", rng)
    # The second inputs fail a guard, and so need the graph.
    return partial(check_folder, path, [{"x": normal(2, 9), "z": normal(rows, 8)} for rows in (2, 1)])


KINDS = {
    **{level: partial(mlir, level) for level in ("nn", "ctrl", "kept", "linalg", "memref", "native")},
    **{kind.__name__.replace("_", "-"): kind for kind in (onnx, onnx_bytes, onnx_text, pipeline, weights, compiled)},
}
