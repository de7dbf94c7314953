"""The examples that generate text, on small models."""

import runpy
from itertools import islice
from pathlib import Path

import netwright as nw
from netwright import ops
from netwright.compiler import code_generation
from netwright.testing import assert_close
from tests.helpers import normal, parse

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples/generate_text.py"))
WIDTH, LAYERS = 8, 2


def random_weights():
    shapes = {"wte.weight": (11, WIDTH), "wpe.weight": (16, WIDTH), "ln_f.weight": (WIDTH,), "ln_f.bias": (WIDTH,)}
    parts = {"ln_1": (WIDTH,), "ln_2": (WIDTH,), "attn.c_attn": (WIDTH, 3 * WIDTH), "attn.c_proj": (WIDTH, WIDTH)}
    parts |= {"mlp.c_fc": (WIDTH, 4 * WIDTH), "mlp.c_proj": (4 * WIDTH, WIDTH)}
    for layer in range(LAYERS):
        for part, shape in parts.items():
            shapes |= {f"h.{layer}.{part}.weight": shape, f"h.{layer}.{part}.bias": shape[-1:]}
    return {name: normal(*shape, seed=seed) / 2 for seed, (name, shape) in enumerate(shapes.items())}


def test_a_growing_cache_gives_the_logits_of_the_whole_text_and_compiles_nothing(monkeypatch):
    graph = EXAMPLE["gpt2"](random_weights(), LAYERS, heads=2)
    model, reference = nw.compile(graph), nw.compile(graph, "reference")
    monkeypatch.delattr(code_generation, "generate")
    text, empty = [3, 1, 4, 1, 5, 9, 2, 6], EXAMPLE["empty_cache"](model)
    cache, start = empty, 0
    for end in range(3, len(text) + 1):
        cache, start = model.run({"tokens": text[start:end], **cache}), end
        assert_close(cache.pop("logits"), reference.run({"tokens": text[:end], **empty})["logits"])
    assert cache["past0"].shape == (2, 2, len(text), WIDTH // 2)


def test_the_streaming_example_follows_its_likeliest_tokens():
    def step(input_ids, attention_mask, past):
        present = ops.concat(past, ops.cast(ops.reshape(input_ids, shape=[1, 1, -1, 1]), to="f32"), axis=2)
        guess = ops.reduce_sum(present, axes=[2]) + ops.cast(ops.reduce_sum(attention_mask, axes=[1]), to="f32")
        return {"logits": -abs(ops.cast(ops.iota(shape=[99]), to="f32") - guess), "present.0": present}

    inputs = nw.tensor("i64", 1, "S"), nw.tensor("i64", 1, "T"), nw.tensor("f32", 1, 1, "P", 1)
    graph = parse(nw.to_text(nw.trace(step, *inputs)).replace('"past"', '"past_key_values.0"'))
    generate = runpy.run_path(str(Path(__file__).parents[2] / "examples/stream_text.py"))["generate"]
    # The sum of all tokens so far, and their number.
    assert list(islice(generate(nw.compile(graph), [1, 2], 1, 1), 3)) == [5, 11, 23]
