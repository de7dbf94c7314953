"""Generate text with GPT-2 and a key-value cache. The model is compiled once, while the cache grows.

    python examples/generate_text.py "The best way to write a compiler is"

The weights are those of distilbert/distilgpt2 (350 MB), from Hugging Face.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer

import netwright as nw
from netwright import ops

REPOSITORY = "distilbert/distilgpt2"


def gpt2(weights, layers, heads):
    """The graph from new tokens and the cache to the last token's logits and the longer cache."""
    width = weights["wte.weight"].shape[1]
    depth = width // heads

    def normalize(x, name):
        gamma, beta = weights[f"{name}.weight"], weights[f"{name}.bias"]
        return ops.layer_norm(x, gamma, beta, begin_norm_axis=1, begin_params_axis=1)[0]

    def dense(x, name):
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def attend(x, past, visible, name):
        new = x.shape[0]
        projected = ops.transpose(
            ops.reshape(dense(x, f"{name}.c_attn"), shape=[new, 3, heads, depth]), perm=[1, 2, 0, 3]
        )
        present = ops.concat(past, ops.slice(projected, starts=[1, 0, 0, 0], sizes=[2, heads, new, depth]), axis=2)
        query = ops.slice(projected, starts=[0, 0, 0, 0], sizes=[1, heads, new, depth])
        keys, values = (ops.slice(present, starts=[i, 0, 0, 0], sizes=[1, *present.shape[1:]]) for i in (0, 1))
        scores = query @ ops.transpose(keys, perm=[0, 1, 3, 2]) * depth**-0.5
        mixed = ops.softmax(ops.select(visible, scores, -np.inf), axis=3) @ values
        return dense(ops.reshape(ops.transpose(mixed, perm=[0, 2, 1, 3]), shape=[-1, width]), f"{name}.c_proj"), present

    def forward(tokens, *past):
        new, seen = tokens.shape[0], past[0].shape[2]
        positions = ops.iota(shape=[new]) + ops.sizes(values=[seen])
        visible = ops.iota(shape=[seen + new]) <= ops.reshape(positions, shape=[new, 1])
        x = ops.gather(weights["wte.weight"], tokens) + ops.gather(weights["wpe.weight"], positions)
        cache = {}
        for layer in range(layers):
            name = f"h.{layer}"
            attended, cache[f"past{layer}"] = attend(normalize(x, f"{name}.ln_1"), past[layer], visible, f"{name}.attn")
            x = x + attended
            hidden = ops.gelu(dense(normalize(x, f"{name}.ln_2"), f"{name}.mlp.c_fc"), approximate="tanh")
            x = x + dense(hidden, f"{name}.mlp.c_proj")
        last = normalize(ops.slice(x, starts=[new - 1, 0], sizes=[1, width]), "ln_f")
        return {"logits": ops.matmul(weights["wte.weight"], ops.reshape(last, shape=[width, 1])), **cache}

    return nw.trace(forward, nw.tensor("i64", "new"), *[nw.tensor("f32", 2, heads, "seen", depth)] * layers)


def empty_cache(model):
    inputs = model.signature.inputs[1:]
    return {
        input.name: np.zeros([0 if size == "seen" else size for size in input.shape], np.float32) for input in inputs
    }


def generate(model, tokens, count):
    """The likeliest next token, `count` times. After the prompt, each run sees only one new token."""
    cache = empty_cache(model)
    for _ in range(count):
        cache = model.run({"tokens": tokens, **cache})
        tokens = [int(cache.pop("logits").argmax())]
        yield tokens[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("prompt", nargs="?", default="The best way to write a compiler is")
    parser.add_argument("--tokens", type=int, default=30)
    args = parser.parse_args()
    config = json.loads(Path(hf_hub_download(REPOSITORY, "config.json")).read_text())
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json")).compile()
    stored = load_file(hf_hub_download(REPOSITORY, "model.safetensors"))
    weights = {name.removeprefix("transformer."): array for name, array in stored.items()}

    model = nw.compile(gpt2(weights, config["n_layer"], config["n_head"]))
    print(args.prompt, end="")
    for token in generate(model, tokenizer.encode(args.prompt).ids, args.tokens):
        print(tokenizer.decode([token]), end="", flush=True)
    print()


if __name__ == "__main__":
    main()
