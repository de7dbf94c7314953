"""The GPT-2 of examples/generate_text.py, with small random weights."""

import runpy
from pathlib import Path

import netwright as nw
from netwright.compiler import code_generation
from netwright.testing import assert_close
from tests.helpers import normal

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
