"""Stream an answer from SmolLM2, and print the tokens a second. One compiled model takes the prompt and each token.

Make the model with ONNX Runtime GenAI's builder, which downloads 270 MB from Hugging Face. `-p fp32` works too. The
builder gets an environment of its own, since it needs an older `tokenizers`.

    python -m venv builder && builder/bin/pip install onnxruntime-genai onnx-ir torch transformers
    builder/bin/python -m onnxruntime_genai.models.builder -m HuggingFaceTB/SmolLM2-135M-Instruct -o smollm2 \\
        -p int4 -e cpu --extra_options hf_token=false
    pip install ".[native]" "tokenizers>=1"
    python examples/stream_text.py smollm2 "What does a compiler do?"
"""

import argparse
import json
import time
from itertools import islice
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

import netwright as nw

CHAT = "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"


def generate(model, tokens, heads, head_size):
    """The likeliest next token, again and again. After the prompt, each run sees only one new token."""
    presents = [name for name in model.signature.outputs if name.startswith("present.")]
    feeds = {name: name.replace("present", "past_key_values") for name in presents}
    cache, length = nw.Cache(feeds), 0
    start = dict.fromkeys(feeds.values(), np.zeros((1, heads, 0, head_size), np.float32))
    while True:
        length += len(tokens)
        inputs = {"input_ids": [tokens], "attention_mask": np.ones((1, length), np.int64), **start}
        tokens, start = [int(model.run(inputs, cache)["logits"][0, -1].argmax())], {}
        yield tokens[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="what the builder wrote")
    parser.add_argument("prompt", nargs="?", default="What does a compiler do?")
    parser.add_argument("--tokens", type=int, default=100, help="the most to generate")
    parser.add_argument("--backend", default="native")
    args = parser.parse_args()
    config = json.loads((args.folder / "genai_config.json").read_text())["model"]
    tokenizer, decoder = Tokenizer.from_file(str(args.folder / "tokenizer.json")).compile(), config["decoder"]
    model = nw.compile(args.folder / decoder["filename"], args.backend)

    prompt, text = tokenizer.encode(CHAT.format(args.prompt)).ids, tokenizer.decode_stream()
    times = [time.perf_counter()]
    for token in islice(generate(model, prompt, decoder["num_key_value_heads"], decoder["head_size"]), args.tokens):
        times.append(time.perf_counter())
        if token in np.atleast_1d(config["eos_token_id"]):
            break
        print(text.step(token) or "", end="", flush=True)
    if len(times) > 2:
        rate = (len(times) - 2) / (times[-1] - times[1])
        print(f"\n\n{len(prompt)} tokens of prompt in {times[1] - times[0]:.2f} s, then {rate:.1f} tokens a second")


if __name__ == "__main__":
    main()
